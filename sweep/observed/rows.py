"""Delimited text as a table of fields."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sweep.errors import InputError
from sweep.observed import lines

Fields = NDArray[Any]  # of str; "" where a row has no such field
SPACE = " "
SAMPLE = 200  # rows that are enough to tell a table's layout
_DISGUISED_INTEGER = re.compile(r"\d+\.0{1,2}|0\.0+|\d(\.\d+)?[eE]\+\d\d?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Table:
    body: Fields
    positions: list[int]  # of the columns in the file, from 1; empty ones are left out
    names: list[str] | None = None  # once the header is known
    separator: str = ","
    quoted: bool = False  # every row starts with a quote, as R's do
    comments: tuple[str, ...] = ()  # those that open the file

    def below(self, rows: int) -> "Table":
        """Without its first rows, and the columns that only they fill."""
        if not rows:
            return self
        kept = np.flatnonzero((self.body[rows:] != "").any(axis=0))
        return replace(self, body=self.body[rows:, kept], positions=[self.positions[column] for column in kept])

    def label(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"{self.positions[column]}" + (f" ({name})" if name else "")


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field.strip()) is not None


def numbers(fields: Fields) -> NDArray[np.float64] | None:
    """The fields as numbers, or None if any is not one."""
    codes, distinct = pd.factorize(fields.ravel())
    if not all(map(is_number, distinct)):
        return None
    values = np.array([float(field.replace(",", ".")) for field in distinct])
    return np.asarray(values[codes.reshape(fields.shape)])


def never_repeats(column: Fields) -> bool:
    return all(len(set(part)) == len(part) for part in (column[:SAMPLE], column))


def show(row: Fields | list[str]) -> str:
    return repr(" ".join(row).strip()[:60])


def _canonical(field: str) -> str:
    """One spelling for each name: 100000, 100000.0 and 1e+05 are the same node."""
    if field.isascii() and field.isalnum():
        return field
    if not (field.isascii() and field.isprintable()) or " " in field:
        field = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", field).strip())
    if (
        (field.endswith("0") or "+" in field)
        and _DISGUISED_INTEGER.fullmatch(field)
        and Decimal(field) == int(Decimal(field))
    ):
        return str(int(Decimal(field)))
    return field


def canonical(cells: NDArray[Any]) -> Fields:
    """Any values as fields. A missing one has the code −1, and so comes out empty."""
    codes, values = pd.factorize(cells.ravel())
    spellings = np.array([*(_canonical(str(value)) for value in values), ""], object)
    return np.asarray(spellings[codes.reshape(cells.shape)])


def split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == SPACE else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _sample(text: str) -> list[str]:
    first = text.split("\n", 5 * SAMPLE)[: 5 * SAMPLE]
    if not (filled := [line for line in first if re.search(r'[^\s,;|"]', line)][:SAMPLE]):
        raise InputError("it has no edges: an empty graph cannot be tested")
    return filled


def _separator(sample: list[str]) -> str:
    """The first that splits most of the last lines, which are data even if the first are not."""
    whole = _QUOTED.sub("0", "\n".join(sample)).split("\n")  # what is quoted separates nothing
    sample = whole[len(whole) // 3 :]
    for separator in ("\t", ";", ",", "|", SPACE):
        rows = [[field for field in line.split(separator) if field.strip()] for line in sample]
        # In "1 2 0,5" the comma is a decimal mark.
        inside_numbers = all(row and len(words := row[0].split()) > 1 and all(map(is_number, words)) for row in rows)
        if 2 * sum(len(row) > 1 for row in rows) > len(rows) and not inside_numbers:
            return separator
    if sum(len(words := line.split()) > 1 and all(map(is_number, words)) for line in whole) > 1:
        return SPACE  # an adjacency list, whose last rows are mostly one node
    return next((mark for mark in "\t;," if all(line.rstrip(" ").endswith(mark) for line in sample)), "\t")


def _require_closed_quotes(text: str, separator: str) -> None:
    """pandas lets a stray quote swallow every row up to the next one."""
    last: list[str] = []
    try:
        for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True):
            last = row or last
    except csv.Error as error:
        where = f"the row after {show(last)}" if last else "its first row"
        raise InputError(f"{where} has a stray quote; close it or remove it") from error


def _cells(text: str, separator: str, sample: list[str]) -> NDArray[Any]:
    if len(sample) == 1:  # one row of a million degrees would be a million columns to pandas
        return np.array([split(sample[0], separator)], object)
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if separator == SPACE else separator,
            names=range(max(len(split(line, separator)) for line in sample)),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        if "inside string" in str(error):
            _require_closed_quotes(text, separator)
        raise InputError(
            f"its rows do not line up ({str(error).rpartition('error: ')[2].strip()}); "
            "if it is an adjacency list, save it as an edge list"
        ) from error
    if len(frame) <= text.count("\n"):
        _require_closed_quotes(text, separator)
    return np.asarray(frame.to_numpy())


def read_rows(text: str) -> Table:
    comments = tuple(lines.opening_comments(text))
    text = lines.without_brackets(lines.without_comments(text)).removeprefix("sep=").strip("\n\x1a")
    separator = _separator(_sample(text))
    text = lines.without_notes(text) if separator == SPACE else text
    sample = _sample(text)
    fields = canonical(_cells(text, separator, sample))
    filled = fields != ""
    if not len(columns := np.flatnonzero(filled.any(axis=0))):
        raise InputError("it has no edges: an empty graph cannot be tested")
    quoted = all(line.startswith('"') for line in sample[len(sample) // 3 :])
    return Table(fields[filled.any(axis=1)][:, columns], (columns + 1).tolist(), None, separator, quoted, comments)
