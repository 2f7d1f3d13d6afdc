import contextlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sweep
from sweep.store import lease
from sweep.store.files import Directory


@pytest.fixture
def files(store):
    return Directory(str(store))


def write_foreign(files):
    holder = {"host": "node17", "pid": 1, "process_start": 0, "location": "/a", "since": "noon", "renewed": time.time()}
    files.write(f"{lease.FOLDER}/0-foreign", json.dumps(holder).encode())


def test_a_lease_that_another_machine_renews_is_respected(files):
    stop = threading.Event()

    def renew():
        while not stop.wait(0.05):
            write_foreign(files)

    write_foreign(files)
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        pool.submit(renew)
        stack.callback(stop.set)
        with pytest.raises(sweep.BusyError, match="process 1 on node17, since noon"):
            stack.enter_context(lease.hold(files))
    assert files.names(lease.FOLDER) == ["0-foreign"]


def test_a_lease_that_is_not_renewed_is_taken_over(files, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE", 0.2)
    write_foreign(files)
    with lease.hold(files) as name:
        assert files.names(lease.FOLDER) == [name]
    assert lease.live_holder(files) is None


def test_of_runs_that_start_together_exactly_one_goes_on(files):
    start, end = threading.Barrier(4), threading.Barrier(4)

    def contend(_):
        start.wait()
        with contextlib.ExitStack() as stack:
            try:
                name = stack.enter_context(lease.hold(files))
            except sweep.BusyError:
                name = None
            end.wait(30)
            return name is not None and lease.is_held(files, name)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(contend, range(4))) == 1
