"""Looking at a store without changing it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sweep.store import failures, lease, ledger, metadata, pieces
from sweep.store.chunks import Damage, DamagedChunk
from sweep.store.files import Files
from sweep.store.manifest import Manifest, load
from sweep.store.survey import done_by_cell, survey

Found = TypeVar("Found")


@dataclass(frozen=True)
class Status:
    """What `sweep.status` returns."""

    store: str
    study: str
    seed: int
    replicates: int  # for each cell
    done: int
    total: int
    failed: int
    complete: bool
    live: bool
    run: str | None  # the live one
    bytes: int
    files: int
    damaged: list[str]  # only what shows without reading the values; `verify` reads them
    cells: list[dict[str, Any]]  # each with its parameters, `done` and, for a user's study, `failed`


def _steadily(files: Files, look: Callable[[Manifest], Found]) -> Found:
    """Look again if a run changed the store's shape meanwhile, as that can pass for damage."""
    while True:
        manifest = load(files)
        try:
            found = look(manifest)
        except DamagedChunk:
            if load(files) == manifest:
                raise
        else:
            if load(files) == manifest:
                return found


def status(files: Files) -> Status:
    def look(manifest: Manifest) -> Status:
        found, holder, sizes = survey(files, manifest), lease.live_holder(files), files.sizes()
        columns = {"done": done_by_cell(files, manifest, found.counts)}
        failed = failures.positions(files, manifest, found.counts)
        if "failed" in manifest.outputs:
            columns["failed"] = np.zeros_like(columns["done"])
            np.add.at(columns["failed"], tuple(failed.T[:-1]), 1)
        cells = [
            manifest.cell(index) | {name: int(column[index]) for name, column in columns.items()}
            for index in np.ndindex(manifest.shape[:-1])
        ]
        done, total = int(columns["done"].sum()), math.prod(manifest.shape)
        return Status(
            store=files.location,
            study=manifest.study.name,
            seed=manifest.seed,
            replicates=manifest.replicates,
            done=done,
            total=total,
            failed=len(failed),
            complete=done == total,
            live=holder is not None,
            run=str(holder) if holder else None,
            bytes=sum(sizes),
            files=len(sizes),
            damaged=[damage.key for damage in found.damage],
            cells=sorted(cells, key=lambda cell: tuple(cell.values())),
        )

    return _steadily(files, look)


def damage(files: Files) -> list[Damage]:
    """Read and check every file."""

    def look(manifest: Manifest) -> list[Damage]:
        found = [Damage(key, "is missing or corrupt") for key in metadata.damaged_documents(files, manifest)]
        chunks = survey(files, manifest, deep=True)
        if chunks.counts.any() and ledger.read(files, manifest) is None:
            found.append(Damage(ledger.key(manifest), "is missing or corrupt"))
        return found + chunks.damage

    return _steadily(files, look)


def is_complete(files: Files, manifest: Manifest) -> bool:
    """Whether a run would find nothing to compute and nothing to tidy."""
    recorded = ledger.read(files, manifest)
    if recorded is None or not metadata.is_published(files, manifest) or pieces.waiting(files):
        return False
    is_full = np.array_equal(recorded, ledger.capacity(manifest))
    return is_full and not metadata.damaged_documents(files, manifest) and not survey(files, manifest).damage
