"""Plots. Each takes a Matplotlib figure or axes to draw on, or makes its own, and returns it.

None uses pyplot, so none needs a display.
"""

from sweep.analysis.plots.cell import cdf, histogram, qq, residuals
from sweep.analysis.plots.correlations import correlation
from sweep.analysis.plots.grid import rejection_map, surface
from sweep.analysis.plots.observed import degrees

__all__ = ["cdf", "correlation", "degrees", "histogram", "qq", "rejection_map", "residuals", "surface"]
