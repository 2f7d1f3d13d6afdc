"""One self-contained HTML page for a store: findings, figures, tables and provenance."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib import resources

import jinja2
import xarray as xr
from matplotlib.figure import Figure

from sweep.analysis import findings, plots, summaries
from sweep.analysis.performance import outputs, performance_summary
from sweep.analysis.tables import Table, caveats, long_table, pivot_table
from sweep.errors import InputError
from sweep.units import counted

MOST_ROWS = 2000
DPI = 130


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    images: dict[str, bytes] = field(default_factory=dict)  # PNG, by name
    tables: dict[str, Table] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    """Every summary of a built-in study, from one reading of the store."""

    fit: xr.Dataset
    binomial: xr.Dataset
    mle: xr.Dataset
    comparison: xr.Dataset
    degrees: xr.Dataset


def summarise(ds: xr.Dataset, alpha: float) -> Results:
    tests = summaries.fit_summary(ds, alpha), summaries.binomial_summary(ds, alpha)
    estimates = summaries.mle_summary(ds), summaries.comparison_summary(ds), summaries.degree_summary(ds)
    # One at a time: together, the chunks that they share would wait in memory for the slowest.
    return Results(*(summary.compute() for summary in [*tests, *estimates]))


def png(figure: Figure | None) -> bytes:
    assert figure is not None
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, metadata={"Software": None})
    return buffer.getvalue()


def _pivots(summary: xr.Dataset, *measures: str) -> dict[str, Table]:
    return {measure: pivot_table(summary, measure, rounded=True) for measure in measures}


def graph_sections(results: Results) -> list[Section]:
    estimates = ["bias", "variance", "mse", *["efficiency"] * ("p" in results.mle.coords)]
    return [
        Section(
            "Where the multivariate normal approximation holds",
            "The share of true Erdős–Rényi graphs that each χ² test rejects. White is the nominal level.",
            {"rejection": png(plots.rejection_map(results.fit))},
            _pivots(results.fit, "rejection_rate", "ad_p_value", "ks_distance", "scale"),
        ),
        Section(
            "Estimates of p",
            "The MLE under each assumption, beside the moment estimate, which is the graph's density.",
            {name: png(plots.surface(results.mle, name)) for name in estimates}
            | {"mse-difference": png(plots.surface(results.comparison, "mse_difference"))},
            _pivots(results.mle, *estimates) | _pivots(results.comparison, "mse_difference"),
        ),
        Section(
            "The binomial test",
            "Pearson's χ² of the degree counts, as if degrees were independent. It needs two categories.",
            {"binomial-rejection": png(plots.rejection_map(results.binomial))},
            _pivots(results.binomial, "rejection_rate"),
        ),
        Section(
            "Correlation between degrees",
            "Pooled over all pairs of nodes.",
            {"correlation": png(plots.correlation(results.degrees).get_figure(root=True))},
            _pivots(results.degrees, "correlation"),
        ),
    ]


def _output_sections(ds: xr.Dataset) -> Iterator[tuple[Section, xr.Dataset, str | None]]:
    for name in outputs(ds):
        summary = performance_summary(ds, name).compute()
        try:
            images, text = {name: png(plots.surface(summary, "mean"))}, "The mean in each cell."
        except InputError as error:
            images, text = {}, f"No figure: {error}."
        means = summary["mean"]
        finding = f"The mean of {name} {findings.extent(means, '.4g')}."
        section = Section(name, text, images, {"mean and variance": long_table(summary, rounded=True)})
        yield section, summary, finding if means.notnull().any() else None


def _shortened(table: Table) -> Table:
    if len(table.rows) <= MOST_ROWS:
        return table
    note = f"The first {MOST_ROWS:,} of {len(table.rows):,} rows; `sweep table` gives them all."
    return replace(table, rows=table.rows[:MOST_ROWS], notes=[note, *table.notes])


def page(title: str, ds: xr.Dataset, found: list[str], sections: list[Section], claims: Table | None = None) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "shortened": _shortened}
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    grid = {dim: ", ".join(map(str, ds[dim].values.tolist())) for dim in ds["done"].dims if dim != "replicate"}
    size = (
        f"{counted(ds['done'].size // ds.sizes['replicate'], 'cell')} × {counted(ds.sizes['replicate'], 'replicate')}"
    )
    return template.render(
        title=title, size=size, grid=grid, findings=found, claims=claims, sections=sections, **ds.attrs
    )


def report(ds: xr.Dataset, title: str, alpha: float = 0.05) -> str:
    if summaries.is_built_in(ds):
        results = summarise(ds, alpha)
        found = [
            *caveats(results.fit),
            *findings.general(results.fit, results.binomial, results.mle, results.comparison),
        ]
        return page(title, ds, found, graph_sections(results))
    sections, computed, sentences = zip(*_output_sections(ds), strict=True)
    return page(title, ds, [*caveats(computed[0]), *filter(None, sentences)], list(sections))
