"""Everything else that users call, each as a whole process."""

import os

import numpy as np

from tests.benchmarks import trivial
from tests.benchmarks.timing import command, header, python, row

COMPILE_EVERYTHING = (
    "import sweep; sweep.test_graph([3, 1, 1, 1, 0]); "
    "[sweep.sample_degrees(200, p, 64) for p in (0.001, 0.5)]; "
    "[sweep.sample_gnm_degrees(n, m, 64) for n, m in [(9, 18), (200, 9), (200, 9000)]]"
)


def main(folder):
    os.chdir(folder)
    rng = np.random.default_rng(0)
    np.savetxt("numbers.txt", rng.integers(0, 500_000, (10**6, 2)), "%d")
    np.savetxt("dense.txt", rng.integers(0, 2000, (10**6, 2)), "%d")
    edges = np.column_stack([rng.integers(0, 200_000, (10**6, 2)), rng.random(10**6)])
    np.savetxt("names.csv", edges, "user %d,user %d,%.6f", header="source,target,weight", comments="")
    np.savetxt("small.txt", rng.integers(0, 1000, (1000, 2)), "%d")
    cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cold")}
    python("-c", COMPILE_EVERYTHING)

    header("what", "time, peak memory")
    row("`import sweep`", python("-c", "import sweep"))
    row("compiling every kernel, once", python("-c", COMPILE_EVERYTHING, env=cold))
    for line in [
        "--help",
        "run one.zarr --n 7 --p 0.981 --replicates 1",
        "run odd.zarr --n 7,33,257 --p 0.037,0.981 --replicates 100",
        "run odd.zarr --n 7,33,257 --p 0.037,0.981 --replicates 1e6",
        "status odd.zarr",
        "resume odd.zarr",
        "verify odd.zarr",
        "table one.zarr fit",
        "table odd.zarr fit",
        "plot odd.zarr rejection",
        "report odd.zarr",
        "run huge.zarr --n 10000000 --p 1e-6 --replicates 10",
        "run dense.zarr --n 100000 --p 0.5 --replicates 128",
        "exact --n 3:12:1 --p 0.1:0.9:0.1",
        "exact --n 15 --p 0.3",
        "test small.txt",
        "test numbers.txt",
        "test dense.txt",
        "test names.csv",
        "paper",
    ]:
        row(f"`sweep {line}`", command(*line.split()))

    grid = ["--grid", "a=0:9:1", "--grid", "b=0:9:1", "--replicates", 10_000]
    mine = min(command("run", f"{k}.zarr", "--study", f"{trivial.__file__}:study", *grid).seconds for k in range(3))
    print(f"\nA trivial study, 10⁶ replicates: {mine:.2f} s")
    for streams in ("seeded", "shared"):
        theirs = min(python(trivial.__file__, f"{streams}-{k}.zarr", streams).seconds for k in range(3))
        print(f"xyzpy with {streams} random streams: {theirs:.2f} s, {theirs / mine:.1f}×")
