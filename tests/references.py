"""Independent references: brute force, dense algebra, and published or separately computed figures."""

import csv
import functools
import itertools
from pathlib import Path

import numpy as np
from scipy import stats


@functools.cache
def every_graph(n):
    """The degrees of each of the graphs on n nodes."""
    pairs = list(itertools.combinations(range(n), 2))
    incidence = np.array([[node in pair for node in range(n)] for pair in pairs], int)
    return (np.arange(2 ** len(pairs))[:, None] >> np.arange(len(pairs)) & 1) @ incidence


def covariance(n, p, assumption):
    return p * (1 - p) * ((n - 1) * np.eye(n) if assumption == "independence" else (n - 2) * np.eye(n) + 1)


def mahalanobis(degrees, p, assumption):
    deviation = degrees - (len(degrees) - 1) * p
    return deviation @ np.linalg.solve(covariance(len(degrees), p, assumption), deviation)


def pearson_p_value(observed, probabilities):
    """Outcomes that expect under 10 draws are pooled."""
    expected = observed.sum() * np.asarray(probabilities)
    rare = expected < 10
    if expected[rare].sum() == 0:
        assert observed[rare].sum() == 0
        return stats.chisquare(observed[~rare], expected[~rare]).pvalue
    pooled = (np.append(counts[~rare], counts[rare].sum()) for counts in (observed, expected))
    return stats.chisquare(*pooled).pvalue


def exact_rows():
    """Exact results from a separate program, to ten digits."""
    with Path(__file__).with_name("exact.csv").open() as file:
        return [
            {name: text if name == "assumption" else float(text) for name, text in row.items()}
            for row in csv.DictReader(file)
        ]


def gnp_variance_moments(n, p):
    """The mean and the variance of the degree variance in G(n, p)."""
    pq = p * (1 - p)
    return (n - 1) * (n - 2) * pq / n, 2 * (n - 1) * (n - 2) ** 2 * pq * (1 + (n - 6) * pq) / n**3
