"""Dense graphs, bit-sliced: one word holds one pair of nodes in 64 graphs.

Diagonal d is the pairs (i, i + d mod n), for d = 1 … n/2. It is a vector over nodes, with `words`
words to a node, and is added to the degrees twice: as it is, and rotated by d nodes. Degrees are
kept as bit planes and summed four diagonals at a time with carry-save adders.

A row of `rows` holds a diagonal in its second half. The first half takes a copy of the diagonal's
end, so that the rotation is a plain load from further back.
"""

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import kernel, step
from sweep.graphs.kernels.lanes import WIDTH, Lanes, load, prefetch, ramp, splat, store
from sweep.graphs.kernels.source import (
    BATCH,
    NEXT_GAP,
    NEXT_WORD,
    WORDS,
    Words,
    advance,
    aligned,
    below,
    load_state,
    next_gap,
    next_word,
    store_state,
)

Degrees = NDArray[np.int32]
ROWS = 4
CACHED_WORDS = 1 << 17


def scratch(n: int, words: int) -> tuple[Words, Words]:
    """The rows, and the bit planes as (vector, plane, lane)."""
    vectors = -(-n * words // WIDTH)
    depth = max(3, (n - 1).bit_length())
    rows = aligned(ROWS * 2 * vectors * WIDTH).reshape(ROWS, -1)
    return rows, aligned(vectors * depth * WIDTH).reshape(vectors, depth, WIDTH)


@step
def draw_bits(source: Words, numerator: int, places: int, diagonal: Words) -> None:
    """Set each bit with probability numerator / 2^places, for an odd numerator.

    From the lowest binary digit up, OR in a random word for a 1, and AND one in for a 0.
    """
    state = load_state(source)
    for index in range(0, len(diagonal), WIDTH):
        bits, state = advance(state)
        for place in range(1, places):
            word, state = advance(state)
            bits = bits | word if (numerator >> place) & 1 else bits & word
        store(diagonal, index, bits)
    store_state(source, state)


@step
def sprinkle(source: Words, scale: float, diagonal: Words) -> None:
    """Set each bit with the small probability that the binary digits left over."""
    gap, cursor = next_gap(source, source[NEXT_GAP], scale)
    position = gap - 1
    while position < 64 * len(diagonal):
        diagonal[np.uint64(position >> 6)] |= 1 << (position & 63)
        gap, cursor = next_gap(source, cursor, scale)
        position += gap
    source[NEXT_GAP] = cursor


@step
def draw_rows(source: Words, coin: tuple[int, int, float], n: int, words: int, d: int, rows: Words) -> None:
    """Draw diagonals d, d + 1, … into `rows`, ready to be added. Those past n/2 are empty."""
    numerator, places, scale = coin
    half = rows.shape[1] // 2
    for r in range(ROWS):
        row, distance = rows[r], d + r
        # With an even n, the last diagonal meets each pair twice: only its first half counts.
        used = words * (n if 2 * distance < n else distance if 2 * distance == n else 0)
        drawn = -(-used // WIDTH) * WIDTH
        draw_bits(source, numerator, places, row[half : half + drawn])
        if scale:
            sprinkle(source, scale, row[half : half + used])
        for index in range(half + used, 2 * half):
            row[np.uint64(index)] = 0
        shift = min(distance, n // 2) * words
        for index in range(half - WIDTH, half - shift - WIDTH, -WIDTH):
            store(row, index, load(row, index + n * words))


@step
def add3(a: Lanes, b: Lanes, c: Lanes) -> tuple[Lanes, Lanes]:
    """The carry and the sum of three bits."""
    return (a & b) | (c & (a | b)), a ^ b ^ c


@step
def add_rows(rows: Words, n: int, words: int, d: int, planes: Words) -> None:
    """Add both ends of every edge in `rows` to the bit planes."""
    length, depth = rows.shape[1], planes.shape[1]
    a, b, c, e = length // 2, length // 2 + length, length // 2 + 2 * length, length // 2 + 3 * length
    last = n // 2
    a2, b2 = a - min(d, last) * words, b - min(d + 1, last) * words
    c2, e2 = c - min(d + 2, last) * words, e - min(d + 3, last) * words
    for index in range(0, length // 2, WIDTH):
        at = index * depth
        ones, twos, fours = load(planes, at), load(planes, at + WIDTH), load(planes, at + 2 * WIDTH)
        two_a, ones = add3(ones, load(rows, a + index), load(rows, a2 + index))
        two_b, ones = add3(ones, load(rows, b + index), load(rows, b2 + index))
        four_a, twos = add3(twos, two_a, two_b)
        two_a, ones = add3(ones, load(rows, c + index), load(rows, c2 + index))
        two_b, ones = add3(ones, load(rows, e + index), load(rows, e2 + index))
        four_b, twos = add3(twos, two_a, two_b)
        carry, fours = add3(fours, four_a, four_b)
        store(planes, at, ones)
        store(planes, at + WIDTH, twos)
        store(planes, at + 2 * WIDTH, fours)
        for higher in range(at + 3 * WIDTH, at + depth * WIDTH, WIDTH):
            plane = load(planes, higher)
            store(planes, higher, plane ^ carry)
            carry = plane & carry


@step
def unpack(planes: Words, words: int, counts: Degrees, degrees: Degrees) -> None:
    """Add the bit planes to `degrees`, a row for each graph, and clear them.

    A lane gathers two bits of each plane's word, 32 apart, so two vectors make all 64 counts.
    """
    size, n = degrees.shape
    for w in range((size + 63) // 64):
        for first in range(0, n, WIDTH):
            nodes = min(WIDTH, n - first)
            for node in range(nodes):
                word = np.uint64((first + node) * words + w)
                low = high = splat(0)
                for plane in range(planes.shape[1] - 1, -1, -1):
                    bits = splat(planes[word >> np.uint64(4), np.uint64(plane), word & np.uint64(15)]) >> ramp()
                    low = low + low + (bits & 0x100000001)
                    high = high + high + ((bits >> WIDTH) & 0x100000001)
                store(counts, 64 * node, low)
                store(counts, 64 * node + 32, high)
            for graph in range(min(64, size - 64 * w)):
                row, slot = degrees[64 * w + graph, first:], 2 * (graph & 31) + (graph >> 5)
                for node in range(nodes):
                    row[node] += counts[np.uint64(64 * node + slot)]
    for index in range(0, planes.size, WIDTH):
        store(planes, index, splat(0))


@kernel
def dense_gnp(
    source: Words, coin: tuple[int, int, float], words: int, rows: Words, planes: Words, degrees: Degrees
) -> None:
    """Add G(n, p) degrees to each row of zeros in `degrees`. `coin` spells p."""
    size, n = degrees.shape
    counts = np.empty(64 * WIDTH, np.int32)
    for first in range(0, size, 64 * words):
        for d in range(1, n // 2 + 1, ROWS):
            draw_rows(source, coin, n, words, d, rows)
            add_rows(rows, n, words, d, planes)
        unpack(planes, words, counts, degrees[first : first + 64 * words])


@step
def adjust(source: Words, slab: Words, pairs: int, d: int, totals: Words, hits: Words, degrees: Degrees) -> None:
    """Flip random pairs of `slab`, which starts at diagonal d, until graph g has totals[g] edges in all."""
    size, n = degrees.shape
    unfair, reciprocal, cursor = 2**32 % pairs, 2**48 // n + 1, source[NEXT_WORD]
    for graph in range(size):
        ends = 0
        for node in range(n):
            ends += degrees[graph, node]
        excess = (ends >> 1) - totals[graph]
        change, left = (-1 if excess > 0 else 1), abs(excess)
        w, lane, unwanted = np.uint64(graph >> 6), graph & 63, excess < 0
        while left:
            wanted, found = min(left, len(hits)), 0
            while found < wanted:
                word, cursor = next_word(source, cursor)
                if pairs > CACHED_WORDS:  # so each try is a cache miss, but the later tries are already known
                    prefetch(slab, below(source[WORDS + (cursor + 24) % BATCH], pairs, unfair)[0])
                pair, fair = below(word, pairs, unfair)
                bits = slab[np.uint64(pair), w]
                hit = ((bits >> lane) ^ unwanted) & fair  # as likely as not, so no branch on it
                slab[np.uint64(pair), w] = bits ^ (hit << lane)
                hits[np.uint64(found)] = pair
                found += hit
            for k in range(found):
                diagonal = hits[k] * reciprocal >> 48
                i = hits[k] - diagonal * n
                j = i + d + diagonal
                degrees[graph, np.uint64(i)] += change
                degrees[graph, np.uint64(min(j, (j - n) & 0xFFFFFFFF))] += change
            left -= found
    source[NEXT_WORD] = cursor


@step
def keep_rows(rows: Words, length: int, kept: Words) -> None:
    """Copy the diagonals in `rows` end to end into `kept`, which has a vector to spare."""
    for r in range(ROWS):
        for index in range(0, length, WIDTH):
            store(kept, r * length + index, load(rows[r], rows.shape[1] // 2 + index))


@kernel
def dense_gnm(
    source: Words,
    coin: tuple[int, int, float],
    words: int,
    rows: Words,
    planes: Words,
    slab: Words,
    totals: Words,
    degrees: Degrees,
) -> None:
    """Add G(n, m) degrees to each row of zeros in `degrees`.

    Draw a slab of diagonals with a probability near the density, then add or remove edges at random
    until graph g has totals[s, g] edges in slabs 0 … s. `slab` is (pair, word), with a vector to spare.
    """
    size, n = degrees.shape
    counts, hits = np.empty(64 * WIDTH, np.int32), np.empty(1024, np.int64)
    diagonals = (len(slab) - WIDTH) // n
    for first in range(0, size, 64 * words):
        group = degrees[first : first + 64 * words]
        for s in range(len(totals)):
            start = 1 + s * diagonals
            for d in range(start, min(start + diagonals, n // 2 + 1), ROWS):
                draw_rows(source, coin, n, words, d, rows)
                add_rows(rows, n, words, d, planes)
                keep_rows(rows, n * words, slab[(d - start) * n :])
            unpack(planes, words, counts, group)
            pairs = min(diagonals * n, n * (n - 1) // 2 - s * diagonals * n)
            adjust(source, slab, pairs, start, totals[s, first:], hits, group)
