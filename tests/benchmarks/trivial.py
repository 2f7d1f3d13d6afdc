"""A trivial study. As a script, the same through xyzpy: python trivial.py STORE"""

import sys


def study(rng, a, b):
    return {"y": a + b * rng.random()}


if __name__ == "__main__":
    import numpy as np
    import xyzpy

    generator = np.random.default_rng(0)
    runner = xyzpy.Runner(lambda a, b, replicate: a + b * generator.random(), var_names="y")
    combinations = {"a": range(10), "b": range(10), "replicate": range(10_000)}
    runner.run_combos(combinations, verbosity=0).to_zarr(sys.argv[1], consolidated=False)
