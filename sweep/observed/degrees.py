"""A table as a list of degrees, or as the number of nodes of each degree."""

from dataclasses import replace

import numpy as np

from sweep.errors import InputError
from sweep.graphs.methods import MOST_NODES
from sweep.observed import columns, simple
from sweep.observed.hints import Hints
from sweep.observed.rows import Table, is_number, never_repeats, numbers
from sweep.observed.simple import Integers, Observed

_TALLY = r".*(count|freq|num|nodes|vertices).*|nk?"


def _tally(table: Table, column: int) -> int | None:
    """The column that counts the nodes of each degree. In a plain list, some degree always comes twice."""
    named = [other for other in columns.named(table.names, _TALLY) if other != column]
    return named[0] if named and never_repeats(table.body[:, column]) else None


def _require_row_per_node(table: Table, column: int) -> None:
    others = [other for other in range(len(table.positions)) if other != column]
    if others and _tally(table, column) is None and not any(never_repeats(table.body[:, other]) for other in others):
        raise InputError(
            f"its column {table.label(column)} may hold degrees, but no other names each node once; "
            "pass --format degrees, or give the two columns of an edge list with --columns"
        )


def degree_column(table: Table, hints: Hints) -> int | None:
    """None if the table is not one of degrees."""
    if hints.form == "edges" or len(hints.columns) == 2:
        return None
    if hints.columns:
        return columns.chosen(table, hints.columns)[0]
    if hints.form is None and columns.end_pairs(table.names or ()):
        return None
    if named := columns.named(table.names, columns.DEGREE) or columns.named(table.names, "k"):
        if hints.form is None:
            _require_row_per_node(table, named[0])
        return named[0]
    indexed = table.names is not None and not table.names[0]
    if (width := len(table.positions) - indexed) > 2 and hints.form:
        raise InputError("none of its columns is named degree; say which holds the degrees with --columns")
    return len(table.positions) - 1 if width == 1 or hints.form else None


def _counts(table: Table, column: int) -> Integers:
    counts = numbers(table.body[:, column])
    if counts is None or (counts != abs(counts.round())).any() or counts.sum() > MOST_NODES:
        raise InputError(
            f"its column {table.label(column)} should count the nodes of each degree, up to {MOST_NODES:,} in all"
        )
    return counts.astype(np.int64)


def read_degrees(table: Table, column: int) -> Observed:
    if (values := numbers(table.body[:, column])) is None:
        wrong = next(field for field in table.body[:, column] if not is_number(field))
        raise InputError(f"it looks like a list of degrees, but {wrong!r} is not a number")
    reading = [f"degrees from column {table.label(column)}"] if len(table.positions) > 1 else []
    if (tally := _tally(table, column)) is not None:
        values = np.repeat(values, _counts(table, tally))
        reading.append(f"their counts from column {table.label(tally)}")
    return replace(simple.from_degrees(values), reading=reading)
