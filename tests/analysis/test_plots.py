import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import sweep
from sweep.analysis.sample import cell_sample
from sweep.cli.viewing import CELL_PLOTS, SURFACES

SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.fixture
def ds(finished):
    return sweep.open(finished)


@pytest.mark.parametrize("name", sorted({*SURFACES, *CELL_PLOTS} - {"coverage", "mean"}))
def test_every_plot_is_written(cli, finished, tmp_path, name):
    form = list(SIGNATURES)[len(name) % 3]
    cell = ["--n", 61, "--p", 0.1, "--p-method", "actual"] * (name in CELL_PLOTS)
    assert cli("plot", finished, name, "--out", tmp_path / f"a.{form}", *cell).status == 0
    assert (tmp_path / f"a.{form}").read_bytes().startswith(SIGNATURES[form])


def test_a_file_is_replaced_only_when_asked(cli, finished, tmp_path):
    (out := tmp_path / "mine.png").write_text("mine")
    assert (cli("plot", finished, "binomial", "--out", out).status, out.read_text()) == (2, "mine")
    assert cli("plot", finished, "binomial", "--out", out, "--force").status == 0
    assert out.read_bytes().startswith(SIGNATURES["png"])


def test_a_surface_shows_the_summary_and_diverges_about_its_nominal_value(ds):
    summary, figure = sweep.mle_summary(ds).compute(), Figure()
    assert sweep.plots.surface(summary, "bias", figure) is figure
    (image,) = figure.axes[1].images
    assert figure.axes[1].get_title() == "estimator = dependence"
    np.testing.assert_array_equal(image.get_array(), summary.bias.sel(estimator="dependence"))
    assert image.norm(0) == pytest.approx(0.5)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_rule_of_thumb_passes_through_np_10(order):
    exact = sweep.exact_summary([4, 5], [0.1, 0.5]).assign_coords(n=[20, 100])
    axes = sweep.plots.rejection_map(exact.isel(n=order, p=order, p_method=0, assumption=0)).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0.1", "0.5"]
    assert axes.figure.get_supxlabel() == "Exact."
    columns, rows = axes.lines[0].get_data()
    np.testing.assert_allclose(np.interp([0, 1], rows, columns), [1, 0], atol=1e-3)
    assert axes.images[0].norm(0.05) == pytest.approx(0.5)


def test_one_n_is_a_line_and_unfinished_cells_are_gaps(ds):
    assert sweep.plots.surface(sweep.mle_summary(ds.sel(n=[30])), "mse").axes[0].get_xlabel() == "p"
    assert sweep.plots.surface(sweep.mle_summary(ds.sel(n=30, p=0.1)), "mse").axes[0].lines
    partial = ds.where(ds.n != 30).assign(done=ds.done & (ds.n != 30))
    figure = sweep.plots.surface(sweep.mle_summary(partial), "variance")
    assert figure.axes[0].images[0].get_array().mask.tolist() == [[False] * 2, [True] * 2, [False] * 2]
    assert "Partial" in figure.get_supxlabel()
    axes = sweep.plots.correlation(sweep.degree_summary(partial))
    assert axes.get_title() == "0 to 3,000 replicates a cell. Partial results."
    assert [label.get_text() for label in axes.get_xticklabels()] == ["6", "30", "61"]


def test_residuals_and_quantiles_of_a_cell(ds):
    cell = ds.sel(n=61, p=0.1)
    sample, values = cell_sample(cell, "binomial"), cell.binomial_statistic.values
    observed = np.histogram(values, stats.chi2.ppf(np.linspace(0, 1, 101), 6))[0]
    np.testing.assert_allclose(sample.residuals(), (observed - 30) ** 2 / 30)
    drawn = sweep.plots.qq(cell, "binomial").lines[0].get_ydata()
    assert (drawn[0], drawn[-1]) == (values.min(), values.max())
    with pytest.raises(sweep.InputError, match="select one value of n and of p"):
        sweep.plots.cdf(ds, "binomial")
    with pytest.raises(sweep.InputError, match="undefined there"):
        sweep.plots.cdf(ds.sel(n=6, p=0.1), "binomial")


@pytest.mark.parametrize("grid", [{"n": 5, "p": 0.5}, {"n": [10, 30], "m": [5, 20]}])
def test_the_report_is_self_contained(cli, run, store, grid):
    run(store, grid, 1 if grid["n"] == 5 else 300)
    assert cli("report", store).status == 0
    page = store.with_name("a-report.html").read_text()
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:"}
    assert all(
        text in page for text in ("Findings", "Provenance", "degree-sweep", "The multivariate normal test rejects")
    )
