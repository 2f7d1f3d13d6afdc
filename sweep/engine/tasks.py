"""What runs on a worker. A task writes its own results, and returns only a receipt."""

import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from distributed import WorkerPlugin, get_worker

import sweep
from sweep.engine import strays
from sweep.engine.plan import Part, Task
from sweep.engine.replicates import Caller, Span
from sweep.engine.shipping import Parcel
from sweep.errors import RunError
from sweep.store import lease, pieces
from sweep.store.failures import Failure
from sweep.store.files import Files
from sweep.store.manifest import Index, Manifest
from sweep.store.pieces import Batch
from sweep.study import Study

_UNPACKING = threading.Lock()


@dataclass
class Briefing(WorkerPlugin):
    """What all tasks of a run share. As a plugin it reaches each worker once, late joiners too."""

    parcel: Parcel
    files: Files
    manifest: Manifest
    lease: str
    software: str = sweep.__version__
    withdrawn: bool = False
    _study: Study | None = None

    def teardown(self, worker: Any) -> None:
        self.withdrawn = True  # running tasks save what they have, and return

    def study(self) -> Study:
        with _UNPACKING:
            self._study = self._study or self._unpack()
            return self._study

    def _unpack(self) -> Study:
        (study, self._generators), wanted = self.parcel.unpack(), self.parcel.identity
        self._untouched = strays.state(self._generators)
        if self.software != sweep.__version__ or (wanted.built_in and study.version != wanted.version):
            raise RunError(
                f"a worker on {socket.gethostname()} has degree-sweep {sweep.__version__} with version "
                f"{study.version or wanted.version} of the study {wanted.name!r}, but this run has {self.software} "
                f"with version {wanted.version}; install the same degree-sweep everywhere"
            )
        return study

    def require_own_streams(self) -> None:
        if strays.state(self._generators) != self._untouched:
            raise strays.refusal("a generator that was made outside it")

    def require_store(self) -> None:
        if not lease.is_held(self.files, self.lease):
            raise RunError(
                f"a worker on {socket.gethostname()} does not find this run's lease at {self.files.location}: "
                "either it sees another store there (use a shared file system or an s3:// URL), "
                "or the store was moved or taken over by another run"
            )


def briefing(name: str) -> Briefing:
    plugin: Briefing = get_worker().plugins[name]  # type: ignore[assignment]
    return plugin


@dataclass
class Receipt:
    """For one part of a task."""

    piece: str | None = None
    count: int | None = None  # of the tile, if it was written
    timings: list[tuple[Index, int, float]] = field(default_factory=list)  # cell, replicates, seconds
    unfinished: list[Span] = field(default_factory=list)
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)


def perform(name: str, task: Task, seconds: float) -> list[Receipt]:
    """Do the task, but hand back what is left after `seconds`: a wrong estimate must not put work at risk."""
    brief = briefing(name)
    study, deadline = brief.study(), time.perf_counter() + seconds

    def should_stop() -> bool:
        return brief.withdrawn or time.perf_counter() > deadline

    receipts: list[Receipt] = []
    for part in task:
        if receipts and should_stop() and not part.pieces:
            receipts.append(Receipt(unfinished=part.spans))
        else:
            caller = Caller(study, brief.manifest.seed, brief.manifest.outputs, should_stop)
            receipts.append(_perform_part(brief, caller, part))
    return receipts


def _perform_part(brief: Briefing, caller: Caller, part: Part) -> Receipt:
    files, manifest, receipt = brief.files, brief.manifest, Receipt()
    batches = _compute(manifest, caller, part.spans, receipt)
    if part.writes_tile:
        contents = pieces.assemble(files, manifest, part.tile, part.pieces, batches)
        brief.require_own_streams()
        brief.require_store()
        receipt.count = pieces.commit(files, manifest, part.tile, part.pieces, contents)
    else:
        computed = list(batches)
        brief.require_own_streams()
        brief.require_store()
        receipt.piece = pieces.save(files, manifest, part.tile, computed)
    receipt.failed, receipt.failures = caller.failed, caller.failures
    return receipt


def _compute(manifest: Manifest, caller: Caller, spans: list[Span], receipt: Receipt) -> Iterator[Batch]:
    for span in spans:
        reached = span.start
        if not (receipt.timings and caller.should_stop()):
            began = time.perf_counter()
            for batch in caller.batches(span, manifest.cell(span.index)):
                reached = batch.stop
                yield batch
            receipt.timings.append((span.index, reached - span.start, time.perf_counter() - began))
        if reached < span.stop:
            receipt.unfinished.append(replace(span, start=reached, strikes=0))
