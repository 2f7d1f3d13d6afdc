import gc
import os
from dataclasses import dataclass

import pytest
from distributed import Client, LocalCluster
from hypothesis import settings

import sweep
from sweep.cli import invoke
from tests.processes import Launcher

# The tests start many processes, each of which would otherwise compile its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
gc.set_threshold(50_000)  # with these libraries loaded, a full collection is slow

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slurm") and "SLURM_CONF" not in os.environ:
        stop = pytest.fail if os.environ.get("SWEEP_REQUIRE_SLURM") else pytest.skip
        stop("needs a running Slurm: see cluster/test-slurm.sh")


@pytest.fixture(scope="session")
def client():
    """A real Dask cluster on loopback, with its workers in this process."""
    address = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, processes=False, worker_dashboard_address="127.0.0.1:0", **address
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def run(client):
    def run(store, grid, replicates, **options):
        return sweep.run(store, grid, replicates, **{"client": client, "progress": False} | options)

    return run


@pytest.fixture
def store(tmp_path):
    return tmp_path / "a.zarr"


@pytest.fixture(scope="session")
def finished(run, tmp_path_factory):
    """The path of a small finished store. Tests must not change it."""
    path = tmp_path_factory.mktemp("finished") / "a.zarr"
    run(path, {"n": [6, 30, 61], "p": [0.1, 0.5]}, 3000)
    return path


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """The command line, in this process."""

    def cli(*arguments):
        capsys.readouterr()
        return Outcome(invoke([str(argument) for argument in arguments]), *capsys.readouterr())

    return cli


@pytest.fixture
def launch(tmp_path):
    """The command line, in a process of its own that cannot outlive the test."""
    with Launcher(tmp_path) as launcher:
        yield launcher
