"""Studies for tests that run them in other processes, as `studies.py:name`."""

import ctypes
import multiprocessing
import os
import signal
import time
import warnings
from pathlib import Path

import numpy as np


def normal(rng, x):
    if pause := os.environ.get("STUDY_PAUSE"):  # slows a run without changing the study
        time.sleep(float(pause))
    return {"value": rng.normal(x), "other": rng.random()}


def killer(rng, x):
    if x == 2:
        os._exit(0)
    return {"value": rng.random()}


def awkward(rng, x):
    """It uses a pool of its own, seeds the global generator, and has its worker terminated once."""
    with warnings.catch_warnings(action="ignore"), multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(time.sleep, (60,))
    if not Path("terminated").exists():
        Path("terminated").touch()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    np.random.seed(rng.integers(2**32))
    return {"value": np.random.normal()}


def deaf(rng, x):
    Path(f"holding-the-gil-{os.getpid()}").touch()
    ctypes.PyDLL(None).sleep(600)


def flaky(rng, x):
    if (value := rng.random()) < 0.1:
        raise ValueError(f"too small: {value}")
    return {"value": value}


def hopeless(rng, x):
    return {"value": x / 0}
