import re
import resource
import shutil
import signal
import urllib.request

import numpy as np
import psutil
import pytest
import xarray as xr

import sweep
from tests.checks import assert_same
from tests.crashes import crash_once
from tests.processes import STUDIES, done, is_alive, wait_until

STUDY = f"{STUDIES}:normal"
SLOW = {"STUDY_PAUSE": "0.01"}


def slow_run(launch, store, replicates=20_000):
    process = launch(
        "run", store, "--study", STUDY, "--grid", "x=0,1", "--replicates", replicates, "--workers", 2, env=SLOW
    )
    wait_until(lambda: any(store.glob("journal/pieces/*.npz")))
    return process


@pytest.mark.parametrize("seed", range(4))
def test_sigkill_at_a_random_moment(tmp_path, client, seed):
    crash_once(tmp_path, seed, client=client)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_a_moved_store_resumes(launch, run, cli, client, store, tmp_path, number):
    process = slow_run(launch, store)
    family = process.descendants()
    assert sweep.status(store).live
    shutil.copytree(store, tmp_path / "copy.zarr", ignore=shutil.ignore_patterns("pieces", ".*"))
    assert not sweep.status(tmp_path / "copy.zarr").live
    with pytest.raises(sweep.BusyError, match=f"process {process.pid} on"):
        sweep.resume(store, study=STUDY)
    listening = [
        c for each in [psutil.Process(process.pid), *family] for c in each.net_connections() if c.status == "LISTEN"
    ]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    with urllib.request.urlopen(re.search(r"dashboard: (.*)", process.output)[1]) as dashboard:
        assert b"bokeh" in dashboard.read()

    process.send_signal(number)
    status, output = process.finish()
    assert (status, "Traceback" in output, f"sweep resume {store}" in output) == (128 + number, False, True), output
    wait_until(lambda: not any(map(is_alive, family)), 5)
    partial, plain = sweep.status(store), xr.open_zarr(store)
    assert (partial.live, partial.complete, partial.done > 10) == (False, False, True)
    assert np.isnan(plain["value"].values[~plain["done"].values]).all()
    assert "Partial" in cli("table", store).out
    assert int(sweep.performance_summary(sweep.open(store), "value").replicates.sum()) == partial.done

    moved = store.rename(tmp_path / "moved.zarr")
    with pytest.raises(sweep.InputError, match="give the study again"):
        sweep.resume(moved)
    straight = run(tmp_path / "straight.zarr", {"x": [0, 1]}, 20_000, study=STUDY)
    assert_same(sweep.resume(moved, study=STUDY, client=client), straight)


def test_finished_tasks_survive_a_sigkill_before_they_reach_their_tile(launch, client, store, monkeypatch):
    process = slow_run(launch, store)
    process.kill()
    process.wait()
    saved = sum(int(np.diff(np.load(path)["arr_0"][:, -2:]).sum()) for path in store.glob("journal/pieces/*.npz"))
    before = done(store)
    monkeypatch.setattr("sweep.engine.runner._compute", lambda *_: 0)
    sweep.resume(store, study=STUDY, client=client)
    assert done(store) >= before + saved > before


def test_a_cell_that_kills_workers_is_reported_while_the_rest_finishes(launch, store):
    process = launch(
        "run", store, "--study", f"{STUDIES}:killer", "--grid", "x=1,2,3", "--replicates", 50, "--workers", 2
    )
    status, output = process.finish()
    assert (status, "workers kept dying at x=2" in output) == (1, True), output
    assert [cell["done"] for cell in sweep.status(store).cells] == [50, 0, 50]


def test_a_study_with_its_own_processes_and_signals(launch, store):
    status, output = launch("run", store, "--study", f"{STUDIES}:awkward", "--grid", "x=1", "--replicates", 6).finish()
    assert status == 0, output
    assert np.unique(sweep.open(store)["value"]).size == 6


def test_a_worker_that_holds_the_gil_does_not_outlive_a_killed_driver(launch, store, tmp_path):
    process = launch("run", store, "--study", f"{STUDIES}:deaf", "--grid", "x=1", "--replicates", 1, "--workers", 1)
    wait_until(lambda: any(tmp_path.glob("holding-the-gil-*")))
    family = process.descendants()
    process.kill()
    assert wait_until(lambda: not any(map(is_alive, family)))


def test_a_write_that_the_system_refuses_leaves_a_resumable_store(launch, client, store, finished):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    sweep.open(finished)  # the kernels are compiled by now, and need not be written
    process = launch("run", store, "--n", "6,30,61", "--p", "0.1,0.5", "--replicates", 3000, preexec_fn=limit)
    status, output = process.finish()
    assert (status, "Traceback" in output) == (1, False)
    assert f"cannot write to {store}: File too large" in output
    assert sweep.verify(store) == []
    assert_same(sweep.resume(store, client=client), sweep.open(finished))
