"""Making a store ready for a run: finishing what a kill left, healing damage, and changing its shape.

Each step leaves a store that the next run can take up, wherever it is interrupted.
"""

from collections.abc import Callable

import numpy as np

from sweep.store import layout, ledger, metadata, pieces
from sweep.store.chunks import Damage
from sweep.store.files import Files
from sweep.store.manifest import Manifest
from sweep.store.survey import discard_damage, survey


def fold_pieces(files: Files, manifest: Manifest, counts: ledger.Counts) -> None:
    for tile, names in pieces.waiting(files).items():
        counts[tile] = pieces.commit(files, manifest, tile, names, pieces.assemble(files, manifest, tile, names))
    ledger.write(files, manifest, counts)


def _to_be_rewritten(files: Files, old: Manifest, new: Manifest) -> np.ndarray | bool:
    recorded = ledger.read(files, old)
    if recorded is None or old.chunks != new.chunks:
        return True
    rewritten = recorded < ledger.capacity(new)[tuple(map(slice, old.tiling))]
    for tile in pieces.waiting(files):
        rewritten[tile] = True
    return rewritten


def prepare(files: Files, old: Manifest | None, new: Manifest, on_damage: Callable[[Damage], None]) -> ledger.Counts:
    """Take the store from the old manifest to the new one. Returns the replicates in each tile."""
    counts = ledger.empty(new)
    if old:
        layout.clear_litter(files, old)
        found = survey(files, old, deep=_to_be_rewritten(files, old, new))
        for damage in found.damage:
            on_damage(damage)
        discard_damage(files, old, found)
        fold_pieces(files, old, found.counts)
        counts = ledger.fit(found.counts, new) if old.chunks == new.chunks else layout.copy_tiles(files, old, new)
    ledger.write(files, new, counts)
    metadata.publish(files, new)
    layout.clear_litter(files, new)
    return counts
