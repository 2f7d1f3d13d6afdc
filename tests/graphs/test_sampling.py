import itertools
import math
import tracemalloc
from fractions import Fraction

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sweep
from sweep.graphs import sampling
from sweep.graphs.kernels import source
from sweep.graphs.kernels.lanes import WIDTH
from sweep.graphs.methods import Method, batch_size, gap_scale, gnm_method, gnp_method, pairs
from sweep.graphs.theory import gnm_variance_moments
from sweep.observed.simple import impossibility
from tests.checks import assert_within
from tests.references import every_graph, gnp_variance_moments, pearson_p_value

# Each way to draw p = 0.3: sparse, sparse complement, a short and a long coin, and a coin for the complement.
WAYS_TO_DRAW = {
    name: Method(
        0, complement, numerator, places, gap_scale((target * 2**places - numerator) / (2**places - numerator))
    )
    for name, complement, numerator, places, target in [
        ("sparse", False, 0, 0, Fraction(3, 10)),
        ("sparse complement", True, 0, 0, Fraction(7, 10)),
        ("short coin", False, 1, 2, Fraction(3, 10)),
        ("long coin", False, 307, 10, Fraction(3, 10)),
        ("complement coin", True, 5, 3, Fraction(7, 10)),
    ]
}


def assert_law(degrees, weights):
    """The whole joint law, against every graph with its weight."""
    n = degrees.shape[1]
    code = n ** np.arange(n)
    probabilities = np.bincount(every_graph(n) @ code, weights / weights.sum(), n**n)
    assert pearson_p_value(np.bincount(degrees @ code, minlength=n**n), probabilities) > 1e-4


def gnp_weights(n, p):
    edges = every_graph(n).sum(axis=1) // 2
    return p**edges * (1 - p) ** (pairs(n) - edges)


def assert_mean(values, expected):
    assert_within(values.mean(), expected, values.std() / math.sqrt(len(values)))


@pytest.mark.parametrize("n", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("p", [0.003, 0.037, 0.3, 0.5, 0.981])
def test_whole_law(n, p):
    assert_law(sweep.sample_degrees(n, p, 300_000, rng=n), gnp_weights(n, p))


@pytest.mark.parametrize("n", [5, 6])
@pytest.mark.parametrize("way", WAYS_TO_DRAW)
def test_whole_law_on_every_path(n, way):
    rng = np.random.default_rng(1)
    degrees = np.concatenate([sampling.draw_gnp(n, WAYS_TO_DRAW[way], 16384, rng) for _ in range(20)])
    assert_law(degrees, gnp_weights(n, 0.3))


def switches():
    """Cells on either side of each change of method along p, and of the word layout along n."""
    for n in (37, 150):
        ps = np.geomspace(1e-4, 0.5, 40)
        ps = [*ps, *(1 - ps[-2::-1])]
        kind = [(method.dense, method.complement) for method in (gnp_method(n, float(p)) for p in ps)]
        for i in range(len(ps) - 1):
            if kind[i][0] != kind[i + 1][0] or (n == 37 and kind[i] != kind[i + 1]):
                yield from [(n, float(ps[i])), (n, float(ps[i + 1]))]
    yield from itertools.product([7, 8, 9, 15, 16, 17, 31, 32, 63, 64, 65, 127, 128, 129, 256, 257, 1001], [0.25, 0.6])
    yield 3000, 0.001


@pytest.mark.parametrize(("n", "p"), sorted(set(switches())))
def test_moments_and_covariances(n, p):
    degrees = sweep.sample_degrees(n, p, 1_500_000 // n, rng=2)
    size, variance, deviation = len(degrees), (n - 1) * p * (1 - p), degrees - (n - 1) * p
    rarer = degrees if p < 0.5 else n - 1 - degrees
    tail = stats.binom.cdf(rarer.sum(axis=0), size * (n - 1), min(p, 1 - p))
    assert 1e-4 / n < tail.min() <= tail.max() < 1 - 1e-4 / n  # each node on its own
    assert_mean(deviation.mean(axis=1), 0)
    assert_mean(deviation.sum(axis=1) ** 2, 4 * pairs(n) * p * (1 - p))
    assert_mean((deviation**2).mean(axis=1), variance)
    for distance in {1, 2, n // 2}:
        assert_mean((deviation * np.roll(deviation, distance, axis=1)).mean(axis=1), p * (1 - p))
    assert_mean((deviation[1:] * deviation[:-1]).mean(axis=1), 0)  # graphs are independent
    mean, spread = gnp_variance_moments(n, p)
    assert_mean((degrees.var(axis=1) - mean) ** 2, spread)


@given(n=st.integers(1, 200), p=st.floats(0, 1), size=st.integers(0, 70))
def test_every_row_belongs_to_some_graph(n, p, size):
    degrees = sweep.sample_degrees(n, p, size, rng=0)
    assert (degrees.shape, degrees.dtype) == ((size, n), np.int64)
    assert not any(map(impossibility, degrees))


@given(st.floats(0, 1), st.integers(2, 3000))
def test_p_is_not_rounded(p, n):
    method = gnp_method(n, p)
    leftover = -math.expm1(-1 / method.scale) if method.scale else 0
    coin = method.numerator / 2**method.places
    assert method.numerator % 2 or not method.dense
    assert coin + (1 - coin) * leftover == pytest.approx(1 - p if method.complement else p, rel=1e-14, abs=1e-299)


@pytest.mark.parametrize(("p", "degree"), [(0, 0), (5e-324, 0), (1e-17, 0), (1 - 2**-53, 99), (1, 99)])
def test_extreme_p(p, degree):
    assert (sweep.sample_degrees(100, p, 1000, rng=0) == degree).all()


def test_ten_million_nodes_in_linear_memory():
    sweep.sample_degrees(10**3, 1e-7, 1)
    tracemalloc.start()
    (degrees,) = sweep.sample_degrees(10**7, 1e-7, 1, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 13 * 10**7
    assert_within(degrees.reshape(10, -1).mean(axis=1), 1, math.sqrt(1.1e-6))
    assert_within(np.mean(degrees == 0), math.exp(-1), math.sqrt(0.4e-7))


def test_the_largest_dense_graph():
    n = 10**5
    (degrees,) = sweep.sample_degrees(n, 0.5, 1, rng=0)
    mean, spread = gnp_variance_moments(n, 0.5)
    assert_within(degrees.sum() / 2, pairs(n) / 2, math.sqrt(pairs(n)) / 2)
    assert_within(degrees.var(), mean, math.sqrt(spread))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 0.5, 1), "n must"),
        ((5.5, 0.5, 1), "n must"),
        ((5, math.nan, 1), "p must"),
        ((5, 1.1, 1), "p must"),
        ((5, 0.5, -1), "size must"),
        ((10**7 + 1, 1e-9, 1), "limit"),
        ((10**6, 0.5, 1), "too dense"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.sample_degrees(*arguments)


@numba.njit
def _words(state):
    source.fill_words(state, source.WORDS)
    return state[source.WORDS : source.GAPS]


@numba.njit
def _exponentials(words):
    found = np.empty(words.shape)
    for row in range(len(words)):
        source.exponentials(words[row], found[row], np.empty(source.BATCH))
    return found


def test_each_lane_is_numpys_sfc64():
    state = source.new_source(np.random.default_rng(0))
    seeds = state[: source.WORDS].reshape(4, WIDTH).T.astype(np.uint64)
    seeds[:, 3] = seeds[0, 3]  # they share a counter
    for seed, found in zip(seeds, _words(state).reshape(-1, WIDTH).T, strict=True):
        reference = np.random.SFC64()
        reference.state = reference.state | {"state": {"state": seed}}
        assert (reference.random_raw(len(found)) == found.astype(np.uint64)).all()


def test_the_logarithm_has_double_precision():
    words = np.random.default_rng(0).integers(0, 2**52, (400, source.BATCH))
    words[0, :5] = 0, 1, 2**51, 2**52 - 1, 2**52 - 1001
    np.testing.assert_allclose(_exponentials(words), -np.log((words + 0.5) / 2**52), rtol=1e-15)


@pytest.mark.parametrize(("n", "m"), [(3, 1), (4, 3), (5, 1), (5, 4), (5, 9), (6, 2), (6, 7), (6, 11)])
@pytest.mark.parametrize(
    "method",
    [Method(0, False, 1, 1), Method(0, True, 3, 3), Method(0, False, scale=1.5), Method(0, False, selection=True)],
)
def test_whole_law_of_gnm(n, m, method):
    rng = np.random.default_rng(3)
    batches = [sampling.draw_gnm(n, m, method, 16384, rng) for _ in range(6)]
    assert_law(np.concatenate(batches), every_graph(n).sum(axis=1) == 2 * m)


@pytest.mark.parametrize(("n", "m"), [(20, 95), (101, 50), (100, 4000), (257, 3000), (2000, 2000), (600, 60_000)])
@pytest.mark.parametrize("in_slabs", [False, True])
def test_moments_of_gnm(n, m, in_slabs, monkeypatch):
    if in_slabs:
        monkeypatch.setattr(sampling, "SLAB_WORDS", 1)
        monkeypatch.setattr(sampling, "SLAB_DIAGONALS", max(4, n // 9))
    degrees = sweep.sample_gnm_degrees(n, m, 3000, rng=4)
    mean, spread = gnm_variance_moments(n, m)
    assert (degrees.sum(axis=1) == 2 * m).all()
    assert_within(degrees.mean(axis=0), 2 * m / n, math.sqrt(mean / len(degrees)), allowed=5)
    assert_mean(degrees.var(axis=1), mean)
    assert_mean((degrees.var(axis=1) - mean) ** 2, spread)


def test_slabs_of_the_largest_graphs_get_hypergeometric_counts(monkeypatch):
    monkeypatch.setattr(sampling, "NUMPY_HYPERGEOMETRIC", 0)
    totals = sampling._slab_counts(np.array([6, 9, 5]), 8, 20_000, np.random.default_rng(0)).cumsum(axis=1).T
    for running, size in zip(totals, [6, 15], strict=False):
        assert pearson_p_value(np.bincount(running, minlength=9), stats.hypergeom.pmf(range(9), 20, size, 8)) > 1e-4


@given(n=st.integers(3, 300), share=st.floats(0, 1), size=st.integers(1, 200))
def test_a_short_batch_is_the_start_of_a_full_one(n, share, size):
    m = round(share * pairs(n))
    for draw, method in [
        (lambda *rest: sampling.draw_gnp(n, *rest), gnp_method(n, share)),
        (lambda *rest: sampling.draw_gnm(n, m, *rest), gnm_method(n, m)),
    ]:
        full = draw(method, batch_size(n, method.dense), np.random.default_rng(0))
        assert (draw(method, size, np.random.default_rng(0)) == full[:size]).all()
    assert (full.sum(axis=1) == 2 * m).all()
