"""A request, and the manifest that a store would have after it."""

import datetime
import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import sweep
from sweep.engine import grid
from sweep.engine.shipping import Parcel, declared_outputs
from sweep.errors import InputError
from sweep.store import layout
from sweep.store.manifest import Identity, Manifest
from sweep.study import Grid, Outputs, Study

MOST_REPLICATES = 10**12


@dataclass(frozen=True)
class Request:
    action: str  # "run", "resume" or "repair"
    study: Study
    parcel: Parcel
    grid: Grid
    replicates: int
    seed: int
    same_study: bool = False  # the user vouches that an edit changed no result
    retry_failed: bool = False


def require_same_study(location: str, stored: Identity, given: Identity, *, vouched: bool = False) -> None:
    if stored.matches(given) or (vouched and not stored.built_in and not given.built_in):
        return
    remedy = "use a new store"
    if not stored.built_in and not given.built_in:
        remedy += ", or pass --same-study (same_study=True) if the edit changes no result"
    if (stored.name, stored.built_in) != (given.name, given.built_in):
        raise InputError(f"{location} holds the study {stored.name!r}, not {given.name!r}; {remedy}")
    raise InputError(
        f"the study {stored.name!r} has changed: {location} was made by version {stored.version}, "
        f"and this is version {given.version}; {remedy}"
    )


def target(location: str, stored: Manifest | None, request: Request) -> Manifest:
    """The union of the store and the request. A new study that declares no outputs has none yet."""
    identity = request.parcel.identity
    if stored is None:
        new = Manifest(identity, request.seed, request.grid, request.replicates, {}, (), "c.", [_record(request)])
        outputs = declared_outputs(request.study)
        return with_outputs(new, request.study, outputs) if outputs else new
    require_same_study(location, stored.study, identity, vouched=request.same_study)
    if stored.seed != request.seed:
        raise InputError(f"{location} was made with seed {stored.seed}, not {request.seed}; use that, or a new store")
    declared, held = declared_outputs(request.study), {k: v for k, v in stored.outputs.items() if k != "failed"}
    if declared and any(list(declared.get(k, {}).items()) != list(held.get(k, {}).items()) for k in declared | held):
        raise InputError(f"{location} holds the outputs {held}, not {declared}; use a new store")
    joined = grid.union(stored.grid, request.grid)
    if request.study.check:
        request.study.check(joined)
    replicates, runs = max(stored.replicates, request.replicates), [*stored.runs, _record(request)]
    return layout.fitted(replace(stored, study=identity, grid=joined, replicates=replicates, runs=runs))


def with_outputs(manifest: Manifest, study: Study, outputs: Outputs) -> Manifest:
    grid.check_names(manifest.grid, outputs)
    return layout.fitted(replace(manifest, outputs=outputs | ({"failed": {}} if study.may_fail else {}), chunks=()))


def _record(request: Request) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("numpy", "numba", "zarr", "distributed")}
    asked = {"grid": request.grid, "replicates": request.replicates, "seed": request.seed}
    return {
        "time": datetime.datetime.now(datetime.UTC).isoformat(),
        "action": request.action,
        "request": asked if request.action == "run" else None,
        "study_version": request.parcel.identity.version,
        "software": {"degree-sweep": sweep.__version__, "python": platform.python_version(), **libraries},
    }
