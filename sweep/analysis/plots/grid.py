"""A summary over the grid: a map for two parameters, a line for one, and a panel for each of the rest."""

import itertools
import math
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweep.analysis.plots.style import BLUE, DIVERGING, GREY, ORANGE, SEQUENTIAL, axes_or_new, literal, naming
from sweep.errors import InputError, unknown

MOST_PANELS = 24
_MOST_ANNOTATED = 160
_CASES = ("p_method", "assumption", "estimator", "comparison", "output")
_TITLES = {
    "mse": "MSE",
    "mse_difference": "difference in MSE",
    "efficiency": "efficiency (Cramér–Rao bound / MSE)",
}


def _nominal(summary: xr.Dataset, measure: str) -> float | None:
    alpha = summary.attrs.get("alpha", 0.05)
    centres = {
        "rejection_rate": alpha,
        "coverage": 1 - alpha,
        "bias": 0,
        "mse_difference": 0,
        "efficiency": 1,
        "scale": 1,
    }
    return centres.get(measure)


def _scale(values: np.ndarray, measure: str, nominal: float | None) -> tuple[colors.Normalize, list[float] | None]:
    """The colour scale, and its ticks if the usual ones will not do."""
    finite = values[np.isfinite(values)]
    if nominal is None:
        wide = len(finite) and finite.max() > 100 * finite.min() > 0
        limits = (finite.min(), finite.max()) if len(finite) else (0, 1)
        return (colors.LogNorm if wide else colors.Normalize)(*limits), None
    if measure == "rejection_rate":  # by ratio, so that half the level and twice the level look equally wrong
        ratio = max(3.0, finite.max() / nominal if len(finite) and np.median(finite) > 2 * nominal else 0)
        ticks = [nominal * factor for factor in (0.1, 0.2, 0.4, 0.6, 1, 1.5, 2, 3, 5, 10, 20)]
        return colors.LogNorm(nominal / ratio, nominal * ratio, clip=True), [
            t for t in ticks if 1 / ratio <= t / nominal <= ratio
        ]
    distance = np.abs(finite - nominal)
    reach = float(distance.max(initial=0)) or 1.0
    if nominal == 0 and len(finite) and 100 * np.median(distance) < reach:
        decade = 10.0 ** math.floor(math.log10(reach))
        return colors.SymLogNorm(decade / 100, vmin=-reach, vmax=reach), None
    return colors.Normalize(nominal - reach, nominal + reach), None


def _label_axis(axis: Any, coordinate: xr.DataArray) -> None:
    """Values are evenly spaced whatever their size, so that an uneven grid stays readable."""
    positions = np.arange(0, coordinate.size, math.ceil(coordinate.size / 14))
    labels = [literal(value) for value in coordinate.values[positions].tolist()]
    axis.set_ticks(positions, labels, fontsize=8)
    axis.set_label_text(literal(coordinate.name))
    if axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 48:
        axis.set_tick_params(labelrotation=60)


def _draw_map(axes: Axes, values: xr.DataArray, norm: colors.Normalize, palette: colors.Colormap, digits: str) -> Any:
    data = values.values
    shown = np.maximum(data, norm.vmin or 0) if isinstance(norm, colors.LogNorm) else data
    image = axes.imshow(shown, palette, norm, aspect="auto", origin="lower", interpolation="nearest")
    _label_axis(axes.yaxis, values[values.dims[0]])
    _label_axis(axes.xaxis, values[values.dims[1]])
    if data.size <= _MOST_ANNOTATED and data.shape[1] <= 11:
        fills = image.to_rgba(shown)
        lightness = fills[..., :3] @ [0.3, 0.59, 0.11]
        for row, column in np.argwhere(np.isfinite(data)):
            text = format(data[row, column], digits).replace("e-0", "e-")
            colour, size = (
                "black" if lightness[row, column] > 0.5 else "white",
                6.5 if data.shape[1] > 6 else 8,
            )
            backing = {
                "facecolor": fills[row, column],
                "linewidth": 0,
                "pad": 0.5,
            }  # keeps curves off the digits
            axes.text(
                column,
                row,
                text,
                ha="center",
                va="center",
                size=size,
                color=colour,
                bbox=backing,
                in_layout=False,
            )
    return image


def _draw_line(axes: Axes, values: xr.DataArray, errors: xr.DataArray, nominal: float | None) -> None:
    axes_or_new(axes).errorbar(
        np.arange(values.size), values, 1.96 * errors, fmt="o-", color=BLUE, markersize=4, capsize=2
    )
    axes.set_xlim(-0.5, values.size - 0.5)
    _label_axis(axes.xaxis, values[values.dims[0]])
    if nominal is not None:
        axes.axhline(nominal, color="black", linewidth=0.8, linestyle="--")


def _footnote(summary: xr.Dataset, *, lines: bool, gaps: bool) -> str:
    if "replicates" not in summary.data_vars:
        return "Exact."
    least, most = int(summary["replicates"].min()), int(summary["replicates"].max())
    notes = [f"{f'{least:,} to ' * (least < most)}{most:,} replicates a cell."]
    notes += ["Partial results."] * bool(summary["pending"].any())
    notes += ["Failed replicates left out."] * bool("failed" in summary and summary["failed"].any())
    notes += ["Bars: 95% Monte Carlo intervals."] if lines else ["Grey: no result."] * gaps
    return " ".join(notes)


def _load(summary: xr.Dataset, measure: str) -> xr.Dataset:
    """Only what is drawn, with a parameter that was selected away put back as a dimension."""
    if measure not in summary.data_vars:
        raise unknown("measure", measure, [str(name) for name in summary.data_vars if not str(name).endswith("_se")])
    wanted = (measure, f"{measure}_se", "replicates", "pending", "failed")
    summary = summary[[name for name in wanted if name in summary.data_vars]].compute()
    if all(dim in _CASES for dim in summary[measure].dims):
        summary = summary.expand_dims([name for name in summary.coords if name not in (*summary.dims, *_CASES)])
    return summary


def _draw(summary: xr.Dataset, measure: str, figure: Figure | None) -> tuple[Figure, list[tuple[Axes, xr.DataArray]]]:
    values = summary[measure]
    parameters = [dim for dim in values.dims if dim not in _CASES] or list(values.dims)
    drawn = [dim for dim in parameters if values.sizes[dim] > 1][:2] or parameters[:1]
    faceted = [dim for dim in values.dims if dim not in drawn]
    panels = [
        dict(zip(faceted, at, strict=True)) for at in itertools.product(*(range(values.sizes[d]) for d in faceted))
    ]
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"that would be {len(panels)} panels, and {MOST_PANELS} fit; select fewer values of {faceted[0]}"
        )
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows, lines = math.ceil(len(panels) / columns), len(drawn) == 1
    figure = figure or Figure((4.6 * columns + 1.2, 3.6 * rows + 0.8), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, sharey=lines and "output" not in faceted).flat)
    for spare in grid[len(panels) :]:
        spare.remove()

    title, nominal = _TITLES.get(measure, measure.replace("_", " ")), _nominal(summary, measure)
    norm, ticks = _scale(values.values, measure, nominal)
    palette = mpl.colormaps[SEQUENTIAL if nominal is None else DIVERGING].with_extremes(bad=GREY)
    digits = ".3f" if nominal else "z.0e" if values.sizes[drawn[-1]] > 6 else "z.3g"
    errors = summary.get(f"{measure}_se", xr.zeros_like(values))
    image, filled = None, []
    for axes, panel in zip(grid, panels, strict=False):
        part = values.isel(panel)
        axes.set_title(naming({name: c.item() for name, c in part.coords.items() if c.ndim == 0}), size=10)
        if lines:
            _draw_line(axes, part, errors.isel(panel), nominal)
            axes.set_ylabel(title if axes.get_subplotspec().is_first_col() else "")
        else:
            image = _draw_map(axes, part, norm, palette, digits)
        filled.append((axes, part))
    if image:
        bar = figure.colorbar(
            image,
            ax=grid[: len(panels)],
            label=title,
            shrink=0.85,
            aspect=30,
            extend="both" if ticks else None,
        )
        if ticks:
            bar.set_ticks(ticks, labels=[f"{tick:g}" for tick in ticks])
            bar.ax.yaxis.set_minor_locator(ticker.NullLocator())
    figure.supxlabel(_footnote(summary, lines=lines, gaps=bool(values.isnull().any())), size=8)
    return figure, filled


def surface(summary: xr.Dataset, measure: str, figure: Figure | None = None) -> Figure:
    """Any measure of a summary, such as `surface(sweep.mle_summary(ds), "bias")`."""
    measure = f"output_{measure}" if measure in summary.coords else measure
    return _draw(_load(summary, measure), measure, figure)[0]


def _rule_of_thumb(axes: Axes, rates: xr.DataArray) -> list[Any]:
    """The curves np = 10 and n(1 − p) = 10, which pass between the cells that they separate."""
    nodes, probabilities = rates["n"].values, rates["p"].values
    rows = np.linspace(-0.5, len(nodes) - 0.5, 300)
    n = np.exp(_extended(rows, np.arange(len(nodes)), np.log(nodes)))
    rows, odds = rows[n > 10], -np.log(n[n > 10] / 10 - 1)
    places = np.log(probabilities / (1 - probabilities)), np.arange(len(probabilities))
    axes.autoscale(False)
    return [
        axes.plot(
            _extended(sign * odds, *places),
            rows,
            style,
            color="black",
            linewidth=1.2,
            alpha=0.65,
            label=label,
        )[0]
        for sign, style, label in [(1, "-", "np = 10"), (-1, "--", "n(1 − p) = 10")]
    ]


def _extended(x: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Linear interpolation that carries on past both ends."""
    left = np.clip(np.searchsorted(known, x) - 1, 0, len(known) - 2)
    return np.asarray(values[left] + (x - known[left]) * np.diff(values)[left] / np.diff(known)[left])


def rejection_map(summary: xr.Dataset, figure: Figure | None = None) -> Figure:
    """Rejection rates about their nominal level. Over (n, p), with the paper's np = 10 and its mirror image."""
    figure, panels = _draw(_load(summary, "rejection_rate"), "rejection_rate", figure)
    curves = [
        _rule_of_thumb(axes, rates) for axes, rates in panels if rates.dims == ("n", "p") and "failed" not in summary
    ]
    if curves:
        figure.legend(handles=curves[0], loc="outside upper center", ncols=2, frameon=False)
    return figure


def correlation(summary: xr.Dataset, axes: Axes | None = None) -> Axes:
    """The measured correlation between two degrees against its theory, from `degree_summary`."""
    axes = axes_or_new(axes)
    summary = summary[["correlation", "correlation_se", "correlation_theory"]].compute()
    n, measured, error, theory = (each.values.ravel() for each in xr.broadcast(summary["n"], *summary.values()))
    sign, between = np.sign(theory[0]), np.geomspace(n.min() * 0.9, n.max() * 1.1)
    axes.plot(between, sign / (between - 1), color=ORANGE, label=f"{'−' * (sign < 0).item()}1 / (n − 1)")
    axes.errorbar(
        n,
        measured,
        1.96 * error,
        fmt="o",
        color=BLUE,
        markersize=3,
        label="measured in each cell, with 95% interval",
    )
    axes.set(
        xscale="log",
        yscale="log" if np.all(measured > 0) else "linear",
        xlabel="n",
        ylabel="correlation of two degrees",
    )
    axes.legend(frameon=False)
    return axes
