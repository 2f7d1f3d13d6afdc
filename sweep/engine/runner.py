"""A run from start to end: check it, take the store, start a cluster, compute, and tidy up."""

import contextlib
import functools
import math
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sweep.engine import estimate
from sweep.engine.clusters import start
from sweep.engine.clusters.settings import Cluster
from sweep.engine.costs import Costs
from sweep.engine.dispatch import Dispatcher
from sweep.engine.driver import Driver
from sweep.engine.plan import Plan, dearest_first, missing_spans
from sweep.engine.progress import Progress, say
from sweep.engine.replicates import Span
from sweep.engine.request import Request, target, with_outputs
from sweep.engine.signals import orderly_termination
from sweep.engine.tasks import Briefing
from sweep.engine.trial import Success, try_study
from sweep.errors import BusyError, InputError, RunError
from sweep.store import failures, lease, ledger, pieces, upkeep
from sweep.store.chunks import Damage, DamagedChunk, read_region
from sweep.store.files import Files
from sweep.store.manifest import Manifest, Tile, find
from sweep.store.survey import discard_damage, done_by_cell, survey
from sweep.study import describe
from sweep.units import counted, duration

Wanted = dict[Tile, NDArray[np.bool_] | None]  # for a repair: the replicates of each tile; None is all


@dataclass
class _Run:
    files: Files
    request: Request
    cluster: Cluster
    progress: Progress
    stack: contextlib.ExitStack
    computed: int = 0

    @functools.cached_property
    def dispatcher(self) -> Dispatcher:
        """The cluster starts when it is first needed."""
        pool = self.stack.enter_context(start.pool(self.cluster, threads=self.request.study.threads))
        if pool.dashboard:
            self.progress.note(f"dashboard: {pool.dashboard}")
        return self.stack.enter_context(contextlib.closing(Dispatcher(pool, self.progress)))

    def try_study(self, manifest: Manifest) -> tuple[Manifest, list[Success]]:
        self.dispatcher.brief(Briefing(self.request.parcel, self.files, manifest, lease=""))
        successes = try_study(self.dispatcher, self.request.study, manifest)
        if not manifest.outputs:
            manifest = with_outputs(manifest, self.request.study, successes[0].outputs)
        return manifest, successes

    def require_room(self, manifest: Manifest) -> None:
        if not manifest.outputs:
            manifest = with_outputs(manifest, self.request.study, {"at least one output": {}})
        estimate.require_disk(self.files, manifest)
        estimate.require_memory(self.request.study, manifest, start.memory_a_core(self.cluster))

    def costs(self, manifest: Manifest, successes: list[Success]) -> Costs:
        costs = Costs(self.request.study, manifest)
        for success in successes:
            costs.observe(success.batch.index, success.batch.stop - success.batch.start, success.seconds)
        return costs


def dry_run(files: Files, stored: Manifest | None, request: Request, cluster: Cluster) -> estimate.Estimate:
    """Nothing is written or submitted. A study with no cost model is timed on this machine."""
    manifest = target(files.location, stored, request)
    successes: list[Success] = []
    with start.connected(cluster) as cluster, contextlib.ExitStack() as stack:
        current = _Run(files, request, cluster, Progress(shown=False), stack)
        cores = start.cores(cluster)
        current.require_room(manifest)
        if not (request.study.cost and manifest.outputs):
            manifest, successes = replace(current, cluster=Cluster()).try_study(manifest)
            current.require_room(manifest)
    missing = np.full(manifest.shape[:-1], manifest.replicates)
    if stored:
        missing[tuple(map(slice, stored.shape[:-1]))] -= done_by_cell(files, stored, survey(files, stored).counts)
    found = estimate.estimate(request.study, manifest, missing, current.costs(manifest, successes), cores)
    return replace(found, job_script=start.job_script(cluster))


def run(files: Files, stored: Manifest | None, request: Request, cluster: Cluster, *, progress: bool) -> None:
    manifest, began = target(files.location, stored, request), time.monotonic()
    successes: list[Success] = []
    with _explained(files, request), orderly_termination(), contextlib.ExitStack() as stack:
        current = _Run(files, request, stack.enter_context(start.connected(cluster)), Progress(shown=progress), stack)
        current.require_room(manifest)
        is_new = stored is None or not stored.study.matches(manifest.study)
        if is_new and (request.study.may_fail or not manifest.outputs):
            manifest, successes = current.try_study(manifest)
            current.require_room(manifest)
        held = stack.enter_context(lease.hold(files))
        if find(files) != stored:
            raise BusyError(f"another run changed {files.location} while this one was starting; try again")
        wanted = _discard_for_repair(files, stored) if stored and request.action == "repair" else None

        def on_damage(damage: Damage) -> None:
            current.progress.note(f"{damage.key} {damage.problem}; computing it again")

        counts = upkeep.prepare(files, stored, manifest, on_damage)
        if request.retry_failed:
            failures.forget(files, manifest, counts)
        current.computed = 0 if stored else _keep(files, manifest, counts, successes)
        _compute(current, manifest, held, counts, current.costs(manifest, successes), wanted)
    current.progress.note(
        f"{files.location}: {counted(current.computed, 'replicate')} computed in {duration(time.monotonic() - began)}"
    )


def _keep(files: Files, manifest: Manifest, counts: ledger.Counts, successes: list[Success]) -> int:
    """Store what the trial computed, as a replicate can take minutes."""
    for batch in (success.batch for success in successes):
        tile = manifest.tile_of(batch.index, batch.start)
        if tile == manifest.tile_of(batch.index, batch.stop - 1):
            counts[tile] = pieces.commit(files, manifest, tile, [], pieces.assemble(files, manifest, tile, [], [batch]))
    return int(counts.sum())


def _discard_for_repair(files: Files, manifest: Manifest) -> Wanted:
    found, wanted = survey(files, manifest, deep=True), Wanted()
    for tile in {damage.tile for damage in found.damage if damage.tile}:
        wanted[tile] = None
        if all(damage.key != manifest.key("done", tile) for damage in found.damage):
            with contextlib.suppress(DamagedChunk):
                wanted[tile] = read_region(files, manifest, "done", manifest.region(tile))
    discard_damage(files, manifest, found)
    return wanted


def _compute(
    current: _Run, manifest: Manifest, held: str, counts: ledger.Counts, costs: Costs, wanted: Wanted | None
) -> None:
    files, study = current.files, current.request.study
    unfinished = counts < ledger.capacity(manifest)
    tiles = [tile for tile in wanted if unfinished[tile]] if wanted is not None else None
    if not (unfinished.any() if tiles is None else tiles):
        ledger.write(files, manifest, counts)
        return

    def spans(tile: Tile) -> list[Span]:
        missing = (wanted or {}).get(tile)
        if counts[tile]:
            undone = ~read_region(files, manifest, "done", manifest.region(tile))
            missing = undone if missing is None else undone & missing
        return missing_spans(manifest, tile, missing)

    missing = manifest.replicates - done_by_cell(files, manifest, counts)
    if tiles is None:
        current.progress.note(
            f"{files.location}: {counted(missing.size, 'cell')} × {counted(manifest.replicates, 'replicate')}, "
            f"{missing.sum() + current.computed:,} to compute"
        )
    plan = Plan(study, manifest, costs, iter(tiles) if tiles else dearest_first(manifest, unfinished, costs), spans)
    dispatcher = current.dispatcher
    dispatcher.brief(Briefing(current.request.parcel, files, manifest, held))
    check = functools.partial(try_study, dispatcher, study, manifest)
    driver = Driver(files, manifest, held, counts, missing, costs, plan, dispatcher, current.progress, check)
    current.progress.start()
    try:
        driver.run()
    except (KeyboardInterrupt, SystemExit):
        # A task that is still out may be writing a tile. Then the next run folds the pieces in.
        if not len(dispatcher) and lease.is_held(files, held):
            upkeep.fold_pieces(files, manifest, survey(files, manifest).counts)
        raise
    finally:
        current.progress.stop()
    if plan.abandoned:
        places = {describe(manifest.cell(span.index)): span.start for span in reversed(plan.abandoned)}
        listed = "; ".join(f"{cell} (replicate {start})" for cell, start in sorted(places.items()))
        raise RunError(
            f"workers kept dying at {listed}. The other cells are finished. The study may crash there or run out "
            "of memory; sweep.replay runs a replicate in your own process"
        )
    if tiles is None and (short := math.prod(manifest.shape) - int(counts.sum())):
        raise RunError(f"{counted(short, 'replicate')} vanished before reaching the store; resume computes them again")
    current.computed += driver.computed


@contextlib.contextmanager
def _explained(files: Files, request: Request) -> Iterator[None]:
    """Say how to go on when a run is cut short."""
    command = f"sweep resume {shlex.quote(files.location)}" + ("" if request.parcel.identity.built_in else " --study …")
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        how = f"run the same command again, or: {command}" if files.names() else "run the same command again"
        say(f"stopped; finished work is saved. To go on, {how}")
        raise
    except OSError as error:
        reason = error.strerror or str(error)
        if not files.names():
            raise InputError(f"cannot make a store at {files.location}: {reason}") from error
        raise RunError(
            f"cannot write to {files.location}: {reason}. Finished work is saved; once that is mended, run: {command}"
        ) from error
