"""A table as an edge list. Where no header vouches for it, what is as likely to be something else is refused."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sweep.errors import InputError
from sweep.observed import columns, simple
from sweep.observed.hints import Hints
from sweep.observed.rows import SPACE, Fields, Table, is_number, never_repeats, numbers, show
from sweep.observed.simple import Observed

WIDEST_EDGE_LIST = 5
_CHANCE_LIKENESS = 8
_NAME_SAMPLE = 20_000  # rows that are enough for two columns of nodes to have names in common


def _require_whole_names(table: Table) -> None:
    if table.separator == SPACE and table.body.shape[1] > 2 and not table.quoted:
        for row in table.body[:_NAME_SAMPLE]:
            if row[2] and not is_number(row[2]) and not all(map(is_number, row[:2])):
                raise InputError(
                    f"in {show(row)} spaces may be inside names, or it may be an adjacency list; write one edge to a "
                    "row, with commas or tabs, or give the two columns of nodes with --columns"
                )


def _require_even_rows(body: Fields) -> None:
    if body.shape[1] < 3:
        return
    filled = (body != "").sum(axis=1)
    if filled.min() < filled.max() and all(field.isdecimal() or not is_number(field) for field in set(body[:, 2])):
        raise InputError(
            f"rows such as {show(body[filled.argmin()])} and {show(body[filled.argmax()])} differ in length; if it is "
            "an adjacency list, save it as an edge list, and if each row is one edge, pass --format edges"
        )


def _require_no_degrees(table: Table, ends: list[int]) -> None:
    first, second = (table.body[:, end] for end in ends)
    if ends[1] in columns.measures(table):
        raise InputError(f"its column {table.label(ends[1])} is not named like nodes; if it is, pass --format edges")
    start = int(first[0] == "0" and second[0] == "1" and table.names is None)  # perhaps pandas' header
    if not never_repeats(first[start:]) or (values := numbers(second)) is None:
        return
    if simple.is_possible(values) or simple.is_possible(values[start:]) or not any(map(is_number, first[start:])):
        raise InputError("it could be edges, or each node with its degree; say which with --format edges or degrees")


def _likeness(first: set[str], second: set[str]) -> float:
    """The names in common, times their share of all: high only for two columns that draw on one large pool."""
    shared = len(first & second)
    return shared**2 / len(first | second) if shared > 1 else 0


def _rival_ends(body: Fields, ends: list[int], candidates: list[int]) -> list[int] | None:
    names = {column: set(body[:, column]) - {""} for column in {*ends, *candidates}}
    likeness = {pair: _likeness(names[pair[0]], names[pair[1]]) for pair in itertools.combinations(sorted(names), 2)}
    ours, best = likeness.pop((ends[0], ends[1])), max(likeness, key=likeness.__getitem__)
    # Small whole weights are often the names of a few nodes by chance, but seldom of many.
    return list(best) if likeness[best] > (2 * ours if likeness[best] < _CHANCE_LIKENESS else ours / 2) else None


def _require_likeliest(table: Table, ends: list[int], others: list[int]) -> None:
    """The first two columns are not the nodes in `A binds B`, `time i j` or `row i j`."""
    body, pair = table.body, [ends[1], others[0]]
    sample = body[:: len(body) // _NAME_SAMPLE + 1]
    # A sample can only raise the doubt: it misses most of the names that a large graph's columns share.
    if _rival_ends(sample, ends, others) and (rival := _rival_ends(body, ends, others)):
        doubt, pair = f"columns {' and '.join(map(table.label, rival))} have names in common", rival
    elif len(body) > 3 and never_repeats(body[:, ends[0]]) and _likeness(*(set(sample[:, end]) for end in pair)):
        doubt = f"column {table.label(ends[0])} may number the rows"
    else:
        return
    raise InputError(
        f"its nodes may not be in columns {' and '.join(map(table.label, ends))}, since {doubt}; "
        f"say where they are with {columns.as_option(table, pair)} or {columns.as_option(table, ends)}"
    )


def _konect_kind(table: Table) -> str | None:
    """KONECT's files say so in their first comment, and always start with the nodes."""
    found = re.match(r"(a?sym|bip)\b", table.comments[0]) if table.comments else None
    return found[1] if found else None


def _default_ends(table: Table, form: str | None) -> list[int]:
    """The first two columns that may hold nodes, if nothing speaks against them."""
    rows, width = table.body.shape
    if width < 2:
        raise InputError("an edge list needs two columns")
    if form is None and width > WIDEST_EDGE_LIST:
        raise InputError(
            f"its {rows:,} × {width:,} table is not square like an adjacency matrix, and has no columns named source "
            "and target; if each row is an edge, give its two columns of nodes with --columns"
        )
    possible = columns.possible_nodes(table)[:WIDEST_EDGE_LIST]
    if len(possible) < 2:
        possible = [column for column, name in enumerate(table.names or ()) if name or width == 2]
    ends, others = possible[:2] if len(possible) > 1 else [0, 1], possible[2:]
    if others and not _konect_kind(table):
        _require_likeliest(table, ends, others)
    if form is None:
        _require_no_degrees(table, ends)
    return ends


def _require_like_names(names: Fields) -> None:
    """A stray word among numbers is a note or a total, and a fraction is a weight."""
    words = [name for name in names if not name.isdecimal()]
    if fractions := [name for name in words if is_number(name) and not name.lstrip("+-").isdecimal()]:
        raise InputError(
            f"{fractions[0]!r} is where a node should be; give the two columns of nodes with --columns, "
            "or pass --format edges if it is one"
        )
    if 0 < len(words := [name for name in words if not is_number(name)]) <= min(4, len(names) // 3):
        raise InputError(
            f"{words[0]!r} is the odd one among numbered nodes; remove its row, choose other --columns, "
            "or pass --format edges if it is a node"
        )
    for cause, suspect in {
        "a stray quote, or runs over several rows": lambda name: "\n" in name,
        "a note, or a # of its own": lambda name: " # " in name,
        "part of a tuple, or a stray bracket": lambda name: name[0] in "([" and not re.search(r"[])]", name),
    }.items():
        if name := next(filter(suspect, words), None):
            raise InputError(f"the node {name[:60]!r} has {cause}; mend its row, or pass --format edges")


def _zero_weights(table: Table, ends: list[int]) -> int:
    unnamed = table.names is None and ends == [0, 1] and table.body.shape[1] > 2
    weights = [2] if unnamed else [column for column in columns.measures(table) if column not in ends]
    return int(np.count_nonzero(table.body[:, weights[:1]] == "0"))


def read_edges(table: Table, hints: Hints) -> Observed:
    body = table.body
    if hints.form is None and table.names is None:
        if not hints.columns:
            _require_whole_names(table)
        _require_even_rows(body)
    ends = columns.chosen(table, hints.columns) or columns.named_ends(table) or _default_ends(table, hints.form)
    codes, names = pd.factorize(body[:, ends].ravel())
    if "" in names:
        lacking = body[(body[:, ends] == "").any(axis=1)][0]
        raise InputError(f"the row {show(lacking)} has only one node; count isolated nodes with --nodes")
    if hints.form is None:
        _require_like_names(names)
    reading = [f"nodes from columns {' and '.join(map(table.label, ends))}"] if body.shape[1] > 2 else []
    if _konect_kind(table) == "bip":  # KONECT numbers each side from 1
        codes, names = pd.factorize(2 * codes + np.arange(len(codes)) % 2)
        reading.append("the two columns as separate sets of nodes (bipartite)")
    data = [i for i in range(body.shape[1]) if i not in ends and not (i == 0 and table.names and not table.names[0])]
    found = simple.from_edges(
        codes,
        len(names),
        shows_isolated=False,
        directed=False,
        weighted=any((body[:, column] != "").any() for column in data),
        zero_weights=_zero_weights(table, ends),
    )
    return replace(found, reading=reading)
