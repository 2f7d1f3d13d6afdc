"""What a request would take, and refusing one that cannot fit."""

import math
from dataclasses import dataclass

import numpy as np

from sweep import units
from sweep.engine.costs import Costs
from sweep.engine.plan import SPAN_SECONDS, task_seconds
from sweep.errors import InputError
from sweep.store import ledger, metadata
from sweep.store.chunks import replicate_bytes, tile_bytes
from sweep.store.files import Files
from sweep.store.manifest import Manifest
from sweep.study import Study, describe

MOST_FILES = 2_000_000
WORKER_BYTES = 200e6  # Python and its libraries
BLOCK_BYTES = 4096


@dataclass(frozen=True)
class Estimate:
    """What `dry_run` returns."""

    cells: int
    replicates: int  # still to compute, in all cells
    tasks: int
    core_seconds: float
    bytes: int  # of the whole store, before compression
    files: int
    job_script: str | None = None

    def __str__(self) -> str:
        rows = {
            "cells": f"{self.cells:,}",
            "replicates": f"{self.replicates:,} to compute",
            "tasks": f"about {self.tasks:,}",
            "core time": f"about {units.duration(self.core_seconds)}",
            "bytes": f"at most {units.size(self.bytes)}",
            "files": f"{self.files:,}",
        }
        text = "\n".join(f"{name:<12}{value}" for name, value in rows.items())
        return f"{text}\n\n{self.job_script}" if self.job_script else text


def _file_count(manifest: Manifest) -> int:
    return (math.prod(manifest.tiling) + 1) * len(manifest.arrays) + 2 * len(metadata.coordinates(manifest)) + 5


def _byte_count(manifest: Manifest) -> int:
    return math.prod(manifest.shape) * replicate_bytes(manifest) + _file_count(manifest) * BLOCK_BYTES


def require_disk(files: Files, manifest: Manifest) -> None:
    if (count := _file_count(manifest)) > MOST_FILES:
        raise InputError(
            f"the store would take {units.size(_byte_count(manifest))} in {count:,} files, past the limit of "
            f"{MOST_FILES:,} files; ask for fewer cells or replicates"
        )
    if (needed := _byte_count(manifest)) > (free := files.free_bytes()):
        stored = ledger.read(files, manifest)
        needed -= 0 if stored is None else int(stored.sum()) * replicate_bytes(manifest)
        if needed > free:
            raise InputError(
                f"this needs up to {units.size(needed)} of disk, and {files.location} has {units.size(free)} free"
            )


def require_memory(study: Study, manifest: Manifest, available: float) -> None:
    """`available` is for one task."""
    needed, where = 0.0, ""
    if memory := study.memory:
        cell = max(map(manifest.cell, np.ndindex(manifest.shape[:-1])), key=lambda cell: memory(**cell))
        needed, where = memory(**cell), f" at {describe(cell)}"
    needed += WORKER_BYTES + 2 * tile_bytes(manifest)
    if needed > available:
        raise InputError(
            f"a task{where} needs about {units.size(needed)} of memory, and each core has "
            f"{units.size(available)}; use fewer cores or more memory"
        )


def estimate(study: Study, manifest: Manifest, missing: ledger.Counts, costs: Costs, slots: int) -> Estimate:
    core_seconds = float((missing * costs.by_cell()).sum() + np.count_nonzero(missing) * SPAN_SECONDS)
    seconds, tasks = task_seconds(core_seconds, slots), 0.0
    for index in map(tuple, np.argwhere(missing).tolist()):
        by_cost = (missing[index] * costs.of(index) + SPAN_SECONDS) / seconds
        tasks += min(by_cost, math.ceil(missing[index] / study.batch_size(manifest.cell(index))))
    sizes = _byte_count(manifest), _file_count(manifest)
    return Estimate(missing.size, int(missing.sum()), math.ceil(tasks), core_seconds, *sizes)
