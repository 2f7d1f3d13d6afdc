"""Lazy summaries of any study's outputs."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import xarray as xr

from sweep.analysis import measures
from sweep.analysis.reductions import Array, count, derive, moments
from sweep.analysis.summaries import concatenated, progress, require_dataset
from sweep.errors import InputError, unknown

Truth = float | str | xr.DataArray

# What summaries and their tables call their own variables, dimensions and columns; and anything in _se.
_TAKEN = (
    *("mean", "variance", "bias", "mse", "coverage", "rejection_rate", "off_nominal"),
    *("replicates", "undefined", "pending", "output", "measure"),
)
_P_VALUE_SLACK = 1e-9  # a sum of probabilities can pass 1 by rounding


def outputs(ds: xr.Dataset) -> list[str]:
    return [str(name) for name in ds.data_vars if name not in ("done", "failed")]


def _output(ds: xr.Dataset, name: str) -> xr.DataArray:
    if name not in outputs(ds):
        raise unknown("output", name, outputs(ds))
    return ds[name]


def _truth(ds: xr.Dataset, truth: Truth) -> xr.DataArray:
    """The truth in the cells that `ds` has, whichever of them were selected."""
    if isinstance(truth, str):
        numeric = [str(name) for name in ds.coords if name != "replicate" and ds[name].dtype.kind in "iuf"]
        if truth not in numeric:
            raise unknown("numeric parameter", truth, numeric)
        return ds[truth].astype(float)
    true = xr.DataArray(truth).reset_coords(drop=True).astype(float)
    for dim in true.dims:
        if dim in true.indexes and dim in ds.coords and dim != "replicate":
            if absent := np.setdiff1d(ds[dim], true[dim]).tolist():
                raise InputError(f"the truth has no value at {dim} = {absent[0]}")
            true = true.sel({dim: ds[dim]})
        elif dim == "replicate" or true.sizes[dim] != ds.sizes.get(dim):
            raise InputError(
                f"the truth varies along {dim!r}, which does not match this Dataset's grid; "
                "label it with the parameters' values, and select without drop=True"
            )
    return true


def _free_names(ds: xr.Dataset) -> dict[str, str]:
    """New names for the coordinates that would be mistaken for a part of the summary."""
    names = {}
    for name in map(str, ds.coords):
        if name in _TAKEN or name.endswith("_se"):
            names[name] = f"{name}_"
            while names[name] in ds.variables:
                names[name] += "_"
    return names


def performance_summary(
    ds: xr.Dataset,
    output: str | Sequence[str] | None = None,
    *,
    truth: Truth | None = None,
    interval: tuple[str, str] | None = None,
    p_value: str | None = None,
    alpha: float = 0.05,
) -> xr.Dataset:
    """Measures for each cell, each with its `_se`, and the counts `replicates`, `undefined`, `failed`, `pending`.

    A parameter that has the name of a measure gets an underscore: `mean` becomes `mean_`.

    Args:
        output: Gives its `mean` and `variance`, and with a `truth` its `bias` and `mse`. A list, or by
            default all outputs, go along a dimension `output`, each repeated along the others' own dimensions.
        truth: A number, the name of a parameter, or a DataArray over the grid.
        interval: The outputs that are an interval's ends. Gives `coverage` of the `truth`.
        p_value: The output that is a p-value. Gives `rejection_rate`: the share at or below `alpha`.
        alpha: The nominal level; an interval's nominal coverage is 1 − alpha.
    """
    require_dataset(ds)
    measures.require_level(alpha)
    if sum(choice is not None for choice in (output, interval, p_value)) > 1:
        raise InputError("ask for one of output, interval and p_value at a time: each rests on its own replicates")
    names = _free_names(ds)
    true = None if truth is None else _truth(ds, truth)
    if true is not None:
        true = true.rename({old: new for old, new in names.items() if old in (*true.coords, *true.dims)})
    ds = ds.rename(names)
    if p_value is not None:
        return _rejection(ds, p_value, alpha).assign_attrs(alpha=alpha)
    if interval is not None:
        if true is None or len(interval) != 2:
            raise InputError("coverage needs an interval of two outputs, and the truth that it should cover")
        return _coverage(ds, *interval, true, alpha).assign_attrs(alpha=alpha)
    if isinstance(output, str):
        return _estimate(ds, _output(ds, output), true)
    chosen = dict.fromkeys(output or outputs(ds))
    return concatenated(
        [_estimate(ds, _output(ds, name), true).expand_dims(output=[name]) for name in chosen], "output"
    )


def alike_outputs(ds: xr.Dataset, names: Sequence[str]) -> list[list[str]]:
    """In groups that have the same dimensions, and so share a table with no row repeated."""
    groups: dict[frozenset[Hashable], list[str]] = {}
    for name in names:
        groups.setdefault(frozenset(_output(ds, name).dims), []).append(name)
    return list(groups.values())


def _counted(ds: xr.Dataset, formulas: Callable[..., tuple[dict[str, Array], Array]], *inputs: object) -> xr.Dataset:
    """`formulas` give their measures, and how many replicates those rest on."""

    def with_counts(failed: Array, finished: Array, planned: Array, *blocks: Array) -> dict[str, Array]:
        found, used = formulas(*blocks)
        counts = measures.accounting(used, finished, planned)
        return found | counts | {"undefined": counts["undefined"] - failed, "failed": failed}

    failed = count(ds["failed"] == 1) if "failed" in ds else 0
    return derive(with_counts, failed, *progress(ds), *inputs)


def _rejection(ds: xr.Dataset, name: str, alpha: float) -> xr.Dataset:
    def formulas(hits: Array, trials: Array, outside: Array) -> tuple[dict[str, Array], Array]:
        if outside.any():
            raise InputError(f"{name} has values outside 0 to 1, so it is no p-value; name the output that is one")
        return measures.proportion("rejection_rate", hits, trials, np.asarray(alpha)), trials

    values = _output(ds, name)
    outside = (values < -_P_VALUE_SLACK) | (values > 1 + _P_VALUE_SLACK)
    return _counted(ds, formulas, count(values <= alpha), count(values.notnull()), count(outside))


def _coverage(ds: xr.Dataset, lower: str, upper: str, true: xr.DataArray, alpha: float) -> xr.Dataset:
    def formulas(hits: Array, trials: Array, backwards: Array, truth: Array) -> tuple[dict[str, Array], Array]:
        if backwards.any():
            raise InputError(f"{lower} is above {upper} in some replicates; name the interval's lower end first")
        trials = np.where(np.isnan(truth), 0, trials)
        return measures.proportion("coverage", hits, trials, np.asarray(1 - alpha)), trials

    low, high = _output(ds, lower), _output(ds, upper)
    masks = (low <= true) & (true <= high), low.notnull() & high.notnull(), low > high
    return _counted(ds, formulas, *map(count, masks), true)


def _estimate(ds: xr.Dataset, values: xr.DataArray, true: xr.DataArray | None) -> xr.Dataset:
    def formulas(sums: Array, truth: Array) -> tuple[dict[str, Array], Array]:
        spread = measures.variance(sums) if true is None else measures.errors(sums, truth)
        return measures.mean("mean", sums) | spread, sums["count"]

    return _counted(ds, formulas, moments(values), 0.0 if true is None else true)
