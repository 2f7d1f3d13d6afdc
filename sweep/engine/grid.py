"""Grids: checking their values, and joining a request to what a store holds."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from sweep.errors import InputError
from sweep.store.manifest import JOURNAL
from sweep.study import Grid, Outputs, Value

MOST_CELLS = 10**6
RESERVED = ("replicate", "done", "failed", JOURNAL, "zarr.json")


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    integral = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not integral or not least <= value <= most:
        raise InputError(f"{name} must be an integer from {least} to {most:,}, not {value!r}")
    return int(value)


def _plain(name: str, value: Any) -> Value:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and math.isfinite(value):
        return float(value) + 0.0  # −0.0 is the cell 0.0
    raise InputError(f"{name} = {value!r} cannot be a grid value; use finite numbers, strings or booleans")


def _one_type(name: str, values: list[Value]) -> list[Value]:
    kinds = {type(value) for value in values}
    if kinds == {int, float}:
        return [float(value) for value in values]
    if len(kinds) > 1:
        raise InputError(f"the values of {name} mix {' and '.join(sorted(k.__name__ for k in kinds))}; use one type")
    return values


def axis(name: str, given: Any) -> list[Value]:
    """The values of one parameter or dimension, as distinct Python values of one type."""
    if isinstance(given, Mapping):
        raise InputError(f"the values of {name} must be a list, not {given!r}")
    given = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = _one_type(name, [_plain(name, value) for value in itertools.islice(given, MOST_CELLS + 1)])
    if not values:
        raise InputError(f"{name} has no values")
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(f"{name} = {value!r} is given twice")
        seen.add(value)
    return values


def check_size(grid: Grid) -> Grid:
    cells = math.prod(map(len, grid.values()))
    if cells > MOST_CELLS:
        raise InputError(f"the grid has {cells:,} cells or more, past the limit of {MOST_CELLS:,}")
    return grid


def tidy(grid: Mapping[str, Any]) -> Grid:
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f"the grid must name at least one parameter and its values, not {grid!r}")
    check_names(grid, {})
    return check_size({name: sorted(axis(name, values)) for name, values in grid.items()})


def union(stored: Grid, requested: Grid) -> Grid:
    """New values go last, so that nothing stored has to move."""
    if set(stored) != set(requested):
        raise InputError(f"the store's parameters are {', '.join(stored)}, not {', '.join(requested)}; use a new store")
    joined = {}
    for name, values in stored.items():
        joined[name] = list(dict.fromkeys(_one_type(name, values + _as_stored(values, requested[name]))))
    return check_size(joined)


def _as_stored(stored: list[Value], requested: list[Value]) -> list[Value]:
    """2.0 is the store's 2, and 0.3 is its 0.30000000000000004."""
    if type(stored[0]) is int:
        return [int(v) if isinstance(v, float) and v.is_integer() and abs(v) < 2**63 else v for v in requested]
    rounded: dict[str, Value] = {f"{value:.14g}": value for value in stored if isinstance(value, float)}
    return [rounded.get(f"{v:.14g}", v) if isinstance(v, float) else v for v in requested]


def check_names(parameters: Iterable[str], outputs: Outputs) -> None:
    """Each name becomes a folder, on file systems that may ignore case."""
    dims: dict[str, list[Value]] = {}
    for own in outputs.values():
        for dim, labels in own.items():
            if dims.setdefault(dim, labels) != labels:
                raise InputError(f"the dimension {dim} has different labels in different outputs")
    taken = dict.fromkeys(RESERVED, "a name that the store uses")
    for kind, names in [("parameter", parameters), ("output", outputs), ("dimension", dims)]:
        for name in names:
            if not isinstance(name, str) or not re.fullmatch(r"(?!__)\w[^/\\\x00-\x1f]{0,99}", name):
                raise InputError(f"{name!r} cannot name a {kind}; start with a letter or digit, and use no slash")
            if name.casefold() in taken:
                raise InputError(f"the {kind} {name!r} clashes with {taken[name.casefold()]}; rename it")
            taken[name.casefold()] = f"the {kind} {name!r}"
