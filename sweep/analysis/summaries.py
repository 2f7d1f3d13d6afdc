"""Lazy summaries of the built-in studies. Each takes any selection of a store's Dataset."""

import functools
import itertools
from dataclasses import dataclass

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
    pairs: xr.DataArray
    p: xr.DataArray  # in G(n, m), the density
    fixed_edges: bool

    @property
    def binomial_freedom(self) -> xr.DataArray:
        each = np.vectorize(lambda n, p: binomial_freedom(int(n), float(p), estimated=self.fixed_edges), [int])
        freedom: xr.DataArray = xr.apply_ufunc(each, self.n, self.p)
        return freedom.where(freedom > 0)


def is_built_in(ds: xr.Dataset) -> bool:
    return "degree_variance" in ds and "p_mle" in ds and "failed" not in ds


def require_dataset(ds: object) -> None:
    if not isinstance(ds, xr.Dataset):
        raise InputError(f"a summary takes the Dataset from sweep.open or sweep.run, not a {type(ds).__name__}")
    if "done" not in ds:
        raise InputError("this Dataset has no 'done', which says what has run: select cells, but keep every variable")


def design(ds: xr.Dataset, *needed: str) -> Design:
    require_dataset(ds)
    fixed_edges = "m" in ds.coords
    for name in [*needed, "n", "m" if fixed_edges else "p"]:
        if name not in ds.variables:
            raise InputError(
                f"this Dataset has no {name!r}: select without drop=True, and for your own study use "
                "sweep.performance_summary"
            )
    n = ds["n"].astype(float)
    pairs = n * (n - 1) / 2
    return Design(n, pairs, ds["m"] / pairs if fixed_edges else ds["p"], fixed_edges)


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


def _by_estimator(ds: xr.Dataset) -> tuple[xr.Dataset, Design]:
    """The Dataset with its MLEs along a dimension `estimator`, however `assumption` was selected."""
    design(ds, "p_mle", "edges", "assumption")
    if "assumption" in ds.dims:
        ds = ds.rename(assumption="estimator")
    elif ds["assumption"].ndim:  # pointwise: the coordinate stays, to say which MLE each point has
        ds = ds.assign(p_mle=ds["p_mle"].expand_dims(estimator=["mle"]))
    else:
        ds = ds.assign(p_mle=ds["p_mle"].expand_dims(estimator=[ds["assumption"].item()])).drop_vars("assumption")
    return ds, design(ds)


def concatenated(parts: list[xr.Dataset], dim: str) -> xr.Dataset:
    """Along `dim`, which goes last. A part is repeated along any dimension that only the others have."""
    return xr.concat(xr.broadcast(*parts, exclude=[dim]), dim, coords="minimal", compat="override").transpose(..., dim)


def _ratio_error(error: Array) -> Array:
    """The delta method gives 0 when the replicates do not vary, just where the ratio is least known."""
    return np.where(error > 0, error, np.nan)


def _performance(sums: Array, p: Array, bound: Array, finished: Array, planned: Array) -> dict[str, Array]:
    found = measures.errors(sums, p)
    efficiency = bound / found["mse"]
    found |= {"efficiency": efficiency, "efficiency_se": _ratio_error(efficiency * found["mse_se"] / found["mse"])}
    return found | measures.accounting(sums["count"], finished, planned)


def mle_summary(ds: xr.Dataset) -> xr.Dataset:
    """Both MLEs and the moment estimate of p, on (n, p, estimator).

    Variables: `bias`, `variance`, `mse` and `efficiency` (the Cramér–Rao bound over the MSE), each with
    `_se`, and the counts. In G(n, m) the truth is the density, and there is no bound.
    """
    ds, cells = _by_estimator(ds)
    bound = np.nan if cells.fixed_edges else cells.p * (1 - cells.p) / cells.pairs
    shared = cells.p, bound, *progress(ds)
    mle = derive(_performance, moments(ds["p_mle"]), *shared)
    moment = derive(_performance, moments(ds["edges"] / cells.pairs), *shared)
    return concatenated([mle, moment.expand_dims(estimator=["moment"])], "estimator")


def _difference(sums: Array, finished: Array, planned: Array) -> dict[str, Array]:
    return measures.mean("mse_difference", sums) | measures.accounting(sums["count"], finished, planned)


def comparison_summary(ds: xr.Dataset) -> xr.Dataset:
    """`mse_difference` between estimators, on (n, p, comparison). Negative means that the first is better.

    The estimators share their graphs, so the standard error is that of paired differences.
    """
    ds, cells = _by_estimator(ds)
    estimates = {str(name): ds["p_mle"].sel({"estimator": name}, drop=True) for name in sorted(ds["estimator"].values)}
    estimates["moment"] = ds["edges"] / cells.pairs
    parts = []
    for first, second in itertools.combinations(estimates, 2):
        a, b = estimates[first], estimates[second]
        found = derive(_difference, moments((a - b) * (a + b - 2 * cells.p)), *progress(ds))
        parts.append(found.expand_dims(comparison=[f"{first} - {second}"]))
    return concatenated(parts, "comparison")


def _degrees(
    mean: Array, a: Array, c: Array, both: Array, n: Array, *counts: Array, fixed_edges: bool
) -> dict[str, Array]:
    found = measures.mean("mean", mean, 2 / n) | measures.mean("variance", a) | measures.mean("covariance", c)
    rho = found["covariance"] / found["variance"]
    var_a, var_c, var_both = map(measures.sample_variance, (a, c, both))
    residual = np.maximum(var_c - rho * (var_both - var_a - var_c) + rho**2 * var_a, 0)  # of c − ρa
    error = np.sqrt(residual / a["count"]) / found["variance"]
    # With the edges fixed, every graph gives the same correlation, and the residual is only rounding.
    found |= {"correlation": rho, "correlation_se": np.abs(0 * rho) if fixed_edges else _ratio_error(error)}
    return found | measures.accounting(a["count"], *counts)


def degree_summary(ds: xr.Dataset) -> xr.Dataset:
    """A degree's `mean` and `variance`, and two degrees' `covariance` and `correlation`, on (n, p).

    Each is pooled over all nodes or pairs of nodes, and comes with `_se` and `_theory`.
    """
    cells = design(ds, "edges", "degree_variance")
    n, p, spread = cells.n, cells.p, ds["degree_variance"]
    shift = (2 * ds["edges"] / n - (n - 1) * p) ** 2
    square, product = shift + spread, shift - spread / (n - 1)  # means of (xᵢ − μ)² and of (xᵢ − μ)(xⱼ − μ)
    sums = map(moments, (ds["edges"], square, product, square + product))
    found = derive(functools.partial(_degrees, fixed_edges=cells.fixed_edges), *sums, n, *progress(ds))
    variance = (n - 1) * p * (1 - p) * ((n - 1) / (n + 1) if cells.fixed_edges else 1)
    correlation = (-1 if cells.fixed_edges else 1) / (n - 1)
    theory = {
        "mean": (n - 1) * p,
        "variance": variance,
        "covariance": correlation * variance,
        "correlation": correlation,
    }
    return found.assign({f"{name}_theory": value.broadcast_like(found["mean"]) for name, value in theory.items()})
