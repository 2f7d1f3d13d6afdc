"""Running, resuming, opening and checking sweeps."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from sweep.catalogue import StudyLike, find_study
from sweep.engine import grid as grids
from sweep.engine.clusters.settings import ClusterOptions, settle
from sweep.engine.progress import say
from sweep.engine.replicates import call
from sweep.engine.request import MOST_REPLICATES, Request, require_same_study, target
from sweep.engine.streams import streams
from sweep.errors import InputError
from sweep.store import failures as failure_log
from sweep.store import status as inspection
from sweep.store.chunks import Damage
from sweep.store.files import Files, Location, locate
from sweep.store.manifest import Manifest, find, load
from sweep.store.survey import survey
from sweep.study import Grid, Study, describe

if TYPE_CHECKING:
    import xarray as xr

    from sweep.engine.estimate import Estimate


def run(
    store: Location,
    grid: Mapping[str, Any],
    replicates: int,
    *,
    seed: int | None = None,
    study: StudyLike | None = None,
    same_study: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
    **where: Unpack[ClusterOptions],
) -> xr.Dataset:
    """Compute whatever the store lacks of this grid, and open it.

    A store that exists grows to the union: every old and new value of each parameter, in all combinations,
    with the larger number of replicates. Its values are those that one straight run would give.

    Args:
        store: A directory, or a URL such as `s3://bucket/a.zarr`.
        grid: The values of each parameter.
        replicates: For each cell.
        seed: By default the store's, or 0.
        study: `"gnp"`, `"gnm"`, a function `f(rng, **cell)`, a `Study`, or `"file.py:name"`. By default
            the built-in study that has the grid's parameters.
        same_study: Vouch that an edit to your study changed no result, so that the store may be continued.
        retry_failed: Run again the replicates that raised.
        progress: Report on standard error.
        **where: `workers=` on this machine, a Dask `client=` (left open), a `scheduler=` address or file,
            or `cluster="slurm"` and the like with `jobs=`, `cores=`, `memory=`, `walltime=`, `queue=`,
            `account=` and `interface=`.
    """
    fill(store, grid, replicates, seed, study, same_study, retry_failed, progress, where)
    return open(store)


def resume(
    store: Location,
    *,
    study: StudyLike | None = None,
    same_study: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
    **where: Unpack[ClusterOptions],
) -> xr.Dataset:
    """Finish an interrupted store, and open it. A study of your own must be given again. See `run`."""
    finish(store, study, same_study, retry_failed, progress, where)
    return open(store)


def dry_run(
    store: Location,
    grid: Mapping[str, Any],
    replicates: int,
    *,
    seed: int | None = None,
    study: StudyLike | None = None,
    same_study: bool = False,
    **where: Unpack[ClusterOptions],
) -> Estimate:
    """What `run` would take, with nothing written or submitted."""
    from sweep.engine import runner

    files, cluster = locate(store), settle(where)
    stored = find(files)
    return runner.dry_run(files, stored, _request(stored, grid, replicates, seed, study, same_study, False), cluster)


def open(store: Location) -> xr.Dataset:
    """The store as a lazy Dataset, with coordinates in order. What has not run is NaN, and False in `done`.

    Chunks are checked as they are read: damage raises `DamageError`, and never gives a figure.
    """
    from sweep.store.dataset import open_dataset

    return open_dataset(locate(store))


def status(store: Location) -> inspection.Status:
    """Progress for each cell, whether a run is live, and the size on disk."""
    return inspection.status(locate(store))


def verify(store: Location) -> list[Damage]:
    """Read every file of the store, and list those that are damaged."""
    return inspection.damage(locate(store))


def repair(
    store: Location, *, study: StudyLike | None = None, progress: bool = True, **where: Unpack[ClusterOptions]
) -> list[Damage]:
    """Make again what is damaged, and nothing else. Returns what that was."""
    from sweep.engine import runner

    files, cluster = locate(store), settle(where)
    if damage := inspection.damage(files):
        stored = load(files)
        request = Request("repair", *find_study(study, stored), stored.grid, stored.replicates, stored.seed)
        runner.run(files, stored, request, cluster, progress=progress)
    return damage


def failures(store: Location) -> list[failure_log.Failure]:
    """The replicates that raised, each with its cell, number and traceback."""
    files = locate(store)
    manifest = load(files)
    return failure_log.listed(files, manifest, survey(files, manifest).counts)


def replay(
    store: Location, cell: Mapping[str, Any], replicate: int, *, study: StudyLike | None = None
) -> dict[str, Any]:
    """Run one replicate again in this process, with its own random stream, and return its outputs.

    Whatever it raises is raised here, ready for a debugger. The study may have been edited since.
    """
    files = locate(store)
    stored = load(files)
    found, parcel = find_study(study, stored)
    if stored.study.built_in or parcel.identity.built_in:
        require_same_study(files.location, stored.study, parcel.identity)
    if set(cell) != set(stored.grid) or any(cell[name] not in values for name, values in stored.grid.items()):
        raise InputError(f"{files.location} has no cell {describe(cell)}; `sweep status` lists its cells")
    cell = {name: values[values.index(cell[name])] for name, values in stored.grid.items()}
    size = found.batch_size(cell)
    number, position = divmod(grids.whole_number("replicate", replicate, 0, stored.replicates - 1), size)
    result = call(found, next(streams(stored.seed, cell, number)), cell, position + 1 if found.sequential else size)
    return {name: value if found.batch is None else value[position] for name, value in result.items()}


def fill(
    store: Location,
    grid: Mapping[str, Any],
    replicates: int,
    seed: int | None,
    study: StudyLike | None,
    same_study: bool,
    retry_failed: bool,
    progress: bool,
    where: ClusterOptions,
) -> int:
    """`run` without opening the store. Returns how many of its replicates have failed."""
    files = locate(store)
    stored = find(files)
    request = _request(stored, grid, replicates, seed, study, same_study, retry_failed)
    return _carry_out(files, stored, request, progress, where)


def finish(
    store: Location,
    study: StudyLike | None,
    same_study: bool,
    retry_failed: bool,
    progress: bool,
    where: ClusterOptions,
) -> int:
    """`resume` without opening the store. Returns how many of its replicates have failed."""
    files = locate(store)
    stored = load(files)
    request = None
    if study is not None or retry_failed or not inspection.is_complete(files, stored):
        found = find_study(study, stored)
        request = Request("resume", *found, stored.grid, stored.replicates, stored.seed, same_study, retry_failed)
    return _carry_out(files, stored, request, progress, where)


def _request(
    stored: Manifest | None,
    grid: Mapping[str, Any],
    replicates: int,
    seed: int | None,
    study: StudyLike | None,
    same_study: bool,
    retry_failed: bool,
) -> Request:
    values = grids.tidy(grid)
    if study is None and set(values) == {"n", "m"} and (stored is None or stored.study.built_in):
        study = "gnm"
    found, parcel = find_study(study, stored)
    values = found.check(values) if found.check else values
    _require_parameters(found, values)
    replicates = grids.whole_number("replicates", replicates, 1, MOST_REPLICATES)
    seed = (stored.seed if stored else 0) if seed is None else grids.whole_number("seed", seed, 0, 2**128)
    return Request("run", found, parcel, values, replicates, seed, same_study, retry_failed)


def _require_parameters(study: Study, grid: Grid) -> None:
    leading = ["rng"] if study.batch is None else ["rng", "size"]
    try:
        inspect.signature(study.function).bind(*leading, **grid)
    except TypeError as error:
        arguments = ", ".join([*leading, *(f"{name}=…" for name in grid)])
        raise InputError(f"the study cannot be called as f({arguments}): {error}") from error


def _carry_out(
    files: Files, stored: Manifest | None, request: Request | None, progress: bool, where: ClusterOptions
) -> int:
    cluster = settle(where)
    if request and stored and not request.retry_failed:
        wanted = target(files.location, stored, request)
        if (
            wanted.shape == stored.shape
            and stored.study.matches(wanted.study)
            and inspection.is_complete(files, stored)
        ):
            request = None
    if request:
        from sweep.engine import runner

        runner.run(files, stored, request, cluster, progress=progress)
    elif progress:
        say(f"{files.location} is complete; there is nothing to compute")
    manifest = load(files)
    if "failed" not in manifest.outputs:
        return 0
    if failed := len(failure_log.positions(files, manifest, survey(files, manifest).counts)):
        say(f"{failed:,} replicates failed; `sweep failures {files.location}` or sweep.failures shows why")
    return failed
