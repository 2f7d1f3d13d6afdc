"""Keeping a number of jobs in a queue: submitting them, replacing those that end, cancelling the rest.

dask-jobqueue's own clusters neither notice a job that ends before its workers connect, nor report a
refused submission to their caller. Either would leave a sweep waiting for ever.
"""

import asyncio
import contextlib
import getpass
import itertools
import math
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin

from sweep.engine.clusters import jobs
from sweep.engine.clusters.pool import Pool, key_file, own_scheduler
from sweep.engine.clusters.settings import Cluster
from sweep.errors import RunError
from sweep.units import counted

# Each prints a line for each of the user's live jobs, beginning with its number.
_LISTINGS = {
    "slurm": ["squeue", "--noheader", "--all", "--format=%i %r", "--user={user}"],
    "pbs": ["qstat", "-u", "{user}"],
    "sge": ["qstat", "-u", "{user}"],
    "lsf": ["bjobs", "-u", "{user}"],
    "htcondor": ["condor_q", "{user}", "-autoformat", "ClusterId"],
}
_ENDED_BY_THE_QUEUE = re.compile(r"CANCELLED|PREEMPT|TERM_(OWNER|ADMIN)")
FAILED_STARTS = 3
SILENT_ROUNDS = 20
FRUITLESS_ROUNDS = 3
REFUSALS_FOR = 1800.0  # seconds for which a queue that took jobs may refuse them all


class _Roll(SchedulerPlugin):
    """Notes whose workers have connected. It lives in the scheduler, which is in this process."""

    def __init__(self, lifetime: float) -> None:
        self.joined: set[str] = set()
        self.workers: dict[str, float] = {}  # with the time that each came
        self.changed = time.monotonic()
        self.fruitless = 0  # workers that have lived out their time since any task finished
        self._lifetime = lifetime

    def add_worker(self, scheduler: Any, worker: str) -> None:
        self.joined.add(scheduler.workers[worker].name.rpartition(":")[0])
        self.workers[worker] = time.monotonic()

    def remove_worker(self, scheduler: Any, worker: str, **_: Any) -> None:
        self.changed = time.monotonic()
        self.fruitless += self.changed - self.workers.pop(worker, self.changed) > self._lifetime / 2

    def transition(self, key: Any, start: str, finish: str, *_: Any, **__: Any) -> None:
        if finish == "memory":
            self.fruitless = 0


class Fleet(threading.Thread):
    """A thread of its own, so that a slow queue cannot stall the driver, nor Ctrl-C lose a job's number."""

    def __init__(self, cluster: Cluster, scheduler: str, keys: Path) -> None:
        super().__init__()
        walltime = jobs.walltime(cluster)
        self.roll, self.closing = _Roll(jobs.lifetime(walltime) if walltime else math.inf), threading.Event()
        self._cluster, self._scheduler, self._keys = cluster, scheduler, keys
        self._wanted = cluster.jobs or 1
        self._jobs: list[Any] = []
        self._names = (f"sweep-{number}" for number in itertools.count())
        self._reasons: set[str] = set()
        self._failed_starts = self._silent_ends = 0
        self._served = -math.inf  # when we last had a job in the queue
        self._most_fruitless = FRUITLESS_ROUNDS * self._wanted * jobs.cores(cluster)
        self._error: Exception | None = None

    def check(self) -> None:
        if self._error:
            raise self._error
        if self.roll.fruitless >= self._most_fruitless:
            raise RunError(
                "jobs keep ending before any task finishes; one batch must fit in the wall time, so raise it"
            )

    def why_waiting(self) -> str:
        reasons = f" ({', '.join(sorted(self._reasons))})" if self._reasons else ""
        return f"waiting for {counted(self._wanted, 'job')} in the {self._cluster.kind} queue{reasons}"

    def run(self) -> None:
        try:
            while not self.closing.is_set():
                self._submit()
                looked = time.monotonic()
                # Often just after a change, seldom otherwise: a queue's controller is shared by all its users.
                while time.monotonic() - looked < min(max((looked - self.roll.changed) / 5, 1), 60):
                    if self.closing.wait(0.1):
                        return
                self._forget_ended()
        except Exception as error:
            self._error = error
        finally:
            asyncio.run(self._cancel())

    async def _cancel(self) -> None:
        for start in range(0, len(self._jobs), 32):
            await asyncio.gather(*(job.close() for job in self._jobs[start : start + 32]), return_exceptions=True)

    def _submit(self) -> None:
        while len(self._jobs) < self._wanted and not self.closing.is_set():
            job = jobs.job(self._cluster, self._scheduler, next(self._names), self._keys)
            try:
                asyncio.run(job.start())
            except FileNotFoundError as error:
                raise RunError(f"{error.filename} was not found; is this a {self._cluster.kind} cluster?") from error
            except (RuntimeError, ValueError) as error:
                message = " ".join(str(error).rpartition("stderr:")[2].split()) or str(error)
                if self._jobs or time.monotonic() - self._served < REFUSALS_FOR:  # a limit, or a busy controller
                    self._reasons.add(message)
                    return
                raise RunError(f"{self._cluster.kind} refused the job: {message}") from error
            self._jobs.append(job)

    def _forget_ended(self) -> None:
        command = [word.format(user=getpass.getuser()) for word in _LISTINGS[self._cluster.kind]]
        try:
            listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=20).stdout
        except subprocess.SubprocessError:
            return  # the controller is busy; ask again later
        live = dict(re.findall(r"^\s*(\d+)\S* ?(.*)$", listing, re.MULTILINE))
        for job in [job for job in self._jobs if _number(job) not in live]:
            self._jobs.remove(job)
            self._served = time.monotonic()
            self._judge(job)
        self._reasons = {live[_number(job)] for job in self._jobs if self._cluster.kind == "slurm"} - {"None"}

    def _judge(self, job: Any) -> None:
        """A job has ended. That is an error only if it keeps happening before any worker connects."""
        if job.name in self.roll.joined or self.roll.workers:
            self._failed_starts = self._silent_ends = 0
            return
        folder = jobs.log_folder(self._cluster, self._keys)
        logs = [path for path in folder.iterdir() if re.search(rf"(?<!\d){_number(job)}(?!\d)", path.name)]
        text = "".join(path.read_text(errors="replace") for path in sorted(logs)).strip()
        if text and not _ENDED_BY_THE_QUEUE.search(text):
            self._failed_starts += 1
        elif not text:  # cancelled while it waited, or unable to write its log
            self._silent_ends += 1
        if self._failed_starts >= FAILED_STARTS:
            last_lines = "\n".join(text.splitlines()[-20:])
            raise RunError(f"the workers keep failing to start. Job {job.job_id} said:\n{last_lines}")
        if self._silent_ends >= SILENT_ROUNDS * self._wanted:
            raise RunError(
                f"{self._silent_ends} jobs in a row ended with no worker and no log; if the nodes cannot write to "
                f"{folder}, set jobqueue.{self._cluster.kind}.shared-temp-directory in your Dask configuration"
            )


def _number(job: Any) -> str:
    return str(job.job_id).partition(".")[0]


@contextlib.contextmanager
def queued(cluster: Cluster) -> Iterator[Pool]:
    configured = jobs.setting(cluster, "scheduler-options", {})
    address = {
        name: configured[name] for name in ("host", "port", "interface", "contact_address") if name in configured
    }
    if "host" not in address:
        address.setdefault("interface", jobs.setting(cluster, "interface"))
    with own_scheduler(**address) as client, key_file(client, jobs.private_parent(cluster)) as keys:
        scheduler = client.cluster.scheduler  # type: ignore[union-attr]
        fleet = Fleet(cluster, scheduler.contact_address or scheduler.address, keys)
        scheduler.add_plugin(fleet.roll)
        fleet.start()
        try:
            yield Pool(client, fleet.check, fleet.why_waiting)
        finally:
            fleet.closing.set()
            fleet.join()
