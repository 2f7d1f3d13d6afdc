"""Pieces: finished replicates that wait to join their tile.

A tile has one writer at a time, but a dear one is computed by many tasks. Each saves its share as a
small file of its own, which is safe from then on; the tile's next writer folds it in and deletes it.
"""

import io
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sweep.store.chunks import Contents, checksum, is_intact, read_contents, write_tile
from sweep.store.files import Files
from sweep.store.manifest import JOURNAL, Index, Manifest, Tile

FOLDER = f"{JOURNAL}/pieces"


@dataclass(frozen=True)
class Batch:
    """Consecutive replicates of one cell. They are on the last axis of each output."""

    index: Index
    start: int
    stop: int
    values: Contents


def save(files: Files, manifest: Manifest, tile: Tile, batches: list[Batch]) -> str:
    spans = np.array([(*batch.index, batch.start, batch.stop) for batch in batches])
    columns = [np.concatenate([batch.values[name] for batch in batches], axis=-1) for name in manifest.outputs]
    buffer = io.BytesIO()
    np.savez(buffer, spans, *columns)
    name = f"{'.'.join(map(str, tile))}-{uuid.uuid4().hex}.npz"
    data = buffer.getvalue()
    files.write(f"{FOLDER}/{name}", data, checksum(data))
    return name


def _load(files: Files, manifest: Manifest, name: str) -> Iterator[Batch]:
    data = files.read(f"{FOLDER}/{name}") or b""
    if not is_intact(data):
        return  # already folded in, or damaged: then it is as if it had not run
    with np.load(io.BytesIO(data[:-4])) as archive:
        spans, *columns = archive.values()
    offset = 0
    for *index, start, stop in spans.tolist():
        values = [column[..., offset : offset + stop - start] for column in columns]
        yield Batch(tuple(index), start, stop, dict(zip(manifest.outputs, values, strict=True)))
        offset += stop - start


def waiting(files: Files) -> dict[Tile, list[str]]:
    by_tile = defaultdict(list)
    for name in files.names(FOLDER):
        if name.endswith(".npz") and not name.startswith("."):
            by_tile[tuple(map(int, name.partition("-")[0].split(".")))].append(name)
    return by_tile


def assemble(
    files: Files, manifest: Manifest, tile: Tile, pieces: list[str], batches: Iterable[Batch] = ()
) -> Contents:
    """A tile as it is stored, with pieces and new batches put in."""
    region = manifest.whole(tile)
    contents = read_contents(files, manifest, region)
    for source in [*(_load(files, manifest, name) for name in pieces), batches]:
        for batch in source:
            cell = [i - part.start for i, part in zip(batch.index, region, strict=False)]
            place = (*cell, ..., slice(batch.start - region[-1].start, batch.stop - region[-1].start))
            for name, values in batch.values.items():
                contents[name][place] = values
            contents["done"][place] = True
    return contents


def commit(files: Files, manifest: Manifest, tile: Tile, pieces: list[str], contents: Contents) -> int:
    """Write an assembled tile and delete its pieces. Returns the replicates that it now holds."""
    count = int(np.count_nonzero(contents["done"]))
    if count:
        write_tile(files, manifest, tile, contents, durable=bool(pieces))
    for name in pieces:
        files.delete(f"{FOLDER}/{name}")
    return count
