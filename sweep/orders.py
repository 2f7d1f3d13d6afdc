"""From what the user asked for to a checked request, and carrying it out if the store lacks any of it."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from sweep.catalogue import StudyLike, find_study
from sweep.engine.clusters.settings import ClusterOptions, settle
from sweep.engine.grid import tidy, whole_number
from sweep.engine.progress import say
from sweep.engine.request import MOST_REPLICATES, Request, target
from sweep.errors import InputError
from sweep.store import failures
from sweep.store.files import Files
from sweep.store.manifest import Manifest, load
from sweep.store.status import is_complete
from sweep.store.survey import survey
from sweep.study import Grid, Study


def new_request(
    stored: Manifest | None,
    grid: Mapping[str, Any],
    replicates: int,
    seed: int | None,
    study: StudyLike | None,
    *,
    same_study: bool,
    retry_failed: bool = False,
) -> Request:
    if stored and isinstance(grid, Mapping) and grid.keys() < stored.grid.keys():
        grid = {**stored.grid, **grid}
    values = tidy(grid)
    if study is None and set(values) == {"n", "m"} and (stored is None or stored.study.built_in):
        study = "gnm"
    found, parcel = find_study(study, stored)
    values = found.check(values) if found.check else values
    _require_callable(found, values)
    replicates = whole_number("replicates", replicates, 1, MOST_REPLICATES)
    seed = (stored.seed if stored else 0) if seed is None else whole_number("seed", seed, 0, 2**128)
    return Request("run", found, parcel, values, replicates, seed, same_study, retry_failed)


def _require_signature(role: str, function: Callable[..., Any], leading: list[str], grid: Grid) -> None:
    try:
        inspect.signature(function).bind(*leading, **grid)
    except TypeError as error:
        arguments = ", ".join([*leading, *(f"{name}=…" for name in grid)])
        raise InputError(f"{role} cannot be called as f({arguments}): {error}") from error


def _require_callable(study: Study, grid: Grid) -> None:
    _require_signature("the study", study.function, ["rng"] if study.batch is None else ["rng", "size"], grid)
    batch = study.batch if callable(study.batch) else None
    for role, function in {"its batch": batch, "its cost": study.cost, "its memory": study.memory}.items():
        if function is not None:
            _require_signature(role, function, [], grid)
    study.batch_size({name: values[0] for name, values in grid.items()})


def finish(
    files: Files,
    study: StudyLike | None,
    where: ClusterOptions,
    *,
    same_study: bool,
    retry_failed: bool,
    progress: bool,
) -> int:
    """Resume a store; see `carry_out`. If there is nothing to do, a study of the user's own need not be given."""
    stored, request = load(files), None
    if study is not None or retry_failed or not is_complete(files, stored):
        found = find_study(study, stored)
        request = Request("resume", *found, stored.grid, stored.replicates, stored.seed, same_study, retry_failed)
    return carry_out(files, stored, request, where, progress=progress)


def _asks_for_more(files: Files, stored: Manifest | None, request: Request) -> bool:
    if stored is None or request.retry_failed:
        return True
    wanted = target(files.location, stored, request)
    return wanted.shape != stored.shape or not stored.study.matches(wanted.study) or not is_complete(files, stored)


def carry_out(
    files: Files, stored: Manifest | None, request: Request | None, where: ClusterOptions, *, progress: bool
) -> int:
    """Returns how many of the store's replicates have failed."""
    cluster = settle(where)
    if request and _asks_for_more(files, stored, request):
        from sweep.engine import runner

        runner.run(files, stored, request, cluster, progress=progress)
    elif progress:
        say(f"{files.location} is complete; there is nothing to compute")
    manifest = load(files)
    if "failed" not in manifest.outputs:
        return 0
    if failed := len(failures.positions(files, manifest, survey(files, manifest).counts)):
        say(f"{failed:,} replicates failed; `sweep failures {files.location}` or sweep.failures shows why")
    return failed
