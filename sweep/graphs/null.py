"""The law of the degree variance among graphs with a given number of edges, and a test by it.

Given n and m, the variance rises in step with the number of wedges, W = Σ x(x − 1)/2, which is an
integer and so compares exactly.

An edge list shows only the nodes that have an edge. Given their number and m, a G(n, p) graph is
uniform over the graphs on those nodes that have none isolated, whatever n and p are. So G(n, m) with
any n, kept only when it has that many connected nodes, gives the exact law.
"""

import bisect
import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sweep.graphs.methods import MOST_LISTED_EDGES, MOST_NODES, batch_size, gnm_method, pairs
from sweep.graphs.theory import gnm_variance_moments

MOST_SIMULATIONS = 9999
LEAST_SIMULATIONS = 1999
BUDGET = 1e9  # nanoseconds by the samplers' cost model, so that the choice is the same on every machine


@dataclass(frozen=True)
class Null:
    n: int  # of the G(n, m) to draw from
    m: int
    connected: int | None  # keep only the graphs with this many nodes that have an edge
    mean: float  # of W
    variance: float
    kept: float = 1.0  # about what share that is


@dataclass(frozen=True)
class Tails:
    lower: float
    upper: float
    mean: float
    simulations: int  # none if the tails come from moments


def wedges(degrees: NDArray[np.integer]) -> int:
    values, counts = np.unique(degrees, return_counts=True)
    return sum(count * pairs(value) for value, count in zip(values.tolist(), counts.tolist(), strict=True))


def _mean_wedges(n: int, m: int) -> Fraction:
    return Fraction(2 * m * (m - 1), n + 1)


def known_nodes(n: int, m: int) -> Null:
    return Null(n, m, None, float(_mean_wedges(n, m)), gnm_variance_moments(n, m)[1] * n * n / 4)


def likely_nodes(connected: int, m: int) -> int:
    """The n at which G(n, m) is expected to have that many connected nodes."""

    def expected(n: int) -> float:
        return -n * math.expm1(m * math.log1p(-(n - 1) / (pairs(n) - (m - 1) / 2))) if m <= pairs(n - 1) else n

    return connected + max(
        bisect.bisect(range(connected, 2 * m * m + connected), float(connected), key=expected) - 1, 0
    )


def connected_nodes(connected: int, m: int) -> Null:
    """The moments of W given the number of isolated nodes, by regression on their exact joint moments."""
    n = likely_nodes(connected, m)
    free = replace(known_nodes(n, m), connected=connected)
    if m > pairs(n - 2) or n * math.exp(-2 * m / n) < 1e-9:
        return free
    left = float(pairs(n - 1)) - np.arange(m)  # pairs that avoid one node, as the edges are drawn
    log_isolated = float(-np.log1p((n - 1) / left).sum())
    log_dependence = float(np.log1p((left - float((n - 1) * (n - 2))) / left**2).sum())  # P(both) / P(one)²
    isolated, expected = math.exp(log_isolated), -n * math.expm1(log_isolated)
    spread = isolated * expected + n * (n - 1) * isolated**2 * math.expm1(log_dependence)
    covariance = n * isolated * float(_mean_wedges(n - 1, m) - _mean_wedges(n, m))
    if spread <= 0:
        return free
    slope = covariance / spread
    mean, variance = free.mean + slope * (expected - connected), free.variance - slope * covariance
    return Null(n, m, connected, mean, max(variance, 0), 1 / (1 + math.sqrt(2 * math.pi * spread)))


def by_moments(null: Null, observed: int) -> Tails:
    """A shifted gamma law, with a continuity correction. Its skewness is a χ²'s plus a Poisson's,
    which W approaches in dense graphs and in very sparse ones."""
    deviation = math.sqrt(max(null.variance, 1e-12))
    shape = 4 / (math.sqrt(8 / (null.connected or null.n)) + 1 / deviation) ** 2
    below, above = (
        max(shape + (observed + half - null.mean) / deviation * math.sqrt(shape), 0) for half in (-0.5, 0.5)
    )
    return Tails(float(special.gammainc(shape, above)), float(special.gammaincc(shape, below)), null.mean, 0)


def by_simulation(null: Null, observed: int, size: int, rng: np.random.Generator) -> Tails:
    from sweep.graphs.sampling import draw_gnm

    method, found = gnm_method(null.n, null.m), np.empty(0, np.int64)
    while len(found) < size:
        degrees = draw_gnm(null.n, null.m, method, batch_size(null.n, method.dense), rng)
        if null.connected is not None:
            degrees = degrees[(degrees > 0).sum(axis=1, dtype=np.int32) == null.connected]
        found = np.append(found, np.einsum("ij,ij->i", degrees, degrees, dtype=np.int64) // 2 - null.m)
    found = found[:size]
    # The observed graph counts as one more draw, which makes the level exact.
    lower, upper = ((1 + np.count_nonzero(beyond)) / (1 + size) for beyond in (found <= observed, found >= observed))
    return Tails(float(lower), float(upper), float(found.mean()), size)


def tails(null: Null, observed: int, rng: np.random.Generator) -> Tails:
    if null.n <= MOST_NODES and min(null.m, pairs(null.n) - null.m) <= MOST_LISTED_EDGES:
        affordable = int(BUDGET * null.kept / (gnm_method(null.n, null.m).cost + null.n))
        if affordable >= LEAST_SIMULATIONS:
            return by_simulation(null, observed, min(affordable, MOST_SIMULATIONS), rng)
    return by_moments(null, observed)
