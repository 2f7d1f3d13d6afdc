"""The shape of the chunks: choosing it, and changing it when a store has outgrown it."""

import math
from dataclasses import replace

import numpy as np

from sweep.store import ledger
from sweep.store.chunks import read_contents, replicate_bytes, write_tile
from sweep.store.files import LITTER, Files
from sweep.store.manifest import JOURNAL, Manifest
from sweep.store.metadata import coordinates

TILE_BYTES = 20 << 20
TILE_REPLICATES = 1 << 18
FEW_TILES = 64


def ideal_chunks(manifest: Manifest) -> tuple[int, ...]:
    """Tiles as large as is handy in memory. Cells share one only when there are many cells."""
    *sides, replicates = manifest.shape
    volume = max(1, min(TILE_REPLICATES, TILE_BYTES // replicate_bytes(manifest)))
    length = math.ceil(replicates / math.ceil(replicates / volume))
    unit = 1 << 14 if replicates > volume else 1 << 10  # whole batches, and room for a pilot to grow
    length = min(volume, math.ceil(length / unit) * unit)
    room = min(volume // length, math.ceil(math.prod(sides) / FEW_TILES))
    block = [1] * len(sides)
    for left, axis in zip(range(len(sides), 0, -1), np.argsort(sides, kind="stable"), strict=True):
        side = min(sides[axis], int(room ** (1 / left) + 1e-9))
        block[axis] = math.ceil(sides[axis] / math.ceil(sides[axis] / side))
        room //= block[axis]
    return (*block, length)


def fitted(manifest: Manifest) -> Manifest:
    """The manifest with new chunks if it has none, or has outgrown them.

    That is when they would make twice the files needed, or tie together more cells than a summary can sort.
    """
    ideal = replace(manifest, chunks=ideal_chunks(manifest))
    if not manifest.chunks:
        return ideal
    sharing = math.prod(manifest.chunks[:-1])
    sortable = sharing == 1 or sharing * manifest.replicates <= 8 * TILE_REPLICATES
    if sortable and math.prod(manifest.tiling) <= max(FEW_TILES, 2 * math.prod(ideal.tiling)):
        return manifest
    return replace(ideal, key_prefix=manifest.other_prefix)


def copy_tiles(files: Files, old: Manifest, new: Manifest) -> ledger.Counts:
    """Write the old values in the new chunks. Their names differ, so the old store stays whole."""
    counts = ledger.empty(new)
    for tile in new.tiles_over(tuple(slice(0, size) for size in old.shape)):
        contents = read_contents(files, old, new.whole(tile))
        counts[tile] = np.count_nonzero(contents["done"])
        if counts[tile]:
            write_tile(files, new, tile, contents, durable=True)
    return counts


def clear_litter(files: Files, manifest: Manifest) -> None:
    """Delete what kills leave: temporary files, and the chunks and ledger of another chunk shape."""
    other = replace(manifest, key_prefix=manifest.other_prefix)
    for folder in ["", JOURNAL, f"{JOURNAL}/pieces", f"{JOURNAL}/failures", *coordinates(manifest), *manifest.arrays]:
        for name in files.names(folder):
            key = f"{folder}/{name}".lstrip("/")
            stale_chunk = folder in manifest.arrays and other.tile_named(name)
            stale_ledger = folder == JOURNAL and name.startswith("ledger-") and key != ledger.key(manifest)
            if stale_chunk or stale_ledger or (name.startswith(".") and name.endswith(LITTER)):
                files.delete(key)
