import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import dask
import pytest
import yaml
from distributed import LocalCluster, Security

import sweep
from sweep.engine.clusters import jobs
from sweep.engine.clusters.settings import QUEUES, Cluster
from sweep.graphs.studies import GNP
from tests.checks import assert_same
from tests.processes import STUDIES, wait_until

GRID = {"n": [6, 30, 61], "p": [0.1, 0.5]}
PROFILES = Path(__file__).parents[2] / "cluster" / "profiles"


def script(store, kind, **options):
    return sweep.dry_run(store, GRID, 10, cluster=kind, **options).job_script


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -p long", "#SBATCH -A lab", "#SBATCH --cpus-per-task=4", "--mem=8G", "-t 02:00:00"]),
        ("pbs", ["#PBS -q long", "#PBS -A lab", "ncpus=4:mem=8192MB", "walltime=02:00:00"]),
        ("sge", ["#$ -q long", "#$ -P lab", "h_rt=02:00:00"]),
        ("lsf", ["#BSUB -q long", '#BSUB -P "lab"', "#BSUB -n 4", "#BSUB -W 02:00\n"]),
        ("htcondor", ["accounting_group = lab", "MY.DaskWorkerCores = 4", f"MY.DaskWorkerMemory = {8 << 30}"]),
    ],
)
def test_job_scripts(store, kind, lines):
    queue = None if kind == "htcondor" else "long"
    found = script(store, kind, cores=4, memory="8GiB", walltime="2h", queue=queue, account="lab")
    for line in [*lines, "-m sweep.engine.clusters.worker tls://", "--processes 4 --lifetime 6900"]:
        assert line in found
    assert not store.exists()


@pytest.mark.parametrize("kind", QUEUES)
def test_site_profiles_are_used_and_options_win(store, kind):
    profile = yaml.safe_load((PROFILES / f"{kind}.yaml").read_text())["jobqueue"][kind]
    script(store, kind)  # loads dask-jobqueue's defaults
    with dask.config.set({f"jobqueue.{kind}.{name}": value for name, value in profile.items()}):
        assert f"--processes {profile['cores']}" in script(store, kind)
        assert "--processes 3" in script(store, kind, cores=3)


@pytest.mark.parametrize(
    ("kind", "text", "seconds"),
    [
        ("slurm", "90", 5400),
        ("slurm", "10:30", 630),
        ("slurm", "1-12", 129600),
        ("slurm", "1-00:30", 88200),
        ("pbs", "3600", 3600),
        ("lsf", "10:30", 37800),
        ("sge", "100:00:01", 360001),
        ("lsf", "90m", 5400),
    ],
)
def test_wall_times_mean_what_they_mean_to_the_queue(kind, text, seconds):
    assert jobs.walltime(Cluster(cluster=kind, walltime=text)) == seconds


@pytest.mark.parametrize("option", ["queue", "account", "interface", "walltime", "memory"])
def test_text_cannot_become_a_command_in_a_job_script(store, option):
    with pytest.raises(sweep.InputError, match=option):
        script(store, "slurm", **{option: "1\necho $HOME"})


def test_an_odd_python_path_stays_one_word(store, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my env/$bin/python")
    assert shlex.split(script(store, "slurm").splitlines()[-1])[0] == "/my env/$bin/python"


def test_without_the_extra_it_says_what_to_install(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    with pytest.raises(sweep.InputError, match="`hpc` extra"):
        sweep.run(store, GRID, 10, cluster="pbs")
    assert not store.exists()


def test_a_machine_without_that_queue(store, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(sweep.RunError, match="qsub was not found"):
        sweep.run(store, GRID, 10, cluster="pbs", interface="lo")


def test_an_existing_cluster_by_file_with_tls_and_a_late_worker_elsewhere(launch, store, finished, tmp_path):
    keys = Security.temporary()
    (tmp_path / "key.pem").write_text(keys.tls_client_key)
    (tmp_path / "cert.pem").write_text(keys.tls_client_cert)
    tls = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True", "PYTHONWARNINGS": ""}
    tls["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = str(tmp_path / "cert.pem")
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        tls |= {
            f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}": str(tmp_path / f"{part}.pem")
            for part in ("key", "cert")
        }
    file = tmp_path / "scheduler.json"
    local = ["--scheduler-file", file, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    launch.python("-m", "distributed.cli.dask_scheduler", "--port", 0, "--protocol", "tls", *local, env=tls)
    wait_until(lambda: file.exists() and file.read_text())
    assert json.loads(file.read_text())["address"].startswith("tls://")
    command = ["run", "a.zarr", "--n", "6,30,61", "--p", "0.1,0.5", "--replicates", 3000, "--scheduler", file]
    driver = launch(*command, env=tls)
    wait_until(lambda: "waiting for workers" in driver.output or driver.poll())
    launch.python("-m", "distributed.cli.dask_worker", "--no-nanny", *local, env=tls, cwd="/")
    assert driver.finish()[0] == 0, driver.output
    assert_same(sweep.open(store), sweep.open(finished))


def test_losing_the_scheduler_is_a_clear_error(store, monkeypatch):
    monkeypatch.setenv("STUDY_PAUSE", "0.01")
    address = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, processes=False, worker_dashboard_address="127.0.0.1:0", **address) as cluster,
        ThreadPoolExecutor() as threads,
    ):
        study, where = f"{STUDIES}:normal", cluster.scheduler_address
        running = threads.submit(sweep.run, store, {"x": 1}, 10**5, study=study, scheduler=where)
        wait_until(lambda: any(store.glob("journal/leases/[0-9]*")))
        cluster.close()
        with pytest.raises(sweep.RunError, match="scheduler was lost"):
            running.result()


def test_a_worker_that_sees_another_folder_writes_nothing(run, store, tmp_path, monkeypatch):
    from sweep.engine import runner
    from sweep.store.files import Directory

    briefing, elsewhere = runner.Briefing, tmp_path / "node-local"
    monkeypatch.setattr(
        runner, "Briefing", lambda parcel, files, *rest: briefing(parcel, Directory(str(elsewhere)), *rest)
    )
    with pytest.raises(sweep.RunError, match="sees another store"):
        run(store, GRID, 10)
    assert not elsewhere.exists()


def test_a_worker_with_another_study_version_writes_nothing(run, store, monkeypatch):
    monkeypatch.setattr("sweep.graphs.studies.GNP", replace(GNP, version="0"))  # what the workers import
    with pytest.raises(sweep.RunError, match=r"version 0 of the study 'gnp'.*with version 1"):
        run(store, GRID, 10)
    assert sweep.status(store).done == 0
