"""Telling whether a user's study has changed, in a way that comments and docstrings do not affect.

The digest covers the function, and whatever it reaches: the user's own functions, classes and modules
by their code, and constants, defaults and closures by their values. Installed libraries count by name.
"""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import itertools
import os
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np

from sweep.engine.code import bytecode, digest, instructions, source
from sweep.engine.imports import editions, imported_by, is_installed
from sweep.engine.strays import GENERATORS

_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


@dataclass
class _Walk:
    read_code: Callable[[types.CodeType], object]
    home: str  # the study's own package counts as the user's code, wherever it is installed
    modules: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    generators: list[Any] = field(default_factory=list)
    seen: dict[int, tuple[Any, str]] = field(default_factory=dict)

    def is_own(self, module: str | None) -> bool:
        package = (module or "__main__").partition(".")[0]
        if package == "sweep" or package in sys.stdlib_module_names:
            return False
        loaded = sys.modules.get(module or "")
        file = getattr(loaded, "__file__", None)
        places = [file] if file else getattr(loaded, "__path__", [])  # a namespace package has no file
        own = package == self.home or loaded is None or not all(map(is_installed, places))
        if own and module and loaded and places and (file or ".py").endswith(".py"):
            self.modules.add(module)
        return own or package == "__main__"

    def describe(self, value: Any) -> object:
        if value is None or isinstance(value, bool | int | float | complex | str | bytes):
            return repr(value)
        if isinstance(value, np.generic) or (type(value) is np.ndarray and not value.dtype.hasobject):
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if type(value) in (tuple, set, frozenset):
            parts = [repr(self.describe(item)) for item in value]
            return parts if isinstance(value, tuple) else sorted(parts)
        if id(value) not in self.seen:
            self.seen[id(value)] = value, "a cycle"  # holding the value keeps its id from being reused
            self.seen[id(value)] = value, digest(self._contents(value))
        return self.seen[id(value)][1]

    def _contents(self, value: Any) -> object:
        if type(value) is list:
            return self.describe(tuple(value))
        if type(value) is dict:
            return self.describe(tuple(item for item in value.items() if item[0] != "__doc__"))
        if isinstance(value, types.ModuleType):
            return value.__name__, self.describe(_members(value) if self.is_own(value.__name__) else ())
        if isinstance(value, types.FunctionType) and self.is_own(value.__module__):
            return self._function(value)
        if isinstance(value, type) and self.is_own(value.__module__):
            declared = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            defaults = tuple((each.name, each.default, each.default_factory) for each in declared)
            return self.describe((value.__bases__, defaults, _members(value)))
        if isinstance(value, type | types.FunctionType | np.ufunc):
            return str(getattr(value, "__module__", "")).partition(".")[0], value.__name__
        if isinstance(value, GENERATORS):  # libraries' objects carry ones that are seeded anew in each process
            self.generators.append(value)
        elif value is not os.environ:
            # What cannot be pickled is refused later.
            with contextlib.suppress(TypeError, ValueError, AttributeError, KeyError, pickle.PicklingError):
                return self.describe(_decorated(value) or _recipe(value))
        return type(value).__name__

    def _function(self, function: types.FunctionType) -> object:
        self.imports.update(imported_by(function.__code__, function.__globals__.get("__package__")))
        enclosed = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # not yet assigned
                enclosed[name] = cell.cell_contents
        steps, reached = instructions(function.__code__), {}
        for position, step in enumerate(steps):
            scope = function.__globals__ if step.opname in _GLOBAL else enclosed if "DEREF" in step.opname else {}
            if scope and step.argval in scope:
                following = itertools.takewhile(lambda s: s.opname in _ATTRIBUTE, steps[position + 1 :])
                name, value = self._follow(step.argval, scope[step.argval], following)
                reached[name] = value
        settings = function.__defaults__, function.__kwdefaults__, _members(function)
        return self.read_code(function.__code__), self.describe((tuple(sorted(reached.items())), settings))

    def _follow(self, name: str, value: Any, steps: Iterator[Any]) -> tuple[str, Any]:
        """From `module.part`, only the part counts. A module that is handed around counts whole."""
        for step in steps:
            if not (isinstance(value, types.ModuleType) and self.is_own(value.__name__) and step.argval in vars(value)):
                break
            name, value = f"{name}.{step.argval}", vars(value)[step.argval]
        return name, value


def _members(holder: object) -> tuple[tuple[str, Any], ...]:
    """Without what Python itself puts there, which differs from one version to the next."""

    def is_written(value: Any) -> bool:
        function = inspect.unwrap(value) if isinstance(value, types.FunctionType) else None
        if not isinstance(function, types.FunctionType) or function.__module__ in sys.stdlib_module_names:
            return False
        return not (dataclasses.is_dataclass(holder) and function.__code__.co_filename == "<string>")

    return tuple((name, value) for name, value in sorted(vars(holder).items()) if name[:2] != "__" or is_written(value))


def _decorated(value: object) -> object:
    """The function inside a cache, a Numba function or np.vectorize, whose other state comes and goes."""
    library = type(value).__module__.partition(".")[0]
    if library in ("functools", "numba", "numpy") and not isinstance(value, functools.partial):
        for name in ("__wrapped__", "func", "pyfunc"):
            if callable(inner := getattr(value, name, None)):
                return inner
    return None


def _recipe(value: Any) -> object:
    """What pickling it would record."""
    if reducer := cloudpickle.Pickler.dispatch_table.get(type(value)):
        return type(value).__name__, reducer(value)[1]
    return tuple(list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(4))


@dataclass(frozen=True)
class Fingerprint:
    code: str
    source: str | None
    modules: set[str]  # the user's own, which the study reaches
    imports: dict[str, str]  # the user's own, which it imports as it runs, with their editions
    generators: list[Any]  # that it reaches


def fingerprint(function: Callable[..., Any], *settings: object) -> Fingerprint:
    home = (getattr(getattr(function, "func", function), "__module__", None) or "__main__").partition(".")[0]
    walk, from_source = _Walk(bytecode, home), None
    described = walk.describe((function, *settings))
    imports = editions(walk.imports)
    with contextlib.suppress(LookupError):
        from_source = digest((_Walk(source, home).describe((function, *settings)), imports))
    return Fingerprint(digest((described, imports)), from_source, walk.modules, imports, walk.generators)
