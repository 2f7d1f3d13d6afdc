"""One panel of a surface: a map over two parameters, or a line over one."""

import math
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colors, patheffects
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sweep.analysis.plots.colours import Scale
from sweep.analysis.plots.style import BLUE, axes_or_new, is_numeric, literal
from sweep.analysis.reductions import Array

_MOST_ANNOTATED = 160


def _label_axis(axis: Any, coordinate: xr.DataArray) -> None:
    """Values are evenly spaced whatever their size, so that an uneven grid stays readable."""
    positions = np.arange(0, coordinate.size, math.ceil(coordinate.size / 14))
    labels = [literal(value) for value in coordinate.values[positions].tolist()]
    axis.set_ticks(positions, labels, fontsize=8)
    axis.set_label_text(literal(coordinate.name))
    if axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 48:
        axis.set_tick_params(labelrotation=60)


def _annotate(axes: Axes, data: Array, fills: Array, scale: Scale) -> None:
    crowded = data.shape[1] > 6
    digits = ".3f" if scale.nominal else "z.0e" if crowded and scale.measure != "mean" else "z.3g"
    lightness = fills[..., :3] @ [0.3, 0.59, 0.11]
    for row, column in np.argwhere(np.isfinite(data)):
        text = format(data[row, column], digits).removesuffix("e+00").replace("e-0", "e-").replace("e+0", "e")
        style: dict[str, Any] = {
            "size": 6.5 if crowded else 8,
            "color": "black" if lightness[row, column] > 0.5 else "white",
            "bbox": {"facecolor": fills[row, column], "linewidth": 0, "pad": 0.5},  # keeps curves off the digits
        }
        axes.text(column, row, text, ha="center", va="center", in_layout=False, **style)


def draw_map(axes: Axes, values: xr.DataArray, scale: Scale) -> None:
    data, norm = values.values, scale.norm
    shown = np.maximum(data, norm.vmin or 0) if isinstance(norm, colors.LogNorm) else data
    image = axes.imshow(shown, scale.palette, norm, aspect="auto", origin="lower", interpolation="nearest")
    _label_axis(axes.yaxis, values[values.dims[0]])
    _label_axis(axes.xaxis, values[values.dims[1]])
    if data.size <= _MOST_ANNOTATED and data.shape[1] <= 11:
        _annotate(axes, data, image.to_rgba(shown), scale)


def draw_line(axes: Axes, values: xr.DataArray, errors: xr.DataArray, scale: Scale) -> None:
    along = values[values.dims[0]]
    style = "o-" if is_numeric(along) else "o"  # nothing lies between two categories
    axes.errorbar(np.arange(values.size), values, 1.96 * errors, fmt=style, color=BLUE, markersize=4, capsize=2)
    axes_or_new(axes).set(xlim=(-0.5, values.size - 0.5), ylabel=scale.title)
    _label_axis(axes.xaxis, along)
    if scale.nominal is not None:
        axes.axhline(scale.nominal, color="black", linewidth=0.8, linestyle="--")


def draw_rule_of_thumb(axes: Axes, nodes: Array, probabilities: Array) -> list[Line2D]:
    """The curves np = 10 and n(1 − p) = 10, which pass between the cells that they separate."""
    rows = np.linspace(-0.5, len(nodes) - 0.5, 300)
    n = np.exp(_extended(rows, np.arange(len(nodes)), np.log(nodes)))
    rows, odds = rows[n > 10], -np.log(n[n > 10] / 10 - 1)
    places = np.log(probabilities / (1 - probabilities)), np.arange(len(probabilities))
    halo = [patheffects.withStroke(linewidth=2.8, foreground="white")]  # shows on the darkest cells
    axes.autoscale(False)
    return [
        axes.plot(_extended(sign * odds, *places), rows, style, linewidth=1.2, path_effects=halo, label=label)[0]
        for sign, style, label in [(1, "k-", "np = 10"), (-1, "k--", "n(1 − p) = 10")]
    ]


def _extended(x: Array, known: Array, values: Array) -> Array:
    """Linear interpolation that carries on past both ends."""
    left = np.clip(np.searchsorted(known, x) - 1, 0, len(known) - 2)
    return np.asarray(values[left] + (x - known[left]) * np.diff(values)[left] / np.diff(known)[left])
