"""SIGKILL a run at a seeded random moment, resume it, and compare the store with a straight run's.

The test suite does a few of these. For many:  python -m tests.crashes 200
"""

import collections
import contextlib
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

import sweep
from tests.checks import assert_same
from tests.processes import STUDIES, Launcher, is_alive, wait_until

PHASES = ["creating", "writing", "growing", "repairing"]
VICTIMS = ["driver of threads", "driver of processes", "worker"]
# The study, its grid and replicates, and a pilot that growing must give new chunks.
BUILT_IN = ("gnp", {"n": [12, 900], "p": [0.037, 0.5]}, 50_000, {"n": [900], "p": [0.5]}, 300)
OWN = (f"{STUDIES}:normal", {"x": [0, 1, 2, 3, 4]}, 14_000, {"x": [1]}, 300)


def _damage(store, rng):
    for path in rng.sample(sorted(store.glob("*/c.*.*")), 3):
        path.unlink() if rng.random() < 0.5 else path.write_bytes(path.read_bytes()[:-3])


def _assert_claims_are_true(store, straight):
    """Whatever plain xarray finds marked as done has its right value."""
    plain = xr.open_zarr(store).compute()
    expected = straight.sel({dim: plain[dim] for dim in plain["done"].dims[:-1]}).drop_vars("replicate")
    expected = expected.isel(replicate=slice(plain.sizes["replicate"]))
    for name in set(plain.data_vars) - {"done"}:
        assert np.array_equal(plain[name].where(plain["done"]), expected[name].where(plain["done"]), equal_nan=True)


def crash_once(folder, seed, **where):
    """Returns the phase, the victim, and whether the victim was still running when its moment came."""
    rng, store = random.Random(seed), folder / "killed.zarr"
    phase, victim = PHASES[seed % len(PHASES)], VICTIMS[seed % len(VICTIMS)]
    study, grid, replicates, pilot_grid, pilot_replicates = BUILT_IN if victim == VICTIMS[0] else OWN
    quietly = {"study": study, "progress": False, **where}
    straight = sweep.run(folder / "straight.zarr", grid, replicates, **quietly).compute()
    values = [word for name, each in grid.items() for word in ("--grid", f"{name}={','.join(map(str, each))}")]
    command = ["run", store, *values, "--replicates", replicates]
    if phase == "growing":
        sweep.run(store, pilot_grid, pilot_replicates, **quietly)
    if phase == "repairing":
        shutil.copytree(folder / "straight.zarr", store)
        _damage(store, rng)
        command = ["verify", store, "--repair"]

    with Launcher(folder) as launch:
        process = launch(*command, "--study", study, "--workers", 2, env={"STUDY_PAUSE": "0"})
        wait_until(lambda: any(store.glob("journal/leases/[0-9]*")) or process.poll() is not None, pause=0.001)
        if victim == "worker":
            wait_until(lambda: process.workers() or process.poll() is not None)
        if phase == "writing":
            wait_until(lambda: any(store.glob("done/c*")) or process.poll() is not None, pause=0.001)
        time.sleep(rng.uniform(0, 0.25 if phase == "creating" else rng.choice([0.02, 0.3, 0.8])))
        family, struck = process.descendants(), False
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            target = rng.choice(process.workers()) if victim == "worker" else psutil.Process(process.pid)
            struck = is_alive(target)
            target.kill()
        status, output = process.finish()
        assert status == 0 or victim != "worker", output
        wait_until(lambda: not any(map(is_alive, family)))

    if phase == "repairing":
        sweep.repair(store, **quietly)
    elif (store / "zarr.json").exists():
        _assert_claims_are_true(store, straight)
        assert sweep.verify(store) == []
    resumed = sweep.resume(store, **quietly) if phase == "writing" else sweep.run(store, grid, replicates, **quietly)
    assert_same(resumed, straight)
    assert sweep.verify(store) == []
    assert not [*store.rglob("*.partial"), *store.glob("journal/pieces/*")]
    return phase, victim, struck


if __name__ == "__main__":
    kills = collections.Counter()
    for seed in range(10**6):
        with tempfile.TemporaryDirectory() as scratch:
            phase, victim, struck = crash_once(Path(scratch), seed)
        kills[phase, victim] += struck
        print(f"seed {seed}: {victim}, {phase}: {'identical' if struck else 'had already ended'}", flush=True)
        if kills.total() == int(sys.argv[1]):
            break
    print(f"{kills.total()} kills, and every store was identical to a straight run:", dict(kills))
