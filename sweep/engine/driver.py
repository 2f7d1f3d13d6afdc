"""The driver's loop: keep the workers supplied with tasks, and book their receipts."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from distributed import KilledWorker

from sweep.engine.costs import Costs
from sweep.engine.dispatch import Dispatcher, Result
from sweep.engine.plan import Plan, Task, task_seconds
from sweep.engine.progress import Progress
from sweep.engine.tasks import Receipt, perform
from sweep.errors import RunError
from sweep.store import failures, lease, ledger
from sweep.store.files import Files
from sweep.store.manifest import Manifest

SAVE_INTERVAL = 2.0
REPORT_INTERVAL = 0.25
WIND_DOWN = 1.5
FAILURES_BEFORE_DOUBT = 16


@dataclass
class Driver:
    files: Files
    manifest: Manifest
    lease: str
    counts: ledger.Counts
    missing: ledger.Counts  # by cell
    costs: Costs
    plan: Plan
    dispatcher: Dispatcher
    progress: Progress
    check_study: Callable[[], object] | None  # raises if the study no longer works anywhere
    computed: int = 0
    failed: int = 0
    tracebacks: list[failures.Failure] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._missing_at_start = self.missing.copy()
        self._remaining = float((self.missing * self.costs.by_cell()).sum())
        self._saved = self._reported = time.monotonic()
        self._tracebacks_saved = 0
        self._busy_since = math.inf

    def run(self) -> None:
        try:
            while self._supply() or len(self.dispatcher):
                self._collect()
        except BaseException:
            with contextlib.suppress(Exception):
                self._wind_down()
            raise
        self._save()

    def _supply(self) -> bool:
        """Submit tasks until the workers have enough. Returns whether there may be more."""
        if self.check_study and self.failed == self.computed >= FAILURES_BEFORE_DOUBT:
            if len(self.dispatcher):
                return True
            self.check_study()
            self.check_study = None
        slots = self.dispatcher.slots
        # Spare tasks hide the round trip, but would share the blame for a worker's death.
        while len(self.dispatcher) < slots + (0 if self.plan.has_suspects else slots // 2):
            seconds = task_seconds(self._remaining, slots)
            if (task := self.plan.next_task(seconds)) is None:
                return False
            self.dispatcher.submit(task, perform, task, max(1.5 * seconds, 1.0))
            self._busy_since = min(self._busy_since, time.monotonic())
        return not self.plan.is_finished

    def _collect(self) -> None:
        for task, result in self.dispatcher.collect():
            self._book(task, result)
        now = time.monotonic()
        if now - self._reported > REPORT_INTERVAL or (not self.costs.modelled and self.missing.size < 1000):
            self._report()
        if now - self._saved > SAVE_INTERVAL:
            self._save()

    def _book(self, task: Task, result: Result) -> None:
        if isinstance(error := result.exception(), KilledWorker):
            self.plan.lost(task, error.allowed_failures + 1)
            return
        receipts: list[Receipt] = result.result()
        for part, receipt in zip(task, receipts, strict=True):
            self.plan.finished(part, receipt.piece, receipt.unfinished)
            if receipt.count is not None:
                self.counts[part.tile] = receipt.count
            for index, replicates, seconds in receipt.timings:
                self.costs.observe(index, replicates, seconds)
                self.missing[index] -= replicates
                self.computed += replicates
            self.failed += receipt.failed
            self.tracebacks += receipt.failures[: failures.MOST_TRACEBACKS - len(self.tracebacks)]

    def _report(self) -> None:
        self._reported, cost = time.monotonic(), self.costs.by_cell()
        self._remaining = float((self.missing * cost).sum())
        worked = float((self._missing_at_start * cost).sum()) - self._remaining
        left = (self._reported - self._busy_since) * self._remaining / worked if worked > 0 else None
        total = math.prod(self.manifest.shape)
        share = 1 - self._remaining / (float(np.sum(cost)) * self.manifest.replicates)
        self.progress.update(total - int(self.missing.sum()), total, self.computed, max(share, 0), left)

    def _save(self) -> None:
        self._saved = time.monotonic()
        if not lease.is_held(self.files, self.lease):
            raise RunError(f"{self.files.location} was moved or taken over by another run, so this one has stopped")
        if len(self.tracebacks) > self._tracebacks_saved:
            failures.record(self.files, self.manifest, self.tracebacks)
            self._tracebacks_saved = len(self.tracebacks)
        ledger.write(self.files, self.manifest, self.counts)

    def _wind_down(self) -> None:
        deadline = time.monotonic() + WIND_DOWN
        self.dispatcher.withdraw()
        while len(self.dispatcher) and time.monotonic() < deadline:
            for task, result in self.dispatcher.collect():
                if not result.exception():
                    self._book(task, result)
        self._save()
