"""A summary over the grid: a map for two parameters, a line for one, and a panel for each of the rest."""

import itertools
import math
from dataclasses import dataclass

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweep.analysis.plots.colours import Scale, colour_bar, scale_of
from sweep.analysis.plots.loading import basis, load
from sweep.analysis.plots.panels import draw_line, draw_map, draw_rule_of_thumb
from sweep.analysis.plots.style import naming
from sweep.errors import InputError

MOST_PANELS = 24
_CASES = ("p_method", "assumption", "estimator", "comparison", "output")


@dataclass(frozen=True)
class Panel:
    values: xr.DataArray
    errors: xr.DataArray
    scale: Scale

    @property
    def is_line(self) -> bool:
        return self.values.ndim == 1

    @property
    def title(self) -> str:
        fixed = {name: each.item() for name, each in self.values.coords.items() if not each.ndim}
        return naming(fixed)


def _by_output(summary: xr.Dataset) -> list[xr.Dataset]:
    """Outputs need not share units, so they do not share a scale."""
    return [summary.isel(output=i) for i in range(summary.sizes["output"])] if "output" in summary.dims else [summary]


def _with_an_axis(summary: xr.Dataset) -> xr.Dataset:
    """A single cell has its parameters back as dimensions, or failing that a place to be drawn."""
    if all(dim in _CASES for dim in summary.dims):
        summary = summary.expand_dims([k for k, c in summary.coords.items() if not c.ndim and k not in _CASES])
    return summary if summary.dims else summary.expand_dims(cell=[""])


def _panels(summary: xr.Dataset, measure: str) -> list[Panel]:
    summary = _with_an_axis(summary)
    values, scale = summary[measure], scale_of(summary, measure)
    errors = summary.get(f"{measure}_se", xr.zeros_like(values))
    parameters = [dim for dim in values.dims if dim not in _CASES] or list(values.dims)
    drawn = [dim for dim in parameters if values.sizes[dim] > 1][:2] or parameters[:1]
    faceted = {dim: size for dim, size in values.sizes.items() if dim not in drawn}
    _require_room(math.prod(faceted.values()), max(faceted, key=faceted.__getitem__, default=None))
    places = (dict(zip(faceted, at, strict=True)) for at in itertools.product(*map(range, faceted.values())))
    return [Panel(values.isel(place), errors.isel(place), scale) for place in places]


def _require_room(panels: int, dim: object) -> None:
    if panels > MOST_PANELS:
        raise InputError(f"that would be {panels} panels, and {MOST_PANELS} fit; select fewer values of {dim}")


def _lay_out(count: int, figure: Figure | None) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = figure or Figure((4.6 * columns + 1.2, 3.6 * rows + 0.8), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def _footnote(parts: list[xr.Dataset], panels: list[Panel]) -> str:
    bars = any(panel.is_line and (panel.errors > 0).any() for panel in panels)
    gaps = any(not panel.is_line and panel.values.isnull().any() for panel in panels)
    return " ".join(basis(*parts) + ["Bars: 95% Monte Carlo intervals."] * bars + ["Grey: no result."] * gaps)


def _draw(summaries: list[xr.Dataset], measure: str, figure: Figure | None) -> tuple[Figure, dict[Axes, Panel]]:
    parts = [part for summary in summaries for part in _by_output(load(summary, measure))]
    panels = [panel for part in parts for panel in _panels(part, measure)]
    _require_room(len(panels), "output")
    figure, grid = _lay_out(len(panels), figure)
    filled = dict(zip(grid, panels, strict=True))
    for axes, panel in filled.items():
        axes.set_title(panel.title, size=10)
        if panel.is_line:
            axes.sharey(next(other for other in grid if filled[other].scale is panel.scale))
            draw_line(axes, panel.values, panel.errors, panel.scale)
        else:
            draw_map(axes, panel.values, panel.scale)
            if len(parts) > 1:
                colour_bar(figure, [axes], panel.scale)
    if len(parts) == 1 and not panels[0].is_line:
        colour_bar(figure, grid, panels[0].scale)
    figure.supxlabel(_footnote(parts, panels), size=8)
    return figure, filled


def surface(summary: xr.Dataset, measure: str, figure: Figure | None = None) -> Figure:
    """Any measure of a summary, such as `surface(sweep.mle_summary(ds), "bias")`."""
    if measure == "efficiency" and "m" in summary.coords:
        raise InputError("G(n, m) has no efficiency, since its density is known exactly; plot the mse instead")
    return surfaces([summary], measure, figure)


def surfaces(summaries: list[xr.Dataset], measure: str, figure: Figure | None = None) -> Figure:
    """One figure for several summaries, whose dimensions may differ."""
    return _draw(summaries, measure, figure)[0]


def rejection_map(summary: xr.Dataset, figure: Figure | None = None) -> Figure:
    """Rejection rates about their nominal level. Over (n, p), with the paper's np = 10 and its mirror image."""
    figure, filled = _draw([summary], "rejection_rate", figure)
    curves = [
        draw_rule_of_thumb(axes, panel.values["n"].values, panel.values["p"].values)
        for axes, panel in filled.items()
        if panel.values.dims == ("n", "p") and "failed" not in summary
    ]
    if curves:
        figure.legend(handles=curves[0], loc="outside upper center", ncols=2, frameon=False)
    return figure
