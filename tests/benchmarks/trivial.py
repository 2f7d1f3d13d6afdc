"""A trivial study. As a script, the same through xyzpy: python trivial.py STORE seeded|shared"""

import sys


def study(rng, a, b):
    return {"y": a + b * rng.random()}


if __name__ == "__main__":
    import numpy as np
    import xyzpy

    shared = np.random.default_rng(0)
    functions = {
        "seeded": lambda a, b, replicate: a + b * np.random.default_rng([a, b, replicate]).random(),
        "shared": lambda a, b, replicate: a + b * shared.random(),  # faster, but cannot be resumed or replayed
    }
    runner = xyzpy.Runner(functions[sys.argv[2]], var_names="y")
    combinations = {"a": range(10), "b": range(10), "replicate": range(10_000)}
    runner.run_combos(combinations, verbosity=0).to_zarr(sys.argv[1], consolidated=False)
