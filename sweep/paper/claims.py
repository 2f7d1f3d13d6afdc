"""Each claim of the paper, the measured figure, and whether they agree."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import special

from sweep.analysis.findings import CLEAR, band, furthest, holds_level, share
from sweep.analysis.report import Results
from sweep.analysis.sample import PERCENTILES, Sample
from sweep.analysis.tables import with_error

AGREES, IN_PART, DISAGREES = "agrees", "in part", "disagrees"


class Claim(NamedTuple):
    paper: str
    measured: str
    verdict: str


def _by_share(hits: int, cases: int, enough: float = 1.0) -> str:
    return AGREES if hits >= enough * cases else IN_PART if hits > cases / 2 else DISAGREES


def _whether(condition: object) -> str:
    return AGREES if condition else DISAGREES


def binomial_rate(summary: xr.Dataset) -> Claim:
    rate, error = summary["rejection_rate"].item(), summary["rejection_rate_se"].item()
    both = math.hypot(error, math.sqrt(0.097 * 0.903 / 10_000))
    return Claim(
        "The binomial test rejects 9.70% of 10,000 graphs at n = 61, p = 0.1",
        f"{with_error(100 * rate, 100 * error)}% of {summary['replicates'].item():,}",
        _whether(abs(rate - 0.097) < CLEAR * both),
    )


def binomial_residuals(sample: Sample) -> Claim:
    residuals = sample.residuals()
    p_value = special.chdtrc(PERCENTILES - 1, residuals.sum())
    return Claim(
        "Its residuals show a poor fit, worst in the last percentile",
        f"they sum to {residuals.sum():,.0f} on {PERCENTILES - 1} df; the largest, {residuals.max():,.0f}, "
        f"is in bin {residuals.argmax() + 1}",
        _whether(p_value < 0.001 and residuals.argmax() == PERCENTILES - 1),
    )


def correlation(degrees: xr.Dataset) -> Claim:
    z = abs(degrees["correlation"] - degrees["correlation_theory"]) / degrees["correlation_se"]
    limit = -special.ndtri(0.005 / z.size)  # 1% over all cells together
    return Claim(
        "Two degrees have correlation 1/(n − 1), whatever p is",
        f"within {z.max().item():.1f} standard errors in all {z.size} cells (chance allows {limit:.1f})",
        _whether(z.max() < limit),
    )


def large_graphs(fit: xr.Dataset) -> Claim:
    cell = fit.sel({"n": 500, "p": 0.5})
    rates, errors = cell["rejection_rate"].values.ravel(), cell["rejection_rate_se"].values.ravel()
    # The paper does not say which count belongs to which case, so they are matched by rank.
    gaps = np.abs(np.sort(rates) - [0.050, 0.052, 0.053, 0.053])
    return Claim(
        "At n = 500, p = 0.5 the four cases reject 53, 53, 50 and 52 of 1,000",
        ", ".join(map(with_error, 1000 * rates, 1000 * errors)) + " per 1,000",
        _whether(np.all(gaps < CLEAR * math.hypot(errors.max(), math.sqrt(0.05 * 0.95 / 1000)))),
    )


def small_graphs(fit: xr.Dataset) -> Claim:
    missed, cases = share(~holds_level(fit), (fit["n"] * fit["p"] < 1) & fit["rejection_rate"].notnull())
    return Claim(
        "The fit is very poor when n or p is very small",
        f"with np < 1, {missed} of {cases} rates are outside {band(fit)}",
        _by_share(missed, cases, enough=2 / 3),
    )


def rule_of_thumb(fit: xr.Dataset) -> Claim:
    covered = fit["n"] * fit["p"] >= 10
    held, cases = share(holds_level(fit), covered)
    both_held, both_cases = share(holds_level(fit), covered & (fit["n"] * (1 - fit["p"]) >= 10 - 1e-9))
    return Claim(
        "The approximation is good when np ≥ 10",
        f"{held} of {cases} rates are within {band(fit)}, the worst being {furthest(fit, covered)}; "
        f"where also n(1 − p) ≥ 10, {both_held} of {both_cases} are",
        _by_share(held, cases),
    )


def improvement(fit: xr.Dataset) -> Claim:
    typical = fit[["ad_statistic", "ks_distance"]].median(["p", "p_method", "assumption"]).sel({"n": [10, 100, 1000]})
    a2, ks = typical["ad_statistic"].values, typical["ks_distance"].values
    return Claim(
        "Anderson–Darling and the CDFs show a better fit as n grows",
        f"at n = 10, 100, 1,000 the median A² is {', '.join(f'{value:.1f}' for value in a2)} "
        f"and the median KS distance {', '.join(f'{value:.3f}' for value in ks)}",
        _whether(np.all(a2[1:] < a2[:-1]) and np.all(ks[1:] < ks[:-1])),
    )


def scaling(fit: xr.Dataset) -> Claim:
    miss = abs(fit["scale"].sel({"p_method": "estimated"}) - 1)
    nearer = miss.sel({"assumption": "dependence"}, drop=True) < miss.sel({"assumption": "independence"}, drop=True)
    return Claim(
        "Scaling is mostly a little better under dependence",
        f"by our measure (mean statistic / df) with estimated p, in {int(nearer.sum())} of {nearer.size} cells; "
        "with the actual p its expectation is 1 under both",
        _whether(nearer.mean() > 0.5),
    )


def small_n_estimates(exact: xr.Dataset) -> Claim:
    dependent, independent = (exact.sel({"estimator": name}, drop=True) for name in ("dependence", "independence"))
    less_biased, biased = share(abs(dependent["bias"]) < abs(independent["bias"]), independent["bias"] != 0)
    closer, cells = share(dependent["mse"] < independent["mse"], independent["mse"].notnull())
    wins = [less_biased > biased / 2, closer > cells / 2]
    return Claim(
        "For very small n the dependence MLE is slightly better",
        f"exactly, for n ≤ {exact['n'].max().item()}: it has the smaller bias in {less_biased} of {biased} "
        f"biased cells, and the smaller MSE in {closer} of {cells}",
        AGREES if all(wins) else IN_PART if any(wins) else DISAGREES,
    )


def convergence(results: Results) -> Claim:
    difference = results.comparison["mse_difference"].sel({"comparison": "dependence - independence"})
    relative = abs(difference) / results.mle["mse"].sel({"estimator": "independence"})
    peak, last = relative.max("n"), relative.isel({"n": -1})
    return Claim(
        "The difference between the MLEs vanishes as n grows",
        f"their MSEs differ by up to {peak.max().item():.0%}; at n = {last['n'].item():,} by "
        f"{last.median().item():.1%} at the median p, but still by {last.max().item():.1%} "
        f"at p = {last.idxmax('p').item()}",
        _by_share(int((last < peak / 2).sum()), last.size),
    )


def all_claims(results: Results, binomial: xr.Dataset, sample: Sample, exact: xr.Dataset) -> list[Claim]:
    on_fit = [large_graphs, small_graphs, rule_of_thumb, improvement, scaling]
    return [
        binomial_rate(binomial),
        binomial_residuals(sample),
        correlation(results.degrees),
        *(claim(results.fit) for claim in on_fit),
        small_n_estimates(exact),
        convergence(results),
    ]
