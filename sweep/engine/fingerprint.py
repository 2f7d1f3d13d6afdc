"""Telling whether a user's study has changed, in a way that comments and docstrings do not affect.

The digest covers the function, and whatever it reaches: the user's own functions, classes and modules
by their code, and constants, defaults and closures by their values. Installed libraries count by name.
"""

import ast
import contextlib
import dis
import hashlib
import importlib
import importlib.util
import linecache
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def is_installed(path: str) -> bool:
    return any(Path(path).is_relative_to(library) for library in _LIBRARIES)


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _bytecode(code: types.CodeType) -> object:
    def constant(value: object) -> object:
        if isinstance(value, types.CodeType):
            return _bytecode(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    steps = [
        (step.opname, constant(code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval))
        for step in dis.get_instructions(code)
    ]
    return code.co_varnames, code.co_argcount, code.co_exceptiontable, steps


def _syntax(node: object) -> object:
    """A tree without docstrings or annotations, and without the empty fields that Python versions differ in."""
    if isinstance(node, list):
        return [_syntax(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, value) for name, value in ast.iter_fields(node) if name not in ("annotation", "returns")]
    return type(node).__name__, [(name, _syntax(value)) for name, value in fields if value not in (None, [])]


def _source(code: types.CodeType) -> object:
    """The function's syntax. LookupError if its file is gone, or no longer gives the code that would run."""
    if code.co_filename == "<string>" and code.co_name.startswith("__"):
        return code.co_name  # a dataclass's generated method
    with contextlib.suppress(SyntaxError):
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        module = compile(tree, code.co_filename, "exec", dont_inherit=True)
        twins = [other for other in _nested(module) if other.co_firstlineno == code.co_firstlineno]
        found = [
            node
            for node in ast.walk(tree)
            if isinstance(node, _FUNCTIONS)
            and min(n.lineno for n in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
        ]
        if len(found) == 1 and _bytecode(code) in map(_bytecode, twins):
            return _syntax(found[0])
    raise LookupError(code.co_name)


@dataclass
class _Walk:
    read_code: Callable[[types.CodeType], object]
    home: str  # the study's own package counts as the user's code, wherever it is installed
    modules: set[str] = field(default_factory=set)
    seen: dict[object, Any] = field(default_factory=dict)

    def is_own(self, module: str | None) -> bool:
        package = (module or "__main__").partition(".")[0]
        if package == "sweep" or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(module or ""), "__file__", None)
        own = package == self.home or module not in sys.modules or bool(file and not is_installed(file))
        if own and module in sys.modules and (file or "").endswith(".py"):
            self.modules.add(module)
        return own or package == "__main__"

    def describe(self, value: Any, names: frozenset[str] = frozenset()) -> object:
        """`names` are the attributes that the code at hand could take from a module."""
        if value is None or isinstance(value, bool | int | float | complex | str | bytes):
            return repr(value)
        if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.dtype.hasobject):
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if type(value) in (tuple, set, frozenset):
            parts = [repr(self.describe(item)) for item in value]
            return parts if isinstance(value, tuple) else sorted(parts)
        if (id(value), names) not in self.seen:
            self.seen[id(value), names] = value, "a cycle"  # holding the value keeps its id from being reused
            self.seen[id(value), names] = value, _digest(self._contents(value, names))
        return self.seen[id(value), names][1]

    def _contents(self, value: Any, names: frozenset[str]) -> object:
        if type(value) in (list, dict):
            return self.describe(tuple(value.items() if isinstance(value, dict) else value))
        if isinstance(value, types.ModuleType):
            used = sorted(names & vars(value).keys()) if self.is_own(value.__name__) else []
            return value.__name__, [(name, self.describe(vars(value)[name], names)) for name in used]
        if isinstance(value, types.FunctionType) and self.is_own(value.__module__):
            return self._function(value)
        if isinstance(value, type) and self.is_own(value.__module__):
            members = [
                (k, v) for k, v in sorted(vars(value).items()) if k[:2] != "__" or isinstance(v, types.FunctionType)
            ]
            return self.describe((value.__bases__, tuple(members)))
        for wrapped in ("__wrapped__", "fget", "func", "pyfunc"):  # caches, Numba, properties, np.vectorize
            inner = getattr(value, wrapped, None)
            if isinstance(inner, types.FunctionType) and not hasattr(value, "keywords"):
                return self.describe(inner)
        if isinstance(value, type | types.FunctionType | np.ufunc):
            return str(getattr(value, "__module__", "")).partition(".")[0], value.__name__
        # Libraries' objects carry generators that are seeded anew in each process.
        if not isinstance(value, np.random.Generator | np.random.RandomState):
            with contextlib.suppress(TypeError, AttributeError):  # what cannot be pickled is refused later
                recipe = value.__reduce_ex__(4)
                return self.describe(tuple(list(part) if isinstance(part, Iterator) else part for part in recipe))
        return type(value).__name__

    def _function(self, function: types.FunctionType) -> object:
        codes = list(_nested(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        names = frozenset(name for code in codes for name in code.co_names)
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        reached = {name: function.__globals__[name] for name in used & function.__globals__.keys()}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # not yet assigned
                reached[name] = cell.cell_contents
        for imported in {step.argval for step in steps if step.opname == "IMPORT_NAME" and step.argval}:
            with contextlib.suppress(ImportError, ValueError):
                spec = importlib.util.find_spec(imported.partition(".")[0])
                if spec and spec.has_location and not is_installed(spec.origin or ""):
                    reached[f"import {imported}"] = importlib.import_module(imported)
        values = [(name, self.describe(reached[name], names)) for name in sorted(reached)]
        return (
            self.read_code(function.__code__),
            values,
            self.describe((function.__defaults__, function.__kwdefaults__)),
        )


def _digest(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Fingerprint:
    code: str
    source: str | None
    modules: set[str]  # the user's own, which the study reaches


def fingerprint(function: Callable[..., Any], *settings: object) -> Fingerprint:
    home = (getattr(getattr(function, "func", function), "__module__", None) or "__main__").partition(".")[0]
    walk = _Walk(_bytecode, home)
    code, source = _digest(walk.describe((function, *settings))), None
    with contextlib.suppress(LookupError):
        source = _digest(_Walk(_source, home).describe((function, *settings)))
    return Fingerprint(code, source, walk.modules)
