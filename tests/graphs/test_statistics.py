import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special, stats

import sweep
from sweep.graphs import statistics, theory
from sweep.graphs.anderson import anderson_p_value, distances
from sweep.graphs.exact import census
from sweep.graphs.methods import pairs
from tests.references import covariance, every_graph, exact_rows, gnp_variance_moments, mahalanobis


def measure(degrees, p):
    return statistics.measure(np.ascontiguousarray(degrees, np.int32), p, estimated=False)


@pytest.mark.parametrize(("n", "p"), [(5, 0.4), (12, 0.2), (40, 0.93)])
def test_against_dense_algebra(n, p):
    degrees = sweep.sample_degrees(n, p, 6, rng=1)
    found = measure(degrees, p)
    for x, statistic, mle in zip(degrees, found["statistic"], found["p_mle"], strict=True):
        for k, assumption in enumerate(theory.ASSUMPTIONS):

            def badness(q, x=x, assumption=assumption):
                return -stats.multivariate_normal.logpdf(x, np.full(n, (n - 1) * q), covariance(n, q, assumption))

            best = optimize.minimize_scalar(badness, bounds=(1e-6, 1 - 1e-6), options={"xatol": 1e-10})
            assert statistic[0, k] == pytest.approx(mahalanobis(x, p, assumption))
            assert statistic[1, k] == pytest.approx(mahalanobis(x, x.mean() / (n - 1), assumption))
            assert mle[k] == pytest.approx(best.x, abs=1e-6)
    np.testing.assert_allclose(found["degree_variance"], degrees.var(axis=1))


def test_empty_complete_and_regular_graphs():
    found = measure([[0] * 6, [5] * 6, [2] * 6], 0.3)
    assert np.isnan(found["statistic"][:2, 1]).all()
    assert (found["statistic"][2, 1] == 0).all()
    assert np.isfinite(found["statistic"][:, 0]).all()
    assert found["p_mle"][:2].tolist() == [[0, 0], [1, 1]]


def extreme_graphs():
    for n in (3, 4, 7, 10):
        yield n, census(n).edges, census(n).spread
    for n in (100, 10**4, 10**7):  # stars, cliques and regular graphs
        k = np.unique(np.geomspace(1, n - 2, 30).astype(int)).astype(float)
        edges = np.concatenate([k, k * (k + 1) / 2, n * k / 2])
        squares = np.concatenate([k * k + k, (k + 1) * k * k, n * k * k])
        yield n, edges, np.where(np.arange(len(edges)) < 2 * len(k), squares - 4 * edges**2 / n, 0)


@pytest.mark.parametrize(("n", "edges", "spread"), list(extreme_graphs()))
def test_the_mle_is_the_root_to_twelve_digits(n, edges, spread):
    mle = statistics.normal_statistics(n, 0.5, edges, spread)[1]
    for m, s, roots in zip(edges, spread, mle, strict=True):
        for root, divisor, b in zip(roots, (n - 1, n - 2), (2 * pairs(n), pairs(n)), strict=True):
            h = Fraction(m) / pairs(n)
            c, step = Fraction(s) / divisor + b * h * h, Fraction(max(1e-12 * min(root, 1 - root), 3e-16 * (h > 0.5)))
            before, after = (
                -2 * n * p**3 + (3 * n + b * (2 * h - 1)) * p**2 - (n + 2 * c) * p + c
                for p in (Fraction(root) - step, Fraction(root) + step)
            )
            assert before >= 0 >= after


def test_spread_does_not_overflow():
    n = 10**7
    degrees = np.full((1, n), n - 1, np.int32)
    degrees[0, :2] -= 1
    edges, spread = statistics.edges_and_spread(degrees)
    assert (edges[0], spread[0]) == (pairs(n) - 1, 2 - 4 / n)


def test_the_papers_binomial_categories():
    cuts = [-1, 3, 4, 5, 6, 7, 8, 60]
    expected = 61 * np.diff(stats.binom.cdf(cuts, 60, 0.1))
    np.testing.assert_allclose(theory.binomial_categories(61, 0.1).expected, expected)
    degrees = sweep.sample_degrees(61, 0.1, 7, rng=0)
    reference = [stats.chisquare(np.histogram(x, np.add(cuts, 0.5))[0], expected).statistic for x in degrees]
    np.testing.assert_allclose(measure(degrees, 0.1)["binomial_statistic"], reference)


@pytest.mark.parametrize(("n", "p", "freedom"), [(3, 0.5, 0), (9, 0.5, 0), (10, 0.5, 1), (61, 0.1, 6), (100, 1e-9, 0)])
def test_binomial_freedom(n, p, freedom):
    assert theory.binomial_freedom(n, p, estimated=False) == freedom
    assert np.isnan(measure(np.zeros((1, n)), p)["binomial_statistic"][0]) == (freedom == 0)


@pytest.mark.parametrize("n", [3, 5, 6])
def test_census_and_moments_against_every_graph(n):
    degrees, counted = every_graph(n), census(n)
    edges, variance = degrees.sum(axis=1) // 2, degrees.var(axis=1)
    pairs_found, graphs = np.unique(np.column_stack([edges, (n * variance).round(9)]), axis=0, return_counts=True)
    np.testing.assert_allclose(np.column_stack([counted.edges, counted.spread]), pairs_found)
    assert (counted.graphs == graphs).all()
    for m in range(pairs(n) + 1):
        among = variance[edges == m]
        assert theory.gnm_variance_moments(n, m) == pytest.approx((among.mean(), among.var()))
    weight = 0.3**edges * 0.7 ** (pairs(n) - edges)
    mean = weight @ variance
    assert gnp_variance_moments(n, 0.3) == pytest.approx((mean, weight @ (variance - mean) ** 2))


def test_exact_summary_matches_the_separate_program():
    exact = sweep.exact_summary(n=[4, 5, 6, 8, 10, 12], p=[0.1, 0.3, 0.5, 0.9])
    for row in exact_rows():
        cell = exact.sel(n=row["n"], p=row["p"], assumption=row["assumption"], estimator=row["assumption"])
        found = [*cell.rejection_rate.values, cell.undefined_rate[1], cell.bias, cell.variance, cell.mse]
        names = ["reject_actual", "reject_estimated", "undefined", "bias", "variance", "mse"]
        np.testing.assert_allclose(found, [row[name] for name in names], rtol=0, atol=1e-9)
    np.testing.assert_allclose(exact.efficiency.sel(estimator="moment"), 1)


def test_exact_summary_refuses_past_its_limit():
    with pytest.raises(sweep.InputError, match="reach n = 15"):
        sweep.exact_summary(n=[5, 16], p=0.5)


@pytest.mark.parametrize(
    ("size", "goftest"),
    [(10, [0.937096, 0.355063, 0.051244, 0.001070]), (1000, [0.938145, 0.357265, 0.050026, 0.000966])],
)
def test_anderson_darling_p_values_match_r(size, goftest):
    assert [anderson_p_value(a2, size) for a2 in (0.3, 1, 2.492, 6)] == pytest.approx(goftest, abs=1e-6)


def test_anderson_darling_statistic_matches_r():
    a2, _ = distances(np.array([1.2, 2.9, 3.4, 4.4, 5.1, 6.8, 7.7, 9.5, 12.3, 17.0]), np.ones(10), 6)
    assert (a2, anderson_p_value(a2, 10)) == pytest.approx((0.481383, 0.761809), abs=1e-6)


def test_a_regular_graph_makes_it_infinite():
    a2, _ = distances(np.array([0.0, 3.0]), [1, 5], 4)
    assert (a2, anderson_p_value(a2, 6)) == (math.inf, 0)


@pytest.mark.parametrize(("freedom", "x"), [(2, 5000), (60, 2000), (1000, 20), (10**5, 80_000), (10**5, 120_000)])
def test_a_tail_that_underflows_leaves_it_finite(freedom, x):
    # With even freedom, each tail of χ² is a sum of Poisson probabilities.
    terms = stats.poisson.logpmf(np.arange(2 * freedom + 2 * x), x / 2)
    upper, lower = special.logsumexp(terms[: freedom // 2]), special.logsumexp(terms[freedom // 2 :])
    assert min(upper, lower) < -750
    assert distances(np.array([x], float), [1], freedom)[0] == pytest.approx(-1 - lower - upper, rel=1e-10)


@pytest.mark.parametrize(("size", "digits"), [(5000, 1), (300_000, 12)])
def test_ties_and_interpolation_against_the_definition(size, digits):
    sample = np.sort(np.random.default_rng(0).chisquare(30, size).round(digits))
    law, rank = stats.chi2(30), 2 * np.arange(size) + 1
    plain = -size - np.mean(rank * (law.logcdf(sample) + law.logsf(sample[::-1])))
    a2, ks = distances(*np.unique(sample, return_counts=True), 30)
    assert a2 == pytest.approx(plain, abs=1e-4)
    assert ks == pytest.approx(stats.kstest(sample, law.cdf).statistic, abs=1e-7)
