"""The samplers on one core, through the public functions, against their peers."""

import functools
import itertools
import math
import statistics

import numba
import numpy as np

import sweep
from sweep.graphs.kernels import source
from sweep.graphs.methods import pairs
from tests.benchmarks import peers
from tests.benchmarks.timing import header, row, seconds_each

RNG = np.random.default_rng(0)
GROUPS = {
    "dense": list(itertools.product([100, 317, 2000], [0.1, 0.37, 0.5, 0.9])),
    "sparse": [(n, 10 / n) for n in (10**3, 10**4, 10**5, 10**6)],
    "small": list(itertools.product([5, 13, 30, 61], [0.037, 0.5, 0.981])),
}


@numba.njit
def _generate(state, batches):
    for _ in range(batches):
        source.fill_words(state, source.WORDS)


def time_of(sampler, *cell):
    return seconds_each(functools.partial(sampler, *cell))


def ours(sampler):
    # At most 32 MB of degrees at a time, as anyone would who drew millions of graphs.
    def draw(n, parameter, size):
        step = max(64 if n < 10**4 else 1, 2**21 // n)
        for first in range(0, size, step):
            sampler(n, parameter, min(step, size - first), RNG)

    return draw


def main(folder):
    bit = seconds_each(functools.partial(_generate, source.new_source(RNG))) / source.BATCH / 64
    for group, cells in GROUPS.items():
        header(
            f"{group}: n",
            "p",
            "µs a graph",
            "fastest library",
            "Numba loop",
            "NumPy",
            "share of limit",
            "G(n, m) ÷ G(n, p)",
        )
        against_loops = []
        for n, p in cells:
            mine, few_pairs = time_of(ours(sweep.sample_degrees), n, p), n <= 2000
            usable = {name: peer for name, peer in peers.LIBRARIES.items() if name != "networkx" or pairs(n) * p < 6e5}
            library, name = min((time_of(peer, n, p), name) for name, peer in usable.items())
            loop = min(time_of(peer, n, p) for peer in [peers.with_skips, *[peers.with_each_pair] * few_pairs])
            numpy = f"{time_of(peers.with_numpy, n, p) / mine:.0f}×" if few_pairs else "-"
            entropy = -pairs(n) * (p * math.log2(p) + (1 - p) * math.log2(1 - p))
            fixed = time_of(ours(sweep.sample_gnm_degrees), n, min(max(round(p * pairs(n)), 1), pairs(n) - 1))
            against_loops.append(loop / mine)
            ratios = f"{library / mine:,.0f}× {name}", f"{loop / mine:.1f}×", numpy
            row(f"{n:,}", p, f"{mine * 1e6:,.3f}", *ratios, f"{entropy * bit / mine:.1%}", f"{fixed / mine:.1f}")
        print(f"\nGeometric mean against the Numba loop: {statistics.geometric_mean(against_loops):.1f}×")
    print(f"A random word takes {bit * 64e9:.3f} ns.")
