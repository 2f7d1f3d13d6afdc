"""A store as a lazy xarray Dataset that checks each chunk as it reads it."""

import functools
import math
import uuid
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from sweep.errors import InputError
from sweep.store import ledger, metadata
from sweep.store.chunks import Array, read_finished, read_region
from sweep.store.files import Files
from sweep.store.manifest import COPIES, Manifest, Tile, extent, load
from sweep.store.survey import require_recorded

_FEW_BLOCKS = 500  # a summary spends about 5 ms on each


@functools.lru_cache(maxsize=8)
def _manifest_at(files: Files, stamp: object) -> Manifest:
    return load(files)


@dataclass(frozen=True)
class _Reader:
    files: Files
    opened: Manifest
    recorded: ledger.Counts
    token: str

    def __dask_tokenize__(self) -> str:
        return self.token

    def current(self) -> Manifest:
        """A store can grow, and take other chunks, while a Dataset of it is still in use."""
        current = _manifest_at(self.files, self.files.stamp(COPIES[0]))
        if current.runs[0] != self.opened.runs[0]:
            raise InputError(f"the store at {self.files.location} has been replaced since it was opened; open it again")
        return current


def _read_done(reader: _Reader, block_id: Tile = ()) -> Array:
    done = read_region(reader.files, reader.current(), "done", reader.opened.region(block_id))
    require_recorded(reader.files, reader.opened, block_id, done, reader.recorded[block_id])
    return done


def _read_values(done: Array, reader: _Reader, name: str, block_id: tuple[int, ...] = ()) -> Array:
    region = reader.opened.region((*block_id[: len(reader.opened.grid)], block_id[-1]))
    return read_finished(reader.files, reader.current(), name, region, done.reshape(extent(region)))


def open_dataset(files: Files) -> xr.Dataset:
    manifest = load(files)
    recorded = ledger.read(files, manifest)
    reader = _Reader(files, manifest, ledger.empty(manifest) if recorded is None else recorded, uuid.uuid4().hex)
    chunks = da.core.normalize_chunks(manifest.chunks, manifest.shape)
    done = da.map_blocks(_read_done, reader, chunks=chunks, meta=np.empty((0,) * len(chunks), bool))
    variables: dict[str, Any] = {}
    for name in manifest.outputs:
        # Every array hangs on one reading of `done`, so they agree even while a run is writing.
        own = [(len(labels),) for labels in manifest.labels(name).values()]
        widened = done[(..., *[None] * len(own), slice(None))]
        meta = np.empty((0,) * widened.ndim)
        values = da.map_blocks(_read_values, widened, reader, name, chunks=(*chunks[:-1], *own, chunks[-1]), meta=meta)
        variables[name] = (manifest.dims(name), values)
    variables["done"] = (manifest.dims("done"), done)
    coordinates = metadata.coordinates(manifest) | {"replicate": pd.RangeIndex(manifest.replicates)}
    dataset = xr.Dataset(variables, coordinates, metadata.attributes(manifest))
    return _in_order(dataset, manifest)


def _stretches(order: Array) -> list[slice]:
    """Positions as slices, each as long as it can be."""
    return [slice(part[0], part[-1] + 1) for part in np.split(order, np.flatnonzero(np.diff(order) != 1) + 1)]


def _joined(data: da.Array, axis: int, stretches: list[slice]) -> Any:
    return da.concatenate([data[*[slice(None)] * axis, stretch] for stretch in stretches], axis)


def _in_order(dataset: xr.Dataset, manifest: Manifest) -> xr.Dataset:
    """Growth appends values; the Dataset has them sorted.

    Indexing with a list would merge parts of several chunks into one block, and a cell would read them all.
    Slices keep them apart, unless the values interleave so finely that the blocks would cost more than the reading.
    """
    orders = {dim: np.argsort(values) for dim, values in manifest.grid.items() if values != sorted(values)}
    stretches = {dim: _stretches(order) for dim, order in orders.items()}
    tiles = dict(zip(manifest.dims("done"), manifest.tiling, strict=True))
    blocks = math.prod((tiles | {dim: tiles[dim] + len(slices) - 1 for dim, slices in stretches.items()}).values())
    if not orders or blocks > max(_FEW_BLOCKS, 2 * math.prod(manifest.tiling)):
        return dataset.isel(orders)
    variables = {}
    for name, array in dataset.items():
        data = array.data
        for dim, slices in stretches.items():
            data = _joined(data, array.get_axis_num(dim), slices)
        variables[name] = (array.dims, data)
    return xr.Dataset(variables, dataset.coords.to_dataset().isel(orders).coords, dataset.attrs)
