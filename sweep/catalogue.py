"""Finding the study that the user means: a built-in one by name, a function, or `file.py:name`."""

import importlib
import sys
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sweep.engine.shipping import Parcel, pack
from sweep.errors import InputError, unknown
from sweep.graphs.studies import BUILT_IN
from sweep.store.manifest import Identity, Manifest
from sweep.study import Study

StudyLike = str | Study | Callable[..., Mapping[str, Any]]


def find_study(given: StudyLike | None, stored: Manifest | None) -> tuple[Study, Parcel]:
    """With no study given, the store's own, if that is built in: a store never names code to import."""
    if given is None:
        if stored and not stored.study.built_in:
            raise InputError(
                f"this store holds your own study {stored.study.name!r}, and a store never loads code; "
                "give the study again, with --study FILE.py:NAME or study="
            )
        given = stored.study.name if stored else "gnp"
    elif isinstance(given, str) and ":" in given:
        given = _load(*given.rsplit(":", 1))
    if not isinstance(given, str):
        study = given if isinstance(given, Study) else Study(given)
        return study, pack(study)
    if given.endswith(".py"):
        raise InputError(f"say which function in {given} is the study: {given}:NAME")
    if given not in BUILT_IN:
        raise unknown("study", given, [*BUILT_IN, "FILE.py:NAME"])
    study = BUILT_IN[given]
    return study, Parcel(Identity(given, str(study.version), built_in=True), f"sweep.graphs.studies:{given.upper()}")


def _load(place: str, name: str) -> Any:
    place += ".py" * Path(f"{place}.py").is_file()
    if place.endswith(".py") and not Path(place).is_file():
        raise InputError(f"there is no file {place}")
    try:
        module = _run_file(Path(place).resolve()) if place.endswith(".py") else importlib.import_module(place)
    except Exception as error:
        raise InputError(f"cannot load {place}: {type(error).__name__}: {error}") from error
    if not isinstance(getattr(module, name, None), Study | Callable):
        raise unknown(
            f"study in {place}:",
            name,
            [k for k, v in vars(module).items() if callable(v) or isinstance(v, Study)],
        )
    return getattr(module, name)


def _run_file(path: Path) -> types.ModuleType:
    """From its text, never from cached bytecode, and able to import its neighbours as a script can."""
    module = sys.modules["__study__"] = types.ModuleType("__study__")
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
