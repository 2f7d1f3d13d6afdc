"""Sweep files: the settings of `sweep run` in TOML."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from sweep.cli.values import is_range, parse_values, spaced, stepped
from sweep.errors import InputError, unknown

_SETTINGS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("store", "study", "scheduler", "cluster", "memory", "queue", "account", "interface"), (str,)),
    **dict.fromkeys(("replicates", "seed", "workers", "jobs", "cores"), (int, float)),
    "walltime": (str, int),
    "grid": (dict,),
}
_SHORTHANDS = ("n", "p", "m")
_RANGE_KEYS = ("start", "stop", "step", "count", "scale")


def _range(name: str, given: dict[str, Any]) -> list[Any]:
    for key, value in given.items():
        if key in _SETTINGS:
            raise InputError(f"{key} is inside the range of {name}; move it above the first [section]")
        if key not in _RANGE_KEYS:
            raise unknown(f"key in the range of {name}:", key, _RANGE_KEYS)
        if key != "scale" and (type(value) not in (int, float) or not Decimal(value).is_finite()):
            raise InputError(f"{key} in the range of {name} must be a number, not {value!r}")
    numbers = {key: Decimal(str(value)) for key, value in given.items() if key != "scale"}
    scale = given.get("scale", "linear")
    if numbers.keys() == {"start", "stop", "step"} and scale == "linear":
        return stepped(name, **numbers)
    if numbers.keys() == {"start", "stop", "count"} and scale in ("linear", "log"):
        return spaced(name, **numbers, log=scale == "log")
    raise InputError(f'the range of {name} needs start, stop and either step or count; with count, scale may be "log"')


def _values(name: str, given: Any) -> list[Any]:
    if isinstance(given, list):
        return [value for item in given for value in _values(name, item)]
    if isinstance(given, dict):
        return _range(name, given)
    return parse_values(name, given) if isinstance(given, str) and (name in _SHORTHANDS or is_range(given)) else [given]


def read_config(path: Path) -> dict[str, Any]:
    """Paths in the file are taken from the file's own folder, so that it works from any directory."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be; save it as UTF-8") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
    grid = {name: settings.pop(name) for name in _SHORTHANDS if name in settings}
    if isinstance(section := settings.get("cluster"), dict):
        del settings["cluster"]
        settings |= {"cluster" if key == "kind" else key: value for key, value in section.items()}
    for key, value in settings.items():
        if key not in _SETTINGS:
            raise unknown(f"key in {path}:", key, [*_SETTINGS, *_SHORTHANDS])
        if type(value) not in _SETTINGS[key]:
            kind = {str: "a string", int: "a number", dict: "a table"}[_SETTINGS[key][0]]
            raise InputError(f"{key} in {path} must be {kind}, not {value!r}")
    for name, given in settings.get("grid", {}).items():
        if name in grid:
            raise InputError(f"{name} is given twice in {path}")
        if name in ("replicates", "seed") and not isinstance(given, list | dict):
            raise InputError(f"{name} in {path} is under [grid]; move it above the first [section]")
        grid[name] = given
    for key in ("store", "study"):
        text = settings.get(key, "")
        if text and "://" not in text and (key == "store" or ".py:" in text):
            settings[key] = str(path.parent / Path(text).expanduser())
    return settings | {"grid": {name: _values(name, given) for name, given in grid.items()}}
