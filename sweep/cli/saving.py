"""Writing a command's output file, whole or not at all, and never over another unless told to."""

import io
from pathlib import Path
from typing import Any

from sweep.errors import InputError


def beside(store: str, ending: str) -> Path:
    """Next to the store, or in the working directory if it is at a URL."""
    stem = store.rstrip("/").removesuffix(".zarr")
    return Path(f"{stem.rpartition('/')[2] if '://' in stem else stem}-{ending}")


def free_path(out: Path, force: bool) -> Path:
    if out.is_dir() or (out.exists() and not force):
        raise InputError(f"{out} exists; name another file, or replace it with --force")
    return out


def figure_path(out: Path, force: bool) -> Path:
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{out} must end in .png, .svg or .pdf")
    return free_path(out, force)


def save(out: Path, content: bytes) -> None:
    from sweep.store.files import Directory

    Directory(str(out.parent)).write(out.name, content)


def save_figure(out: Path, drawing: Any) -> None:
    """`drawing` is a Matplotlib figure or axes."""
    drawing.get_figure(root=True).savefig(buffer := io.BytesIO(), format=out.suffix[1:].lower(), dpi=150)
    save(out, buffer.getvalue())
