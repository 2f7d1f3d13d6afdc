"""The ledger: how many replicates each tile is known to hold.

It is never ahead of the tiles, only behind. So a tile with fewer than the ledger says has lost some,
and a tile that the ledger calls full need not be read to count it.
"""

import functools
import gzip
import io
import zlib

import numpy as np
from numpy.typing import NDArray

from sweep.store.files import Files
from sweep.store.manifest import JOURNAL, Manifest

Counts = NDArray[np.int64]


def key(manifest: Manifest) -> str:
    """Each chunk shape has its own, so that a change of shape commits with the manifest alone."""
    return f"{JOURNAL}/ledger-{'x'.join(map(str, manifest.chunks))}.npy.gz"


def empty(manifest: Manifest) -> Counts:
    return np.zeros(manifest.tiling, np.int64)


def capacity(manifest: Manifest) -> Counts:
    """How many replicates each tile holds when it is full."""
    sides = zip(manifest.shape, manifest.chunks, strict=True)
    lengths = [np.minimum(size - np.arange(0, size, chunk), chunk) for size, chunk in sides]
    return functools.reduce(np.multiply.outer, lengths)


def fit(counts: Counts, manifest: Manifest) -> Counts:
    """The counts on the tiles of an earlier or later manifest with the same chunks."""
    fitted, shared = empty(manifest), tuple(map(slice, np.minimum(counts.shape, manifest.tiling)))
    fitted[shared] = counts[shared]
    return np.minimum(fitted, capacity(manifest))


def read(files: Files, manifest: Manifest) -> Counts | None:
    try:
        counts = np.load(io.BytesIO(gzip.decompress(files.read(key(manifest)) or b"")))
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError):
        return None
    return fit(counts, manifest)


def write(files: Files, manifest: Manifest, counts: Counts) -> None:
    buffer = io.BytesIO()
    np.save(buffer, counts)
    files.write(key(manifest), gzip.compress(buffer.getvalue(), 1, mtime=0))
