"""A graph that is already in Python. Libraries are known by their methods, so that none has to be imported."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sweep.errors import InputError
from sweep.observed import simple
from sweep.observed.hints import Hints
from sweep.observed.simple import Observed


def from_igraph(graph: Any) -> Observed:
    attributes = graph.edge_attributes()
    return simple.from_edges(
        graph.get_edgelist(),
        graph.vcount(),
        shows_isolated=True,
        directed=graph.is_directed(),
        weighted=bool(attributes),
        zero_weights=graph.es["weight"].count(0) if "weight" in attributes else 0,
    )


def _from_networkx(graph: Any) -> Observed:
    number = {node: position for position, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return simple.from_edges(
        [(number[u], number[v]) for u, v, _ in edges],
        len(number),
        shows_isolated=True,
        directed=graph.is_directed(),
        weighted=any(data for *_, data in edges),
        zero_weights=sum(np.isscalar(weight := data.get("weight")) and weight == 0 for *_, data in edges),
    )


def _from_rows(rows: Any, names: list[str] | None, hints: Hints) -> Observed:
    """Read as the same table would be from a file."""
    import pandas as pd

    from sweep.observed.columns import end_pairs
    from sweep.observed.matrices import read_matrix
    from sweep.observed.rows import Table, canonical
    from sweep.observed.tables import from_columns

    try:
        fields = canonical(pd.DataFrame(rows).to_numpy(object))
    except (TypeError, ValueError) as error:
        raise InputError(f"each edge must be a row of nodes, such as (0, 1): {error}") from error
    if not fields.size:
        raise InputError("the graph is empty: with no edges, its degrees cannot be tested")
    tried = names and hints.may_be_matrix and (hints.form or not end_pairs(names))
    matrix = read_matrix(fields, stated=hints.form is not None) if tried else None
    return matrix or from_columns(Table(fields, list(range(1, fields.shape[1] + 1)), names), hints)


def _from_frame(frame: Any, hints: Hints) -> Observed:
    labelled = frame.columns.is_unique and len(frame) == len(frame.columns) and set(frame.columns) == set(frame.index)
    if labelled and hints.may_be_matrix:
        return _from_array(frame[frame.index])
    return _from_rows(frame, [str(name) for name in frame.columns], hints)


def _from_array(graph: Any) -> Observed:
    try:
        array = np.asarray(graph, float)
    except (TypeError, ValueError, OverflowError):
        array = np.zeros(())
    if array.ndim not in (1, 2):
        raise InputError(
            "give a file, a degree sequence, a networkx or igraph graph, pairs of nodes, or an adjacency matrix of "
            f"numbers, not this {type(graph).__name__}"
        )
    return simple.from_degrees(array) if array.ndim == 1 else simple.from_matrix(array)


def _is_table(rows: Any, hints: Hints) -> bool:
    """Pairs, or any rows that the user says are not a matrix's."""
    if not isinstance(rows, list | np.ndarray) or not getattr(rows, "ndim", 1) or not len(rows):
        return False
    first = rows[0]
    if hints.form == "matrix" or not (isinstance(first, tuple | list) or np.ndim(first) == 1):
        return False
    return bool(hints.form or hints.columns) or (len(first) == 2 and (len(rows) != 2 or isinstance(first, tuple)))


def from_object(graph: Any, hints: Hints) -> Observed:
    if hasattr(graph, "get_edgelist"):
        return from_igraph(graph)
    if hasattr(graph, "is_multigraph"):
        return _from_networkx(graph)
    if hasattr(graph, "tocsr"):
        return simple.from_matrix(graph) if graph.ndim == 2 else _from_array(graph.toarray())
    if hasattr(graph, "itertuples"):
        return _from_frame(graph, hints)
    if isinstance(graph, dict) or type(graph).__name__.endswith("DegreeView"):
        return _from_array(list(dict(graph).values()))
    if isinstance(graph, Iterable) and not hasattr(graph, "__array__") and not isinstance(graph, bytes):
        graph = list(graph)
    return _from_rows(graph, None, hints) if _is_table(graph, hints) else _from_array(graph)
