"""Getting a study to the workers, so that they run the very code that the driver identified."""

import functools
import io
import marshal
import pickle
import pkgutil
import socket
import sys
import types
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from sweep.engine import grid
from sweep.engine.fingerprint import Fingerprint, fingerprint
from sweep.engine.imports import editions, is_installed
from sweep.errors import InputError, RunError
from sweep.store.manifest import Identity
from sweep.study import Outputs, Study


@dataclass(frozen=True)
class Parcel:
    identity: Identity
    content: str | bytes  # the import name of a built-in study, or a user's study pickled
    paths: tuple[str, ...] = ()  # where the study's own imports are found
    imports: dict[str, str] = field(default_factory=dict)  # and their editions

    def unpack(self) -> tuple[Study, list[Any]]:
        """The study, and the generators that came along with it."""
        if isinstance(self.content, str):
            return pkgutil.resolve_name(self.content), []
        sys.path += [path for path in self.paths if path not in sys.path]
        found = editions(self.imports)
        for name, edition in self.imports.items():
            if found.get(name) != edition:
                raise RunError(
                    f"the study imports {name} as it runs, and a worker on {socket.gethostname()} finds that module "
                    "changed or missing; restore it, or import it outside the function, so that it is sent along"
                )
            sys.modules.pop(name, None)  # an earlier run may have left another edition
        study, generators = pickle.loads(self.content)
        return study, generators


_CACHED = type(functools.cache(abs))


def _cached(function: Any, parameters: Any) -> Any:
    return functools.lru_cache(**parameters)(function)


def _cached_property(function: Any, name: str) -> Any:
    made = functools.cached_property(function)
    made.attrname = name
    return made


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps what cloudpickle cannot: the file names that tracebacks show, and functions under functools caches."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, _CACHED):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return _cached_property, (value.func, value.attrname)
        return super().reducer_override(value)


def pack(study: Study) -> Parcel:
    if not callable(study.function):
        raise InputError(f"a study is a function or a sweep.Study, not {study.function!r}")
    outputs = declared_outputs(study)
    try:
        found = fingerprint(study.function, study.batch, outputs)
        content = _pickled(study, found)
    except Exception as error:  # pickling runs the objects' own code
        raise InputError(
            f"the study cannot be sent to workers: {type(error).__name__}: {error}; "
            "make that object inside the function, or in a module that the function imports"
        ) from error
    named = getattr(study.function, "func", study.function)
    name = study.name or str(getattr(named, "__name__", type(named).__name__))
    identity = Identity(name, found.code, found.source) if study.version is None else Identity(name, str(study.version))
    paths = (str(Path(path).resolve()) for path in sys.path)
    return Parcel(identity, content, tuple(path for path in paths if not is_installed(path)), found.imports)


def _pickled(study: Study, found: Fingerprint) -> bytes:
    """The user's own modules go by value: a worker may lack them, or have another edition."""
    modules = [sys.modules[module] for module in found.modules - cloudpickle.list_registry_pickle_by_value()]
    content = io.BytesIO()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(content).dump((study, found.generators))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return content.getvalue()


def declared_outputs(study: Study) -> Outputs:
    return {
        name: {dim: grid.axis(dim, labels) for dim, labels in dims.items()}
        for name, dims in (study.outputs or {}).items()
    }
