"""The 56-cell grid as a whole process, against the script that a user would write."""

import itertools
import shutil

import numpy as np

import sweep
from sweep.graphs.studies import GNP
from tests.benchmarks import baseline
from tests.benchmarks.timing import command, header, python, row, timed

GRID = {"n": baseline.NODES, "p": baseline.PROBABILITIES}
OPTIONS = [word for name, values in GRID.items() for word in (f"--{name}", ",".join(map(str, values)))]


def simulate_only(replicates):
    rng = np.random.default_rng(0)
    for n, p in itertools.product(*GRID.values()):
        batch = GNP.batch_size({"n": n, "p": p})
        for first in range(0, replicates, batch):
            GNP.function(rng, min(batch, replicates - first), n, p)


def main(folder):
    store = folder / "a.zarr"

    def best(measure, repeats=3):
        found = []
        for _ in range(repeats):
            found.append(measure())
            shutil.rmtree(store)
        return min(found)

    def ours(replicates, *options, repeats=3):
        return best(lambda: command("run", store, *OPTIONS, "--replicates", replicates, *options).seconds, repeats)

    header("replicates", "baseline", "sweep run", "ratio")
    for replicates in (1000, 100_000):
        mine = ours(replicates)
        theirs = best(lambda r=replicates: python(baseline.__file__, store, r).seconds, 3 if replicates == 1000 else 1)
        row(f"{replicates:,}", f"{theirs:.1f} s", f"{mine:.2f} s", f"{theirs / mine:.1f}×")

    one, two = (ours(10**6, "--workers", workers, repeats=1) for workers in (1, 2))
    print(f"\n10⁶ replicates: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×")
    alone = min(timed(simulate_only, 100_000) for _ in range(3)) / 2
    warm = best(lambda: timed(sweep.run, store, GRID, 100_000, progress=False))
    print(
        f"100,000 replicates: simulating alone would take {alone:.2f} s on two cores, and sweep.run takes {warm:.2f} s "
        f"once imported. Scheduling and storage are the difference, {warm - alone:.2f} s: "
        f"{1 - alone / warm:.0%} of the call, {(warm - alone) / mine:.0%} of the whole process."
    )
