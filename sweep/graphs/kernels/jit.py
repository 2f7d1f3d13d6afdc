"""How kernels are compiled, and where the compiled code is kept."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: with plain IEEE arithmetic every processor gives the same bits.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_directory() -> str:
    """One folder for each processor and each edition of the kernels.

    Numba's own index neither notices a change to a function in another file, nor is it safe when
    unlike nodes fill one shared folder at the same time.
    """
    edition = hashlib.sha256((binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        edition.update(source.read_bytes())
    base = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return str(Path(base, "degree-sweep", edition.hexdigest()[:16]))


_CACHE = _cache_directory()


def kernel(function: Function) -> Function:
    """Compile an entry point: it releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
    with contextlib.suppress(RuntimeError):  # nowhere is writable: compile in each process
        compiled.enable_caching()
    numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a step that only kernels call. It cannot allocate, so it counts no references."""
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a step that is always folded into its caller, so that the loop around it can vectorise."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
