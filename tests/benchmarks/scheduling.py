"""What a task costs the process that holds the driver and the scheduler, and how many workers that can feed."""

import time

import sweep
from sweep.engine.plan import task_seconds


def study(rng, x):
    return {"y": x}


def main(folder):
    # Said to take a minute, each replicate gets a task of its own; and real workers answer over TLS.
    dear = sweep.Study(study, cost=lambda x: 60)
    for workers in (2, 32):
        spent = []
        for tasks in (1000, 6000):
            began = time.process_time()
            store = folder / f"{workers}-{tasks}.zarr"
            sweep.run(store, {"x": range(10)}, tasks // 10, study=dear, workers=workers, progress=False)
            spent.append(time.process_time() - began)
        each = (spent[1] - spent[0]) / 5000
        load = 1000 * each / task_seconds(1e9, 1000)
        print(f"{workers} workers: {each * 1e3:.2f} ms of CPU a task; projected to 1,000 workers, {load:.0%} of a core")
