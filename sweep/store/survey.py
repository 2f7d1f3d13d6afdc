"""What a store really holds, and what is damaged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.store import ledger
from sweep.store.chunks import Damage, DamagedChunk, delete_tile, read_finished, read_region
from sweep.store.files import Files
from sweep.store.manifest import Manifest, Tile


@dataclass(frozen=True)
class Survey:
    counts: ledger.Counts  # sound replicates in each tile; none in a damaged one
    damage: list[Damage]


def _present(files: Files, manifest: Manifest, name: str) -> NDArray[np.bool_]:
    present = np.zeros(manifest.tiling, bool)
    for tile in filter(None, map(manifest.tile_named, files.names(name))):
        if all(t < count for t, count in zip(tile, manifest.tiling, strict=True)):
            present[tile] = True
    return present


def read_done(files: Files, manifest: Manifest, tile: Tile, recorded: int) -> NDArray[np.bool_]:
    done = read_region(files, manifest, "done", manifest.region(tile))
    require_recorded(files, manifest, tile, done, recorded)
    return done


def require_recorded(files: Files, manifest: Manifest, tile: Tile, done: NDArray[np.bool_], recorded: int) -> None:
    if np.count_nonzero(done) < recorded:
        problem = "lacks replicates that were finished" if done.any() else "is missing"
        raise DamagedChunk(files.location, Damage(manifest.key("done", tile), problem, tile))


def _examine(files: Files, manifest: Manifest, tile: Tile, recorded: int, deep: bool) -> tuple[int, list[Damage]]:
    try:
        done = read_done(files, manifest, tile, recorded)
    except DamagedChunk as error:
        return 0, [error.damage]
    damage = []
    for name in manifest.outputs if deep else ():
        try:
            read_finished(files, manifest, name, manifest.region(tile), done)
        except DamagedChunk as error:
            damage.append(error.damage)
    return 0 if damage else int(np.count_nonzero(done)), damage


def survey(files: Files, manifest: Manifest, *, deep: bool | NDArray[np.bool_] = False) -> Survey:
    """Count each tile, and notice missing files. The values are read and checked in the `deep` tiles."""
    # In the reverse of the order of writing, so that a live run's progress does not look like damage.
    counts = ledger.read(files, manifest)
    counts = ledger.empty(manifest) if counts is None else counts
    started = _present(files, manifest, "done") | (counts > 0)
    lacking = np.logical_or.reduce([~_present(files, manifest, name) for name in manifest.arrays])
    deep = lacking | deep
    damage = []
    for position in np.argwhere(started & (deep | (counts < ledger.capacity(manifest)))):
        tile = tuple(position.tolist())
        counts[tile], found = _examine(files, manifest, tile, counts[tile], deep[tile])
        damage += found
    return Survey(counts, damage)


def discard_damage(files: Files, manifest: Manifest, found: Survey) -> None:
    """Turn damaged tiles into ones that have not run."""
    ledger.write(files, manifest, found.counts)
    for tile in {damage.tile for damage in found.damage if damage.tile}:
        delete_tile(files, manifest, tile)


def done_by_cell(files: Files, manifest: Manifest, counts: ledger.Counts) -> ledger.Counts:
    totals, capacity = np.zeros(manifest.shape[:-1], np.int64), ledger.capacity(manifest)
    for position in np.argwhere(counts):
        tile = tuple(position.tolist())
        region = manifest.region(tile)
        if counts[tile] == capacity[tile]:
            totals[region[:-1]] += region[-1].stop - region[-1].start
        else:
            totals[region[:-1]] += read_region(files, manifest, "done", region).sum(axis=-1)
    return totals
