"""One writer at a time, without file locks, which network file systems and object stores may lack.

A run writes a lease file of its own, then looks for others. A lease from this machine is live if its
process is; one from elsewhere is live if it is renewed while we watch, so clocks need not agree.
Whoever takes over deletes the old lease, and tasks write only while their run's lease is there.
"""

import contextlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import psutil

from sweep.errors import BusyError
from sweep.store.files import LITTER, Files
from sweep.store.manifest import JOURNAL

FOLDER = f"{JOURNAL}/leases"
RENEWAL = 2.0
PATIENCE = 15.0


@dataclass(frozen=True)
class Holder:
    host: str
    pid: int
    process_start: float  # seconds after boot; it tells a process from a later one with the same pid
    location: str
    since: str
    renewed: float

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}, since {self.since}"


def _process_start(pid: int) -> float | None:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return float(process.create_time() - psutil.boot_time())
    return None


def _is_running_here(files: Files, holder: Holder) -> bool:
    start = _process_start(holder.pid)
    # A copy of a store brings along the lease of the original.
    return holder.location == files.location and start is not None and abs(start - holder.process_start) < 2


def _holders(files: Files) -> dict[str, Holder]:
    found = {}
    for name in files.names(FOLDER):
        with contextlib.suppress(ValueError, TypeError):  # gone since the listing, or lost to a power cut
            if not name.endswith(LITTER):
                found[name] = Holder(**json.loads(files.read(f"{FOLDER}/{name}") or b""))
    return found


def live_holder(files: Files) -> Holder | None:
    """The run that is writing, as far as can be told at a glance."""
    for holder in _holders(files).values():
        here = holder.host == socket.gethostname()
        if _is_running_here(files, holder) if here else time.time() - holder.renewed < 2 * PATIENCE:
            return holder
    return None


def is_held(files: Files, name: str) -> bool:
    return files.read(f"{FOLDER}/{name}") is not None


def _live_rival(files: Files, mine: str) -> Holder | None:
    first_seen, began = _holders(files), time.monotonic()
    while True:
        waited, undecided = time.monotonic() - began, False
        for name, holder in _holders(files).items():
            if name == mine:
                continue
            if holder.host == socket.gethostname():
                live = _is_running_here(files, holder)
            else:
                live = holder != first_seen.get(name)
                undecided |= waited < PATIENCE
            # When two start together, the later one withdraws; give it a moment to.
            if live and (name < mine or waited > 1):
                return holder
            undecided |= live
        if not undecided:
            return None
        time.sleep(0.1)


@contextlib.contextmanager
def hold(files: Files) -> Iterator[str]:
    """Be the store's one writer. Yields the lease's name."""
    name = f"{time.time_ns():020d}-{uuid.uuid4().hex}"
    key, since = f"{FOLDER}/{name}", time.strftime("%Y-%m-%d %H:%M:%S %Z")
    me = Holder(socket.gethostname(), os.getpid(), _process_start(os.getpid()) or 0, files.location, since, 0)
    released = threading.Event()

    def write() -> None:
        files.write(key, json.dumps(asdict(replace(me, renewed=time.time()))).encode())

    def renew() -> None:
        while not released.wait(RENEWAL):
            with contextlib.suppress(OSError):  # the run's own writes report a full or absent disk
                if is_held(files, name):
                    write()

    renewer = threading.Thread(target=renew, daemon=True)
    write()
    renewer.start()
    try:
        earlier = [other for other in files.names(FOLDER) if other != name]
        if rival := _live_rival(files, name):
            raise BusyError(f"another run is writing to {files.location} ({rival}); wait for it, or stop it")
        for other in earlier:
            files.delete(f"{FOLDER}/{other}")
        yield name
    finally:
        released.set()
        renewer.join()
        with contextlib.suppress(OSError):
            files.delete(key)
