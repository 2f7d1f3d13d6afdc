"""Commands that answer questions from a store: table, plot and report."""

from __future__ import annotations

import contextlib
import functools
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


def _once(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> str | None:
    if len(texts) > 1:
        raise InputError(f"{option.opts[0]} is given twice; give it once, with commas between values")
    return texts[0] if texts else None


# Left to itself, Click keeps the last of a repeated option and says nothing.
_option = functools.partial(click.option, multiple=True, callback=_once)
_query = options.together(
    *(_option(f"--{name.replace('_', '-')}", metavar="VALUES", help=f"Select by {name}.") for name in _SHORTHANDS),
    click.option("--select", "--sel", multiple=True, metavar="NAME=VALUES", help="Select by any coordinate."),
    options.alpha,
    _option("--output", metavar="NAMES", help="Your study's outputs to summarise. [default: all]"),
    _option("--truth", metavar="NUMBER|NAME", help="The true value, or the parameter that holds it."),
    _option("--interval", metavar="LOW,HIGH", help="The outputs that bound an interval: gives coverage."),
    _option("--p-value", metavar="NAME", help="The output that is a p-value: gives the rejection rate."),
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


def _performance(ds: xr.Dataset, query: dict[str, Any]) -> list[xr.Dataset]:
    """A summary for each group of outputs that have the same dimensions."""
    from sweep.analysis.performance import alike_outputs, outputs, performance_summary
    from sweep.analysis.select import select

    ds, truth = select(ds, _choices(query)), query["truth"]
    with contextlib.suppress(TypeError, ValueError):
        truth = truth if truth in ds.coords else float(truth)
    output, interval = (query[name] and query[name].split(",") for name in ("output", "interval"))
    asked = {"truth": truth, "interval": interval, "p_value": query["p_value"], "alpha": query["alpha"]}
    groups = [output] if interval or query["p_value"] else alike_outputs(ds, output or outputs(ds))
    return [performance_summary(ds, group, **asked) for group in groups]


def _summary(ds: xr.Dataset, name: str, query: dict[str, Any]) -> xr.Dataset:
    """Selection comes first where it can, so that only the chosen cells are read."""
    from sweep.analysis import summaries
    from sweep.analysis.select import select

    for option in ("output", "truth", "interval", "p_value"):
        if query[option] is not None:
            raise InputError(f"--{option.replace('_', '-')} goes with the table `summary`, not `{name}`")
    choices = _choices(query)
    later: dict[str, str] = {dim: choices.pop(dim) for dim in ("estimator", "comparison") if dim in choices}
    ds = select(ds, choices)
    if name in ("fit", "binomial"):
        test = summaries.fit_summary if name == "fit" else summaries.binomial_summary
        return select(test(ds, query["alpha"]), later)
    makers = {
        "mle": summaries.mle_summary,
        "comparison": summaries.comparison_summary,
        "degrees": summaries.degree_summary,
    }
    return select(makers[name](ds), later)


def _figure(ds: xr.Dataset, name: str, test: str, query: dict[str, Any]) -> Any:
    from sweep.analysis import plots, summaries
    from sweep.analysis.plots.cell import cases
    from sweep.analysis.plots.grid import surfaces
    from sweep.analysis.select import select

    own = not summaries.is_built_in(ds)
    if own and name not in _NEEDS:
        raise InputError(f"the plot `{name}` is for the built-in studies; for your own, use {', '.join(_NEEDS)}")
    if name in CELL_PLOTS:
        return cases(getattr(plots, name), select(ds, _choices(query)), test)
    source, measure = SURFACES[name]
    if own or source == "summary":
        if (needed := _NEEDS[name]) and query[needed] is None:
            raise InputError(f"the plot `{name}` of your own study needs --{needed.replace('_', '-')}")
        return surfaces(_performance(ds, query), measure)
    summary = _summary(ds, source, query)
    if measure == "correlation":
        return plots.correlation(summary)
    return plots.rejection_map(summary) if measure == "rejection_rate" else plots.surface(summary, measure)


@click.command()
@options.store
@click.argument("name", type=click.Choice(TABLES), required=False)
@options.layout
@_query
def table(store: str, name: str | None, form: str, pivot: bool, measure: str | None, **query: Any) -> None:
    """Print a table, with standard errors and replicate counts.

    `summary` serves your own study. VALUES is a list such as 10,20, and may hold ranges such as 0.1:0.5 or 100:
    """
    from sweep.analysis import formats, summaries, tables

    with _opened(store, query["scheduler"]) as ds:
        own = not summaries.is_built_in(ds)
        name = name or ("summary" if own else "fit")
        if own and name != "summary":
            raise InputError(f"the table `{name}` is for the built-in studies; for your own, use `summary`")
        parts = _performance(ds, query) if name == "summary" else [_summary(ds, name, query)]
        found = [formats.tabulate(part, form, pivot=pivot or measure is not None, measure=measure) for part in parts]
    if form in formats.FULL_PRECISION:
        found = [tables.stacked(found)]
    click.echo("\n".join(map(formats.WRITERS[form], found)), nl=False)
    for note in found[0].notes if form in formats.FULL_PRECISION else ():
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
    with _opened(store, query["scheduler"]) as ds:
        figure = _figure(ds, name, test, query)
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
