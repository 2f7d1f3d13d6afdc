"""On a real Slurm. Each test charges its own account, by which it finds its jobs."""

import os
import signal
import socket
import stat
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest
from distributed import Client, Security

import sweep
from tests.checks import assert_same
from tests.processes import STUDIES, done, wait_until

pytestmark = pytest.mark.slurm
STUDY = f"{STUDIES}:normal"
SLOW = {"STUDY_PAUSE": "0.005"}
SBATCH = Path(__file__).parents[2] / "cluster" / "sweep.sbatch"


def slurm(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture
def account():
    name = uuid.uuid4().hex
    yield name
    slurm("scancel", "--account", name)


def queue(account, states="PD,R"):
    return slurm("squeue", "--noheader", "--format=%i", "--account", account, "--states", states).split()


@pytest.fixture
def submit(launch, account, store, tmp_path):
    def submit(*arguments, env=None):
        private = {"DASK_JOBQUEUE__SLURM__SHARED_TEMP_DIRECTORY": str(tmp_path / "private")}
        where = ["--cluster", "slurm", "--interface", "lo", "--account", account]
        return launch("run", store, *arguments, *where, env=private | (env or {}))

    return submit


def test_the_store_is_identical_to_a_local_one(submit, account, store, finished, tmp_path):
    status, output = submit("--n", "6,30,61", "--p", "0.1,0.5", "--replicates", 3000, "--cores", 2).finish()
    assert status == 0, output
    assert_same(sweep.open(store), sweep.open(finished))
    assert queue(account) == []
    assert list((tmp_path / "private").iterdir()) == []


def test_cancelled_jobs_are_replaced_and_strangers_are_refused(submit, run, account, store, tmp_path):
    driver = submit("--study", STUDY, "--grid", "x=0,1", "--replicates", 700, env=SLOW)
    wait_until(lambda: done(store))
    (keys,) = (tmp_path / "private").glob("*/keys.json")
    assert (stat.S_IMODE(keys.stat().st_mode), stat.S_IMODE(keys.parent.stat().st_mode)) == (0o600, 0o700)
    workers = [each for each in psutil.process_iter(["cmdline"]) if str(keys) in (each.info["cmdline"] or [])]
    address = next(word for word in workers[0].cmdline() if word.startswith("tls://"))
    ports = [
        c.laddr
        for each in [psutil.Process(driver.pid), *workers]
        for c in each.net_connections()
        if c.status == "LISTEN"
    ]
    assert (len(ports), {port.ip for port in ports}) == (4, {"127.0.0.1"})  # Dask and HTTP, for each of the two
    assert keys.read_text()[-200:-100] not in slurm("scontrol", "write", "batch_script", queue(account)[0], "-")
    slurm("scancel", *queue(account))
    for stranger in [
        {"address": address.replace("tls", "tcp")},
        {"address": address, "security": Security.temporary()},
    ]:
        with pytest.raises(OSError, match=r"Timed out|TLS|closed"):
            Client(**stranger, timeout=0.5, set_as_default=False)
    status, output = driver.finish()
    assert status == 0, output
    assert_same(sweep.open(store), run(tmp_path / "local.zarr", {"x": [0, 1]}, 700, study=STUDY))
    assert queue(account) == []


def test_waiting_is_reported_and_ctrl_c_empties_the_queue(submit, account):
    held = {"DASK_JOBQUEUE__SLURM__JOB_EXTRA_DIRECTIVES": "['--hold']"}
    driver = submit("--n", 5, "--p", 0.5, "--replicates", 10, "--jobs", 2, env=held)
    wait_until(lambda: "waiting for 2 jobs in the slurm queue (JobHeldUser)" in driver.output)
    cancelled = queue(account)[0]
    slurm("scancel", cancelled)
    wait_until(lambda: len(set(queue(account)) - {cancelled}) == 2)
    driver.send_signal(signal.SIGINT)
    assert (driver.finish()[0], queue(account)) == (130, [])


def test_a_rejected_submission_ends_in_slurms_message(submit):
    status, output = submit("--n", 5, "--p", 0.5, "--replicates", 10, "--queue", "nowhere").finish()
    assert (status, "invalid partition specified: nowhere" in output) == (1, True), output


def test_workers_that_die_on_start_end_in_their_own_message(submit, account):
    broken = {"DASK_JOBQUEUE__SLURM__PYTHON": "/no/such/python"}
    status, output = submit("--n", 5, "--p", 0.5, "--replicates", 10, "--jobs", 3, env=broken).finish()
    assert (status, "/no/such/python: No such file" in output, queue(account)) == (1, True, []), output


def test_a_batch_that_outlasts_every_wall_time_ends_the_run(account, store, monkeypatch):
    monkeypatch.setenv("STUDY_PAUSE", "600")
    monkeypatch.setattr("sweep.engine.clusters.fleet.FRUITLESS_ROUNDS", 1)
    monkeypatch.setattr("sweep.engine.clusters.jobs.lifetime", lambda _: 7)
    with pytest.raises(sweep.RunError, match="one batch must fit in the wall time"):
        sweep.run(store, {"x": 1}, 1, study=STUDY, cluster="slurm", interface="lo", account=account)


def test_the_batch_script_is_killed_submitted_again_and_requeued(run, account, store, tmp_path):
    def sbatch():
        arguments = [store, "--study", STUDY, "--grid", "x=0,1", "--replicates", 2000, "--interface", "lo"]
        environment = os.environ | SLOW | {"SWEEP": str(Path(sys.executable).with_name("sweep"))}
        command = ["sbatch", "--parsable", "--account", account, "--cpus-per-task=2", SBATCH, *arguments]
        return slurm(*command, env=environment, cwd=tmp_path).strip()

    def is_computing():
        return any(store.glob("journal/pieces/*.npz")) and sweep.status(store).live

    first = sbatch()
    wait_until(is_computing)
    assert socket.gethostname() in sweep.status(store).run
    slurm("scancel", "--signal=KILL", "--full", first)
    wait_until(lambda: not queue(account, "PD,R,CG"))
    before = done(store)
    second = sbatch()
    wait_until(lambda: done(store) > before and is_computing())
    slurm("scancel", "--signal=USR1", "--batch", second)  # what Slurm sends before the wall time
    wait_until(lambda: queue(account, "PD"))
    assert not sweep.status(store).complete
    wait_until(lambda: sweep.status(store).complete and not queue(account))
    assert_same(sweep.open(store), run(tmp_path / "local.zarr", {"x": [0, 1]}, 2000, study=STUDY))
