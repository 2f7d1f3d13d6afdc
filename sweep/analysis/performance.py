"""Lazy summaries of any study's outputs."""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr

from sweep.analysis import measures
from sweep.analysis.reductions import Array, count, derive, moments
from sweep.analysis.summaries import progress
from sweep.errors import InputError, unknown

Truth = float | str | xr.DataArray


def outputs(ds: xr.Dataset) -> list[str]:
    return [str(name) for name in ds.data_vars if name not in ("done", "failed")]


def _output(ds: xr.Dataset, name: str) -> xr.DataArray:
    if name not in outputs(ds):
        raise unknown("output", name, outputs(ds))
    return ds[name]


def _truth(ds: xr.Dataset, truth: Truth) -> xr.DataArray:
    if isinstance(truth, str):
        numeric = [str(name) for name in ds.coords if name != "replicate" and ds[name].dtype.kind in "iuf"]
        if truth not in numeric:
            raise unknown("numeric parameter", truth, numeric)
        truth = ds[truth]
    return xr.DataArray(truth).astype(float)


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

    Args:
        output: Gives its `mean` and `variance`, and with a `truth` its `bias` and `mse`. A list, or by
            default all outputs, go along a dimension `output`.
        truth: A number, the name of a parameter, or a DataArray over the grid.
        interval: The outputs that are an interval's ends. Gives `coverage` of the `truth`.
        p_value: The output that is a p-value. Gives `rejection_rate`: the share at or below `alpha`.
        alpha: The nominal level; an interval's nominal coverage is 1 − alpha.
    """
    measures.require_level(alpha)
    if sum(choice is not None for choice in (output, interval, p_value)) > 1:
        raise InputError("ask for one of output, interval and p_value at a time: each rests on its own replicates")
    true = None if truth is None else _truth(ds, truth)
    if p_value is not None:
        values = _output(ds, p_value)
        return _rate(ds, "rejection_rate", values <= alpha, values.notnull(), alpha).assign_attrs(alpha=alpha)
    if interval is not None:
        if true is None or len(interval) != 2:
            raise InputError("coverage needs an interval of two outputs, and the truth that it should cover")
        low, high = (_output(ds, name) for name in interval)
        covered = _rate(ds, "coverage", (low <= true) & (true <= high), low.notnull() & high.notnull(), 1 - alpha)
        return covered.assign_attrs(alpha=alpha)
    if isinstance(output, str):
        return _estimate(ds, _output(ds, output), true)
    dim = "output_name" if "output" in ds.coords else "output"
    parts = [_estimate(ds, _output(ds, name), true).expand_dims({dim: [name]}) for name in output or outputs(ds)]
    return xr.concat(xr.broadcast(*parts, exclude=[dim]), dim, coords="minimal", compat="override").transpose(..., dim)


def _counted(ds: xr.Dataset, formulas: Callable[..., tuple[dict[str, Array], Array]], *inputs: object) -> xr.Dataset:
    """`formulas` give their measures, and how many replicates those rest on."""

    def with_counts(failed: Array, finished: Array, planned: Array, *blocks: Array) -> dict[str, Array]:
        found, used = formulas(*blocks)
        counts = measures.accounting(used, finished, planned)
        return found | counts | {"undefined": counts["undefined"] - failed, "failed": failed}

    failed = count(ds["failed"] == 1) if "failed" in ds else 0
    return derive(with_counts, failed, *progress(ds), *inputs)


def _rate(ds: xr.Dataset, name: str, hit: xr.DataArray, defined: xr.DataArray, nominal: float) -> xr.Dataset:
    def formulas(hits: Array, trials: Array) -> tuple[dict[str, Array], Array]:
        return measures.proportion(name, hits, trials, np.asarray(nominal)), trials

    return _counted(ds, formulas, count(hit), count(defined))


def _estimate(ds: xr.Dataset, values: xr.DataArray, true: xr.DataArray | None) -> xr.Dataset:
    def formulas(sums: Array, truth: Array) -> tuple[dict[str, Array], Array]:
        spread = measures.variance(sums) if true is None else measures.errors(sums, truth)
        return measures.mean("mean", sums) | spread, sums["count"]

    return _counted(ds, formulas, moments(values), 0.0 if true is None else true)
