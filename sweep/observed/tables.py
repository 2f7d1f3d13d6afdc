"""What a table of fields means: an edge list, an adjacency matrix or a list of degrees.

Where two readings would give different graphs and nothing in the file decides, the user is asked.
"""

from dataclasses import replace

from sweep.observed import headers
from sweep.observed.degrees import degree_column, read_degrees
from sweep.observed.edges import read_edges
from sweep.observed.hints import Hints
from sweep.observed.matrices import read_matrix
from sweep.observed.rows import SPACE, Table, numbers, read_rows, show
from sweep.observed.simple import Observed


def from_columns(table: Table, hints: Hints) -> Observed:
    """For a table whose header, if any, is already in its names."""
    column = degree_column(table, hints)
    return read_edges(table, hints) if column is None else read_degrees(table, column)


def _noting(notes: list[str], found: Observed) -> Observed:
    return replace(found, reading=[*notes, *found.reading])


def _is_row_of_degrees(table: Table, hints: Hints) -> bool:
    if len(table.body) > 1 or hints.columns or hints.form not in (None, "degrees"):
        return False
    return numbers(table.body) is not None and (table.body.shape[1] > 2 or hints.form is not None)


def _from_rows(table: Table, hints: Hints) -> Observed:
    if _is_row_of_degrees(table, hints):
        return read_degrees(Table(table.body.T, [1]), 0)
    first, named = table.body[0], headers.with_names(table, hints)
    found = from_columns(named, hints)
    if hints.header is None and named.names is None and table.separator != SPACE and headers.is_numbering(first):
        return _noting([f"{show(first)} as an edge (--header if it is pandas' header)"], found)
    return found


def interpret(text: str, hints: Hints) -> Observed:
    whole = read_rows(text)
    header = headers.known_row(whole.body, hints)
    start = headers.title_length(whole, hints) if header is None else header
    table, found = whole.below(start), None
    if header is not None:
        hints = replace(hints, header=True)
    elif hints.may_be_matrix:
        found = read_matrix(table.body, stated=hints.form is not None)
    titles = [f"{show(row)} as a title" for row in whole.body[: min(start, 3)]]
    return _noting(titles, found or _from_rows(table, hints))
