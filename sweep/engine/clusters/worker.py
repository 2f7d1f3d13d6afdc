"""The command that starts our workers: one process for each core, each replaced if it dies.

Unlike Dask's own, these share one round of imports, leave at once when told to or when the scheduler
goes, and tell the scheduler of a SIGTERM, so that a wall time or a cancelled job is not blamed on a task.
"""

import argparse
import asyncio
import contextlib
import gc
import importlib
import json
import logging
import mmap
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

MODULE = "sweep.engine.clusters.worker"
_STARTING, _CONNECTED, _LEAVING = range(3)
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGALRM}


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
    told = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told.set)
    while worker.status.name in ("running", "paused", "init") and not told.is_set():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(told.wait(), 0.2)
    stage[0] = _LEAVING
    if told.is_set():
        with contextlib.suppress(Exception):
            goodbye = worker.scheduler.unregister(
                address=worker.address, expected=True, close=False, stimulus_id="left"
            )
            await asyncio.wait_for(goodbye, 2)
    os._exit(0)  # a running task would hold up an ordinary exit


def _fork(options: argparse.Namespace) -> tuple[int, mmap.mmap]:
    """A worker's pid, and a shared byte in which it says how far it has got."""
    stage = mmap.mmap(-1, 1)
    if pid := os.fork():
        return pid, stage
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, set())
        asyncio.run(_serve(options, stage))
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _supervise(options: argparse.Namespace) -> bool:
    """Returns whether a worker failed to start."""
    awaited = _STOP_SIGNALS | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, lambda *_: None)  # an ignored signal may never be delivered
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    children = dict(_fork(options) for _ in range(options.processes or len(os.sched_getaffinity(0))))
    stopping = failed = False
    while children:
        stopping |= signal.sigwait(awaited) in _STOP_SIGNALS
        while children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            stage, killer = children.pop(ended[0])[0], -os.waitstatus_to_exitcode(ended[1])
            failed |= stage == _STARTING and killer not in (signal.SIGKILL, signal.SIGTERM)
            stopping |= failed or stage == _LEAVING
            if not stopping:
                children.update([_fork(options)])
        for pid in children if stopping else ():
            os.kill(pid, signal.SIGTERM)
    return failed


if __name__ == "__main__":
    arguments = _parse()
    signal.alarm(arguments.lifetime)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.disable()
    importlib.import_module("sweep.engine.tasks")
    gc.freeze()  # so that the workers go on sharing these pages
    gc.enable()
    sys.exit(_supervise(arguments))
