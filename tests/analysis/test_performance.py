"""Summaries, tables and plots of a user's study."""

import json

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.analysis import findings
from sweep.analysis.tables import long_table, pivot_table


def results(name="x"):
    """Four replicates in each cell, with y at −1, 0, 1 and 2 from the parameter."""
    grid = {name: [10.0, 20.0, 30.0], "law": ["a", "b"]}
    y = xr.DataArray(np.add.outer(grid[name], [[-1, 0, 1, 2]] * 2), grid, [*grid, "replicate"])
    return xr.Dataset({"y": y, "low": y + 5, "high": y + 6, "done": y.notnull()})


@pytest.fixture(scope="module")
def own(run, tmp_path_factory):
    def study(rng, x, law):
        return {"y": x, "pair": [1000 * x, 2000 * x]}

    path = tmp_path_factory.mktemp("own") / "a.zarr"
    outputs = {"y": {}, "pair": {"estimator": ["first", "second"]}}
    run(path, {"x": [1, 2], "law": ["a", "b"]}, 3, study=sweep.Study(study, outputs=outputs))
    return path


@pytest.mark.parametrize("name", ["coverage", "replicates", "measure", "off_nominal", "coverage_se", "failed_se"])
def test_a_parameter_named_like_a_measure_gives_way(name):
    summary = sweep.performance_summary(results(name), interval=("low", "high"), truth=name).compute()
    table = long_table(summary, rounded=True)
    assert table.header == [f"{name}_", "law", "coverage", "replicates", "failed"]
    assert table.rows[0] == ("10.0", "a", "0 (0)*", "4", "0")
    assert pivot_table(summary, rounded=False).header[:2] == ["measure", f"{name}_"]


def test_the_new_name_is_a_free_one_and_plots_keep_their_bars():
    ds = results("mean").rename(law="mean_").isel(mean_=0)
    (axes,) = sweep.plots.surface(sweep.performance_summary(ds, "y"), "mean").axes
    assert axes.get_xlabel() == "mean__"
    np.testing.assert_allclose(axes.collections[0].get_segments()[0][:, 1] - 10.5, [-1.265, 1.265], atol=1e-3)


@pytest.mark.parametrize("x", [20.0, [20.0], [30.0, 10.0], xr.DataArray([30.0, 10.0, 30.0], dims="k")])
def test_a_labelled_truth_follows_the_selection(x):
    ds = results()
    cells = ds.sel(x=x)
    for truth in (ds.x - 1, cells.x - 1):
        bias = sweep.performance_summary(cells, "y", truth=truth).bias
        xr.testing.assert_equal(bias, xr.full_like(cells.y.isel(replicate=0), 1.5))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda ds: {"ds": ds, "truth": ds.x[:2]}, "no value at x = 30"),
        (lambda ds: {"ds": ds.sel(x=10, drop=True), "truth": ds.x}, "without drop=True"),
        (lambda ds: {"ds": ds, "interval": ("high", "low"), "truth": 0}, "high is above low"),
        (lambda ds: {"ds": ds, "p_value": "y"}, "y has values outside 0 to 1"),
        (lambda ds: {"ds": ds.assign(y=-1 / ds.y), "p_value": "y"}, "y has values outside 0 to 1"),
        (lambda ds: {"ds": ds[["y"]]}, "keep every variable"),
        (lambda ds: {"ds": ds.y}, "not a DataArray"),
    ],
)
def test_what_would_mislead_is_refused(ask, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.performance_summary(**ask(results())).compute()


def test_a_constant_has_no_bias_or_variance():
    ds = xr.Dataset({"y": ("replicate", np.full(1003, 0.1)), "done": ("replicate", np.ones(1003, bool))})
    summary = sweep.performance_summary(ds.chunk(100), "y", truth=0.1).compute()
    assert (summary.bias, summary.bias_se, summary.variance, summary.mse) == (0, 0, 0, 0)
    assert findings.extent(summary["mean"], ".4g") == "is 0.1"


def test_outputs_with_different_dimensions_are_not_crossed(cli, own):
    cell = ["--select", "x=2", "--select", "law=a"]
    records = json.loads(cli("table", own, *cell, "--format", "json").out)
    expected = [("y", None, 2), ("pair", "first", 2000), ("pair", "second", 4000)]
    assert [(record["output"], record["estimator"], record["mean"]) for record in records] == expected
    assert sum(line.startswith("2 ") for line in cli("table", own, *cell).out.splitlines()) == 3


def test_each_output_has_its_own_colour_scale():
    figure = sweep.plots.surface(sweep.performance_summary(results(), ["y", "low"]), "mean")
    assert [axes.images[0].get_clim() for axes in figure.axes if axes.images] == [(10.5, 30.5), (15.5, 35.5)]


def test_the_colour_bar_of_a_rate_stops_at_one():
    summary = sweep.performance_summary(results(), interval=("y", "high"), truth=results().x + 3)
    summary["coverage"][0, 0] = 0.75
    figure = sweep.plots.surface(summary, "coverage")
    assert figure.axes[-1].get_ylim() == pytest.approx((0.75, 1))
    assert figure.axes[0].images[0].norm(0.95) == pytest.approx(0.5)


def test_lines_join_numbers_but_not_categories():
    summary = sweep.performance_summary(results(), "y").compute()
    lines = [sweep.plots.surface(summary.isel(cut), "mean").axes[0].lines[0] for cut in ({"law": 0}, {"x": 0})]
    assert [line.get_linestyle() for line in lines] == ["-", "None"]
    single = sweep.plots.surface(summary.isel(x=0, law=0, drop=True), "mean")
    assert single.axes[0].lines[0].get_ydata().tolist() == [10.5]


@pytest.mark.parametrize(
    ("command", "name", "instead"),
    [("table", "fit", "use `summary`"), ("plot", "histogram", "use mean, "), ("plot", "efficiency", "use mean, ")],
)
def test_the_built_in_views_say_what_to_use_instead(cli, own, command, name, instead):
    found = cli(command, own, name)
    assert (found.status, instead in found.err) == (2, True)
