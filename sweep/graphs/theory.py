"""Closed forms for G(n, p) and G(n, m). docs/model.md has the derivations' results."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.methods import pairs

P_METHODS = ["actual", "estimated"]
ASSUMPTIONS = ["independence", "dependence"]
ESTIMATORS = [*ASSUMPTIONS, "moment"]

LEAST_EXPECTED = 5


@dataclass(frozen=True)
class Categories:
    """The categories of the binomial test. The first and last reach to degrees 0 and n − 1."""

    lowest: int
    of_degree: NDArray[np.uint32]  # the category of degree lowest, lowest + 1, …
    expected: NDArray[np.float64]  # nodes in each category


def binomial_window(n: int, p: float) -> tuple[int, NDArray[np.float64]]:
    """The least degree worth counting, and the Binomial(n − 1, p) probabilities from there on.

    They are built from ratios of neighbours: unlike exp and log, that rounds alike on every machine.
    """
    mode = min(int(n * p), n - 1)
    reach = int(10 * math.sqrt(n * p * (1 - p))) + 25
    lowest = max(mode - reach, 0)
    up, down = np.arange(mode, min(mode + reach, n - 1)), np.arange(mode, lowest, -1)
    above = np.multiply.accumulate((n - 1 - up) * p / ((up + 1) * (1 - p)))
    under = np.multiply.accumulate(down * (1 - p) / ((n - down) * p))
    weights = np.concatenate([under[::-1], [1.0], above])
    return lowest, weights / np.add.accumulate(weights)[-1]


@functools.lru_cache(maxsize=256)
def binomial_categories(n: int, p: float) -> Categories:
    """Going up from degree 0, close a category once it expects 5 nodes; the rest joins the last one."""
    lowest, probabilities = binomial_window(n, p)
    expected: list[float] = []
    of_degree, open_category = [], 0.0
    for nodes in (n * probabilities).tolist():
        of_degree.append(len(expected))
        open_category += nodes
        if open_category >= LEAST_EXPECTED - 1e-9:  # exactly 5 does occur, as at n = 10, p = ½
            expected.append(open_category)
            open_category = 0.0
    expected[-1:] = [sum(expected[-1:]) + open_category]
    return Categories(lowest, np.minimum(of_degree, len(expected) - 1).astype(np.uint32), np.array(expected))


def binomial_freedom(n: int, p: float, *, estimated: bool) -> int:
    """Degrees of freedom of the binomial test; it is undefined unless they are positive."""
    return len(binomial_categories(n, p).expected) - 1 - estimated


def gnm_variance_moments(n: int, m: int) -> tuple[float, float]:
    """The mean and the variance of the degree variance in G(n, m)."""
    rest = pairs(n) - m
    variance = 32 * m * (m - 1) * rest * (rest - 1) / (n**2 * (n + 1) ** 2 * (n + 2) * (n * n - n - 4))
    return 4 * m * rest / (n**2 * (n + 1)), variance
