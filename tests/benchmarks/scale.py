"""Large stores. This needs 8 GB of disk."""

import shutil
import subprocess
import sys
import time

import psutil

import sweep
from tests.benchmarks.timing import command, header, row

STORES = {
    "10⁷ in one cell": "--n 101 --p 0.37 --replicates 1e7",
    "10⁸ in one cell": "--n 101 --p 0.37 --replicates 1e8",
    "10⁸ in 100 cells": "--n 20:200:20 --p lin:0.037:0.981:10 --replicates 1e6",
    "100 × 100 × 1,000": "--n 10:109:1 --p 0.005:0.995:0.01 --replicates 1000",
}
QUERIES = [
    "status",
    "resume",
    "verify",
    "table mle",
    "table fit",
    "table comparison",
    "plot mse",
    "plot rejection",
    "report",
]


def first_result(store, replicates):
    """Seconds to the first stored chunk, and the driver's memory five seconds later."""
    arguments = ["run", store, "--n", 500, "--p", "0.3,0.5", "--replicates", replicates, "--quiet"]
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "sweep", *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        while not any(store.glob("done/c*")):
            time.sleep(0.01)
        waited = time.perf_counter() - began
        time.sleep(5)
        memory = psutil.Process(process.pid).memory_info().rss
        stopping = time.perf_counter()
        process.terminate()
    stopped = time.perf_counter() - stopping
    shutil.rmtree(store)
    return f"first result after {waited:.2f} s, driver {memory / 1e6:.0f} MB, stops {stopped:.1f} s after SIGTERM"


def main(folder):
    store, found = folder / "a.zarr", {}
    for options in STORES.values():
        found.setdefault("run", []).append(command("run", store, *options.split()))
        status = sweep.status(store)
        found.setdefault("on disk", []).append(f"{status.bytes / 1e9:.1f} GB, {status.files:,} files")
        cell = [f"--{name}={value}" for name, value in status.cells[-1].items() if name != "done"]
        for query in [*QUERIES, "plot qq"]:
            name, *rest = query.split()
            rest += ["--force"] * (name in ("plot", "report")) + cell * (query == "plot qq")
            found.setdefault(query, []).append(command(name, store, *rest))
        shutil.rmtree(store)
    header("", *STORES)
    for name, cells in found.items():
        row(name, *cells)
    print()
    for replicates in (10**7, 10**8):
        print(f"2 × {replicates:,} replicates: {first_result(store, replicates)}")
