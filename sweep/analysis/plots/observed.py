"""A real graph's degrees against those expected of a random one."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from sweep.analysis.plots.style import BLUE, ORANGE, axes_or_new
from sweep.graphs.theory import binomial_window

if TYPE_CHECKING:
    from sweep.observed.verdict import GraphTest


def degrees(result: "GraphTest", axes: Axes | None = None) -> Axes:
    """Nodes of each degree, against the binomial with the same mean. Takes what `test_graph` returns."""
    axes, n = axes_or_new(axes), result.nodes_assumed
    values, counts = np.unique(result.degrees, return_counts=True)
    lowest, probabilities = binomial_window(n, result.p_estimates["moment"])
    likely = np.flatnonzero(n * probabilities > 0.01)
    axes.plot(values, counts, "o", color=BLUE, markersize=4, label="observed")
    axes.plot(
        lowest + likely,
        n * probabilities[likely],
        ".-",
        color=ORANGE,
        markersize=3,
        label="expected in G(n, p)",
    )
    if values[-1] > 5 * (lowest + likely[-1]):  # hubs
        axes.set(xscale="symlog", yscale="log", xlim=(-0.3, None), ylim=(0.5, None))
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.set(xlabel="degree", ylabel="nodes", title=f"{result.nodes:,} nodes, {result.edges:,} edges")
    axes.legend(frameon=False)
    return axes
