"""Delimited text as rows of fields, without its comments, title and empty margins."""

import csv
import io
import re
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sweep.errors import InputError

Fields = NDArray[Any]  # of str; "" where a row has no such field
SPACE = " "
_SAMPLE = 200
_DISGUISED_INTEGER = re.compile(r"\d+\.0{1,2}|\d(\.\d+)?[eE]\+\d\d?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field.strip()) is not None


def _without_comments(text: str) -> str:
    """Among names, `#tag` may be a node; among numbers it is a comment."""
    if "#" in text or "%" in text:
        text = re.sub(r'(?m)^[ \t"]*[#%]([#% \t].*)?$', "", text)
        uncommented = re.sub(r"(?m)^[ \t]*[#%](?!N/A|[A-Z/0]+[!?]).*$", "", text)  # but not a spreadsheet's #REF!
        if re.fullmatch(r"[-+\d\s.,;|eE]+", uncommented.rstrip()[-2000:].split("\n", 1)[-1]):
            text = uncommented
    return re.sub(r"(?m)[ \t]\{.*\}[ \t]*$", "", text) if "}" in text else text  # networkx's attributes


def _split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [" ".join(line.split()) for line in lines] if separator == SPACE else lines
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _separator(lines: list[str]) -> str:
    """The first that splits most of the last lines, which are data even if the first are not."""
    lines = lines[len(lines) // 3 :]
    for separator in ("\t", ";", ",", "|", SPACE):
        rows = [[field for field in row if field.strip()] for row in _split(lines, separator)]
        # In "1 2 0,5" the comma is a decimal mark.
        inside_numbers = all(row and len(words := row[0].split()) > 1 and all(map(is_number, words)) for row in rows)
        if 2 * sum(len(row) > 1 for row in rows) > len(rows) and not inside_numbers:
            return separator
    return next((mark for mark in "\t;," if all(line.rstrip(" ").endswith(mark) for line in lines)), "\t")


def _canonical(field: str) -> str:
    """One spelling for each name: 100000, 100000.0 and 1e+05 are the same node."""
    if field.isascii() and field.isalnum():
        return field
    field = " ".join(unicodedata.normalize("NFKC", field).split())
    if _DISGUISED_INTEGER.fullmatch(field) and Decimal(field) == int(Decimal(field)):
        return str(int(Decimal(field)))
    return field


def read_rows(text: str) -> tuple[Fields, str]:
    """The fields, and what separated them."""
    text = _without_comments(text).removeprefix("sep=").strip("\n\x1a")
    lines = [line for line in text.split("\n", 5 * _SAMPLE)[: 5 * _SAMPLE] if line.strip(' \t,;|"')][:_SAMPLE]
    if not lines:
        raise InputError("it has no edges: an empty graph cannot be tested")
    separator = _separator(lines)
    width = max(map(len, _split(lines, separator)))
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if separator == SPACE else separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"its rows do not line up: {str(error).rpartition('error: ')[2]}") from error
    codes, spellings = pd.factorize(frame.to_numpy().ravel())
    fields = np.array([_canonical(field) for field in spellings], object)[codes].reshape(frame.shape)
    filled = fields != ""
    return fields[filled.any(axis=1)][:, filled.any(axis=0)], separator


def without_title(fields: Fields) -> Fields:
    """Drop leading rows that are one field where the table has several, or words above a table of numbers."""
    usual = Counter((fields[-_SAMPLE:] != "").sum(axis=1).tolist()[::-1]).most_common(1)[0][0]
    numeric = all(is_number(field) for row in fields[-3:] for field in row[:2] if field)
    while len(fields) > 1:
        first, second = ([field for field in row if field] for row in fields[:2])
        lone = len(first) == 1 < usual and not is_number(first[0])
        words = numeric and not is_number(first[0]) and (len(first) != usual or not any(map(is_number, second)))
        if not (lone or words):
            break
        fields = fields[1:]
    return fields[:, (fields != "").any(axis=0)]


def numbers(fields: Fields) -> NDArray[np.float64] | None:
    """The fields as numbers, or None if any is not one."""
    codes, distinct = pd.factorize(fields.ravel())
    if not all(map(is_number, distinct)):
        return None
    values = np.array([float(field.replace(",", ".")) for field in distinct])
    return np.asarray(values[codes.reshape(fields.shape)])
