"""Commands that answer questions from a store: table, plot and report."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sweep.cli import options, saving
from sweep.cli.values import assignments
from sweep.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

TABLES = ["fit", "binomial", "mle", "comparison", "degrees", "summary"]
# The table that each plot of a built-in study draws on, and the measure that it shows.
SURFACES = {
    "rejection": ("fit", "rejection_rate"),
    "binomial": ("binomial", "rejection_rate"),
    "bias": ("mle", "bias"),
    "variance": ("mle", "variance"),
    "mse": ("mle", "mse"),
    "efficiency": ("mle", "efficiency"),
    "comparison": ("comparison", "mse_difference"),
    "correlation": ("degrees", "correlation"),
    "mean": ("summary", "mean"),
    "coverage": ("summary", "coverage"),
}
# The plots of a user's study, and the option that each cannot do without.
_NEEDS = {
    "mean": "",
    "variance": "",
    "bias": "truth",
    "mse": "truth",
    "coverage": "interval",
    "rejection": "p_value",
}
CELL_PLOTS = ["histogram", "qq", "cdf", "residuals"]
_SHORTHANDS = ("n", "p", "m", "p_method", "assumption", "estimator")

_query = options.together(
    *(click.option(f"--{name.replace('_', '-')}", metavar="VALUES", help=f"Select by {name}.") for name in _SHORTHANDS),
    click.option("--select", "--sel", multiple=True, metavar="NAME=VALUES", help="Select by any coordinate."),
    options.alpha,
    click.option("--output", metavar="NAMES", help="Your study's outputs to summarise. [default: all]"),
    click.option("--truth", metavar="NUMBER|NAME", help="The true value, or the parameter that holds it."),
    click.option("--interval", metavar="LOW,HIGH", help="The outputs that bound an interval: gives coverage."),
    click.option("--p-value", metavar="NAME", help="The output that is a p-value: gives the rejection rate."),
    options.scheduler,
)


@contextlib.contextmanager
def _opened(store: str, scheduler: str | None) -> Iterator[xr.Dataset]:
    from sweep.store import dataset, files

    ds = dataset.open_dataset(files.locate(store))
    if scheduler is None:
        yield ds
        return
    import dask

    from sweep.engine.clusters import settings, start

    with (
        start.connected(settings.Cluster(scheduler=scheduler)) as cluster,
        dask.config.set(scheduler=cluster.client),
    ):
        yield ds


def _choices(query: dict[str, Any]) -> dict[str, str]:
    return assignments(query["select"], **{name: query[name] for name in _SHORTHANDS})


def _performance(ds: xr.Dataset, query: dict[str, Any]) -> xr.Dataset:
    from sweep.analysis.performance import performance_summary

    truth = query["truth"]
    with contextlib.suppress(TypeError, ValueError):
        truth = truth if truth in ds.coords else float(truth)
    output, interval = (query[name] and query[name].split(",") for name in ("output", "interval"))
    return performance_summary(
        ds, output, truth=truth, interval=interval, p_value=query["p_value"], alpha=query["alpha"]
    )


def _summary(ds: xr.Dataset, name: str, query: dict[str, Any]) -> xr.Dataset:
    """Selection comes first where it can, so that only the chosen cells are read."""
    from sweep.analysis import summaries
    from sweep.analysis.select import select

    choices = _choices(query)
    later: dict[str, str] = {
        dim: choices.pop(dim) for dim in ("estimator", "comparison") if dim in choices and dim not in ds.dims
    }
    ds = select(ds, choices)
    if name == "summary":
        return select(_performance(ds, query), later)
    for option in ("output", "truth", "interval", "p_value"):
        if query[option] is not None:
            raise InputError(f"--{option.replace('_', '-')} goes with the table `summary`, not `{name}`")
    if name in ("fit", "binomial"):
        return select(
            (summaries.fit_summary if name == "fit" else summaries.binomial_summary)(ds, query["alpha"]),
            later,
        )
    makers = {
        "mle": summaries.mle_summary,
        "comparison": summaries.comparison_summary,
        "degrees": summaries.degree_summary,
    }
    return select(makers[name](ds), later)


@click.command()
@options.store
@click.argument("name", type=click.Choice(TABLES), required=False)
@options.layout
@_query
def table(store: str, name: str | None, form: str, pivot: bool, measure: str | None, **query: Any) -> None:
    """Print a table, with standard errors and replicate counts.

    `summary` serves your own study. VALUES is a list such as 10,20, and may hold ranges such as 0.1:0.5 or 100:
    """
    from sweep.analysis import formats, summaries

    with _opened(store, query["scheduler"]) as ds:
        summary = _summary(ds, name or ("fit" if summaries.is_built_in(ds) else "summary"), query)
        found = formats.tabulate(summary, form, pivot=pivot or measure is not None, measure=measure)
    click.echo(formats.WRITERS[form](found), nl=False)
    for note in found.notes if form in formats.FULL_PRECISION else ():
        click.echo(note, err=True)


@click.command()
@options.store
@click.argument("name", type=click.Choice([*SURFACES, *CELL_PLOTS]), metavar="NAME")
@click.option("--out", "-o", type=Path, metavar="FILE", help="A .png, .svg or .pdf file. [default: STORE-NAME.png]")
@options.force
@click.option("--test", type=click.Choice(["fit", "binomial"]), default="fit", help="The statistic of a one-cell plot.")
@_query
def plot(store: str, name: str, out: Path | None, force: bool, test: str, **query: Any) -> None:
    """Draw a figure.

    \b
    Over the grid:   rejection, binomial, bias, variance, mse, efficiency, comparison, correlation
    For one cell:    histogram, qq, cdf, residuals
    Your own study:  mean, bias, variance, mse, coverage, rejection
    """
    out = saving.figure_path(out or saving.beside(store, f"{name}.png"), force)
    from sweep.analysis import plots, summaries
    from sweep.analysis.plots.cell import cases
    from sweep.analysis.select import select

    with _opened(store, query["scheduler"]) as ds:
        if name in CELL_PLOTS:
            figure: Any = cases(getattr(plots, name), select(ds, _choices(query)), test)
        else:
            source, measure = SURFACES[name]
            if not summaries.is_built_in(ds) and name in _NEEDS:
                source = "summary"
                if (needed := _NEEDS[name]) and query[needed] is None:
                    raise InputError(f"the {name} of your own study needs --{needed.replace('_', '-')}")
            summary = _summary(ds, source, query)
            draw = {"rejection_rate": plots.rejection_map, "correlation": plots.correlation}.get(measure)
            figure = draw(summary) if draw else plots.surface(summary, measure)  # type: ignore[operator]
    saving.save_figure(out, figure)
    click.echo(out)


@click.command()
@options.store
@click.option("--out", "-o", type=Path, metavar="FILE", help="[default: STORE-report.html]")
@options.force
@options.alpha
@options.scheduler
def report(store: str, out: Path | None, force: bool, alpha: float, scheduler: str | None) -> None:
    """Write one self-contained HTML page: findings, figures, tables and provenance."""
    out = saving.free_path(out or saving.beside(store, "report.html"), force)
    from sweep.analysis.report import report

    with _opened(store, scheduler) as ds:
        saving.save(out, report(ds, store.rstrip("/").rpartition("/")[2], alpha).encode())
    click.echo(out)
