"""From degrees to the paper's statistics. docs/model.md has the formulas."""

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels.jit import inline, kernel

Floats = NDArray[np.float64]
Degrees = NDArray[np.int32]


@kernel
def edges_and_spread(degrees: Degrees, edges: Floats, spread: Floats) -> None:
    """m and S = Σ(x − x̄)² of each row, summed in integers about a whole number so that nothing cancels."""
    size, n = degrees.shape
    for graph in range(size):
        pivot = degrees[graph, 0]
        total = squares = 0
        for node in range(n):
            deviation = np.int64(np.int32(degrees[graph, node] - pivot))
            total += deviation  # type: ignore[assignment]
            squares += deviation * deviation  # type: ignore[assignment]
        shift = np.int64(np.floor(total / n + 0.5))
        rest = total - shift * n
        edges[graph] = (total + pivot * n) >> 1
        spread[graph] = (squares - shift * (total + rest)) - rest * rest / n


@kernel
def pearson(degrees: Degrees, lowest: int, category: NDArray[np.uint32], expected: Floats, out: Floats) -> None:
    """Pearson's χ² of each row. Degree x is in category[x − lowest], or in the nearer end of that table."""
    size, n = degrees.shape
    top = len(category) - 1
    # Four graphs at a time, so that consecutive increments do not wait for each other.
    observed = np.zeros((4, len(expected)), np.int32)
    weight = 1 / expected
    for first in range(0, size, 4):
        for node in range(n):
            for k in range(4):
                degree = degrees[np.uint64(min(first + k, size - 1)), node]
                observed[k, category[np.uint64(min(max(degree - lowest, 0), top))]] += 1
        for k in range(min(4, size - first)):
            total = 0.0
            for c in range(len(expected)):
                total += (observed[k, c] - expected[c]) ** 2 * weight[c]
                observed[k, c] = 0
            out[first + k] = total


@inline
def likelihood_root(n: int, a: float, b: float, h: float) -> float:
    """The root of the likelihood cubic for h ≤ ½, where it loses no digits.

    Writing p³ as hp² leaves a quadratic, whose root is near enough for a fixed number of Newton steps.
    """
    c = a + b * h * h
    linear, square = n + 2 * c, 3 * n + b * (2 * h - 1)
    p = 2 * c / (linear + np.sqrt(max(linear * linear - 4 * c * (square - 2 * n * h), 0.0)))

    def newton(p: float) -> float:
        return p - (c + p * (p * (square - 2 * n * p) - linear)) / (p * (2 * square - 6 * n * p) - linear)

    return newton(newton(newton(newton(newton(p)))))


@kernel
def normal_statistics(n: int, p: float, edges: Floats, spread: Floats, statistic: Floats, mle: Floats) -> None:
    """Fill statistic[p_method, assumption, graph] and mle[assumption, graph]."""
    pairs = n * (n - 1) / 2
    for assumption in range(2):
        divisor, b = (n - 1, 2 * pairs) if assumption == 0 else (n - 2, pairs)
        actual, estimated, root = statistic[0, assumption], statistic[1, assumption], mle[assumption]
        for graph in range(len(edges)):
            a, h, rest = spread[graph] / divisor, edges[graph] / pairs, (pairs - edges[graph]) / pairs
            miss = h - p if p <= 0.5 else (1 - p) - rest
            actual[graph] = (a + b * miss * miss) / (p * (1 - p))
            estimated[graph] = a / (h * rest) if h * rest > 0 else np.nan
            nearer = likelihood_root(n, a, b, min(h, rest))
            root[graph] = nearer if h <= 0.5 else 1 - nearer
