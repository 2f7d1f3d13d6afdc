"""The command that starts our workers: one process for each core, each replaced if it dies.

Unlike Dask's own, these leave at once when told to or when the scheduler goes, and they tell the
scheduler of a SIGTERM, so that a wall time or a cancelled job is not blamed on a task.
"""

import argparse
import asyncio
import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

MODULE = "sweep.engine.clusters.worker"
_LEFT = 86  # an exit status that a study is unlikely to use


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
    parser.add_argument("--child", type=int, help=argparse.SUPPRESS)  # a pipe to write to once connected
    return parser.parse_known_args()[0]  # dask-jobqueue adds options for Dask's own command


async def _serve(options: argparse.Namespace) -> None:
    import dask
    from distributed import Security, Worker

    from sweep.engine.clusters.pool import LOOPBACK, TUNING

    dask.config.set(TUNING)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors reach the user through the driver
    keys = json.loads(options.keys.read_text())
    security = Security(
        require_encryption=True,
        tls_ca_file=keys["ca_file"],
        tls_worker_cert=keys["cert"],
        tls_worker_key=keys["key"],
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
    os.write(options.child, b"!")
    told = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told.set)
    while worker.status.name in ("running", "paused", "init") and not told.is_set():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(told.wait(), 0.2)
    if told.is_set():
        with contextlib.suppress(Exception):
            goodbye = worker.scheduler.unregister(
                address=worker.address, expected=True, close=False, stimulus_id="left"
            )
            await asyncio.wait_for(goodbye, 2)
    sys.stdout.flush()
    os._exit(_LEFT)  # a running task would hold up an ordinary exit


def _supervise(options: argparse.Namespace) -> int:
    children: set[subprocess.Popen[bytes]] = set()
    stopping, failed = threading.Event(), threading.Event()
    environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1") | dict(os.environ)

    def stop(*_: object) -> None:
        stopping.set()
        for child in list(children):
            child.terminate()

    def keep_one() -> None:
        while not stopping.is_set():
            reading, writing = os.pipe()
            os.set_blocking(reading, False)
            command = [sys.executable, "-P", "-m", MODULE, *sys.argv[1:], "--child", str(writing)]
            children.add(child := subprocess.Popen(command, pass_fds=[writing], env=environment))
            os.close(writing)
            if stopping.is_set():
                child.terminate()
            status = child.wait()
            children.discard(child)
            with os.fdopen(reading, "rb", buffering=0) as pipe:
                connected = bool(pipe.read(1))
            if status == _LEFT:
                stop()
            elif not connected and -status not in (signal.SIGKILL, signal.SIGTERM):
                failed.set()
                stop()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGALRM, stop)
    signal.alarm(options.lifetime)
    cores = options.processes or len(os.sched_getaffinity(0))
    keepers = [threading.Thread(target=keep_one) for _ in range(cores)]
    for keeper in keepers:
        keeper.start()
    for keeper in keepers:
        keeper.join()
    return failed.is_set()


if __name__ == "__main__":
    arguments = _parse()
    if arguments.child is None:
        sys.exit(_supervise(arguments))
    asyncio.run(_serve(arguments))
