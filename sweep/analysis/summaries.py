"""Lazy summaries of the built-in studies. Each takes any selection of a store's Dataset."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis import measures
from sweep.analysis.reductions import Array, count, derive, moments, tally, with_replicates
from sweep.errors import InputError
from sweep.graphs.theory import binomial_freedom


@dataclass(frozen=True)
class Design:
    """What is known of each cell before any replicate is read."""

    n: xr.DataArray
    p: xr.DataArray  # in G(n, m), the density
    fixed_edges: bool

    @property
    def pairs(self) -> xr.DataArray:
        return self.n * (self.n - 1) / 2

    @property
    def binomial_freedom(self) -> xr.DataArray:
        each = np.vectorize(lambda n, p: binomial_freedom(int(n), float(p), estimated=self.fixed_edges), [int])
        freedom: xr.DataArray = xr.apply_ufunc(each, self.n, self.p)
        return freedom.where(freedom > 0)


def is_built_in(ds: xr.Dataset) -> bool:
    return "degree_variance" in ds and "p_mle" in ds and "failed" not in ds


def design(ds: xr.Dataset, *needed: str) -> Design:
    if not isinstance(ds, xr.Dataset):
        raise InputError(f"a summary takes the Dataset from sweep.open or sweep.run, not a {type(ds).__name__}")
    for name in ["done", *needed, "n", "m" if "m" in ds.coords else "p"]:
        if name not in ds.variables:
            raise InputError(
                f"this Dataset has no {name!r}: select without drop=True, and for your own study use "
                "sweep.performance_summary or `sweep table STORE summary`"
            )
    n = ds["n"].astype(float)
    return Design(n, ds["m"] / (n * (n - 1) / 2), True) if "m" in ds.coords else Design(n, ds["p"], False)


def fit_freedom(ds: xr.Dataset) -> xr.DataArray:
    return design(ds, "statistic", "p_method").n - (ds["p_method"] == "estimated")


def progress(ds: xr.Dataset) -> tuple[xr.DataArray, int]:
    """Finished and planned replicates."""
    return count(ds["done"]), with_replicates(ds["done"]).sizes["replicate"]


def tallies(statistic: xr.DataArray, freedom: xr.DataArray) -> xr.DataArray:
    """Rounding, where there is any, is to 2⁻¹⁵ of the reference's standard deviation or finer."""
    widest = np.max(np.nan_to_num(freedom.values), initial=2)
    return tally(statistic, resolution=15 + int(np.ceil(np.log2(widest / 2) / 2)))


def _rejections(rejected: Array, used: Array, finished: Array, planned: Array, alpha: Array) -> dict[str, Array]:
    rate = measures.proportion("rejection_rate", rejected, used, alpha)
    return rate | {"rejected": rejected} | measures.accounting(used, finished, planned)


def _scale(sums: Array, freedom: Array) -> dict[str, Array]:
    return {"df": freedom} | measures.mean("scale", sums, 1 / freedom)


def _distances(tallied: Array, freedom: Array) -> dict[str, Array]:
    from sweep.graphs.anderson import anderson_p_value, distances

    tallied, freedom = np.broadcast_arrays(tallied, freedom)
    found = np.full((3, *tallied.shape), np.nan)
    for index in np.ndindex(tallied.shape):
        values, counts = tallied[index]
        if len(values):
            a2, ks = distances(values, counts, float(freedom[index]))
            found[:, *index] = a2, anderson_p_value(a2, counts.sum()), ks
    return dict(zip(("ad_statistic", "ad_p_value", "ks_distance"), found, strict=True))


def _test_summary(ds: xr.Dataset, statistic: xr.DataArray, freedom: xr.DataArray, alpha: float) -> xr.Dataset:
    from scipy.special import chdtri

    measures.require_level(alpha)
    rejected, used = count(statistic > chdtri(freedom, alpha)), count(statistic.notnull())
    parts = [
        derive(_rejections, rejected, used, *progress(ds), alpha),
        derive(_scale, moments(statistic), freedom),
        derive(_distances, tallies(statistic, freedom), freedom),
    ]
    return xr.merge(parts, compat="override").assign_attrs(alpha=alpha)


def fit_summary(ds: xr.Dataset, alpha: float = 0.05) -> xr.Dataset:
    """How well χ² fits the multivariate normal statistics, on (n, p, p_method, assumption).

    Variables: `rejection_rate` at level `alpha` with `_se`, `off_nominal`, `rejected`; `scale` (the mean
    over `df`) with `_se`; `ad_statistic`, `ad_p_value`, `ks_distance`; and the counts `replicates`,
    `undefined` and `pending`.
    """
    freedom = fit_freedom(ds)
    return _test_summary(ds, ds["statistic"], freedom, alpha)


def binomial_summary(ds: xr.Dataset, alpha: float = 0.05) -> xr.Dataset:
    """The same as `fit_summary` for the binomial test, on (n, p)."""
    freedom = design(ds, "binomial_statistic").binomial_freedom
    return _test_summary(ds, ds["binomial_statistic"], freedom, alpha)


def _estimators(ds: xr.Dataset) -> xr.DataArray:
    mle = ds["p_mle"] if "assumption" in ds["p_mle"].dims else ds["p_mle"].expand_dims("assumption")
    return mle.rename(assumption="estimator")


def _stack(parts: list[xr.Dataset], dim: str) -> xr.Dataset:
    return xr.concat(parts, dim, data_vars="all", coords="minimal", compat="override").transpose(..., dim)


def _performance(sums: Array, p: Array, bound: Array, finished: Array, planned: Array) -> dict[str, Array]:
    found = measures.errors(sums, p)
    efficiency = bound / found["mse"]
    found |= {"efficiency": efficiency, "efficiency_se": efficiency * found["mse_se"] / found["mse"]}
    return found | measures.accounting(sums["count"], finished, planned)


def mle_summary(ds: xr.Dataset) -> xr.Dataset:
    """Both MLEs and the moment estimate of p, on (n, p, estimator).

    Variables: `bias`, `variance`, `mse` and `efficiency` (the Cramér–Rao bound over the MSE), each with
    `_se`, and the counts. In G(n, m) the truth is the density, and there is no bound.
    """
    cells = design(ds, "p_mle", "edges", "assumption")
    bound = np.nan if cells.fixed_edges else cells.p * (1 - cells.p) / cells.pairs
    shared = cells.p, bound, *progress(ds)
    mle = derive(_performance, moments(_estimators(ds)), *shared)
    moment = derive(_performance, moments(ds["edges"] / cells.pairs), *shared)
    return _stack([mle, moment.drop_vars("assumption", errors="ignore").expand_dims(estimator=["moment"])], "estimator")


def _difference(sums: Array, finished: Array, planned: Array) -> dict[str, Array]:
    return measures.mean("mse_difference", sums) | measures.accounting(sums["count"], finished, planned)


def comparison_summary(ds: xr.Dataset) -> xr.Dataset:
    """`mse_difference` between estimators, on (n, p, comparison). Negative means that the first is better.

    The estimators share their graphs, so the standard error is that of paired differences.
    """
    cells, mle = design(ds, "p_mle", "edges", "assumption"), _estimators(ds)
    estimates = {str(name): mle.sel({"estimator": name}, drop=True) for name in sorted(mle["estimator"].values)}
    estimates["moment"] = (ds["edges"] / cells.pairs).drop_vars("assumption", errors="ignore")
    parts = []
    for first, second in itertools.combinations(estimates, 2):
        a, b = estimates[first], estimates[second]
        found = derive(_difference, moments((a - b) * (a + b - 2 * cells.p)), *progress(ds))
        parts.append(found.drop_vars("assumption", errors="ignore").expand_dims(comparison=[f"{first} - {second}"]))
    return _stack(parts, "comparison")


def _degrees(mean: Array, a: Array, c: Array, both: Array, n: Array, *counts: Any) -> dict[str, Array]:
    found = measures.mean("mean", mean, 2 / n) | measures.mean("variance", a) | measures.mean("covariance", c)
    rho = found["covariance"] / found["variance"]
    var_a, var_c, var_both = map(measures.sample_variance, (a, c, both))
    residual = np.maximum(var_c - rho * (var_both - var_a - var_c) + rho**2 * var_a, 0)  # of c − ρa
    found |= {"correlation": rho, "correlation_se": np.sqrt(residual / a["count"]) / found["variance"]}
    return found | measures.accounting(a["count"], *counts)


def degree_summary(ds: xr.Dataset) -> xr.Dataset:
    """A degree's `mean` and `variance`, and two degrees' `covariance` and `correlation`, on (n, p).

    Each is pooled over all nodes or pairs of nodes, and comes with `_se` and `_theory`.
    """
    cells = design(ds, "edges", "degree_variance")
    n, p, spread = cells.n, cells.p, ds["degree_variance"]
    shift = (2 * ds["edges"] / n - (n - 1) * p) ** 2
    square, product = shift + spread, shift - spread / (n - 1)  # means of (xᵢ − μ)² and of (xᵢ − μ)(xⱼ − μ)
    found = derive(_degrees, *map(moments, (ds["edges"], square, product, square + product)), n, *progress(ds))
    variance = (n - 1) * p * (1 - p) * ((n - 1) / (n + 1) if cells.fixed_edges else 1)
    correlation = (-1 if cells.fixed_edges else 1) / (n - 1)
    theory = {
        "mean": (n - 1) * p,
        "variance": variance,
        "covariance": correlation * variance,
        "correlation": correlation,
    }
    return found.assign({f"{name}_theory": value.broadcast_like(found["mean"]) for name, value in theory.items()})
