"""What the names of columns say they hold, and which columns the user asked for."""

import re
from collections.abc import Iterable

from sweep.errors import InputError, unknown
from sweep.observed.rows import Table

_NODE = "(?:node|vertex|n?id|name|label|user|person|actor|author|gene|protein|character|v)"
# The two ends of an edge go by words that belong together, with the same words around them.
_ENDS = [
    [re.compile(template.format(word)) for word in words]
    for template, pairs in {
        f"({_NODE}?)(?:{{}})({_NODE}*)": [
            ("source|src|origin", "target|tgt|dst|dest|destination"),
            ("from", "to"),
            ("sender", "receiver|recipient"),
            ("ego", "alter"),
            ("tail", "head"),
            ("start", "end"),
        ],
        f"({_NODE}+){{}}": [("1", "2"), ("a", "b")],
        f"({_NODE}*){{}}": [("i", "j"), ("u", "v")],
    }.items()
    for words in pairs
]
_MEASURE = "weights?|value|count|freq(uency)?"
_NOT_NODES = rf"|unnamed\d+|(edge|row)?(id|index|no|number)|edge|row|type|label|time(stamp)?|date|year|{_MEASURE}"
DEGREE = "degrees?|deg"


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def named(names: Iterable[str] | None, pattern: str) -> list[int]:
    return [column for column, name in enumerate(() if names is None else names) if re.fullmatch(pattern, plain(name))]


def measures(table: Table) -> list[int]:
    return named(table.names, _MEASURE)


def possible_nodes(table: Table) -> list[int]:
    """The columns that their names do not rule out. A t is a time if it comes first, and else may be a target."""
    ruled_out = named(table.names, _NOT_NODES) + named((table.names or [])[:1], "t")
    return [column for column in range(len(table.positions)) if column not in ruled_out]


def end_pairs(header: Iterable[str]) -> list[list[int]]:
    """Each pair of columns that is named like the two ends of an edge."""
    names = [plain(name) for name in header]
    pairs = []
    for patterns in _ENDS:
        starts, ends = (
            {found.groups(): i for i, name in enumerate(names) if (found := pattern.fullmatch(name))}
            for pattern in patterns
        )
        pairs += [[starts[around], ends[around]] for around in starts if around in ends]
    # V1 and V2 are no pair if there is a V3.
    return [pair for pair in pairs if not (names[pair[0]].endswith("1") and names[pair[0]][:-1] + "3" in names)]


def as_option(table: Table, columns: list[int]) -> str:
    return "--columns " + ",".join(str(table.positions[column]) for column in columns)


def named_ends(table: Table) -> list[int] | None:
    """The columns that the header gives for the nodes, if it does."""
    names = [plain(name) for name in table.names or ()]
    pairs = end_pairs(names)
    # A bare start and end are as often times, and ids tell nodes apart where names may not.
    if len(possible_nodes(table)) > 3:
        pairs = [pair for pair in pairs if names[pair[0]] != "start"]
    by_id = [pair for pair in pairs if re.search("id.?$", names[pair[0]])]
    if len(pairs := by_id or pairs) > 1:
        choices = " or ".join(
            f"{as_option(table, pair)} for {names[pair[0]]} and {names[pair[1]]}" for pair in sorted(pairs)
        )
        raise InputError(f"its header names more than one pair of nodes; pass {choices}")
    return pairs[0] if pairs else None


def _find(table: Table, column: str) -> int:
    if column.isdecimal():
        if int(column) not in table.positions:
            raise InputError(f"it has nothing in column {column}; columns count from 1 to {table.positions[-1]}")
        return table.positions.index(int(column))
    names = [name.casefold() for name in table.names or ()]
    if column.casefold() not in names:
        raise unknown("column", column, filter(None, table.names or map(str, table.positions)))
    if names.count(column.casefold()) > 1:
        raise InputError(f"several of its columns are named {column!r}; give positions instead, counting from 1")
    return names.index(column.casefold())


def chosen(table: Table, columns: tuple[str, ...]) -> list[int]:
    found = [_find(table, column) for column in columns]
    if len(set(found)) < len(found):
        raise InputError(f"--columns {','.join(columns)} gives the same column twice")
    return found
