"""The sweep as a capable user would write it: python baseline.py STORE REPLICATES"""

import itertools
import sys

import dask.array as da
import numpy as np
import xarray as xr

NODES = [10, 20, 30, 50, 100, 200, 500]
PROBABILITIES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9]


def simulate(size, block_id=None):
    n, p = NODES[block_id[0]], PROBABILITIES[block_id[1]]
    rng, pairs = np.random.default_rng(block_id), n * (n - 1) / 2
    batch, above = max(1, 2**20 // n**2), np.triu(np.ones((n, n), bool), 1)
    degrees = np.empty((size, n))
    for first in range(0, size, batch):
        upper = (rng.random((min(batch, size - first), n, n), np.float32) < p) & above
        degrees[first : first + batch] = upper.sum(axis=1) + upper.sum(axis=2)
    h, spread = degrees.mean(axis=1) / (n - 1), n * degrees.var(axis=1)
    columns = [h * pairs, spread / n]
    with np.errstate(all="ignore"):
        for (a, b), q in itertools.product([(spread / (n - 1), 2 * pairs), (spread / (n - 2), pairs)], [p, h]):
            columns.append((a + b * (h - q) ** 2) / (q * (1 - q)))
        for a, b in [(spread / (n - 1), 2 * pairs), (spread / (n - 2), pairs)]:
            c, square, root = a + b * h * h, 3 * n + b * (2 * h - 1), h.copy()
            for _ in range(8):
                value = -2 * n * root**3 + square * root**2 - (n + 2 * c) * root + c
                root -= value / (-6 * n * root**2 + 2 * square * root - (n + 2 * c))
            columns.append(root)
    return np.array(columns)[None, None]


if __name__ == "__main__":
    replicates = int(sys.argv[2])
    size = min(replicates, 10_000)
    chunks = ((1,) * len(NODES), (1,) * len(PROBABILITIES), (8,), (size,) * (replicates // size))
    values = da.map_blocks(simulate, size, chunks=chunks, meta=np.empty((0, 0, 0, 0)))
    results = xr.Dataset({"values": (("n", "p", "quantity", "replicate"), values)}, {"n": NODES, "p": PROBABILITIES})
    results.to_zarr(sys.argv[1], consolidated=False)
