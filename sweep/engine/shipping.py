"""Getting a study to the workers, so that they run the very code that the driver identified."""

import functools
import io
import marshal
import pickle
import pkgutil
import sys
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from sweep.engine import grid
from sweep.engine.fingerprint import fingerprint, is_installed
from sweep.errors import InputError
from sweep.store.manifest import Identity
from sweep.study import Outputs, Study


@dataclass(frozen=True)
class Parcel:
    identity: Identity
    content: str | bytes  # the import name of a built-in study, or a user's study pickled
    paths: tuple[str, ...] = ()  # where the study's own imports are found

    def unpack(self) -> Study:
        sys.path += [path for path in self.paths if path not in sys.path]
        study: Study = (
            pkgutil.resolve_name(self.content) if isinstance(self.content, str) else pickle.loads(self.content)
        )
        return study


_CACHED = type(functools.cache(abs))


def _cached(function: Any, parameters: Any) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps what cloudpickle cannot: the file names that tracebacks show, and functions under functools.cache."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, _CACHED):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def pack(study: Study) -> Parcel:
    """The user's own modules go by value: a worker may lack them, or have another edition."""
    if not callable(study.function):
        raise InputError(f"a study is a function or a sweep.Study, not {study.function!r}")
    if study.batch is not None and not callable(study.batch):
        grid.whole_number("batch", study.batch, 1, 10**9)
    found = fingerprint(study.function, study.batch, declared_outputs(study))
    named = getattr(study.function, "func", study.function)
    name = study.name or str(getattr(named, "__name__", type(named).__name__))
    identity = Identity(name, found.code, found.source) if study.version is None else Identity(name, str(study.version))
    modules = [sys.modules[module] for module in found.modules - cloudpickle.list_registry_pickle_by_value()]
    content = io.BytesIO()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(content).dump(study)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the study cannot be sent to workers: {error}; make that object inside the function"
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    paths = (str(Path(path).resolve()) for path in sys.path)
    return Parcel(identity, content.getvalue(), tuple(path for path in paths if not is_installed(path)))


def declared_outputs(study: Study) -> Outputs:
    return {
        name: {dim: grid.axis(dim, labels) for dim, labels in dims.items()}
        for name, dims in (study.outputs or {}).items()
    }
