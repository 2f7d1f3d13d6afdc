"""Writing a table as text, CSV, JSON, Markdown or LaTeX. Labels stay text in each."""

import csv
import io
import json
import math
import re
from collections.abc import Callable
from typing import Any

import xarray as xr

from sweep.analysis.tables import Table, long_table, pivot_table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _aligned(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, padded: labels to the left and figures to the right."""
    columns = []
    for position, column in enumerate(zip(table.header, *table.rows, strict=True)):
        texts = [escape(_one_line(text)) for text in column]
        width, pad = max(map(len, texts)), str.ljust if position < table.labels else str.rjust
        columns.append([pad(text, width) for text in texts])
    return [list(row) for row in zip(*columns, strict=True)]


def text(table: Table) -> str:
    lines = ["  ".join(row).rstrip() for row in _aligned(table, str)]
    return "\n".join([*lines, *([""] if table.notes else []), *table.notes]) + "\n"


def _markdown_text(text: str) -> str:
    # An underscore inside a word is no markup, and is common in column names.
    return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def markdown(table: Table) -> str:
    header, *rows = _aligned(table, _markdown_text)
    dashes = ["-" * max(len(name) - 1, 2) for name in header]
    rule = [f":{line}" if position < table.labels else f"{line}:" for position, line in enumerate(dashes)]
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    return "\n".join([*lines, *(["", _markdown_text(" ".join(table.notes))] if table.notes else [])]) + "\n"


def latex(table: Table) -> str:
    """A tabular that needs no package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, lambda text: text.translate(_LATEX)))
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
    ]
    notes = ["", rf"{{\footnotesize {_one_line(' '.join(table.notes)).translate(_LATEX)}\par}}"] if table.notes else []
    return "\n".join([*lines, *notes]) + "\n"


def _csv_field(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would take these for formulas
        return f"'{value}" if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return "" if isinstance(value, float) and math.isnan(value) else value


def comma_separated(table: Table) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_csv_field, row) for row in [table.header, *table.rows])
    return buffer.getvalue()


def _json_value(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)  # the string "Infinity"
    return value


def records(table: Table) -> str:
    rows = (json.dumps(dict(zip(table.header, map(_json_value, row), strict=True))) for row in table.rows)
    return "[\n" + ",\n".join(rows) + "\n]\n"


WRITERS = {"text": text, "csv": comma_separated, "json": records, "markdown": markdown, "latex": latex}
FULL_PRECISION = ("csv", "json")


def tabulate(summary: xr.Dataset, form: str, *, pivot: bool = False, measure: str | None = None) -> Table:
    """Only what the table shows is computed."""
    rounded = form not in FULL_PRECISION
    return pivot_table(summary, measure, rounded=rounded) if pivot else long_table(summary, rounded=rounded)
