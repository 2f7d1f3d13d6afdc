"""How far a sample is from a χ² law: the Anderson–Darling and Kolmogorov–Smirnov measures."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]

_KNOTS = 8192
_TINY = 1e-300


def _log_far_lower(a: float, x: Floats) -> Floats:
    """The log of the gamma law's lower tail, by Kummer's function."""
    return np.asarray(special.xlogy(a, x) - x - special.gammaln(a + 1) + np.log(special.hyp1f1(1, a + 1, x)))


def _log_far_upper(a: float, x: Floats) -> Floats:
    """The log of its upper tail, by Legendre's continued fraction, which needs few terms so far out."""
    rest = np.zeros_like(x)
    for k in range(8, 0, -1):
        rest = k * (k - a) / (x + 2 * k + 1 - a - rest)
    return np.asarray(special.xlogy(a, x) - x - special.gammaln(a) - np.log(x + 1 - a - rest))


def _log_odds(values: Floats, freedom: float) -> Floats:
    """log(F / (1 − F)), with the tails worked out apart where they would lose their digits or underflow."""
    lower = special.chdtr(freedom, values)
    upper, far = 1 - lower, lower > 0.999
    upper[far] = special.chdtrc(freedom, values[far])
    odds = np.log(np.maximum(lower, _TINY) / np.maximum(upper, _TINY))
    if (low := lower < _TINY).any():
        odds[low] = _log_far_lower(freedom / 2, values[low] / 2)
    if (high := upper < _TINY).any():
        odds[high] = -_log_far_upper(freedom / 2, values[high] / 2)
    return np.asarray(odds)


def distances(values: Floats, counts: ArrayLike, freedom: float) -> tuple[float, float]:
    """A² and the Kolmogorov–Smirnov distance, for increasing `values` that occur `counts` times.

    A long sample has its log odds interpolated between 8,192 of its values, and exact in the tails.
    That moves A² by about a millionth of itself, and saves nearly all the time.
    """
    if len(values) <= 4 * _KNOTS:
        odds = _log_odds(values, freedom)
    else:
        inner = np.linspace(_KNOTS, len(values) - _KNOTS - 1, _KNOTS).astype(int)
        knots = values[np.r_[:_KNOTS, inner, -_KNOTS:0]]
        odds = np.interp(values, knots, _log_odds(knots, freedom))
    counts = np.asarray(counts, float)
    through = np.cumsum(counts)
    size, before = through[-1], through - counts
    with np.errstate(over="ignore"):
        cdf = 1 / (1 + np.exp(-odds))
    ks = max(np.max(through / size - cdf), np.max(cdf - before / size))
    if values[0] == 0:  # which χ² never is
        return np.inf, float(ks)
    log_upper = -np.maximum(odds, 0) - np.log1p(np.exp(-np.abs(odds)))
    # Σ (2i − 1)·log F + (2N + 1 − 2i)·log(1 − F) over each run of ties, with log F = odds + log(1 − F).
    total = np.sum(counts * ((before + through) * odds + 2 * size * log_upper))
    return float(-size - total / size), float(ks)


def anderson_p_value(statistic: float, size: float) -> float:
    """The upper tail of A² under a fully specified law (Marsaglia and Marsaglia 2004)."""
    if statistic > 30:
        return 0.0
    z = max(statistic, 1e-3)
    if z < 2:
        series = polyval(z, [2.00012, 0.247105, -0.0649821, 0.0347962, -0.011672, 0.00168691])
        x = np.exp(-1.2337141 / z) / np.sqrt(z) * series
    else:
        x = np.exp(-np.exp(polyval(z, [1.0776, -2.30695, 0.43424, -0.082433, 0.008056, -0.0003146])))
    knee = 0.01265 + 0.1757 / size
    if x > 0.8:
        correction = polyval(x, [-130.2137, 745.2337, -1705.091, 1950.646, -1116.360, 255.7844]) / size
    elif x < knee:
        t = x / knee
        correction = np.sqrt(t) * (1 - t) * (49 * t - 102) * polyval(1 / size, [0, 0.00006, 0.00078, 0.0037])
    else:
        shape = polyval((x - knee) / (0.8 - knee), [-0.00022633, 6.54034, -14.6538, 14.458, -8.259, 1.91864])
        correction = shape * polyval(1 / size, [0, 0.04213, 0.01365])
    # The fitted correction does not vanish as x → 1, and would put a false floor under small p-values.
    return float(np.clip(1 - x - correction, 0, min(1, 3 * (1 - x))))
