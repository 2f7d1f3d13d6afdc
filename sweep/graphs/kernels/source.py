"""Random words and geometric gaps, a batch at a time, from one SFC64 generator for each lane.

A source is one int64 array, so that it passes between steps as a single argument:

    | a | b | c | counter |  a batch of words  |  a batch of gaps  | next word | next gap |
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import step
from sweep.graphs.kernels.lanes import WIDTH, Lanes, load, store

Words = NDArray[np.int64]
State = tuple[Lanes, Lanes, Lanes, Lanes]

BATCH = 256
WORDS = 4 * WIDTH
GAPS = WORDS + BATCH
NEXT_WORD = GAPS + BATCH
NEXT_GAP = NEXT_WORD + 1
LONGEST_GAP = 2.0**52  # past the end of any sequence of pairs, and a batch of them cannot overflow


def aligned(size: int) -> Words:
    """Zeroed words that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 8, np.int64)
    start = -spare.__array_interface__["data"][0] % 64 // 8
    return spare[start : start + size]


def new_source(rng: np.random.Generator) -> Words:
    source = aligned(NEXT_GAP + 1)
    source[:WORDS] = rng.integers(-(2**63), 2**63, WORDS)
    source[NEXT_WORD:] = BATCH
    return source


@step
def load_state(source: Words) -> State:
    return load(source, 0), load(source, WIDTH), load(source, 2 * WIDTH), load(source, 3 * WIDTH)


@step
def store_state(source: Words, state: State) -> None:
    for part in range(4):
        store(source, part * WIDTH, state[part])


@step
def advance(state: State) -> tuple[Lanes, State]:
    """One step of Doty-Humphrey's SFC64 in every lane."""
    a, b, c, counter = state
    word = a + b + counter
    return word, (b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + word, counter + 1)


@step
def fill_words(source: Words, start: int) -> None:
    state = load_state(source)
    for index in range(start, start + BATCH, WIDTH):
        word, state = advance(state)
        store(source, index, word)
    store_state(source, state)


@step
def exponential(word: Any) -> Any:
    """−log u for the uniform u in (0, 1) that a word's low 53 bits spell, to double precision.

    Unlike the C library's logarithm this vectorises, and is the same on every machine. With
    u = 2ᵉ·f and f within √2 of 1, log f = 2·atanh(s) for s = (f − 1)/(f + 1): a fast series.
    """
    bits = np.float64((word & (2**53 - 1)) | 1).view(np.int64)
    power = (bits - 0x3FE6A09E667F3BCD) >> 52  # the constant is √½
    f = np.int64(bits - (power << 52)).view(np.float64)
    s = (f - 1.0) / (f + 1.0)
    z = s * s
    z2 = z * z
    even = 1.0 + z2 * (1 / 5 + z2 * (1 / 9 + z2 * (1 / 13 + z2 * (1 / 17))))
    odd = 1 / 3 + z2 * (1 / 7 + z2 * (1 / 11 + z2 * (1 / 15 + z2 * (1 / 19))))
    return (53 - power) * 0.6931471805599453 - 2.0 * s * (even + z * odd)


@step
def fill_gaps(source: Words, scale: float) -> None:
    """Distances from one success to the next in trials of probability r, where scale = −1/log(1 − r)."""
    fill_words(source, np.int64(GAPS))  # type: ignore[arg-type]
    for index in range(GAPS, GAPS + BATCH):
        source[index] = np.int64(min(exponential(source[index]) * scale, LONGEST_GAP)) + 1


@step
def next_gap(source: Words, cursor: int, scale: float) -> tuple[int, int]:
    """A gap and the cursor after it. Loops hold the cursor in a register and put it back at NEXT_GAP."""
    if cursor == BATCH:
        fill_gaps(source, scale)
        cursor = 0
    return source[np.uint64(GAPS + cursor)], cursor + 1


@step
def next_word(source: Words, cursor: int) -> tuple[int, int]:
    """A word and the cursor after it, which belongs at NEXT_WORD."""
    if cursor == BATCH:
        fill_words(source, np.int64(WORDS))  # type: ignore[arg-type]
        cursor = 0
    return source[np.uint64(WORDS + cursor)], cursor + 1


@step
def below(bits: int, bound: int, unfair: int) -> tuple[int, bool]:
    """An integer under `bound` < 2³¹ from the low 32 `bits`, and whether it may be used (Lemire 2019).

    Those that may are exactly uniform, given unfair = 2³² mod bound.
    """
    product = (bits & 0xFFFFFFFF) * bound
    return product >> 32, (product & 0xFFFFFFFF) >= unfair
