import shutil

import dask
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import sweep
from sweep.analysis import reductions
from sweep.graphs.exact import census
from sweep.graphs.statistics import normal_statistics
from sweep.graphs.studies import GNP
from sweep.store import chunks, dataset
from tests.checks import assert_within
from tests.references import exact_rows

SUMMARIES = [
    sweep.fit_summary,
    sweep.binomial_summary,
    sweep.mle_summary,
    sweep.comparison_summary,
    sweep.degree_summary,
]


@pytest.fixture
def ds(finished):
    return sweep.open(finished)


def binomial_error(rate, size):
    return np.sqrt(np.multiply(rate, np.subtract(1, rate)) / size) + 1e-12


def test_a_sweep_reproduces_the_exact_figures(run, store):
    ds = run(store, {"n": [4, 5, 6, 8, 10, 12], "p": [0.1, 0.3, 0.5, 0.9]}, 100_000)
    fit, mle = (
        sweep.fit_summary(ds)[["rejection_rate", "replicates", "undefined"]].compute(),
        sweep.mle_summary(ds).compute(),
    )
    for row in exact_rows():
        cell = {"n": row["n"], "p": row["p"]}
        rates, estimates = (
            fit.sel(cell | {"assumption": row["assumption"]}),
            mle.sel(cell | {"estimator": row["assumption"]}),
        )
        expected = [row["reject_actual"], row["reject_estimated"]]
        assert_within(rates.rejection_rate, expected, binomial_error(expected, rates.replicates.values))
        assert stats.binomtest(int(rates.undefined[1]), 100_000, row["undefined"]).pvalue > 1e-5
        for name in ("bias", "variance", "mse"):
            assert_within(estimates[name], row[name], estimates[f"{name}_se"].item())


@pytest.mark.parametrize(
    ("n", "p", "long_run"),
    [
        (20, 0.5, [0.0441, 0.0406, 0.0269, 0.0433]),
        (100, 0.1, [0.0568, 0.0556, 0.0412, 0.0486]),
        (100, 0.99, [0.1192, 0.1137, 0.0430, 0.0500]),
        (500, 0.5, [0.0494, 0.0492, 0.0460, 0.0492]),
    ],
)
def test_the_long_run_rejection_rates(run, store, n, p, long_run):
    rates = sweep.fit_summary(run(store, {"n": n, "p": p}, 400_000)).rejection_rate.values.ravel()
    assert_within(rates, long_run, binomial_error(long_run, 400_000 / 2), allowed=4)


def test_the_long_run_binomial_rate(run, store):
    summary = sweep.binomial_summary(run(store, {"n": 61, "p": 0.1}, 10**6)).squeeze().compute()
    assert (summary.df, summary.off_nominal) == (6, True)
    assert_within(summary.rejection_rate, 0.0947, np.hypot(summary.rejection_rate_se.item(), 0.0002), allowed=4)


def test_95_percent_intervals_cover_the_exact_values_95_percent_of_the_time():
    n, p, repeats, size = 8, 0.3, 1000, 2000
    rng = np.random.default_rng(0)
    batches = [GNP.function(rng, size, n, p) for _ in range(repeats)]
    own = {"statistic": ("p_method", "assumption"), "p_mle": ("assumption",), "edges": (), "degree_variance": ()}
    exact = sweep.exact_summary(n, p).squeeze()
    ds = xr.Dataset({k: (("repeat", "replicate", *dims), [b[k] for b in batches]) for k, dims in own.items()})
    ds = ds.assign(done=ds.edges >= 0).assign_coords(exact.drop_dims("estimator").coords)

    fit, mle, degrees = sweep.fit_summary(ds), sweep.mle_summary(ds).compute(), sweep.degree_summary(ds).compute()
    paired = sweep.comparison_summary(ds).sel(comparison="dependence - independence")
    cases = [
        (fit, "rejection_rate", exact.rejection_rate.where(exact.rejection_rate > 0.02)),  # else too few rejections
        (fit.sel(p_method="actual"), "scale", 1),
        *((mle, name, exact[name]) for name in ("bias", "variance", "mse", "efficiency")),
        (
            paired,
            "mse_difference",
            float(exact.mse.sel(estimator="dependence") - exact.mse.sel(estimator="independence")),
        ),
        *((degrees, name, degrees[f"{name}_theory"]) for name in ("mean", "variance", "covariance", "correlation")),
    ]
    for summary, name, truth in cases:
        z = (abs(summary[name] - truth) / summary[f"{name}_se"]).compute()
        coverage = (z < 1.96).where(z.notnull()).mean("repeat").values
        assert_within(coverage[~np.isnan(coverage)], 0.95, binomial_error(0.95, repeats), allowed=3.5)


def test_gnm_against_exact_counts(run, store):
    ds = run(store, {"n": [7, 9], "m": [5, 14]}, 50_000)
    fit, mle, degrees = (make(ds).compute() for make in (sweep.fit_summary, sweep.mle_summary, sweep.degree_summary))
    assert ds.p_method.values.tolist() == ["estimated"]
    for n, m in [(7, 5), (7, 14), (9, 5), (9, 14)]:
        graphs, cell, density = census(n), {"n": n, "m": m}, 2 * m / n / (n - 1)
        weight = graphs.graphs * (graphs.edges == m) / graphs.graphs[graphs.edges == m].sum()
        statistic, estimate = normal_statistics(n, density, graphs.edges, graphs.spread)
        rates, found = weight @ (statistic[:, 1] > stats.chi2.isf(0.05, n - 1)), mle.sel(cell).isel(estimator=[0, 1])
        assert_within(fit.rejection_rate.sel(cell)[0], rates, binomial_error(rates, 50_000))
        assert_within(found.bias, weight @ estimate - density, found.bias_se.values)
    assert_within(degrees.variance, degrees.variance_theory.values, degrees.variance_se.values)
    np.testing.assert_allclose(degrees.correlation, degrees.correlation_theory)
    assert not mle[["bias", "bias_se", "variance", "mse"]].sel(estimator="moment").to_dataarray().any()
    assert not degrees.correlation_se.any()
    with pytest.raises(sweep.InputError, match="has no efficiency"):
        sweep.plots.surface(mle, "efficiency")


def test_figures_against_plain_numpy_however_the_replicates_are_chunked(ds):
    cell = ds.sel(n=6, p=0.1).compute()
    x, error = cell.statistic[1, 1].dropna("replicate").values, cell.p_mle[1].values - 0.1
    fit = sweep.fit_summary(cell.chunk(replicate=37), alpha=0.1).isel(p_method=1, assumption=1).compute()
    mle = sweep.mle_summary(cell.chunk(replicate=11)).sel(estimator="dependence").compute()
    assert (fit.replicates, fit.undefined, fit.pending) == (len(x), 3000 - len(x), 0)
    assert len(x) < 2500
    expected = [np.mean(x > stats.chi2.isf(0.1, 5)), x.mean() / 5, stats.kstest(x, stats.chi2(5).cdf).statistic]
    np.testing.assert_allclose([fit.rejection_rate, fit.scale, fit.ks_distance], expected)
    expected = [error.mean(), stats.sem(error), error.var(ddof=1), np.mean(error**2), stats.sem(error**2)]
    np.testing.assert_allclose([mle.bias, mle.bias_se, mle.variance, mle.mse, mle.mse_se], expected)


def test_rounding_a_huge_sample_barely_moves_its_distances(run, store, monkeypatch):
    ds = run(store, {"n": 300, "p": 0.5}, 200_000).chunk(replicate=30_000)
    exact = sweep.fit_summary(ds).compute()
    monkeypatch.setattr(reductions, "EXACTLY_SORTED", 1000)
    rounded = sweep.fit_summary(ds).compute()
    assert (rounded.ad_statistic != exact.ad_statistic).all()
    np.testing.assert_allclose(rounded.ad_statistic, exact.ad_statistic, rtol=1e-3)
    np.testing.assert_allclose(rounded.ks_distance, exact.ks_distance, atol=1e-5)


@pytest.mark.parametrize("summarise", [*SUMMARIES, sweep.performance_summary])
def test_summaries_are_lazy(finished, summarise):
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        summary = summarise(sweep.open(finished))
    assert all(variable.chunks for name, variable in summary.items() if not name.endswith("theory"))


@pytest.mark.parametrize("summarise", SUMMARIES)
@pytest.mark.parametrize(
    "selection",
    [
        {"n": 30, "p": 0.1},
        {"n": [61, 6]},
        {"n": xr.DataArray([6, 61], dims="k"), "p": xr.DataArray([0.5, 0.1], dims="k")},
    ],
)
def test_selecting_before_or_after_is_the_same(ds, summarise, selection):
    before, after = summarise(ds.sel(selection)).compute(), summarise(ds).sel(selection).compute()
    xr.testing.assert_allclose(before, after.transpose(*before.dims), check_dim_order=False)


@pytest.mark.parametrize("summarise", SUMMARIES)
def test_a_single_case_and_a_single_replicate(ds, summarise):
    summary = summarise(ds.isel(n=2, p=0, p_method=1, assumption=1, replicate=7)).compute()
    first = next(iter(summary))
    assert (summary.replicates == 1).all()
    assert summary[first].notnull().all()


def test_one_cell_reads_only_its_chunks(run, finished, store, monkeypatch):
    shutil.copytree(finished, store)
    ds, read, original = run(store, {"n": [10], "p": [0.3]}, 10), set(), chunks.read_chunk

    def spy(files, manifest, name, tile):
        read.add((name, tile))
        return original(files, manifest, name, tile)

    monkeypatch.setattr(chunks, "read_chunk", spy)
    sweep.mle_summary(ds.sel(n=30, p=0.5)).compute()
    sweep.mle_summary(ds).sel(n=30, p=0.5).compute()
    assert read == {(name, (1, 1, 0)) for name in ("done", "edges", "p_mle")}


def test_a_cell_that_shares_its_chunk_reads_no_other_after_growth(run, store, monkeypatch):
    def study(rng, size, x):
        return {"y": np.full(size, x)}

    run(store, {"x": range(0, 140, 2)}, 1, study=sweep.Study(study, batch=1))
    ds = run(store, {"x": [-1, 3, 5, 101]}, 1, study=sweep.Study(study, batch=1))
    read, original = set(), chunks.read_chunk
    monkeypatch.setattr(chunks, "read_chunk", lambda *args: read.add(args[-1]) or original(*args))
    assert max(ds.chunks["x"]) > 1
    for x in (-1, 3, 4, 102):
        read.clear()
        assert (sweep.performance_summary(ds, "y")["mean"].sel(x=x).values, len(read)) == (x, 1)
    assert ds.y.values.ravel().tolist() == ds.x.values.tolist() == sorted([*range(0, 140, 2), -1, 3, 5, 101])
    monkeypatch.setattr(dataset, "_FEW_BLOCKS", 0)
    xr.testing.assert_identical(sweep.open(store), ds)


@pytest.mark.parametrize("points", [{}, {"n": [6, 61]}])
def test_pointwise_selection_of_the_assumption(ds, points):
    points = {name: xr.DataArray(values, dims="k") for name, values in points.items()}
    which = xr.DataArray(["dependence", "independence"], dims="k")
    cells, whole = ds.sel(points | {"assumption": which}), sweep.mle_summary(ds).mse.compute().sel(points)
    mse = sweep.mle_summary(cells).mse.compute()
    own, moment = (whole.sel(estimator=name).variable for name in (which, "moment"))
    assert mse.assumption.values.tolist() == which.values.tolist()
    assert (mse.sel(estimator="mle").variable == own).all()
    assert (mse.sel(estimator="moment").variable == moment).all()
    paired = sweep.comparison_summary(cells).mse_difference.sel(comparison="mle - moment")
    assert abs(paired.variable - (own - moment)).max() < 1e-15


def test_replicates_that_do_not_vary_give_a_ratio_no_standard_error(run, store):
    ds = run(store, {"n": [5, 7], "p": [3e-9]}, 777)
    assert not ds.edges.any()
    assert sweep.mle_summary(ds).efficiency_se.isnull().all()
    assert sweep.degree_summary(ds).correlation_se.isnull().all()


def test_summaries_run_on_a_cluster(ds, client):
    with dask.config.set(scheduler=client):
        found = sweep.fit_summary(ds).compute()
    xr.testing.assert_identical(found, sweep.fit_summary(ds).compute())


def test_a_users_study_whose_parameter_is_called_mean(run, store):
    def study(rng, mean):
        x = rng.normal(mean + 1e9)
        return {"x": x, "low": x - 1e9 - 1, "high": x - 1e9 + 1, "u": rng.random()}

    ds = run(store, {"mean": [0.0, 2.0]}, 4000, study=study)
    estimate = sweep.performance_summary(ds, "x", truth=ds["mean"] + 1e9).compute()
    covered = sweep.performance_summary(ds, interval=("low", "high"), truth="mean").compute()
    rejected = sweep.performance_summary(ds, p_value="u", alpha=0.2).compute()
    np.testing.assert_allclose(estimate.variance, ds.x.values.var(axis=1, ddof=1), rtol=1e-9)
    assert_within(estimate["mean"] - 1e9, [0, 2], estimate.bias_se.values)
    assert_within(estimate.mse, 1, estimate.mse_se.values)
    assert_within(covered.coverage, 0.6827, covered.coverage_se.values)
    assert_within(rejected.rejection_rate, 0.2, rejected.rejection_rate_se.values)
    assert (covered.off_nominal.all(), rejected.off_nominal.any()) == (True, False)
    with pytest.raises(sweep.InputError, match="performance_summary"):
        sweep.fit_summary(ds)
