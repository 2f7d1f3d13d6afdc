"""Running, resuming, opening and checking sweeps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from sweep.catalogue import StudyLike, find_study
from sweep.engine import grid as grids
from sweep.engine.clusters.settings import ClusterOptions, settle
from sweep.engine.replicates import call
from sweep.engine.request import Request, require_same_study
from sweep.engine.streams import streams
from sweep.errors import InputError
from sweep.orders import carry_out, finish, new_request
from sweep.store import failures as failure_log
from sweep.store import status as inspection
from sweep.store.chunks import Damage
from sweep.store.files import Location, locate
from sweep.store.manifest import find, load
from sweep.store.survey import survey
from sweep.study import describe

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
        grid: The values of each parameter. One that is left out keeps the store's.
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
    files = locate(store)
    stored = find(files)
    request = new_request(stored, grid, replicates, seed, study, same_study=same_study, retry_failed=retry_failed)
    carry_out(files, stored, request, where, progress=progress)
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
    finish(locate(store), study, where, same_study=same_study, retry_failed=retry_failed, progress=progress)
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
    return runner.dry_run(
        files, stored, new_request(stored, grid, replicates, seed, study, same_study=same_study), cluster
    )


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
    store: Location,
    *,
    study: StudyLike | None = None,
    same_study: bool = False,
    progress: bool = True,
    **where: Unpack[ClusterOptions],
) -> list[Damage]:
    """Make again what is damaged, and nothing else. Returns what that was."""
    from sweep.engine import runner

    files, cluster = locate(store), settle(where)
    if damage := inspection.damage(files):
        stored = load(files)
        request = Request("repair", *find_study(study, stored), stored.grid, stored.replicates, stored.seed, same_study)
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
