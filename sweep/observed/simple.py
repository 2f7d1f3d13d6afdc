"""From edges, a matrix or a list to the degrees of a simple graph, with a note of each change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweep.errors import InputError
from sweep.units import counted

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Observed:
    degrees: Integers
    shows_isolated: bool  # an edge list does not
    changes: list[str]


def from_edges(ends: Any, n: int, *, shows_isolated: bool, directed: bool, weighted: bool) -> Observed:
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
    ]
    degrees = np.bincount(distinct // n, minlength=n) + np.bincount(distinct % n, minlength=n) if n else distinct
    return Observed(degrees, shows_isolated, [text for text, made in changes if made])


def from_matrix(matrix: Any) -> Observed:
    """Any entry but zero is an edge."""
    from scipy import sparse

    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, and this is {matrix.shape[0]:,} × {matrix.shape[1]:,}")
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


def from_degrees(values: NDArray[Any]) -> Observed:
    if reason := impossibility(values):
        raise InputError(f"no graph has these degrees: {reason}")
    return Observed(values.astype(np.int64), True, [])


def from_igraph(graph: Any) -> Observed:
    weighted = bool(graph.edge_attributes())
    return from_edges(
        graph.get_edgelist(),
        graph.vcount(),
        shows_isolated=True,
        directed=graph.is_directed(),
        weighted=weighted,
    )


def from_networkx(graph: Any) -> Observed:
    number = {node: position for position, node in enumerate(graph)}
    ends, weighted = (
        [(number[u], number[v]) for u, v in graph.edges()],
        any(data for *_, data in graph.edges(data=True)),
    )
    return from_edges(ends, len(number), shows_isolated=True, directed=graph.is_directed(), weighted=weighted)


def from_object(graph: Any) -> Observed:
    """Libraries are known by their methods, so that none has to be imported."""
    if hasattr(graph, "get_edgelist"):
        return from_igraph(graph)
    if hasattr(graph, "is_multigraph"):
        return from_networkx(graph)
    if hasattr(graph, "tocsr"):
        return from_matrix(graph)
    if isinstance(graph, dict) or type(graph).__name__.endswith("DegreeView"):
        graph = list(dict(graph).values())
    try:
        array = np.asarray(graph, float)
    except (TypeError, ValueError):
        array = np.zeros(())
    if array.ndim not in (1, 2):
        raise InputError(
            "give a file, a degree sequence, a networkx or igraph graph, or an adjacency matrix, "
            f"not this {type(graph).__name__}"
        )
    return from_degrees(array) if array.ndim == 1 else from_matrix(array)
