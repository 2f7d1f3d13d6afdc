"""The Zarr metadata and coordinates, which follow from the manifest and can always be made again."""

import hashlib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from sweep.store import ledger
from sweep.store.files import Files
from sweep.store.manifest import COPIES, FORMAT, JOURNAL, ROOT, Manifest, read_copy, root_attributes, serialise

_COORDINATE_CHUNK = 1024  # fixed, so that a grown coordinate is still valid under the old metadata


def attributes(manifest: Manifest) -> dict[str, Any]:
    return {
        "format_version": FORMAT,
        "study": manifest.study.name,
        "study_version": manifest.study.version,
        "seed": manifest.seed,
        "software": manifest.runs[-1]["software"],
        "runs": manifest.runs,
    }


def coordinates(manifest: Manifest) -> dict[str, list[Any]]:
    return manifest.grid | {dim: labels for dims in manifest.outputs.values() for dim, labels in dims.items()}


def _documents(manifest: Manifest) -> dict[str, bytes]:
    """Every file but the chunks, as Zarr writes it. The root comes last."""
    import zarr
    from zarr.codecs import BloscCodec, Crc32cCodec

    written: dict[str, Any] = {}
    store = zarr.storage.MemoryStore(written)
    root = zarr.create_group(store, attributes=attributes(manifest))
    root.create_group(JOURNAL)
    for name in manifest.arrays:
        dtype = np.dtype(bool if name == "done" else "<f8")
        root.create_array(
            name,
            shape=manifest.widen(name, manifest.shape),
            chunks=manifest.widen(name, manifest.chunks),
            dtype=dtype,
            fill_value=False if name == "done" else np.nan,
            compressors=[
                BloscCodec(cname="lz4", clevel=1, shuffle="shuffle", typesize=dtype.itemsize),
                Crc32cCodec(),
            ],
            chunk_key_encoding={"name": "default" if manifest.key_prefix else "v2", "separator": "."},
            dimension_names=manifest.dims(name),
        )
    for dim, labels in coordinates(manifest).items():
        root.create_array(
            dim,
            data=np.array(labels, np.dtypes.StringDType() if isinstance(labels[0], str) else None),
            chunks=(_COORDINATE_CHUNK,),
            compressors=[Crc32cCodec()],
            chunk_key_encoding={"name": "default", "separator": "."},
            dimension_names=[dim],
            config={"write_empty_chunks": True},
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # xarray expects it; the specification is silent
        zarr.consolidate_metadata(store)
    return {key: written[key].to_bytes() for key in sorted(written, key=lambda key: key == ROOT)}


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()[:16]


def publish(files: Files, manifest: Manifest) -> None:
    """Commit a manifest, and bring the Zarr metadata in line with it.

    xarray reads the consolidated copy in the root, so it too sees either the old store or the new one.
    """
    documents = _documents(manifest)
    content = serialise(replace(manifest, documents={key: _digest(each) for key, each in documents.items()}))
    for key in COPIES:
        files.write(key, content, durable=True)
    for key, document in documents.items():
        if files.read(key) != document:
            files.write(key, document)


def is_published(files: Files, manifest: Manifest) -> bool:
    return root_attributes(files) == attributes(manifest)


def _is_half_published(files: Files, manifest: Manifest) -> bool:
    """A run stopped while it published. The next one finishes that."""
    if files.stamp(ROOT) is None:
        recorded = ledger.read(files, manifest)
        return recorded is not None and not recorded.any()
    published = root_attributes(files).get("runs")
    return isinstance(published, list) and published == manifest.runs[: len(published)] != manifest.runs


def damaged_documents(files: Files, manifest: Manifest) -> list[str]:
    if _is_half_published(files, manifest):
        return []
    damaged = [key for key in COPIES if read_copy(files, key) is None]
    return damaged + [key for key, digest in manifest.documents.items() if _digest(files.read(key)) != digest]
