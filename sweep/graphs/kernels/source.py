"""Random words and geometric gaps, a batch at a time, from one SFC64 generator for each lane.

A source is one int64 array, so that it passes between steps as a single argument:

    | a | b | c | counter |  a batch of words  |  a batch of gaps  |  scratch  | next word | next gap |
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import inline, step
from sweep.graphs.kernels.lanes import WIDTH, Lanes, load, store

Words = NDArray[np.int64]
Floats = NDArray[np.float64]
State = tuple[Lanes, Lanes, Lanes, int]

BATCH = 256
COUNTER = 3 * WIDTH
WORDS = 4 * WIDTH
GAPS = WORDS + BATCH
SCRATCH = GAPS + BATCH
NEXT_WORD = SCRATCH + 2 * BATCH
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
    return load(source, 0), load(source, WIDTH), load(source, 2 * WIDTH), source[COUNTER]


@step
def store_state(source: Words, state: State) -> None:
    for part in range(3):
        store(source, part * WIDTH, state[:3][part])
    source[COUNTER] = state[3]


@step
def advance(state: State) -> tuple[Lanes, State]:
    """One step of Doty-Humphrey's SFC64 in every lane. They share a counter, as NumPy's do, to spare registers."""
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


# Without AVX-512, no vector instruction converts between 64-bit integers and floats. But the floats
# from 2⁵² to 2⁵³ are whole numbers whose bits count up by one, so an addition does it.
_BITS_OF_2_TO_52 = 0x4330000000000000


@inline
def as_float(whole: Any) -> Any:
    """For an integer from 0 to 2⁵²."""
    return np.int64(whole + _BITS_OF_2_TO_52).view(np.float64) - 2.0**52


@inline
def floor(number: Any) -> Any:
    """As an integer, for a float from 0 to 2⁵²."""
    return np.float64(np.floor(number) + 2.0**52).view(np.int64) - _BITS_OF_2_TO_52


@step
def exponentials(words: Words, out: Floats, spare: Floats) -> None:
    """−log u for the uniform u in (0, 1) that each word's low 52 bits spell, to double precision.

    Unlike the C library's logarithm this vectorises, and is the same on every machine. With
    u = 2ᵉ·f and f within √2 of 1, log f = 2·atanh(s) for s = (f − 1)/(f + 1): a fast series.
    It takes several short passes, as a processor overlaps few turns of one long loop.
    """
    for k in range(BATCH):
        bits = np.float64(as_float(words[k] & (2**52 - 1)) + 0.5).view(np.int64)
        power = ((bits - 0x3FD6A09E667F3BCD) >> 52) & 63  # the constant is √⅛
        f = np.int64(bits - ((power - 1) << 52)).view(np.float64)
        out[k], spare[k] = as_float(53 - power) * 0.6931471805599453, (f - 1.0) / (f + 1.0)
    for k in range(BATCH):
        s = spare[k]
        z = s * s
        z2 = z * z
        z4 = z2 * z2
        low = (2.0 + z * (2 / 3)) + z2 * (2 / 5 + z * (2 / 7))
        high = (2 / 9 + z * (2 / 11)) + z2 * (2 / 13 + z * (2 / 15)) + z4 * (2 / 17 + z * (2 / 19))
        out[k] -= s * (low + z4 * high)


@step
def fill_gaps(source: Words, scale: float) -> None:
    """Distances from one success to the next in trials of probability r, where scale = −1/log(1 − r)."""
    fill_words(source, np.int64(GAPS))  # type: ignore[arg-type]
    gaps, floats = source[GAPS:SCRATCH], source[SCRATCH:NEXT_WORD].view(np.float64)
    exponentials(gaps, floats[:BATCH], floats[BATCH:])
    for k in range(BATCH):
        gaps[k] = floor(min(floats[k] * scale, LONGEST_GAP)) + 1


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
