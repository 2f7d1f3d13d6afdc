"""The summaries with no Monte Carlo error, from a count of every graph."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import chdtri

from sweep.analysis.measures import require_level
from sweep.engine.grid import tidy
from sweep.graphs.exact import census, require_countable
from sweep.graphs.methods import pairs
from sweep.graphs.statistics import normal_statistics
from sweep.graphs.studies import check_gnp_grid
from sweep.graphs.theory import ASSUMPTIONS, ESTIMATORS, P_METHODS

_FIT = ("n", "p", "p_method", "assumption")
_MLE = ("n", "p", "estimator")


def _cell(n: int, p: float, alpha: float) -> dict[str, Any]:
    graphs = census(n)
    weight = graphs.probabilities(p)
    statistic, mle = normal_statistics(n, p, graphs.edges, graphs.spread)
    rejected = np.tensordot(weight, statistic > chdtri([[n], [n - 1]], alpha), 1)
    error = np.column_stack([mle, graphs.edges / pairs(n)]) - p
    bias, mse = weight @ error, weight @ error**2
    return {
        "rejection_rate": rejected / np.tensordot(weight, ~np.isnan(statistic), 1),
        "undefined_rate": np.tensordot(weight, np.isnan(statistic), 1),
        "bias": np.where(np.abs(bias) < 1e-14 * min(p, 1 - p), 0, bias),  # all that is left there is rounding
        "variance": weight @ (error - bias) ** 2,
        "mse": mse,
        "efficiency": p * (1 - p) / pairs(n) / mse,
    }


def exact_summary(n: Any, p: Any, alpha: float = 0.05) -> xr.Dataset:
    """Exact results for n up to 15, labelled as `fit_summary` and `mle_summary` label theirs.

    Variables: `rejection_rate` (among graphs where the statistic is defined) and `undefined_rate`;
    `bias`, `variance`, `mse` and `efficiency`.

    >>> round(exact_summary(n=[5], p=[0.5])["mse"].sel(estimator="moment").item(), 12)
    0.025
    """
    require_level(alpha)
    grid: dict[str, Any] = check_gnp_grid(tidy({"n": n, "p": p}))
    require_countable(max(grid["n"]))
    cells = [[_cell(nodes, probability, alpha) for probability in grid["p"]] for nodes in grid["n"]]
    variables = {
        name: (_FIT if name.endswith("rate") else _MLE, [[cell[name] for cell in row] for row in cells])
        for name in cells[0][0]
    }
    labels = {"p_method": P_METHODS, "assumption": ASSUMPTIONS, "estimator": ESTIMATORS}
    return xr.Dataset(variables, grid | labels, {"alpha": alpha, "method": "exact"})
