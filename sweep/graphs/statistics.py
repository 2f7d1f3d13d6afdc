"""The paper's statistics for a batch of graphs."""

import numpy as np
from numpy.typing import NDArray

from sweep.graphs.kernels import statistics as kernels
from sweep.graphs.theory import binomial_categories, binomial_freedom

Floats = NDArray[np.float64]
Degrees = NDArray[np.int32]


def edges_and_spread(degrees: Degrees) -> tuple[Floats, Floats]:
    """m and S = Σ(x − x̄)² for each row."""
    edges, spread = np.empty((2, len(degrees)))
    kernels.edges_and_spread(degrees, edges, spread)
    return edges, spread


def normal_statistics(n: int, p: float, edges: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """The statistics as (graph, p_method, assumption), and the MLEs as (graph, assumption)."""
    statistic, mle = np.empty((2, 2, len(edges))), np.empty((2, len(edges)))
    kernels.normal_statistics(n, p, edges, spread, statistic, mle)
    return statistic.transpose(2, 0, 1), mle.T


def binomial_statistic(degrees: Degrees, p: float, *, estimated: bool) -> Floats:
    """Pearson's χ² against Binomial(n − 1, p) for each row; NaN with too few categories."""
    size, n = degrees.shape
    statistic = np.full(size, np.nan)
    if binomial_freedom(n, p, estimated=estimated) > 0:
        categories = binomial_categories(n, p)
        kernels.pearson(degrees, categories.lowest, categories.of_degree, categories.expected, statistic)
    return statistic


def measure(degrees: Degrees, p: float, *, estimated: bool) -> dict[str, Floats]:
    """Every output of the built-in studies. With `estimated`, p is the graphs' own density."""
    n = degrees.shape[1]
    edges, spread = edges_and_spread(degrees)
    statistic, mle = normal_statistics(n, p, edges, spread)
    return {
        "statistic": statistic[:, 1:] if estimated else statistic,
        "p_mle": mle,
        "edges": edges,
        "degree_variance": spread / n,
        "binomial_statistic": binomial_statistic(degrees, p, estimated=estimated),
    }
