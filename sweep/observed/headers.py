"""Where a table's data begin: its title, its header, and R's habit of leaving row names unheaded."""

import itertools
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from sweep.errors import InputError
from sweep.observed import columns, simple
from sweep.observed.hints import Hints
from sweep.observed.rows import SAMPLE, Fields, Table, is_number, never_repeats, numbers, show, split

_LONGEST_TITLE = 10


def _names_ends(fields: Fields, position: int) -> bool:
    """Short names such as u and v, or v1 and v2, may as well be nodes: then they, or their like, come again."""
    row, rest = fields[position], fields[position + 1 : 5000]
    for ends in columns.end_pairs(row):
        name = columns.plain(row[ends[0]])
        if len(name) > 1 and not name.endswith("1"):
            return True
        again = np.isin(rest[:, ends], row[ends]).any() or (len(rest) and re.fullmatch(r"\D+\d+", rest[0, ends[0]]))
        if not again and (position == 0 or len(name) > 2):
            return True
    return False


def known_row(fields: Fields, hints: Hints) -> int | None:
    """The header, if it has the usual names or those that the user gave."""
    if hints.header is False or hints.form == "matrix":
        return None
    top, wanted = fields[:_LONGEST_TITLE, :SAMPLE], {name.casefold() for name in hints.column_names}
    for position, row in enumerate(top):
        if wanted <= {name.casefold() for name in row} if wanted else _names_ends(fields[:, :SAMPLE], position):
            return position
    # The last, as a title may speak of degrees too.
    for position in reversed(range(len(top) - 1)):
        row, below = top[position : position + 2]
        above_numbers = any(map(is_number, top[position + 1 :].ravel())) and not any(map(is_number, row))
        if above_numbers and columns.named(row, columns.DEGREE):
            return position if np.count_nonzero(row != "") >= np.count_nonzero(below != "") - 1 else None
    return None


def is_numbering(row: Fields) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on."""
    return all(field == str(position) for position, field in enumerate(row))


def title_length(table: Table, hints: Hints) -> int:
    """Leading rows that are one field where the table has several, or words above a table of numbers."""
    fields, length = table.body, 0
    usual = Counter((fields[-SAMPLE:] != "").sum(axis=1).tolist()[::-1]).most_common(1)[0][0]
    numeric = all(is_number(field) for row in fields[-3:] for field in row[:2] if field)
    margin = np.argmax(fields[-1] != "")
    while length < len(fields) - 1:
        first, second = ([field for field in row if field] for row in fields[length : length + 2])
        misfit = len(first) == 1 < usual or (numeric and len(first) != usual)
        # A header has no name for a column of row names.
        cornerless = len(first) == usual - 1 and (not fields[length, margin] or (table.quoted and usual > 2))
        words = not is_number(first[0])
        if not (words and ((misfit and not cornerless) or (numeric and not any(map(is_number, second))))):
            break
        length += 1
    if hints.header and length and not is_numbering((rest := table.below(length)).body[0]):
        return length - (_is_header(rest, hints) is False)  # the header that the user promises was the last of them
    return length


def _gives_sizes(first: Fields, rest: Fields) -> bool:
    """Whether the row could count the nodes and the edges, which may each be listed in both directions."""
    sizes = [int(field) for field in first[:3] if field.isdecimal() and len(field) < 10]
    if len(first) == 1:
        return sizes == [len(rest)] and (degrees := numbers(rest[:, 0])) is not None and simple.is_possible(degrees)
    nodes = [n for n, edges in itertools.permutations(sizes, 2) if len(rest) in (edges, 2 * edges)]
    nodes = nodes if first[1] else sizes  # a number alone can only count the nodes
    return bool(nodes) and max(nodes) >= len(set(rest[:, :2].ravel()))


def _is_header(table: Table, hints: Hints) -> bool | None:
    """None if the first row could be either."""
    first, rest = table.body[0], table.body[1:]
    if not len(rest):
        return False
    if not first[0] and all(first[1:]) and (len(first) > 2 or first[1] == "0" or not is_number(first[1])):
        return True
    filled = [column[column != ""] for column in rest[:SAMPLE].T]
    numeric = [len(column) > 0 and all(map(is_number, column)) for column in filled]
    if is_numbering(first) and all(rest[:SAMPLE, -1]):
        if not any(numeric):
            return True
        # Far more edge lists begin with the edge from 0 to 1 than with such a header.
        return False if len(first) == 2 and numeric[0] and hints.form != "degrees" else None
    nodes = columns.chosen(table, hints.columns) if hints.columns and not hints.column_names else slice(2)
    if any(map(is_number, first[nodes])):
        return None if _gives_sizes(first, rest) else False
    words_above_numbers = any(
        field and below and not is_number(field) for field, below in zip(first, numeric, strict=True)
    )
    others = rest[(rest != first).any(axis=1)][:, nodes]  # files joined end to end repeat the header
    comes_again = any((others == name).any() for name in first[nodes] if name)
    return None if words_above_numbers == comes_again else words_above_numbers


def _commented_names(table: Table, hints: Hints) -> list[str] | None:
    """NumPy and SNAP put the header in a comment."""
    names = split(table.comments[-1], table.separator) if table.comments else []
    names = names if len(names) > 1 else " ".join(names).split()
    known = columns.end_pairs(names) or columns.named(names, f"{columns.DEGREE}|k") or hints.column_names
    return names if known and len(names) == len(table.positions) else None


def _counts_rows(column: Fields) -> bool:
    values = numbers(column) if len(column) > 5 and column[0] in ("0", "1") else None
    return values is not None and bool((np.diff(values) == 1).all())


def _aligned(names: list[str], table: Table, hints: Hints) -> list[str]:
    """Rows longer than their header have row names in front, numbers behind, or a separator inside a name."""
    body, width = table.body, max(column for column, name in enumerate(names) if name) + 1
    if not (longer := (body[:, width:] != "").any(axis=1)).any():
        return names
    one_short = width == len(names) - 1 and (longer.all() or table.quoted)
    if one_short and not is_number(names[0]) and never_repeats(body[:, 0]):
        if table.quoted or _counts_rows(body[:, 0]):
            return ["", *names[:-1]]
        if hints.columns and not hints.column_names:
            return [""] * len(names)
        raise InputError(
            "its rows have one more field than its header, which may be a row name in front or a value behind; "
            "choose the columns by position with --columns, counting a row's first field as 1"
        )
    if all(map(is_number, set(body[:, width:].ravel()) - {""})) and (longer.all() or is_number(body[0, 0])):
        return names
    raise InputError(
        f"the row {show(body[longer][0])} has more fields than the header; quote names that hold {table.separator!r}"
    )


def with_names(table: Table, hints: Hints) -> Table:
    """The table with its header, if it has one, moved from the body to the names."""
    first, rest = table.body[0], table.body[1:]
    header = _is_header(table, hints) if hints.header is None else hints.header
    if header is None:
        data = "a degree" if len(first) == 1 or hints.form == "degrees" else "an edge"
        raise InputError(
            f"its first row, {show(first)}, could be {data} or a header; say which with --no-header or --header"
        )
    if not header:
        return replace(table, names=_commented_names(table, hints))
    if not all(is_number(field) for field in first if field):
        rest = rest[(rest != first).any(axis=1)]  # files joined end to end repeat it
    if not len(rest):
        raise InputError("it has a header and no edges: an empty graph cannot be tested")
    table = replace(table, body=rest)
    return replace(table, names=_aligned(first.tolist(), table, hints))
