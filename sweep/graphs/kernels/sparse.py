"""Sparse graphs, at a cost for each edge.

Number the pairs of a graph row by row, and lay the graphs end to end. The edges are then the
successes in one long run of trials, found by geometric gaps, and each is decoded to its two nodes.
"""

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import kernel, step
from sweep.graphs.kernels.source import BATCH, GAPS, Floats, Words, as_float, below, fill_gaps, next_gap, next_word

Degrees = NDArray[np.int32]


@step
def add_edges(positions: Words, scratch: Floats, ends: NDArray[np.uint32], degrees: Degrees, n: int) -> None:
    """Add up to BATCH edges, given by position, to the flat `degrees`.

    Positions stay under 2⁴⁸, so floats hold them exactly; the added ½ and 1 keep each quotient and
    root clear of an integer, so that rounding cannot move its floor. Short passes overlap best.
    """
    pairs = n * (n - 1) / 2
    reciprocal = 1 / pairs
    for k in range(len(positions)):
        position = as_float(positions[k])
        graph = np.floor((position + 0.5) * reciprocal)
        scratch[k], scratch[BATCH + k] = position - graph * pairs, graph * n
    for k in range(len(positions)):
        pair, first = scratch[k], scratch[BATCH + k]
        row = np.floor(0.5 + np.sqrt(2 * pair + 1.25))
        ends[k] = np.int32(first + row)
        ends[BATCH + k] = np.int32(first + pair - row * (row - 1) * 0.5)
    for k in range(len(positions)):
        degrees[ends[k]] += 1
        degrees[ends[BATCH + k]] += 1


@kernel
def sparse_gnp(source: Words, scale: float, n: int, degrees: Degrees) -> None:
    """Add G(n, p) degrees to each run of n zeros in `degrees`, where scale = −1/log(1 − p)."""
    end = len(degrees) // n * (n * (n - 1) // 2)
    scratch, ends = np.empty(2 * BATCH), np.empty(2 * BATCH, np.uint32)
    positions = source[GAPS : GAPS + BATCH]
    position = -1
    while position < end:
        fill_gaps(source, scale)
        for k in range(BATCH):
            position += positions[k]
            positions[k] = position
        count = BATCH
        while count and positions[count - 1] >= end:
            count -= 1
        add_edges(positions[:count], scratch, ends, degrees, n)


@kernel
def sparse_gnm(source: Words, scale: float, n: int, m: int, edges: Words, degrees: Degrees) -> None:
    """Add G(n, m) degrees to each run of n zeros in `degrees`.

    Draw a G(n, p) graph that is likely to have a few edges too many, and drop the excess at random.
    Draw again if it has too few, or more than `edges` holds beside a batch. No step favours any pair,
    so every set of m pairs is equally likely.
    """
    pairs = n * (n - 1) // 2
    size = len(degrees) // n
    most = len(edges) - BATCH
    scratch, ends = np.empty(2 * BATCH), np.empty(2 * BATCH, np.uint32)
    gap_cursor = word_cursor = BATCH
    graph = held = 0
    while graph < size:
        gap, gap_cursor = next_gap(source, gap_cursor, scale)
        position, count = graph * pairs + gap - 1, 0
        while position < (graph + 1) * pairs and count < most:
            edges[np.uint64(held + count)] = position
            gap, gap_cursor = next_gap(source, gap_cursor, scale)
            position += gap
            count += 1
        if not m <= count < most:
            continue
        while count > m:
            word, word_cursor = next_word(source, word_cursor)
            # The remainder is under `count`: it need be worked out only when the low bits are too.
            victim, fair = below(word, count, count)
            if fair or below(word, count, 2**32 % count)[1]:
                count -= 1
                edges[held + victim] = edges[held + count]
        graph += 1
        held += m
        if held >= BATCH or graph == size:
            for start in range(0, held, BATCH):
                add_edges(edges[start : min(start + BATCH, held)], scratch, ends, degrees, n)
            held = 0
