"""What a table of fields means: an edge list, an adjacency matrix or a list of degrees.

Where two readings would give different graphs and nothing in the file decides, the user is asked.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sweep.errors import InputError
from sweep.observed import simple
from sweep.observed.rows import SPACE, Fields, is_number, numbers, read_rows, without_title
from sweep.observed.simple import Observed

_NODE = r"(?:node|vertex|id|name|n?id|user|person|actor|author|gene|protein|character|v)"
_ENDS = [
    re.compile(rf"{_NODE}?(source|src|from|origin|ego|sender|start|tail){_NODE}*|{_NODE}(1|a|i|u)|u|i"),
    re.compile(rf"{_NODE}?(target|tgt|dst|dest|destination|to|alter|receiver|end|head){_NODE}*|{_NODE}(2|b|j|v)|v|j"),
]
_NOT_NODES = re.compile(
    r"|(edge|row)?(id|index|no|number)|edge|row|weights?|type|label|value|count|time(stamp)?|date|year"
)
_WIDEST_EDGE_LIST = 5


def _plain(row: Fields) -> list[str]:
    return [re.sub(r"[\W_]", "", field.lower()) for field in row]


def _show(row: Fields) -> str:
    return repr(" ".join(row).strip()[:60])


def _named_ends(fields: Fields) -> tuple[int, list[int]] | None:
    """The header row and its two columns, if it names them in a usual way."""
    for position, row in enumerate(fields[:10]):
        names = _plain(row)
        found = [next((i for i, name in enumerate(names) if end.fullmatch(name)), None) for end in _ENDS]
        # Short names such as u and v, or v1 and v2, may as well be nodes: then they come again.
        if found[0] is not None and found[1] is not None:
            ends, rest = [found[0], found[1]], fields[position + 1 :]
            again = np.isin(rest[:5000][:, ends], row[ends])
            explicit = min(len(names[i]) for i in ends) > 1 and not re.fullmatch(r"\w+[12]", names[ends[0]])
            if (explicit or not (again.any() or re.fullmatch(r"\D+\d+", rest[0, ends[0]] if len(rest) else ""))) and (
                position == 0 or explicit or len(names[ends[0]]) > 2
            ):
                return position, ends
    return None


def _unlabelled(fields: Fields) -> Fields | None:
    """A square table without the labels above and beside it, or None if it cannot be a matrix."""
    rows, columns = fields.shape
    if rows != columns:
        labels, body = (fields[0], fields[1:]) if rows > columns else (fields[:, 0], fields[:, 1:])
        return body if len(set(labels)) == len(labels) else None
    beside = [label.casefold() for label in fields[1:, 0]]
    for above in (fields[0, 1:], fields[0, :-1]):  # R leaves out the corner
        column = {label.casefold(): position for position, label in enumerate(above)}
        if (
            len(column) == len(beside)
            and column.keys() == set(beside)
            and (rows > 3 or not all(map(is_number, fields[0])))
        ):
            body = fields[1:, 1:][:, [column[label] for label in beside]]
            return np.where(body == "", "0", body)
    return fields


def _matrix(fields: Fields, form: str | None) -> Observed | None:
    rows, columns = fields.shape
    if (
        (form is None and _named_ends(fields))
        or abs(rows - columns) > 1
        or min(rows, columns) < 3
        or (body := _unlabelled(fields)) is None
    ):
        return None
    certain = form == "matrix" or len(body) > _WIDEST_EDGE_LIST or len(body) < rows == columns
    if (values := numbers(body)) is None:
        if not certain:
            return None
        wrong = next(field for field in body.ravel() if not is_number(field))
        raise InputError(
            f"it is square like an adjacency matrix, but {wrong!r} is neither a number nor a row's and column's label"
        )
    if certain or np.isin(values, (0, 1)).all() or not values.diagonal().any():
        return simple.from_matrix(values)
    if rows == columns and (values == values.T).all():
        raise InputError("it could be an adjacency matrix or weighted edges; say which with --format matrix or edges")
    return None


def _degree_list(fields: Fields, form: str | None) -> Observed | None:
    names = _plain(fields[0])
    named = [i for i, name in enumerate(names) if name in ("degree", "degrees", "deg")]
    if len(fields) == 1 and (fields.shape[1] > 3 or form):
        fields, named = fields.T, []
    if not (named or form or fields.shape[1] == 1):
        return None
    body = fields[0 if all(map(is_number, fields[0, -1:])) and not named else 1 :]
    column = body[:, named[0] if named else -1]
    if (values := numbers(column)) is None:
        wrong = next(field for field in column if not is_number(field))
        raise InputError(f"it looks like a list of degrees, but {wrong!r} is not a number")
    if named and (tally := [i for i, name in enumerate(names) if name in ("count", "frequency", "freq", "nodes", "n")]):
        if (counts := numbers(body[:, tally[0]])) is None or not np.isin(counts, np.clip(counts.round(), 0, 1e7)).all():
            raise InputError(f"its column {fields[0, tally[0]]!r} should count the nodes of each degree")
        values = np.repeat(values, counts.astype(int))
    return simple.from_degrees(values)


def _has_header(fields: Fields) -> bool:
    first, rest = fields[0], fields[1:]
    numeric = [all(map(is_number, column[column != ""])) and (column != "").any() for column in rest[:200].T]
    words_above_numbers = [below and not is_number(field) for field, below in zip(first, numeric, strict=True)]
    if all(words_above_numbers[:2]) or any(words_above_numbers[2:]) or (first[0] == "" and len(first) > 2):
        return len(rest) > 0
    if all(map(is_number, first[:2])):
        # "34 78" may give the numbers of nodes and of edges.
        count, later = str(len(rest)), set(rest[:, :2].ravel())
        if not (count in first[1:3] and count not in later and first[0].isdecimal() and int(first[0]) >= len(later)):
            return False
    elif any((rest[:, :2] == name).any() for name in first[:2]):
        return False
    raise InputError(
        f"its first row, {_show(first)}, could be an edge or a header; say which with --no-header or --header"
    )


def _counts_rows(column: Fields) -> bool:
    values = numbers(column) if len(column) > 5 and column[0] in ("0", "1") and column[5] in ("5", "6") else None
    return values is not None and bool((np.diff(values) == 1).all())


def _require_plain_edges(body: Fields, separator: str) -> None:
    """With no header to go by, refuse what is as likely to be something else."""
    filled = (body != "").sum(axis=1)
    if separator == SPACE and body.shape[1] > 2 and not all(map(is_number, set(body[:, 2]) - {""})):
        odd = next(row for row in body if row[2] and not is_number(row[2]))
        if not all(map(is_number, odd[:2])):
            raise InputError(f"in {_show(odd)} spaces may be inside names; separate the columns with commas or tabs")
    if filled.min() < filled.max() and all(
        field.isdecimal() or not is_number(field) for field in set(body[:, 2]) - {""}
    ):
        raise InputError(
            f"rows such as {_show(body[filled.argmin()])} and {_show(body[filled.argmax()])} differ in length, as in "
            "an adjacency list; if each row is one edge, pass --format edges"
        )
    numbered = _counts_rows(body[:, 0])
    if numbered and body.shape[1] > 2 and len(set(body[:, 2])) > 1 and set(body[:, 2]) & set(body[:, 1]):
        raise InputError(
            "its first column may number the rows; add a header with source and target, or pass --format edges"
        )
    listed = numbered or (is_number(body[0, 1]) and not is_number(body[0, 0]) and len(set(body[:, 0])) == len(body))
    if (
        listed
        and body.shape[1] == 2
        and (values := numbers(body[:, 1])) is not None
        and not simple.impossibility(values)
    ):
        raise InputError("it could be edges, or each node with its degree; say which with --format edges or degrees")


def _require_like_names(names: Fields) -> None:
    """A stray word among numbers is a note or a total, and a fraction is a weight."""
    words = [name for name in names if not name.isdecimal()]
    if fractions := [name for name in words if is_number(name) and not name.lstrip("+-").isdecimal()]:
        raise InputError(
            f"{fractions[0]!r} is where a node should be; number nodes with integers, or pass --format edges"
        )
    if 0 < len(words := [name for name in words if not is_number(name)]) <= min(4, len(names) // 3):
        raise InputError(f"{words[0]!r} is the odd one among numbered nodes; remove its row, or pass --format edges")


def _edge_list(fields: Fields, separator: str, form: str | None, header: bool | None) -> Observed:
    named = None if header is False else _named_ends(fields)
    if named:
        fields, columns, header = fields[named[0] :], named[1], True
    elif fields.shape[1] < 2:
        raise InputError("an edge list needs two columns")
    elif form is None and fields.shape[1] > _WIDEST_EDGE_LIST:
        raise InputError(
            f"its {len(fields):,} × {fields.shape[1]:,} table is not square like an adjacency matrix, and has no "
            "columns named source and target; if each row is an edge, pass --format edges"
        )
    else:
        header = _has_header(fields) if header is None else header
        free = [i for i, name in enumerate(_plain(fields[0])) if not (header and _NOT_NODES.fullmatch(name))]
        columns = free[:2] if len(free) >= 2 else [0, 1]
    body = fields[1:] if header else fields
    if header:
        body = body[(body[:, columns] != fields[0, columns]).any(axis=1)]  # files joined end to end repeat it
        body = _under_header(fields[0], body, separator)
    if (lacking := (body[:, columns] == "").any(axis=1)).any():
        raise InputError(f"the row {_show(body[lacking][0])} has only one node; count isolated nodes with --nodes")
    if form is None and not header:
        _require_plain_edges(body, separator)
    ends, names = pd.factorize(body[:, columns].ravel())
    if form is None:
        _require_like_names(names)
    weighted = np.count_nonzero((body != "").any(axis=0)) > 2
    return simple.from_edges(ends, len(names), shows_isolated=False, directed=False, weighted=bool(weighted))


def _under_header(header: Fields, body: Fields, separator: str) -> Fields:
    """Rows longer than their header have R's row numbers in front, or a separator inside a name."""
    width = np.flatnonzero(header != "")[-1] + 1
    if not (longer := (body[:, width:] != "").any(axis=1)).any():
        return body
    if longer.all() and _counts_rows(body[:, 0]) and not (body[:, width + 1 :] != "").any():
        return body[:, 1:]
    if all(map(is_number, set(body[:, width:].ravel()) - {""})) and (longer.all() or is_number(body[0, 0])):
        return body
    raise InputError(
        f"the row {_show(body[longer][0])} has more fields than the header; quote names that hold {separator!r}"
    )


def interpret(text: str, form: str | None, header: bool | None) -> Observed:
    fields, separator = read_rows(text)
    untitled = without_title(fields)
    found = None
    if form in (None, "degrees"):
        headers = [i for i, row in enumerate(fields[:10]) if {"degree", "degrees", "deg"} & set(_plain(row))]
        below = fields[headers[-1] :] if headers else untitled
        found = _degree_list(
            below if np.count_nonzero(below[0] != "") >= untitled.shape[1] == below.shape[1] else untitled,
            form,
        )
    if found is None and form in (None, "matrix"):
        found = _matrix(untitled, form)
        if found is None and form:
            raise InputError(
                f"an adjacency matrix is a square of numbers, and this table is {' × '.join(map(str, untitled.shape))}"
            )
    if found is None and _named_ends(fields):
        return _edge_list(fields, separator, form, header)
    found = found or _edge_list(untitled, separator, form, header)
    titles = [f"took {_show(row)} for a title" for row in fields[: len(fields) - len(untitled)]]
    return replace(found, changes=[*titles[:3], *found.changes])
