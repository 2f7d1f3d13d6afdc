"""Performance measures and their Monte Carlo standard errors (as in Morris, White and Crowther 2019)."""

from numbers import Real
from typing import Any

import numpy as np

from sweep.analysis.reductions import ROUNDING, Array
from sweep.errors import InputError

OFF_NOMINAL_LEVEL = 0.01


def require_level(alpha: Any) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"alpha must be strictly between 0 and 1, not {alpha!r}")


def proportion(name: str, hits: Array, trials: Array, nominal: Array) -> dict[str, Array]:
    """`off_nominal` is an exact two-sided binomial test of the nominal rate."""
    from scipy.special import betainc

    rate = hits / trials
    at_least = np.where(hits > 0, betainc(hits, trials - hits + 1, nominal), 1)
    at_most = np.where(hits < trials, betainc(trials - hits, hits + 1, 1 - nominal), 1)
    return {
        name: rate,
        f"{name}_se": np.sqrt(rate * (1 - rate) / trials),
        "off_nominal": np.minimum(at_least, at_most) < OFF_NOMINAL_LEVEL / 2,
    }


def mean(name: str, sums: Array, scale: Any = 1.0, origin: Any = 0.0) -> dict[str, Array]:
    """The mean of scale·x − origin."""
    size, value = sums["count"], scale * sums["mean"] - origin
    value = np.where(np.abs(value) < ROUNDING * np.abs(origin), 0, value)
    return {
        name: np.where(size > 0, value, np.nan),
        f"{name}_se": scale * np.sqrt(sample_variance(sums) / size),
    }


def sample_variance(sums: Array) -> Array:
    return np.where(sums["count"] > 1, sums["m2"] / (sums["count"] - 1), np.nan)


def variance(sums: Array) -> dict[str, Array]:
    """The standard error uses the fourth moment: it does not assume that x is normal."""
    size, s2 = sums["count"], sample_variance(sums)
    spread = np.maximum(sums["m4"] / size - (size - 3) / (size - 1) * s2**2, 0)
    return {"variance": s2, "variance_se": np.sqrt(spread / size)}


def errors(sums: Array, truth: Array) -> dict[str, Array]:
    """Bias, variance and MSE of x as an estimate of the truth."""
    size, bias = sums["count"], mean("bias", sums, origin=truth)
    b = bias["bias"]
    m2, m3, m4 = (sums[f"m{k}"] / size for k in (2, 3, 4))
    spread = np.maximum(m4 - m2**2 + 4 * b * m3 + 4 * b**2 * m2, 0)  # of the squared errors
    mse = {"mse": m2 + b**2, "mse_se": np.where(size > 1, np.sqrt(spread / (size - 1)), np.nan)}
    return bias | variance(sums) | mse


def accounting(used: Array, finished: Array, planned: Array) -> dict[str, Array]:
    """Where each replicate went: into the figure, undefined for it, or not run yet."""
    used = np.asarray(used, np.int64)
    return {"replicates": used, "undefined": finished - used, "pending": planned - finished}
