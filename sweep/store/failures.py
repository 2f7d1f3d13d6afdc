"""Replicates that raised. The `failed` array marks them all; the journal keeps their tracebacks."""

import contextlib
import gzip
import json
import zlib
from dataclasses import asdict, dataclass

import numpy as np

from sweep.store import ledger
from sweep.store.chunks import read_contents, read_finished, write_tile
from sweep.store.files import Files
from sweep.store.manifest import JOURNAL, Manifest
from sweep.store.survey import read_done
from sweep.study import Cell

FOLDER = f"{JOURNAL}/failures"
MOST_TRACEBACKS = 10_000  # for each run


@dataclass(frozen=True)
class Failure:
    cell: Cell
    replicate: int
    traceback: str | None = None  # None if it was not kept: `sweep.replay` raises the error again


def record(files: Files, manifest: Manifest, failures: list[Failure]) -> None:
    content = json.dumps([asdict(failure) for failure in failures]).encode()
    files.write(f"{FOLDER}/run-{len(manifest.runs):06d}.json.gz", gzip.compress(content, 1))


def _tracebacks(files: Files) -> dict[tuple[object, ...], str]:
    found = {}
    for name in sorted(files.names(FOLDER)):
        with contextlib.suppress(gzip.BadGzipFile, zlib.error, EOFError, ValueError):  # `failed` still counts them
            for entry in json.loads(gzip.decompress(files.read(f"{FOLDER}/{name}") or b"")):
                found[*entry["cell"].values(), entry["replicate"]] = entry["traceback"]
    return found


def positions(files: Files, manifest: Manifest, counts: ledger.Counts) -> ledger.Counts:
    """A row for each failed replicate: its cell's index, then its number."""
    found = [np.empty((0, len(manifest.shape)), np.int64)]
    for tile in map(tuple, np.argwhere(counts).tolist()) if "failed" in manifest.outputs else ():
        region = manifest.region(tile)
        failed = read_finished(files, manifest, "failed", region, read_done(files, manifest, tile, counts[tile]))
        found.append(np.argwhere(failed == 1) + np.array([part.start for part in region]))
    return np.concatenate(found)


def listed(files: Files, manifest: Manifest, counts: ledger.Counts) -> list[Failure]:
    tracebacks, failures = _tracebacks(files), []
    for *index, replicate in sorted(positions(files, manifest, counts).tolist()):
        cell = manifest.cell(tuple(index))
        failures.append(Failure(cell, replicate, tracebacks.get((*cell.values(), replicate))))
    return failures


def forget(files: Files, manifest: Manifest, counts: ledger.Counts) -> None:
    """Turn failed replicates into ones that have not run, in `counts` too."""
    tiles, failed = np.unique(positions(files, manifest, counts) // manifest.chunks, axis=0, return_counts=True)
    counts[*tiles.T] -= failed
    ledger.write(files, manifest, counts)
    for tile in map(tuple, tiles.tolist()):
        contents = read_contents(files, manifest, manifest.whole(tile))
        contents["done"] &= contents["failed"] != 1
        write_tile(files, manifest, tile, contents)
