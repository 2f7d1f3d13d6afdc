"""Reading and writing chunks, in the encoding that the Zarr metadata declares: Blosc, then CRC-32C.

Going to the codecs directly lets a missing file be told from an empty one, and costs a fraction of
a write through a Zarr array.
"""

import math
import shlex
from dataclasses import dataclass
from typing import Any

import google_crc32c
import numpy as np
from numcodecs import blosc
from numpy.typing import NDArray

from sweep.errors import DamageError
from sweep.store.files import Files
from sweep.store.manifest import Manifest, Region, Tile, extent

Array = NDArray[Any]
Contents = dict[str, Array]  # one tile: a chunk of every array

# A NaN that no arithmetic gives. It fills the places that have not run, so that a chunk which is
# older than its `done` is noticed, rather than read as undefined results.
_BLANK_BITS = 0x7FF8_0000_0B1A_4C00
_BLANK = np.int64(_BLANK_BITS).view(np.float64)

blosc.use_threads = False  # as Zarr sets it: tasks are already parallel


@dataclass(frozen=True)
class Damage:
    key: str
    problem: str
    tile: Tile | None = None


class DamagedChunk(DamageError):
    def __init__(self, location: str, damage: Damage) -> None:
        super().__init__(location, damage)
        self.location, self.damage = location, damage

    def __str__(self) -> str:
        return (
            f"{self.location} is damaged: {self.damage.key} {self.damage.problem}; "
            f"`sweep verify --repair {shlex.quote(self.location)}` computes it again"
        )


def blank(name: str, shape: tuple[int, ...]) -> Array:
    return np.zeros(shape, bool) if name == "done" else np.full(shape, _BLANK)


def checksum(data: bytes) -> bytes:
    return int(google_crc32c.value(data)).to_bytes(4, "little")


def is_intact(data: bytes) -> bool:
    """The CRC-32C of anything followed by its own checksum is this constant."""
    return bool(google_crc32c.value(data) == 0x48674BC7)


def read_chunk(files: Files, manifest: Manifest, name: str, tile: Tile) -> Array | None:
    key = manifest.key(name, tile)
    data = files.read(key)
    if data is None:
        return None
    chunk = np.empty(manifest.widen(name, manifest.chunks), bool if name == "done" else "<f8")
    if not is_intact(data) or int.from_bytes(data[4:8], "little") != chunk.nbytes:  # the size in Blosc's header
        raise DamagedChunk(files.location, Damage(key, "fails its checksum" if data else "is empty", tile))
    blosc.decompress(memoryview(data)[:-4], chunk)
    return chunk


def write_tile(files: Files, manifest: Manifest, tile: Tile, contents: Contents, *, durable: bool = False) -> None:
    """Values first and `done` last, so that a kill between them claims nothing."""
    for name in manifest.arrays:
        data = blosc.compress(contents[name], b"lz4", 1, blosc.SHUFFLE)
        files.write(manifest.key(name, tile), data, checksum(data), durable=durable)


def delete_tile(files: Files, manifest: Manifest, tile: Tile) -> None:
    for name in reversed(manifest.arrays):
        files.delete(manifest.key(name, tile))


def read_contents(files: Files, manifest: Manifest, region: Region) -> Contents:
    done = read_region(files, manifest, "done", region)
    return {name: read_finished(files, manifest, name, region, done) for name in manifest.outputs} | {"done": done}


def _across_labels(region: list[slice]) -> Any:
    return (*region[:-1], ..., region[-1])


def read_region(files: Files, manifest: Manifest, name: str, region: Region) -> Array:
    """What the chunks hold in a region, blank where there is no chunk."""
    shape, gathered = manifest.widen(name, extent(region)), None
    for tile in manifest.tiles_over(region):
        chunk = read_chunk(files, manifest, name, tile)
        if chunk is None:
            continue
        inside, target = [], []
        for part, t, size in zip(region, tile, manifest.chunks, strict=True):
            low, high = max(part.start, t * size), min(part.stop, (t + 1) * size)
            inside.append(slice(low - t * size, high - t * size))
            target.append(slice(low - part.start, high - part.start))
        overlap: Array = chunk[_across_labels(inside)]
        if overlap.shape == shape:
            return overlap
        gathered = blank(name, shape) if gathered is None else gathered
        gathered[_across_labels(target)] = overlap
    return blank(name, shape) if gathered is None else gathered


def read_finished(files: Files, manifest: Manifest, name: str, region: Region, done: Array) -> Array:
    """The values in a region that `done` vouches for, all of which must be there; the rest are blank."""
    if not done.any():
        return blank(name, manifest.widen(name, done.shape))
    values = read_region(files, manifest, name, region)
    # Places are written whole, so the first of an output's own positions speaks for the others.
    own = len(manifest.labels(name))
    first: Any = (..., *[0] * own, slice(None))
    unwritten = values[first].view(np.int64) == _BLANK_BITS
    if (lost := unwritten & done).any():
        *index, replicate = (int(part.start + i) for part, i in zip(region, np.argwhere(lost)[0], strict=True))
        tile = manifest.tile_of(tuple(index), replicate)
        key = manifest.key(name, tile)
        problem = "is missing" if files.stamp(key) is None else "lacks values that were finished"
        raise DamagedChunk(files.location, Damage(key, problem, tile))
    if not (unwritten | done).all():
        np.copyto(values, _BLANK, where=~done.reshape(*done.shape[:-1], *[1] * own, -1))
    return values


def tile_bytes(manifest: Manifest) -> int:
    return math.prod(manifest.chunks) * replicate_bytes(manifest)


def replicate_bytes(manifest: Manifest) -> int:
    return 8 * sum(math.prod(map(len, dims.values())) for dims in manifest.outputs.values())
