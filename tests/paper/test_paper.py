import pytest

import sweep
from sweep.paper import claims
from tests.checks import snapshot


def test_the_whole_paper(cli, client, tmp_path):
    found = cli("paper", "--out", tmp_path, "--replicates", 10_000, "--scheduler", client.scheduler.address)
    verdicts = {
        line[11:]: line[:11].strip()
        for line in found.out.splitlines()
        if line.startswith(("agrees", "in part", "disagrees"))
    }
    assert (found.status, len(verdicts)) == (0, 10)
    assert {claim: verdict for claim, verdict in verdicts.items() if verdict != "agrees"} == {
        "The approximation is good when np ≥ 10": "in part",
        "For very small n the dependence MLE is slightly better": "in part",
    }
    assert len(list(tmp_path.glob("tables/fit-*.md"))) == 4
    assert (tmp_path / "report.html").read_text().count("<img") == len(list(tmp_path.glob("figures/*.png"))) == 11


def test_a_verdict_follows_from_the_results(finished):
    ds = sweep.open(finished)
    cell = ds.sel(n=61, p=0.1)
    assert claims.binomial_rate(sweep.binomial_summary(cell).compute()).verdict == "agrees"
    assert claims.binomial_rate(sweep.binomial_summary(cell, alpha=0.01).compute()).verdict == "disagrees"
    doubled = ds.assign(degree_variance=2 * ds.degree_variance)
    assert claims.correlation(sweep.degree_summary(doubled).compute()).verdict == "disagrees"


@pytest.mark.parametrize("name", ["report.html", "claims.md", "grid.zarr"])
def test_it_overwrites_nothing_of_the_users(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    assert cli("paper", "--out", tmp_path).status == 2
    assert snapshot(tmp_path) == before
