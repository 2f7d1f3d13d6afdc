"""Whole files under a store's root, in a directory or at a URL. Every write is atomic."""

import contextlib
import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweep.errors import InputError

Location = str | os.PathLike[str]
LITTER = ".partial"


@dataclass(frozen=True)
class Directory:
    location: str

    def read(self, key: str) -> bytes | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return Path(self.location, key).read_bytes()
        return None

    def write(self, key: str, *parts: bytes, durable: bool = False) -> None:
        """A file that replaces another is always made durable first: a power cut must not cost both."""
        path = Path(self.location, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f".{uuid.uuid4().hex}{LITTER}")
        try:
            with temporary.open("wb") as file:
                file.writelines(parts)
                if durable or path.exists():
                    file.flush()
                    os.fsync(file.fileno())
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise

    def delete(self, key: str) -> None:
        Path(self.location, key).unlink(missing_ok=True)

    def names(self, folder: str = "") -> list[str]:
        with contextlib.suppress(FileNotFoundError):
            return os.listdir(Path(self.location, folder))  # noqa: PTH208 (a Path for each chunk is slow)
        return []

    def stamp(self, key: str) -> object:
        """Something that changes when the file does."""
        with contextlib.suppress(FileNotFoundError):
            status = Path(self.location, key).stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def sizes(self) -> list[int]:
        found = []
        for folder, _, names in os.walk(self.location):
            for name in names:
                with contextlib.suppress(FileNotFoundError):  # a live run renames and deletes
                    found.append(Path(folder, name).stat().st_size)
        return found

    def free_bytes(self) -> float:
        path = Path(self.location)
        return shutil.disk_usage(next(folder for folder in [path, *path.parents] if folder.exists())).free


@dataclass(frozen=True)
class Bucket:
    """A URL, through fsspec as in Zarr itself, so that credentials and endpoints are configured alike."""

    location: str

    def _call(self, method: str, key: str, *arguments: Any, absent: Any = None, **options: Any) -> Any:
        import fsspec

        try:
            system, root = fsspec.url_to_fs(self.location, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            extra = "; for S3, install degree-sweep's `s3` extra (or s3fs)" * self.location.startswith("s3:")
            raise InputError(f"cannot open {self.location}: {error}{extra}") from error
        try:
            return getattr(system, method)(f"{root}/{key}".rstrip("/"), *arguments, **options)
        except Exception as error:  # each backend has its own, for credentials and connections
            if isinstance(error, FileNotFoundError) and method != "pipe_file":
                return absent
            raise OSError(f"{self.location}: {error}") from error

    def read(self, key: str) -> bytes | None:
        data: bytes | None = self._call("cat_file", key)
        return data

    def write(self, key: str, *parts: bytes, durable: bool = False) -> None:
        self._call("pipe_file", key, b"".join(parts))

    def delete(self, key: str) -> None:
        self._call("rm_file", key)

    def names(self, folder: str = "") -> list[str]:
        return [path.rstrip("/").rpartition("/")[2] for path in self._call("ls", folder, detail=False, absent=[])]

    def stamp(self, key: str) -> object:
        return self._call("ukey", key)

    def sizes(self) -> list[int]:
        return [entry["size"] for entry in self._call("find", "", detail=True, absent={}).values()]

    def free_bytes(self) -> float:
        return float("inf")


Files = Directory | Bucket


def locate(store: Location) -> Files:
    """Paths are made absolute, so that workers in another working directory find the same store."""
    text = os.fspath(store).removeprefix("file://")
    if "://" in text:
        return Bucket(text.rstrip("/"))
    if not text:
        raise InputError("the store's path is empty")
    path = Path(text).expanduser().resolve()
    for part in [path, *path.parents]:
        if part.exists() and not part.is_dir():
            raise InputError(f"{part} is a file, and a store is a directory; choose another path")
    return Directory(str(path))
