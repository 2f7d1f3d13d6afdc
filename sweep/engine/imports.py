"""The user's modules that a study imports while it runs. Workers read these from disk, so their files count whole."""

import ast
import contextlib
import importlib.util
import itertools
import site
import sysconfig
import types
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from sweep.engine.code import digest, instructions, syntax

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_installed(path: str) -> bool:
    return any(Path(path).is_relative_to(library) for library in _LIBRARIES)


def imported_by(code: types.CodeType, package: str | None) -> Iterator[str]:
    """Every module that its import statements could name, with the packages above them."""
    steps = instructions(code)
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with contextlib.suppress(ImportError):
                module = importlib.util.resolve_name("." * level.argval + step.argval, package)
                yield from itertools.accumulate(module.split("."), "{}.{}".format)
                yield from (f"{module}.{name}" for name in names.argval or ())


def _find(name: str) -> ModuleSpec | None:
    """Without importing the packages above it."""
    parent, _, last = name.rpartition(".")
    if not parent:
        with contextlib.suppress(ValueError):  # a script, or a module made in memory
            return None if name in ("sweep", "__main__") else importlib.util.find_spec(name)
    elif (above := _find(parent)) and above.submodule_search_locations:
        return PathFinder.find_spec(last, list(above.submodule_search_locations))
    return None


def editions(names: Iterable[str]) -> dict[str, str]:
    """A digest of each of the user's own modules among these, and of those that they import in turn."""
    waiting, found = list(dict.fromkeys(names)), {}
    for name in waiting:
        spec = _find(name)
        if spec and spec.origin and spec.origin.endswith(".py") and not is_installed(spec.origin):
            tree = ast.parse(Path(spec.origin).read_bytes(), spec.origin)
            found[name] = digest(syntax(tree))
            package = name if spec.submodule_search_locations else name.rpartition(".")[0]
            waiting += set(imported_by(compile(tree, spec.origin, "exec"), package)).difference(waiting)
    return dict(sorted(found.items()))
