"""A table as an adjacency matrix."""

import re

import numpy as np

from sweep.errors import InputError
from sweep.observed import simple
from sweep.observed.edges import WIDEST_EDGE_LIST
from sweep.observed.rows import Fields, is_number, numbers
from sweep.observed.simple import Observed


def _label(field: str) -> str:
    """R calls the column of node 7 V7 or X7."""
    return re.sub(r"^[vx](?=\d+$)", "", field.casefold())


def _unlabelled(fields: Fields) -> Fields | None:
    """A square table without the labels above and beside it, or None if it cannot be a matrix."""
    rows, columns = fields.shape
    if rows != columns:
        labels, body = (fields[0], fields[1:]) if rows > columns else (fields[:, 0], fields[:, 1:])
        return body if all(labels) and len(set(labels)) == len(labels) else None
    beside = [_label(field) for field in fields[1:, 0]]
    for above in (fields[0, 1:], fields[0, :-1]):  # R leaves out the corner
        column = {_label(field): position for position, field in enumerate(above)}
        if (
            len(column) == len(beside)
            and column.keys() == set(beside)
            and (rows > 3 or not all(map(is_number, fields[0])))
        ):
            body = fields[1:, 1:][:, [column[label] for label in beside]]
            return np.where(body == "", "0", body)
    return fields


def _truth_as_digits(body: Fields) -> Fields:
    for word, digit in (("false", "0"), ("true", "1")):
        for spelling in {field for field in body.ravel() if field.lower() == word}:
            body = np.where(body == spelling, digit, body)
    return body


def read_matrix(fields: Fields, *, stated: bool) -> Observed | None:
    """None if the table is something else. A small square of numbers may be a few weighted edges."""
    rows, columns = fields.shape
    if abs(rows - columns) > 1 or min(rows, columns) < 3 or (body := _unlabelled(fields)) is None:
        if stated:
            raise InputError(f"an adjacency matrix is a square of numbers, and this table is {rows:,} × {columns:,}")
        return None
    certain = stated or len(body) > WIDEST_EDGE_LIST or len(body) < rows == columns
    if (values := numbers(body)) is None and (values := numbers(body := _truth_as_digits(body))) is None:
        if not certain:
            return None
        wrong = next((field for field in body.ravel() if field and not is_number(field)), "")
        raise InputError(
            f"it is square like an adjacency matrix, but {wrong!r} is neither a number nor a row's and column's label"
        )
    if certain or np.isin(values, (0, 1)).all() or not values.diagonal().any():
        return simple.from_matrix(values)
    if rows == columns and (values == values.T).all():
        raise InputError("it could be an adjacency matrix or weighted edges; say which with --format matrix or edges")
    return None
