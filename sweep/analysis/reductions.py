"""Lazy reductions over replicates: one pass, a chunk at a time, ignoring NaN."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

Array = NDArray[Any]
Tally = tuple[Array, Array]  # increasing values, and how often each occurs

# m2, m3 and m4 are sums of powers about the mean.
MOMENTS = np.dtype([(name, float) for name in ("count", "mean", "m2", "m3", "m4")])
EXACTLY_SORTED = 1 << 21
ROUNDING = 1e-14  # the relative error that a long sum can gather
# One for all reductions. Trees of different shapes over the same chunks leave large tallies waiting in memory.
_FAN = 8


def _reduce(values: xr.DataArray, first: Callable[..., Array], merge: Callable[..., Array], dtype: Any) -> xr.DataArray:
    def reduce(data: Any) -> Any:
        meta = np.empty((0,) * (data.ndim - 1), dtype)
        return da.reduction(da.asarray(data), first, merge, axis=-1, dtype=dtype, split_every=_FAN, meta=meta)

    values = with_replicates(values)
    reduced: xr.DataArray = xr.apply_ufunc(
        reduce, values, input_core_dims=[["replicate"]], dask="allowed", keep_attrs=False
    )
    return reduced


def with_replicates(values: xr.DataArray) -> xr.DataArray:
    """Selecting a single replicate drops the dimension; put it back."""
    return values if "replicate" in values.dims else values.expand_dims("replicate", -1)


def count(mask: xr.DataArray) -> xr.DataArray:
    return _reduce(mask, _count_chunk, np.sum, np.int64)


def _count_chunk(chunk: Array, **_: Any) -> Array:
    counts = np.empty((*chunk.shape[:-1], 1), np.int64)
    for index in np.ndindex(chunk.shape[:-1]):  # several times faster than along an axis
        counts[index] = np.count_nonzero(chunk[index])
    return counts


def moments(values: xr.DataArray) -> xr.DataArray:
    """A record of MOMENTS for each cell."""
    return _reduce(values, _chunk_moments, _merge_moments, MOMENTS)


def _chunk_moments(chunk: Array, **_: Any) -> Array:
    found = np.zeros(chunk.shape[:-1], MOMENTS)
    with np.errstate(invalid="ignore", over="ignore"):
        size, total = chunk.shape[-1], chunk.sum(axis=-1)
        absent = np.isnan(chunk) if np.isnan(total).any() else None
        if absent is not None:
            size, total = size - absent.sum(axis=-1), np.where(absent, 0, chunk).sum(axis=-1)
        found["count"], found["mean"] = size, total / np.maximum(size, 1)
        # In slices that stay in the processor's cache.
        step = max(1024, (1 << 17) // max(found.size, 1))
        for part in (np.s_[..., start : start + step] for start in range(0, chunk.shape[-1], step)):
            deviation = chunk[part] - found["mean"][..., None]
            if absent is not None:
                deviation[absent[part]] = 0
            square = deviation * deviation
            for name, left, right in [
                ("m2", deviation, deviation),
                ("m3", square, deviation),
                ("m4", square, square),
            ]:
                found[name] += np.einsum("...i,...i", left, right)
    return found[..., None]


def _merge_moments(parts: Array, keepdims: bool = False, **_: Any) -> Array:
    size, mean, m2, m3, m4 = (parts[name] for name in MOMENTS.names or ())
    merged = np.zeros(parts.shape[:-1], MOMENTS)
    with np.errstate(invalid="ignore", over="ignore"):
        merged["count"] = size.sum(axis=-1)
        merged["mean"] = (size * mean).sum(axis=-1) / np.maximum(merged["count"], 1)
        d = mean - merged["mean"][..., None]
        merged["m2"] = (m2 + size * d**2).sum(axis=-1)
        merged["m3"] = (m3 + 3 * d * m2 + size * d**3).sum(axis=-1)
        merged["m4"] = (m4 + 4 * d * m3 + 6 * d**2 * m2 + size * d**4).sum(axis=-1)
        # Equal values still differ from their rounded mean, and that would pass for variance.
        constant = np.sqrt(merged["m2"] / merged["count"]) <= ROUNDING * np.abs(merged["mean"])
    for name in ("m2", "m3", "m4"):
        merged[name][constant] = 0
    return merged[..., None] if keepdims else merged


def tally(values: xr.DataArray, resolution: int) -> xr.DataArray:
    """A Tally for each cell.

    Past EXACTLY_SORTED replicates, values are first rounded to `resolution` significant bits. That
    bounds the memory, however many replicates there are.
    """
    dropped = 52 - resolution if with_replicates(values).sizes["replicate"] > EXACTLY_SORTED else 0
    return _reduce(values, functools.partial(_tally_chunk, dropped=dropped), _merge_tallies, object)


def _collapse(values: Array, counts: Array | None = None) -> Tally:
    first = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=first[1:-1])
    bounds = np.flatnonzero(first)
    totals = bounds if counts is None else np.concatenate([[0], np.cumsum(counts)])[bounds]
    return values[bounds[:-1]], np.diff(totals)


def _tally_chunk(chunk: Array, dropped: int, **_: Any) -> Array:
    tallies = np.empty((*chunk.shape[:-1], 1), object)
    for index in np.ndindex(chunk.shape[:-1]):
        values = np.sort(chunk[index])
        values = values[: values.searchsorted(np.nan)]
        if dropped:
            bits = values.view(np.int64)
            bits += 1 << (dropped - 1)
            bits &= -1 << dropped
        tallies[*index, 0] = _collapse(values)
    return tallies


def _merge_tallies(parts: Array, keepdims: bool = False, **_: Any) -> Array:
    merged = parts[..., :1].copy()
    for index in np.ndindex(parts.shape[:-1]) if parts.shape[-1] > 1 else ():
        values, counts = map(np.concatenate, zip(*parts[index], strict=True))
        order = np.argsort(values, kind="stable")  # merges the sorted runs
        merged[*index, 0] = _collapse(values[order], counts[order])
    return merged if keepdims else merged[..., 0]


def derive(formulas: Callable[..., Mapping[str, Any]], *inputs: Any) -> xr.Dataset:
    """Apply NumPy formulas to reduced arrays as one lazy step. They return a dict, which becomes the Dataset."""

    def evaluate(*blocks: Any) -> Mapping[str, Any]:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return formulas(*blocks)

    def pack(*blocks: Any, block_info: Any) -> Array:
        # Arrays that are in memory are sliced here. As tasks they could be scheduled last, while the
        # large results that wait for them pile up.
        place, lazy = tuple(slice(*ends) for ends in block_info[None]["array-location"]), iter(blocks)
        packed = np.empty(block_info[None]["chunk-shape"], record)
        for name, values in evaluate(*(next(lazy) if each is None else each[place] for each in known)).items():
            packed[name] = values
        return packed

    arrays = xr.broadcast(*map(xr.DataArray, inputs))
    sample = evaluate(*(np.zeros(0, each.dtype) for each in arrays))
    record = np.dtype([(name, np.asarray(values).dtype) for name, values in sample.items()])
    known = [None if isinstance(each.data, da.Array) else each.data for each in arrays]
    blocks = da.broadcast_arrays(*(each.data for each in arrays if isinstance(each.data, da.Array)))
    data = da.map_blocks(pack, *blocks, meta=np.empty((0,) * blocks[0].ndim, record))
    packed = xr.DataArray(data, xr.merge([each.coords for each in arrays], compat="override").coords, arrays[0].dims)
    return xr.Dataset({name: (packed.dims, packed.data[name]) for name in sample}, packed.coords)
