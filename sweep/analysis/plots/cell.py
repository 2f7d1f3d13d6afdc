"""One cell's statistics against their χ² reference."""

import itertools
from collections.abc import Callable

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from sweep.analysis.plots.style import BLUE, ORANGE, axes_or_new
from sweep.analysis.sample import PERCENTILES, Sample, cell_sample


def _prepare(cell: xr.Dataset | Sample, test: str, axes: Axes | None) -> tuple[Sample, Axes]:
    sample, axes = cell if isinstance(cell, Sample) else cell_sample(cell, test), axes_or_new(axes)
    axes.set_title(f"{sample.title}\n{sample.size:,} replicates{' so far' * sample.partial}", size=10)
    return sample, axes


def _range(sample: Sample) -> tuple[float, float]:
    ends = [*sample.quantiles(np.array([0.0005, 0.999])), *special.chdtri(sample.freedom, [0.9995, 0.001])]
    return min(ends), max(ends)


def histogram(cell: xr.Dataset | Sample, test: str = "fit", axes: Axes | None = None) -> Axes:
    """`cell` is one cell of a Dataset: for the "fit" test with its p_method and assumption, for "binomial" without."""
    sample, axes = _prepare(cell, test, axes)
    edges = np.linspace(*_range(sample), int(np.clip(np.sqrt(sample.size), 8, 60)) + 1)
    density = np.histogram(sample.values, edges, weights=sample.counts)[0] / sample.size / np.diff(edges)
    axes.stairs(density, edges, fill=True, color=BLUE, alpha=0.6, label="simulated")
    fine = np.linspace(edges[0], edges[-1], 400)
    reference = np.diff(special.chdtr(sample.freedom, fine)) / np.diff(fine)
    axes.plot((fine[1:] + fine[:-1]) / 2, reference, color=ORANGE, label=sample.reference)
    axes.set(xlabel="statistic", ylabel="density")
    axes.legend(frameon=False)
    return axes


def qq(cell: xr.Dataset | Sample, test: str = "fit", axes: Axes | None = None) -> Axes:
    """Quantiles against those of χ², out to the extreme replicates. Arguments as for `histogram`."""
    sample, axes = _prepare(cell, test, axes)
    ranks = np.unique(np.floor(sample.size * special.expit(np.linspace(-1, 1, 400) * np.log(2 * sample.size))))
    levels = (ranks + 0.5) / sample.size
    expected = special.chdtri(sample.freedom, 1 - levels)
    axes.plot(expected, sample.quantiles(levels), ".", color=BLUE, markersize=4, label="simulated")
    axes.axline((expected[0], expected[0]), slope=1, color=ORANGE, linewidth=1, label="a perfect fit")
    axes.set(xlabel=f"quantile of {sample.reference}", ylabel="quantile of the statistic")
    axes.legend(frameon=False)
    return axes


def cdf(cell: xr.Dataset | Sample, test: str = "fit", axes: Axes | None = None) -> Axes:
    """The two distribution functions. Arguments as for `histogram`."""
    sample, axes = _prepare(cell, test, axes)
    x = np.linspace(*_range(sample), 1000)
    axes.step(x, sample.at_most(x) / sample.size, where="post", color=BLUE, label="simulated")
    axes.plot(x, special.chdtr(sample.freedom, x), "--", color=ORANGE, label=sample.reference)
    axes.set(xlabel="statistic", ylabel="cumulative probability")
    axes.legend(frameon=False, loc="lower right")
    return axes


def residuals(cell: xr.Dataset | Sample, test: str = "fit", axes: Axes | None = None) -> Axes:
    """(O − E)²/E in the 100 bins between the percentiles of χ². Arguments as for `histogram`."""
    sample, axes = _prepare(cell, test, axes)
    values, bins = sample.residuals(), np.arange(1, PERCENTILES + 1)
    excess = sample.percentile_counts() > sample.size / PERCENTILES
    axes.bar(bins[excess], values[excess], color=ORANGE, label="more than expected")
    axes.bar(bins[~excess], values[~excess], color=BLUE, label="fewer than expected")
    axes.axhline(special.chdtri(1, 0.05), color="black", linewidth=0.8, linestyle="--", label="5% level for one bin")
    axes.set_yscale("symlog", linthresh=10)
    axes.set(
        xlabel=f"percentile bin of {sample.reference}",
        ylabel="(O − E)² / E",
        ylim=(0, 4 * max(values.max(), 4)),
    )
    axes.legend(frameon=False, ncols=3, fontsize=7, loc="upper center")
    return axes


def cases(draw: Callable[..., Axes], cell: xr.Dataset, test: str) -> Figure:
    """One of the plots above for each case of the test that the cell still has."""
    dims = [dim for dim in ("p_method", "assumption") if dim in cell.dims and test == "fit"]
    shape = [1, 1, *(cell.sizes[dim] for dim in dims)][-2:]
    figure = Figure((6 * shape[1], 4.2 * shape[0]), layout="constrained")
    choices = itertools.product(*(range(cell.sizes[dim]) for dim in dims))
    for axes, choice in zip(figure.subplots(shape[0], shape[1], squeeze=False).flat, choices, strict=True):
        draw(cell.isel(dict(zip(dims, choice, strict=True))), test, axes)
    return figure
