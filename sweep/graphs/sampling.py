"""Exact degree sequences of G(n, p) and G(n, m), without building a graph."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from sweep.errors import InputError
from sweep.graphs.kernels import dense, selection, sparse
from sweep.graphs.kernels.lanes import WIDTH
from sweep.graphs.kernels.source import BATCH, new_source
from sweep.graphs.methods import Method, batch_size, gnm_method, gnp_method, pairs, words_a_node

Degrees = NDArray[np.int32]
Seed = np.random.Generator | int | None

SLAB_WORDS = 1 << 21
SLAB_DIAGONALS = 256
NUMPY_HYPERGEOMETRIC = 10**9  # the population that it takes


def sample_degrees(n: int, p: float, size: int, rng: Seed = None) -> NDArray[np.int64]:
    """The degrees of `size` independent G(n, p) graphs, with shape (size, n).

    Any p in [0, 1] is used as it is, unrounded. Time is the lesser of about 4 ns an edge and 0.04 ns a
    pair; memory beyond the result is proportional to n. `rng` is a NumPy generator or a seed.

    >>> sample_degrees(4, 1.0, 2).tolist()
    [[3, 3, 3, 3], [3, 3, 3, 3]]
    """
    n, size = _whole("n", n, 1), _whole("size", size, 0)
    if not isinstance(p, Real) or not 0 <= p <= 1:
        raise InputError(f"p must be a number from 0 to 1, not {p!r}")
    method, generator = gnp_method(n, float(p), min(size, 64)), np.random.default_rng(rng)
    return _in_batches(n, size, method, lambda count: draw_gnp(n, method, count, generator))


def sample_gnm_degrees(n: int, m: int, size: int, rng: Seed = None) -> NDArray[np.int64]:
    """The degrees of `size` independent graphs, uniform among those with n nodes and m edges.

    >>> sample_gnm_degrees(50, 100, 3, rng=0).sum(axis=1).tolist()
    [200, 200, 200]
    """
    n, m, size = _whole("n", n, 1), _whole("m", m, 0), _whole("size", size, 0)
    if m > pairs(n):
        raise InputError(f"m = {m:,} is more than the {pairs(n):,} pairs of {n:,} nodes")
    method, generator = gnm_method(n, m, min(size, 64)), np.random.default_rng(rng)
    return _in_batches(n, size, method, lambda count: draw_gnm(n, m, method, count, generator))


def draw_gnp(n: int, method: Method, size: int, rng: np.random.Generator) -> Degrees:
    """At most a batch of graphs. Asking for fewer gives the first of the same ones."""
    degrees = _zeros(size, n)
    if method.dense:
        words = words_a_node(n)
        dense.dense_gnp(new_source(rng), method.coin, words, *dense.scratch(n, words), degrees)
    elif method.scale and n > 1:
        sparse.sparse_gnp(new_source(rng), method.scale, n, degrees.reshape(-1))
    return np.subtract(n - 1, degrees, out=degrees) if method.complement else degrees


def draw_gnm(n: int, m: int, method: Method, size: int, rng: np.random.Generator) -> Degrees:
    """At most a batch of graphs. Asking for fewer gives the first of the same ones."""
    degrees = _zeros(size, n)
    m = pairs(n) - m if method.complement else m
    source = new_source(rng)
    if method.dense:
        words = words_a_node(n)
        diagonals = -(-min(n // 2, max(SLAB_DIAGONALS, SLAB_WORDS // n)) // dense.ROWS) * dense.ROWS
        slab = np.empty((diagonals * n + WIDTH, words), np.int64)
        counts = _slab_counts(np.diff([*range(0, pairs(n), diagonals * n), pairs(n)]), m, size, rng)
        totals = np.ascontiguousarray(counts.cumsum(axis=1).T)
        dense.dense_gnm(source, method.coin, words, *dense.scratch(n, words), slab, totals, degrees)
    elif method.selection:
        selection.selected_gnm(source, m, degrees)
    elif m:
        edges = np.empty(m + 8 * int(m**0.5) + 8 + BATCH, np.int64)
        sparse.sparse_gnm(source, method.scale, n, m, edges, degrees.reshape(-1))
    return np.subtract(n - 1, degrees, out=degrees) if method.complement else degrees


def _zeros(size: int, n: int) -> Degrees:
    return np.full((size, n), 0, np.int32)  # np.zeros would hold the GIL while it cleared them


def _slab_counts(sizes: NDArray[np.int64], m: int, size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """How m edges fall into slabs of pairs, in each of `size` graphs."""
    if sizes.sum() < NUMPY_HYPERGEOMETRIC:
        return rng.multivariate_hypergeometric(sizes, m, size)
    counts = np.empty((size, len(sizes)), np.int64)
    for row in counts:  # as in the kernels: draw G(n, p), then add or remove edges at random
        row[:] = rng.binomial(sizes, m / sizes.sum())
        excess = row.sum() - m
        pool = np.cumsum(row if excess > 0 else sizes - row)
        chosen = rng.choice(pool[-1], abs(excess), replace=False)
        row -= np.sign(excess) * np.bincount(pool.searchsorted(chosen, "right"), minlength=len(sizes))
    return counts


def _in_batches(n: int, size: int, method: Method, draw: Callable[[int], Degrees]) -> NDArray[np.int64]:
    # 64 bits, because users will square and sum these.
    degrees = np.empty((size, n), np.int64)
    batch = batch_size(n, method.dense)
    for first in range(0, size, batch):
        degrees[first : first + batch] = draw(min(batch, size - first))
    return degrees


def _whole(name: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)
