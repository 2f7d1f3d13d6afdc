"""The colour scale of a measure: diverging about its nominal value, if it has one."""

import math
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from sweep.analysis.plots.style import DIVERGING, GREY, SEQUENTIAL
from sweep.analysis.reductions import Array

_TITLES = {
    "mse": "MSE",
    "mse_difference": "difference in MSE",
    "efficiency": "efficiency (Cramér–Rao bound / MSE)",
}
_MULTIPLES = (0.1, 0.2, 0.4, 0.6, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)  # of the level, as ticks


@dataclass(frozen=True)
class Scale:
    measure: str
    nominal: float | None
    norm: colors.Normalize

    @property
    def title(self) -> str:
        return _TITLES.get(self.measure, self.measure.replace("_", " "))

    @property
    def palette(self) -> colors.Colormap:
        return mpl.colormaps[SEQUENTIAL if self.nominal is None else DIVERGING].with_extremes(bad=GREY)


def _about_level(rates: Array, level: float) -> colors.Normalize:
    """By ratio, so that half the level and twice the level look equally wrong."""
    ratio = max(3.0, rates.max() / level if np.median(rates) > 2 * level else 0)
    return colors.LogNorm(level / ratio, level * ratio, clip=True)


def _diverging(values: Array, nominal: float) -> colors.Normalize:
    distance = np.abs(values - nominal)
    reach = float(distance.max()) or 1.0
    if nominal == 0 and distance.any() and 100 * np.median(distance) < reach:
        return colors.SymLogNorm(10.0 ** math.floor(math.log10(reach)) / 100, vmin=-reach, vmax=reach)
    return colors.Normalize(nominal - reach, nominal + reach)


def _sequential(values: Array) -> colors.Normalize:
    least, most = values.min(), values.max()
    if least == most:
        return colors.Normalize(least - (abs(least) or 1), most + (abs(most) or 1))
    if least >= 0 and most > 100 * (smallest := values[values > 0].min()):
        return colors.LogNorm(smallest, most)  # a zero takes the lowest colour
    return colors.Normalize(least, most)


def scale_of(summary: xr.Dataset, measure: str) -> Scale:
    alpha = summary.attrs.get("alpha", 0.05)
    centres = {"rejection_rate": alpha, "coverage": 1 - alpha, "efficiency": 1, "scale": 1}
    nominal = (centres | {"bias": 0, "mse_difference": 0}).get(measure)
    values = summary[measure].values
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([nominal or 0])
    if nominal is None:
        return Scale(measure, None, _sequential(finite))
    return Scale(measure, nominal, (_about_level if measure == "rejection_rate" else _diverging)(finite, nominal))


def colour_bar(figure: Figure, beside: list[Axes], scale: Scale) -> None:
    low, high = scale.norm.inverse(np.array([0.0, 1.0]))
    clipped = scale.measure == "rejection_rate"
    extend = "neither" if not clipped else "both" if high < 1 - 1e-9 else "min"
    shown = ScalarMappable(scale.norm, scale.palette)
    bar = figure.colorbar(shown, ax=beside, label=scale.title, shrink=0.85, aspect=30, extend=extend)
    if clipped and scale.nominal:
        ticks = [tick for factor in _MULTIPLES if low <= (tick := scale.nominal * factor) <= high * (1 + 1e-9)]
        bar.set_ticks(ticks, labels=[f"{tick:g}" for tick in ticks])
        bar.ax.yaxis.set_minor_locator(ticker.NullLocator())
    if scale.measure in ("rejection_rate", "coverage"):
        # The colours stay symmetric, and the bar stops where a rate must.
        bar.ax.set_ylim(max(low, 0), min(high, 1))
