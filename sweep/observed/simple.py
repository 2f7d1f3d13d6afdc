"""From edges, a matrix or a list to the degrees of a simple graph, with a note of each change."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.errors import InputError
from sweep.graphs.methods import MOST_NODES
from sweep.units import counted

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Observed:
    degrees: Integers
    shows_isolated: bool  # an edge list does not
    changes: list[str]
    reading: list[str] = field(default_factory=list)  # how a table was taken, where there was a choice


def from_edges(
    ends: Any, n: int, *, shows_isolated: bool, directed: bool, weighted: bool, zero_weights: int = 0
) -> Observed:
    """`ends` has a row for each edge, with nodes numbered from 0."""
    ends = np.asarray(ends, np.int64).reshape(-1, 2)
    low, high = ends.min(axis=1), ends.max(axis=1)
    keys = np.sort((low * n + high)[low != high])
    distinct = keys[np.diff(keys, prepend=-1) > 0]
    loops, repeats = len(ends) - len(keys), len(keys) - len(distinct)
    changes = [
        (f"dropped {counted(loops, 'loop')}", loops),
        (f"merged {counted(repeats, 'repeated or reversed edge')}", repeats),
        ("ignored direction", directed),
        ("ignored weights and other edge data", weighted),
        (f"kept {counted(zero_weights, 'edge')} of weight 0", zero_weights),
    ]
    degrees = np.bincount(distinct // n, minlength=n) + np.bincount(distinct % n, minlength=n) if n else distinct
    return Observed(degrees, shows_isolated, [text for text, made in changes if made])


def require_size(n: int) -> None:
    if n > MOST_NODES:
        raise InputError(f"the graph has {n:,} nodes, past the limit of {MOST_NODES:,}")


def from_matrix(matrix: Any) -> Observed:
    """Any entry but zero is an edge."""
    from scipy import sparse

    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {matrix.shape[0]:,} × {matrix.shape[1]:,}")
    require_size(matrix.shape[0])
    entries = sparse.csr_array(matrix, dtype=float, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    if np.isnan(entries.data).any():
        raise InputError("the adjacency matrix has missing values; write 0 where there is no edge")
    directed = (entries != entries.T).nnz > 0
    ends = np.column_stack((entries if directed else sparse.triu(entries)).nonzero())
    return from_edges(ends, matrix.shape[0], shows_isolated=True, directed=directed, weighted=(entries.data != 1).any())


def impossibility(values: NDArray[Any]) -> str | None:
    """Why no simple graph has these degrees, if none has (Erdős and Gallai 1960)."""
    n = len(values)
    with np.errstate(invalid="ignore"):
        wrong = ~((values >= 0) & (values < n) & (values == np.floor(values)))
    if wrong.any():
        return f"{values[wrong][0]:g} is not a whole number from 0 to n − 1 = {n - 1:,}"
    rising = np.sort(values).astype(np.int64)
    if rising.sum() % 2:
        return f"they sum to {rising.sum():,}, which is odd"
    k, largest = np.arange(1, n + 1), np.cumsum(rising[::-1])
    reach = np.maximum(k, n - np.searchsorted(rising, k))  # nodes past this rank have a degree under k
    if (excess := largest > k * (k - 1) + k * (reach - k) + rising.sum() - largest[reach - 1]).any():
        return f"the largest {k[excess][0]:,} need more neighbours than the others can supply"
    return None


def is_possible(values: NDArray[Any]) -> bool:
    return impossibility(values) is None


def from_degrees(values: NDArray[Any]) -> Observed:
    if reason := impossibility(values):
        raise InputError(f"no graph has these degrees: {reason}")
    return Observed(values.astype(np.int64), True, [])
