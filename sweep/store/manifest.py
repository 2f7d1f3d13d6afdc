"""The manifest: all that defines a store. Writing it is the one step that commits a change of shape."""

import contextlib
import functools
import hashlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from sweep.errors import DamageError, InputError
from sweep.store.files import Files
from sweep.study import Cell, Grid, Outputs

FORMAT = 1
JOURNAL = "journal"
COPIES = (f"{JOURNAL}/manifest.json", f"{JOURNAL}/manifest-copy.json")
ROOT = "zarr.json"

Index = tuple[int, ...]  # of a cell: its position on each parameter's axis
Tile = tuple[int, ...]  # a block of cells and replicates: one chunk of every array
Region = tuple[slice, ...]


@dataclass(frozen=True)
class Identity:
    """Which study made the values."""

    name: str
    version: str
    source: str | None = None  # a digest of its source text, which unlike bytecode survives a new Python
    built_in: bool = False

    def matches(self, other: "Identity") -> bool:
        same_source = self.source is not None and self.source == other.source
        same_kind = (self.name, self.built_in) == (other.name, other.built_in)
        return same_kind and (self.version == other.version or same_source)


@dataclass(frozen=True)
class Manifest:
    study: Identity
    seed: int
    grid: Grid  # in the order of the arrays' axes; growth appends
    replicates: int
    outputs: Outputs
    chunks: tuple[int, ...]  # cells along each parameter, then replicates
    key_prefix: str  # of chunk names: "c." or "", which are Zarr's two key encodings
    runs: list[dict[str, Any]]
    documents: dict[str, str] = field(default_factory=dict)  # digests of the Zarr metadata and coordinates

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.grid.values()), self.replicates)

    @functools.cached_property
    def tiling(self) -> tuple[int, ...]:
        return tuple(-(-size // chunk) for size, chunk in zip(self.shape, self.chunks, strict=True))

    @property
    def other_prefix(self) -> str:
        return "" if self.key_prefix else "c."

    @property
    def arrays(self) -> list[str]:
        return [*self.outputs, "done"]

    def cell(self, index: Index) -> Cell:
        return {name: values[i] for (name, values), i in zip(self.grid.items(), index, strict=True)}

    def labels(self, name: str) -> dict[str, list[Any]]:
        return self.outputs.get(name, {})

    def dims(self, name: str) -> tuple[str, ...]:
        return (*self.grid, *self.labels(name), "replicate")

    def widen(self, name: str, extent: tuple[int, ...]) -> tuple[int, ...]:
        """An extent in cells and replicates, with the array's own dimensions put in."""
        return (*extent[:-1], *map(len, self.labels(name).values()), extent[-1])

    def key(self, name: str, tile: Tile) -> str:
        position = (*tile[:-1], *[0] * len(self.labels(name)), tile[-1])
        return f"{name}/{self.key_prefix}{'.'.join(map(str, position))}"

    def tile_named(self, file_name: str) -> Tile | None:
        parts = file_name.removeprefix(self.key_prefix).split(".")
        if not file_name.startswith(self.key_prefix) or not all(part.isdecimal() for part in parts):
            return None
        return (*map(int, parts[: len(self.grid)]), int(parts[-1]))

    def tile_of(self, index: Index, replicate: int) -> Tile:
        return tuple(i // chunk for i, chunk in zip((*index, replicate), self.chunks, strict=True))

    def whole(self, tile: Tile) -> Region:
        """All that a tile's chunks hold, which at the edges is more than the arrays do."""
        return tuple(slice(t * chunk, (t + 1) * chunk) for t, chunk in zip(tile, self.chunks, strict=True))

    def region(self, tile: Tile) -> Region:
        edges = zip(tile, self.chunks, self.shape, strict=True)
        return tuple(slice(t * chunk, min((t + 1) * chunk, size)) for t, chunk, size in edges)

    def tiles_over(self, region: Region) -> Iterator[Tile]:
        spans = zip(region, self.chunks, self.shape, strict=True)
        return itertools.product(*(range(s.start // c, -(-min(s.stop, size) // c)) for s, c, size in spans))


def extent(region: Region) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in region)


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def serialise(manifest: Manifest) -> bytes:
    content = {"format_version": FORMAT, **asdict(manifest)}
    return json.dumps({"manifest": content, "sha256": _checksum(content)}).encode()


def _refuse_newer(files: Files, version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"{files.location} has store format {version}, and this degree-sweep reads up to format {FORMAT}; "
            "upgrade degree-sweep"
        )


def read_copy(files: Files, key: str) -> Manifest | None:
    try:
        document = json.loads(files.read(key) or b"")
        content = document["manifest"]
        if document["sha256"] != _checksum(content):
            return None
    except (ValueError, KeyError, TypeError):
        return None
    _refuse_newer(files, content.pop("format_version"))
    return Manifest(**content | {"study": Identity(**content["study"]), "chunks": tuple(content["chunks"])})


def root_attributes(files: Files) -> dict[str, Any]:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return dict(json.loads(files.read(ROOT) or b"")["attributes"])
    return {}


def find(files: Files) -> Manifest | None:
    """The store's manifest, or None if a store could be made here. Anything else is refused."""
    attributes = root_attributes(files)
    ours = "study_version" in attributes and isinstance(attributes.get("format_version"), int)
    if ours:
        _refuse_newer(files, attributes["format_version"])
    for key in COPIES:
        if manifest := read_copy(files, key):
            return manifest
    if ours or any(files.read(key) is not None for key in COPIES):
        raise DamageError(
            f"both copies of the manifest in {files.location}/{JOURNAL} are missing or corrupt; restore one "
            "from a backup, or read the arrays unchecked with xarray.open_zarr"
        )
    # A run that was killed before it wrote the manifest leaves at most a lease, a ledger and a temporary file.
    names, first = files.names(), ("leases", "ledger-", ".")
    if names and (names != [JOURNAL] or not all(n.startswith(first) for n in files.names(JOURNAL))):
        raise InputError(f"{files.location} holds something that is not a sweep store; choose another path")
    return None


def load(files: Files) -> Manifest:
    manifest = find(files)
    if manifest is None:
        raise InputError(f"there is no sweep store at {files.location}; `sweep run` makes one")
    return manifest
