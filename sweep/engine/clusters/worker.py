"""The command that starts our workers: one process for each core, each replaced if it dies.

Unlike Dask's own, these share one round of imports, leave at once when told to or when the scheduler
goes, and tell the scheduler when the whole job is ending, so that a wall time or a cancellation is not
blamed on a task.
"""

import argparse
import asyncio
import contextlib
import gc
import importlib
import json
import logging
import math
import mmap
import os
import signal
import sys
import time
import traceback
from functools import partial
from pathlib import Path
from typing import NoReturn

MODULE = "sweep.engine.clusters.worker"
_STARTING, _CONNECTED, _LEAVING = range(3)
_GRACE = 3.0  # for a worker that holds the GIL, and so cannot leave by itself
_KILLED_STARTS = 5


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {MODULE}", allow_abbrev=False)
    parser.add_argument("scheduler")
    parser.add_argument("--keys", type=Path, required=True)
    parser.add_argument("--processes", type=int, help="by default, one for each core that this process may use")
    parser.add_argument("--lifetime", type=int, default=0, help="seconds after which to leave")
    parser.add_argument("--name", default=os.uname().nodename)
    parser.add_argument("--host")
    parser.add_argument("--interface")
    parser.add_argument("--local-directory")
    parser.add_argument("--death-timeout", type=float, default=60)
    return parser.parse_known_args()[0]  # dask-jobqueue adds options for Dask's own command


def _note_terminations() -> list[float]:
    """The times of SIGTERMs, which no longer end this process. They still end those that a study forks."""
    times: list[float] = []
    signal.signal(signal.SIGTERM, lambda *_: times.append(time.monotonic()))
    # Held back during the fork, or one that came before the child had reset its handler would be lost.
    hold, release = (
        partial(signal.pthread_sigmask, how, {signal.SIGTERM}) for how in (signal.SIG_BLOCK, signal.SIG_UNBLOCK)
    )
    os.register_at_fork(after_in_child=partial(signal.signal, signal.SIGTERM, signal.SIG_DFL))
    os.register_at_fork(before=hold, after_in_parent=release, after_in_child=release)
    return times


async def _serve(options: argparse.Namespace, stage: mmap.mmap) -> NoReturn:
    import dask
    from distributed import Security, Worker

    from sweep.engine.clusters.pool import LOOPBACK, TUNING

    dask.config.set(TUNING)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors reach the user through the driver
    keys = json.loads(options.keys.read_text())
    security = Security(
        require_encryption=True, tls_ca_file=keys["ca_file"], tls_worker_cert=keys["cert"], tls_worker_key=keys["key"]
    )
    worker = await Worker(
        options.scheduler,
        name=f"{options.name}:{os.getpid()}",
        nthreads=1,
        memory_limit=0,
        security=security,
        host=options.host,
        interface=options.interface,
        local_directory=options.local_directory,
        death_timeout=options.death_timeout,
        dashboard_address=f"{LOOPBACK}:0",
    )
    stage[0] = _CONNECTED
    told = _note_terminations()
    while worker.status.name in ("running", "paused", "init") and stage[0] != _LEAVING:
        # A queue signals the supervisor too. A signal to this worker alone may be its task's doing.
        if told and time.monotonic() - told[0] > 0.5:
            os._exit(1)
        await asyncio.sleep(0.1)
    if stage[0] == _LEAVING:
        with contextlib.suppress(Exception):
            goodbye = worker.scheduler.unregister(
                address=worker.address, expected=True, close=False, stimulus_id="left"
            )
            await asyncio.wait_for(goodbye, 2)
    stage[0] = _LEAVING
    os._exit(0)  # a running task would hold up an ordinary exit


def _fork(options: argparse.Namespace) -> tuple[int, mmap.mmap]:
    """A worker's pid, and a shared byte in which it says how far it has got, or is told to leave."""
    stage = mmap.mmap(-1, 1)
    if pid := os.fork():
        return pid, stage
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, set())
        importlib.import_module("numpy.random").seed()  # or all workers would share the global stream
        asyncio.run(_serve(options, stage))
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _supervise(options: argparse.Namespace, parent: int, leave_at: float) -> str | None:
    """Returns what went wrong, if workers could not start."""
    awaited = {signal.SIGTERM, signal.SIGALRM, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, lambda *_: None)  # an ignored signal may never be delivered
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    count = options.processes or len(os.sched_getaffinity(0))
    children, killed_starts, problem = dict(_fork(options) for _ in range(count)), 0, None
    signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
    while children:
        stop = signal.sigwait(awaited) == signal.SIGTERM or os.getppid() != parent
        while children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            stage, killer = children.pop(ended[0])[0], -os.waitstatus_to_exitcode(ended[1])
            killed_starts = killed_starts + 1 if stage == _STARTING else 0
            if stage == _STARTING and killer not in (signal.SIGKILL, signal.SIGTERM):
                problem = "a worker failed to start"
            elif killed_starts > _KILLED_STARTS * count:
                problem = "workers keep being killed as they start; they may need more memory"
            stop |= problem is not None or stage == _LEAVING
            if not stop and time.monotonic() < leave_at:
                children.update([_fork(options)])
        leave_at = min(leave_at, time.monotonic()) if stop else leave_at
        for pid, shared in children.items() if time.monotonic() >= leave_at else ():
            if shared[0] == _STARTING or time.monotonic() > leave_at + _GRACE:
                os.kill(pid, signal.SIGKILL)
            shared[0] = _LEAVING
    return problem


if __name__ == "__main__":
    arguments, launcher = _parse(), os.getppid()
    end = time.monotonic() + (arguments.lifetime or math.inf)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.disable()
    importlib.import_module("sweep.engine.tasks")
    gc.freeze()  # so that the workers go on sharing these pages
    gc.enable()
    sys.exit(_supervise(arguments, launcher, end))
