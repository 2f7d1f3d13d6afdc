"""Small G(n, m) graphs by selection sampling, many side by side, with no branch on any random number.

Go through the pairs in order, and take each with probability (edges still needed) / (pairs still to come).
"""

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import kernel, step
from sweep.graphs.kernels.source import BATCH, GAPS, WORDS, Words, fill_words

Counts = NDArray[np.uint32]
GRAPHS = 2 * BATCH  # a word serves two


@step
def offer(bits: Counts, pairs: int, needed: Counts, first: Counts, second: Counts) -> bool:
    """Offer one pair to every graph. Returns whether all the draws were exactly uniform, as in `below`."""
    bound, lowest = np.uint64(np.uint32(pairs)), np.uint32(0xFFFFFFFF)
    for graph in range(GRAPHS):
        product = bits[graph] * bound
        lowest = min(lowest, np.uint32(product))
        taken = np.uint32(np.uint32(product >> np.uint64(32)) < needed[graph])
        needed[graph] -= taken
        first[graph] += taken
        second[graph] += taken
    return bool(lowest >= 2**32 % pairs)


@kernel
def selected_gnm(source: Words, m: int, degrees: NDArray[np.int32]) -> None:
    size, n = degrees.shape
    bits = source[WORDS:GAPS].view(np.uint32)
    counts = np.empty((n + 1, GRAPHS + 16), np.uint32)  # the spare columns spread its rows over the cache
    start = 0
    while start < size:
        counts[:n], counts[n] = 0, m
        pairs, fair = n * (n - 1) // 2, True
        for i in range(n):
            for j in range(i):
                fill_words(source, np.int64(WORDS))  # type: ignore[arg-type]
                fair &= offer(bits, pairs, counts[n], counts[i], counts[j])
                pairs -= 1
        if fair:  # otherwise, which is rare, draw them all again
            for graph in range(min(GRAPHS, size - start)):
                for node in range(n):
                    degrees[np.uint64(start + graph), node] = counts[node, graph]
            start += GRAPHS
