"""A cluster as the driver sees it, and the scheduler behind those that we start."""

import contextlib
import json
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Scheduler, Security, SpecCluster, Worker
from distributed.utils import silence_logging_cmgr

from sweep.errors import RunError

# The profilers compete with tasks for the GIL. A study that holds the GIL for minutes misses heartbeats
# without being dead; TCP still notices a worker that is.
TUNING = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.http.routes": [
        "sweep.engine.clusters.dashboard",
        "distributed.http.scheduler.info",
        "distributed.http.statics",
    ],
    "distributed.worker.http.routes": [],
}
LOOPBACK = "127.0.0.1"
DISCONNECTED = "the connection to the Dask scheduler was lost; finished work is saved, so resume"


@dataclass(frozen=True)
class Pool:
    client: Client
    check: Callable[[], None] = lambda: None  # raises if workers cannot be had
    why_waiting: Callable[[], str] = lambda: "waiting for workers"

    @property
    def dashboard(self) -> str:
        """The front page, which leads on to the status page."""
        return str(self.client.dashboard_link).removesuffix("status")

    def slots(self) -> int:
        self.check()
        with contextlib.suppress(OSError):
            if self.client.status == "running":
                return sum(self.client.nthreads().values())
        raise RunError(DISCONNECTED)


@contextlib.contextmanager
def own_scheduler(threads: int = 0, **address: Any) -> Iterator[Client]:
    """A scheduler that admits only holders of its throwaway keys, with a worker in this process if `threads`."""
    security = Security.temporary()
    common = {"security": security, "protocol": "tls://", "dashboard_address": f"{LOOPBACK}:0"}
    # With no allowed failures each death comes back to the driver, which can tell luck from a cause.
    scheduler = {"cls": Scheduler, "options": address | common | {"allowed_failures": 0, "dashboard": False}}
    worker = {"cls": Worker, "options": common | {"host": LOOPBACK, "nthreads": threads, "memory_limit": 0}}
    with contextlib.ExitStack() as stack:
        stack.enter_context(dask.config.set(TUNING))
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # errors reach the user through the driver
        try:
            cluster = SpecCluster({0: worker} if threads else {}, scheduler, security=security)
        except RuntimeError as error:
            raise RunError(f"cannot start a Dask scheduler: {error.__cause__ or error}") from error
        stack.enter_context(cluster)
        yield stack.enter_context(Client(cluster, security=security, set_as_default=False))


def shared_folder() -> Path:
    """Where the nodes of a cluster can read what the driver writes."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "degree-sweep")


@contextlib.contextmanager
def key_file(client: Client, parent: Path | None = None) -> Iterator[Path]:
    """The workers' keys, in a folder that only this user can enter, and that is removed afterwards."""
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="sweep-", dir=parent, ignore_cleanup_errors=True) as folder:
        path = Path(folder, "keys.json")
        path.touch(0o600)
        path.write_text(json.dumps(client.security.get_tls_config_for_role("worker")))
        yield path
