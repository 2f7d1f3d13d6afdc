"""Running every experiment of the paper, and writing its tables, figures and report."""

from pathlib import Path
from typing import Unpack

import xarray as xr

from sweep import api
from sweep.analysis import findings, formats, plots, report
from sweep.analysis.exact import exact_summary
from sweep.analysis.sample import cell_sample
from sweep.analysis.summaries import binomial_summary
from sweep.analysis.tables import Table, long_table, pivot_table
from sweep.engine.clusters.settings import ClusterOptions
from sweep.engine.grid import whole_number
from sweep.engine.request import MOST_REPLICATES
from sweep.errors import InputError
from sweep.paper.claims import Claim, all_claims
from sweep.store.files import locate
from sweep.store.manifest import find

TITLE = "The joint node degree distribution in the Erdős–Rényi network, reproduced"
GRID: dict[str, list[float]] = {
    "n": [4, 6, 8, 10, 12, 20, 30, 50, 100, 200, 500, 1000],
    "p": [0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99],
}
BINOMIAL_CELL: dict[str, list[float]] = {"n": [61], "p": [0.1]}
LARGEST_EXACT = 12
ALPHA = 0.05


def _require_own_folder(out: Path) -> None:
    """Only files that an earlier `sweep paper` made are ever written again."""
    for name in ("grid.zarr", "binomial.zarr"):
        find(locate(out / name))  # refuses anything but a store
    claims = out / "claims.md"
    ours = claims.is_file() and claims.read_bytes().startswith(f"# {TITLE}".encode())
    taken = [name for name in ("claims.md", "report.html", "tables", "figures") if (out / name).exists()]
    if taken and not ours:
        raise InputError(f"{out / taken[0]} was not written by `sweep paper`; choose another folder with --out")


def _sweep(store: Path, grid: dict[str, list[float]], replicates: int, where: ClusterOptions) -> xr.Dataset:
    """The paper's part of the store, which the user may have grown."""
    return api.run(store, grid, replicates, **where).sel(grid).isel({"replicate": slice(replicates)})


def _tables(results: report.Results, binomial: xr.Dataset, exact: xr.Dataset) -> dict[str, str]:
    def pivots(summary: xr.Dataset, *measures: str) -> str:
        parts = (f"## {name}\n\n{formats.markdown(pivot_table(summary, name, rounded=True))}" for name in measures)
        return "\n".join(parts)

    tables = {
        f"fit-{method}-{assumption}.md": pivots(
            results.fit.sel({"p_method": method, "assumption": assumption}),
            *("rejection_rate", "ad_statistic", "ad_p_value", "ks_distance", "scale"),
        )
        for method in results.fit["p_method"].values
        for assumption in results.fit["assumption"].values
    }
    tables["mle.md"] = pivots(results.mle, "bias", "variance", "mse", "efficiency")
    tables["comparison.md"] = pivots(results.comparison, "mse_difference")
    tables["binomial.md"] = formats.markdown(long_table(binomial, rounded=True))
    correlation = results.degrees[["correlation", "correlation_se", "correlation_theory", "replicates"]]
    tables["correlation.md"] = formats.markdown(long_table(correlation, rounded=True))
    tables["exact.md"] = pivots(exact, "rejection_rate", "bias", "variance", "mse")
    return tables


def reproduce(out: Path, replicates: int, **where: Unpack[ClusterOptions]) -> list[Claim]:
    replicates = whole_number("replicates", replicates, 1000, MOST_REPLICATES)
    _require_own_folder(out)
    ds = _sweep(out / "grid.zarr", GRID, replicates, where)
    cell = _sweep(out / "binomial.zarr", BINOMIAL_CELL, replicates, where)
    results = report.summarise(ds, ALPHA)
    binomial, sample = binomial_summary(cell, ALPHA).compute(), cell_sample(cell, "binomial")
    exact = exact_summary([n for n in GRID["n"] if n <= LARGEST_EXACT], GRID["p"], ALPHA)
    claims = all_claims(results, binomial, sample, exact)

    drawings = {"histogram": plots.histogram, "qq": plots.qq, "residuals": plots.residuals}
    sections = report.graph_sections(results)
    sections.append(
        report.Section(
            "The binomial test at n = 61, p = 0.1",
            "The paper's first experiment. The histogram looks right, but the upper tail is too heavy.",
            {f"binomial-{name}": report.png(draw(sample).get_figure(root=True)) for name, draw in drawings.items()},
            {"binomial test": long_table(binomial, rounded=True)},
        )
    )
    verdicts = Table(["The paper says", "Measured", "Verdict"], list(claims), 3, ["Standard errors are in brackets."])
    found = list(findings.general(results.fit, results.binomial, results.mle, results.comparison))
    written = {"claims.md": f"# {TITLE}\n\n{formats.markdown(verdicts)}".encode()}
    written |= {f"tables/{name}": text.encode() for name, text in _tables(results, binomial, exact).items()}
    written |= {f"figures/{name}.png": image for section in sections for name, image in section.images.items()}
    written["report.html"] = report.page(TITLE, ds, found, sections, verdicts).encode()
    folder = locate(out)
    for name, content in written.items():
        folder.write(name, content)
    return claims
