"""Which sampler suits a cell, and what it costs.

The choice is part of the random streams: a change to it, or to a constant here, needs new study
versions. It uses only arithmetic that every machine rounds alike.
"""

import decimal
import functools
import math
from dataclasses import dataclass
from fractions import Fraction

from sweep.errors import InputError

MOST_NODES = 10**7
MOST_DENSE_NODES = 10**5
MOST_SPARSE_EDGES = 10**9
MOST_LISTED_EDGES = 10**8  # sparse G(n, m) holds a graph's edges, 8 bytes each

# Nanoseconds on one core with AVX2.
_RANDOM_WORD = 0.24
_ADDED_WORD = 0.65
_SPRINKLED_BIT = 2.5
_UNPACKED_DEGREE = 0.9
_SPARSE_EDGE = 3.8
_ADJUSTMENT = 4.0
_OFFERED_PAIR = 0.45


@dataclass(frozen=True)
class Method:
    """A pair is an edge if a coin of numerator / 2^places says so, or else a rare second one does."""

    cost: float  # nanoseconds a graph
    complement: bool  # draw the pairs that are not edges
    numerator: int = 0
    places: int = 0
    scale: float = 0.0  # −1/log(1 − r) for the second coin's probability r, or 0 if there is none
    selection: bool = False  # no coins: G(n, m) by selection sampling

    @property
    def dense(self) -> bool:
        return self.places > 0

    @property
    def coin(self) -> tuple[int, int, float]:
        return self.numerator, self.places, self.scale


def pairs(n: int) -> int:
    return n * (n - 1) // 2


def words_a_node(n: int) -> int:
    """Small graphs are drawn more than 64 at a time, to keep the vectors long."""
    return 1 << max(0, 8 - n.bit_length())


def batch_size(n: int, dense: bool) -> int:
    """Graphs drawn from one seeding: enough to hide Python, few enough to stay in the processor's cache."""
    return min(1 << 14, max(64 if dense else 1, 1 << max(0, 19 - n.bit_length())))


def gap_scale(r: Fraction) -> float:
    """−1/log(1 − r), correctly rounded however small r is."""
    if r < 1e-20:
        return float(min(1 / r, Fraction(10**300))) if r else 0.0
    with decimal.localcontext(decimal.Context(prec=45)):
        return float(-1 / (decimal.Decimal(r.denominator - r.numerator) / r.denominator).ln())


def _dense_cost(n: int, places: int, leftover: float, wanted: int) -> float:
    """Graphs come 64 at a time, even when fewer are wanted."""
    word = places * _RANDOM_WORD + _ADDED_WORD + 64 * leftover * _SPRINKLED_BIT
    return pairs(n) * word / max(wanted, 1) + n * _UNPACKED_DEGREE


def _check_size(n: int, rarer: float, most: int) -> None:
    if n > MOST_NODES:
        raise InputError(f"n = {n:,} is past the limit of {MOST_NODES:,} nodes")
    if n > MOST_DENSE_NODES and rarer > most:
        raise InputError(
            f"n = {n:,} is too dense: above {MOST_DENSE_NODES:,} nodes, a graph or its complement may have "
            f"at most {most:,} edges, not {rarer:,.0f}"
        )


@functools.lru_cache(maxsize=1 << 14)
def gnp_cost(n: int, p: float, wanted: int = 64) -> tuple[float, bool, int]:
    """The least cost of a graph, with the complement and the binary places that give it."""
    rarer = pairs(n) * min(p, 1 - p)
    _check_size(n, rarer, MOST_SPARSE_EDGES)
    best = rarer * _SPARSE_EDGE + n * 0.1, p > 0.5, 0
    if n <= MOST_DENSE_NODES:
        for share, complement, places in _leftovers(p):
            best = min(best, (_dense_cost(n, places, share, wanted), complement, places))
    return best


@functools.lru_cache(maxsize=1 << 12)
def _leftovers(p: float) -> list[tuple[float, bool, int]]:
    """For each coin that falls short of p or 1 − p, the probability left to the second coin."""
    return [
        ((target * 2**places - numerator) / (2**places - numerator), complement, places)
        for complement, target in ((False, p), (True, 1 - p))
        for places in range(1, 11)
        if (numerator := int(target * 2**places)) % 2
    ]


@functools.lru_cache(maxsize=256)
def gnp_method(n: int, p: float, wanted: int = 64) -> Method:
    cost, complement, places = gnp_cost(n, p, wanted)
    target = 1 - Fraction(p) if complement else Fraction(p)
    numerator = int(target * 2**places)
    if places and not numerator % 2:  # 1 − p had been rounded up to the coin: fall short of p instead
        complement, target, numerator = False, Fraction(p), 2**places - numerator - 1
    leftover = (target * 2**places - numerator) / (2**places - numerator)
    return Method(cost, complement, numerator, places, gap_scale(leftover))


@functools.lru_cache(maxsize=1 << 14)
def gnm_method(n: int, m: int, wanted: int = 64) -> Method:
    total = pairs(n)
    rarer = min(m, total - m)
    _check_size(n, rarer, MOST_LISTED_EDGES)
    complement = rarer < m
    if not rarer:
        return Method(n * 0.1, complement)
    p = rarer / total
    deviation = math.sqrt(rarer * (1 - p))
    drawn = min(rarer + deviation * (1 if rarer < 1000 else 3), (rarer + total) / 2)
    cost = 1.1 * drawn * _SPARSE_EDGE + 12 * deviation + 20 + n * 0.1
    best = Method(cost, complement, scale=gap_scale(Fraction(drawn) / total))
    if n > MOST_DENSE_NODES:
        return best
    if rarer > MOST_LISTED_EDGES:
        best = Method(math.inf, complement)
    if n <= 64 and (cost := total * _OFFERED_PAIR + n * _UNPACKED_DEGREE) < best.cost:
        best = Method(cost, complement=False, selection=True)
    for places in range(1, 25):
        numerator = int(p * 2**places) | 1
        short = rarer - total * numerator / 2**places
        typical = math.sqrt(short * short + 0.64 * deviation * deviation)
        tries = (typical + short) / 2 / (1 - p) + (typical - short) / 2 / p
        cost = 1.2 * _dense_cost(n, places, 0, wanted) + tries * _ADJUSTMENT + 35
        if cost < best.cost:
            best = Method(cost, complement, numerator, places)
    return best
