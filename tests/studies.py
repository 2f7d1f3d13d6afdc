"""Studies for tests that run them in other processes, as `studies.py:name`."""

import os
import time


def normal(rng, x):
    if pause := os.environ.get("STUDY_PAUSE"):  # slows a run without changing the study
        time.sleep(float(pause))
    return {"value": rng.normal(x), "other": rng.random()}


def killer(rng, x):
    if x == 2:
        os._exit(0)
    return {"value": rng.random()}


def flaky(rng, x):
    if (value := rng.random()) < 0.1:
        raise ValueError(f"too small: {value}")
    return {"value": value}


def hopeless(rng, x):
    return {"value": x / 0}
