"""Selecting by coordinate, from text: `10,20`, or a range such as `0.1:0.5`, `100:` or `:0.5`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from sweep.errors import InputError, unknown


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name} has numbers for values, and {text!r} is not one") from None


def _absent(name: str, text: str, values: Any, number: float) -> InputError:
    nearest = np.sort(values[np.argsort(np.abs(values - number), kind="stable")[:2]])
    return InputError(f"the store has no {name} = {text}; the nearest it has: {', '.join(map(str, nearest.tolist()))}")


def _numeric_positions(name: str, values: Any, text: str) -> list[int]:
    low, colon, high = text.partition(":")
    ends = (_number(name, low or "-inf"), _number(name, high or "inf")) if colon else (_number(name, text),) * 2
    # A grid from np.linspace has 0.30000000000000004 where a person types 0.3.
    slack = 1e-14 * np.abs(values) if values.dtype.kind == "f" else 0
    found = np.flatnonzero((ends[0] - slack <= values) & (values <= ends[1] + slack))
    if not len(found):
        raise _absent(name, text, values, ends[0] if low else ends[1])
    return list(found)


def _positions(name: str, coordinate: xr.DataArray, text: str) -> list[int]:
    values = coordinate.values
    if values.dtype.kind in "iuf":
        return sorted({i for item in text.split(",") for i in _numeric_positions(name, values, item.strip())})
    fold = str.lower if values.dtype.kind == "b" else str
    labels = [fold(str(value)) for value in values]
    items = [text] if text in labels else [fold(item.strip()) for item in text.split(",")]
    for item in items:
        if item not in labels:
            raise unknown(name, item, labels)
    return sorted({labels.index(item) for item in items})


def _replicates(size: int, text: str) -> slice:
    low, colon, high = text.partition(":")
    first, last = (
        _number("replicate", low or "0"),
        _number("replicate", (high or str(size)) if colon else low),
    )
    if not 0 <= first <= min(last, size - 1):
        raise InputError(f"the store has no replicate = {text}; its replicates are 0 to {size - 1}")
    return slice(int(first), int(min(last, size)) + 1)


def select(ds: xr.Dataset, choices: Mapping[str, str]) -> xr.Dataset:
    """Dimensions are kept, even with a single value."""
    positions: dict[str, Any] = {}
    for name, text in choices.items():
        if name not in ds.dims:
            raise unknown("coordinate", name, map(str, ds.dims))
        positions[name] = _replicates(ds.sizes[name], text) if name == "replicate" else _positions(name, ds[name], text)
    # Dask slices for free, but copies for a list.
    runs = {k: slice(v[0], v[-1] + 1) for k, v in positions.items() if isinstance(v, list) and v[-1] - v[0] < len(v)}
    return ds.isel(positions | runs)
