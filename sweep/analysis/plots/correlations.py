"""The correlation between two degrees, against its theory."""

import math

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from sweep.analysis.plots.loading import basis, load
from sweep.analysis.plots.style import BLUE, ORANGE, axes_or_new
from sweep.analysis.reductions import Array
from sweep.errors import InputError

_DIGITS_ACROSS = 45  # what fits along the axis


def _spread_out(n: Array) -> list[int]:
    """The values of n whose labels have room on a log axis."""
    first, *others = np.unique(n).tolist()
    ticks, digit = [first], math.log(n.max() / n.min()) / _DIGITS_ACROSS
    for value in others:
        if math.log(value / ticks[-1]) >= digit * (len(str(value)) + 1):
            ticks.append(value)
    return ticks


def correlation(summary: xr.Dataset, axes: Axes | None = None) -> Axes:
    """The measured correlation between two degrees against its theory, from `degree_summary`."""
    summary, axes = load(summary, "correlation"), axes_or_new(axes)
    if "n" not in summary.coords:
        raise InputError("this summary has no 'n': select without drop=True")
    columns = xr.broadcast(*(summary[name] for name in ("n", "correlation", "correlation_se")))
    n, measured, error = (column.values.ravel() for column in columns)
    sign = 1 if (summary["correlation_theory"] > 0).all() else -1
    between = np.geomspace(n.min() * 0.9, n.max() * 1.1)
    axes.plot(between, sign / (between - 1), color=ORANGE, label=f"{'−' * (sign < 0)}1 / (n − 1)")
    label = "measured in each cell, with 95% interval"
    axes.errorbar(n, measured, 1.96 * error, fmt="o", color=BLUE, markersize=3, label=label)
    axes.set(xscale="log", xlabel="n", ylabel="correlation of two degrees")
    axes.set_xticks(ticks := _spread_out(n), map(str, ticks))
    if n.max() > 10 * n.min() and not np.any(measured <= 0):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.set_title(" ".join(basis(summary)), size=8)
    axes.legend(frameon=False)
    return axes
