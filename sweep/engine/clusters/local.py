"""Clusters on the cores that this process has: its own machine, or the Slurm allocation it runs in."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from distributed import Client

from sweep.engine.clusters.pool import LOOPBACK, Pool, key_file, own_scheduler, shared_folder
from sweep.engine.clusters.worker import MODULE
from sweep.engine.imports import is_installed
from sweep.errors import RunError


@contextlib.contextmanager
def threads(count: int) -> Iterator[Pool]:
    with own_scheduler(count, host=LOOPBACK) as client:
        yield Pool(client)


@contextlib.contextmanager
def processes(count: int) -> Iterator[Pool]:
    """Fresh interpreters, which unlike multiprocessing do not run the user's script again."""
    with own_scheduler(host=LOOPBACK) as client, key_file(client) as keys:
        options = [f"--host={LOOPBACK}", f"--processes={count}", "--death-timeout=5"]
        with _launched(client, _worker_command(client, keys) + options, signal.SIGKILL) as pool:
            yield pool


@contextlib.contextmanager
def allocation(interface: str | None) -> Iterator[Pool]:
    with own_scheduler(interface=interface) as client, key_file(client, shared_folder()) as keys:
        nodes = os.environ["SLURM_JOB_NUM_NODES"]
        srun = ["srun", f"--ntasks={nodes}", "--ntasks-per-node=1", "--overlap", "--whole", "--no-kill", "--wait=0"]
        command = srun + _worker_command(client, keys) + (["--interface", interface] if interface else [])
        with _launched(client, command, signal.SIGTERM) as pool:  # srun ends the workers on its way out
            yield pool


def _worker_command(client: Client, keys: Path) -> list[str]:
    return [sys.executable, "-Pu", "-m", MODULE, client.cluster.scheduler_address, "--keys", str(keys)]  # type: ignore[union-attr]


@contextlib.contextmanager
def _launched(client: Client, command: list[str], ending: signal.Signals) -> Iterator[Pool]:
    # The workers must find this very package, even if only the driver's own path leads to it.
    home = str(Path(__file__).parents[3])
    found = {} if is_installed(home) else {"PYTHONPATH": os.pathsep.join([home, os.environ.get("PYTHONPATH", home)])}

    def launch() -> subprocess.Popen[bytes]:
        # In a session of their own, so that Ctrl-C reaches only the driver, which winds them down.
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, env=os.environ | found)

    process = launch()

    def end() -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, ending)
        process.wait()

    def check() -> None:
        nonlocal process
        if (status := process.poll()) is None:
            return
        if 0 < status < 128:
            raise RunError("the workers could not start; their own message is above")
        end()
        process = launch()

    try:
        yield Pool(client, check)
    finally:
        end()
