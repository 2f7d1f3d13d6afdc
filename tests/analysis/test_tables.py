import csv
import io
import json

import pytest
import xarray as xr

import sweep
from sweep.analysis.select import select
from sweep.analysis.tables import with_error

NASTY = ["=1+1", "a|b_ *c*", "50% & $x^2$ \\bad{", "<script>alert(1)</script>"]


@pytest.fixture(scope="module")
def nasty(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("nasty") / "<b>.zarr"
    run(path, {"label": NASTY}, 20, study=lambda rng, label: {"y": -rng.random()})
    return path


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.04412, 0.000996, "0.0441 (0.0010)"),
        (1234.56, 12.3, "1235 (12)"),
        (123456, 2345, "1.235e+05 (2.3e+03)"),
        (-1e-9, 0.001, "0.0000 (0.0010)"),
        (5.04e-7, 8.3e-7, "5.0e-07 (8.3e-07)"),
        (-3.2e-8, 8.3e-7, "-0.3e-07 (8.3e-07)"),
        (-1e-12, 8.3e-7, "0.0e-07 (8.3e-07)"),
        (9.9996e-7, 2.8e-9, "1.0000e-06 (2.8e-09)"),
        (2.5e-40, 1.2e-41, "2.50e-40 (1.2e-41)"),
        (0.0, 0.0, "0 (0)"),
        (0.5, float("nan"), "0.5"),
        (float("nan"), float("nan"), "-"),
    ],
)
def test_rounding_by_the_standard_error(value, error, text):
    assert with_error(value, error) == text


def test_csv_and_json_keep_every_digit(cli, finished):
    expected = sweep.mle_summary(sweep.open(finished)).compute()
    rows = list(csv.DictReader(io.StringIO(cli("table", finished, "mle", "--format", "csv").out)))
    records = json.loads(cli("table", finished, "mle", "--format", "json").out)
    assert len(rows) == len(records) == 18
    for row, record in zip(rows, records, strict=True):
        cell = expected.sel({name: record[name] for name in ("n", "p", "estimator")})
        assert float(row["mse_se"]) == record["mse_se"] == cell.mse_se.item()


def test_json_has_no_nan_or_infinity(cli, finished):
    records = json.loads(cli("table", finished, "fit", "--n", 6, "--format", "json").out, parse_constant=pytest.fail)
    assert "Infinity" in [record["ad_statistic"] for record in records]
    assert json.loads(cli("table", finished, "binomial", "--format", "json").out)[0]["rejection_rate"] is None


def test_selection_and_another_level(cli, finished):
    options = ["--n", "10:", "--select", "p=0.5", "--assumption", "dependence", "--alpha", 0.5, "--format", "json"]
    records = json.loads(cli("table", finished, "fit", *options).out)
    assert [(r["n"], r["p"], r["assumption"]) for r in records[::2]] == [
        (30, 0.5, "dependence"),
        (61, 0.5, "dependence"),
    ]
    assert all(abs(record["rejection_rate"] - 0.5) < 0.05 for record in records)
    moment = json.loads(
        cli("table", finished, "mle", "--estimator", "moment", "--sel", "replicate=:99", "--format", "json").out
    )
    assert {(record["estimator"], record["replicates"]) for record in moment} == {("moment", 100)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--n", 40], "no n = 40; the nearest it has: 30, 61"),
        (["--p", "0.2:0.4"], "the nearest it has: 0.1, 0.5"),
        (["--assumption", "dependance"], "did you mean 'dependence'"),
        (["--select", "nn=6"], "did you mean 'n'"),
        (["--n", 6, "--n", 30], "--n is given twice"),
        (["--alpha", 5], "alpha must"),
        (["--measure", "scael"], "did you mean 'scale'"),
    ],
)
def test_what_is_not_there_gets_the_nearest(cli, finished, options, message):
    found = cli("table", finished, "fit", *options)
    assert (found.status, found.out, message in found.err) == (2, "", True)


def test_a_pivot_puts_each_rate_in_its_place_and_marks_those_off_the_level(cli, finished):
    summary = sweep.binomial_summary(sweep.open(finished)).sel(n=61, p=0.5).compute()
    header, undefined, _, last, *notes = cli("table", finished, "binomial", "--pivot").out.splitlines()
    assert (header.split(), undefined.split()) == (["n", "p=0.1", "p=0.5"], ["6", "-", "-"])
    assert last.endswith(with_error(summary.rejection_rate.item(), summary.rejection_rate_se.item()) + "*")
    assert {"The table gives rejection_rate.", "Each figure rests on 0 to 3,000 replicates."} <= set(notes)


def test_labels_stay_text(cli, nasty):
    def table(form):
        return cli("table", nasty, "--format", form).out

    rows = list(csv.DictReader(io.StringIO(table("csv"))))
    assert {row["label"] for row in rows} == {"'=1+1", *NASTY[1:]}
    assert all(float(row["mean"]) < 0 for row in rows)
    assert {record["label"] for record in json.loads(table("json"))} == set(NASTY)
    assert r"50\% \& \$x\textasciicircum{}2\$ \textbackslash{}bad\{" in table("latex")
    assert r"a\|b\_ \*c\*" in table("markdown")
    assert r"\<script\>" in table("markdown")


def test_labels_stay_text_in_the_report_and_its_figures(cli, nasty, tmp_path):
    assert cli("report", nasty, "--out", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert ("<script" in page, "<b>" in page, "&lt;script&gt;" in page) == (False, False, True)


def test_exact_tables(cli):
    assert "0.0489882" in cli("exact", "--n", "5,8", "--p", 0.3).out
    records = json.loads(cli("exact", "--n", 5, "--p", 0.3, "--format", "json").out)
    assert [record["estimator"] for record in records] == [None] * 4 + ["independence", "dependence", "moment"]
    assert records[5]["mse"] == pytest.approx(0.02333314593, abs=1e-11)


def test_typed_values_select_cells_that_differ_only_by_rounding():
    ds = xr.Dataset(coords={"p": [0.1, 0.1 + 0.2, 0.301]})
    assert [select(ds, {"p": text}).sizes["p"] for text in ("0.3", "0.1:0.3")] == [1, 2]
