"""From a summary to a table: long or pivoted, rounded by its standard errors or in full."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis.measures import OFF_NOMINAL_LEVEL
from sweep.errors import InputError, unknown
from sweep.units import counted

_COUNTS = ("replicates", "undefined", "failed", "pending")
_RATES = ("rejection_rate", "coverage")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[Any, ...]]
    labels: int  # how many of the first columns are coordinates
    notes: list[str]


def _dims(summary: xr.Dataset) -> list[str]:
    return list(dict.fromkeys(str(dim) for variable in summary.data_vars.values() for dim in variable.dims))


def _flat(summary: xr.Dataset, name: str, dims: list[str]) -> list[Any]:
    variable = summary[name].variable.set_dims({dim: summary.sizes[dim] for dim in dims})
    return list(variable.transpose(*dims).values.ravel().tolist())


def with_error(value: float, error: float) -> str:
    """The value to the second digit of its standard error.

    >>> with_error(0.044128, 0.000325), with_error(2.00173e-7, 2.8e-9), with_error(5.04e-7, 8.3e-7)
    ('0.04413 (0.00032)', '2.002e-07 (2.8e-09)', '5.0e-07 (8.3e-07)')
    """
    if not (math.isfinite(value) and math.isfinite(error)):
        return plain(value)
    if error <= 1e-13 * abs(value):
        return f"{plain(value)} (0)"
    last = Decimal(f"{error:.1e}").adjusted() - 1
    if -7 <= last <= 0:
        return f"{value:z.{-last}f} ({error:.{-last}f})"
    rounded = Decimal(value).quantize(Decimal(1).scaleb(last))
    power = max(rounded.adjusted(), last + 1)
    return f"{rounded.scaleb(-power):zf}e{power:+03} ({error:.1e})"


def plain(value: Any, digits: int = 6) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:z.{digits}g}"
    return str(value)


def _rounded(name: str, columns: dict[str, list[Any]]) -> list[str]:
    values = columns[name]
    if f"{name}_se" in columns:
        texts = list(map(with_error, values, columns[f"{name}_se"]))
        marks = columns.get("off_nominal") if name in _RATES else None
        return [text + ("*" if mark else " ") for text, mark in zip(texts, marks, strict=True)] if marks else texts
    if name == "ad_p_value":
        return ["<0.0001" if value < 1e-4 else plain(value, 2) for value in values]
    return [plain(value, 3 if name in ("ad_statistic", "ks_distance") else 6) for value in values]


def _shown(summary: xr.Dataset) -> list[str]:
    names = [str(name) for name in summary.data_vars]
    idle = [name for name in ("undefined", "pending") if name in names and not summary[name].any()]
    measured = [name for name in names if not name.endswith(("_se", "_theory")) and name not in ("off_nominal", *idle)]
    ordered = sorted(measured, key=lambda name: name in _COUNTS)
    return [shown for name in ordered for shown in (name, f"{name}_theory") if shown in names]


def caveats(summary: xr.Dataset) -> list[str]:
    """What a reader must be told, whatever the format."""
    notes = []
    if "pending" in summary.data_vars and summary["pending"].any():
        notes.append("Partial: some replicates have not run, and each figure rests on the finished ones only.")
    if "failed" in summary.data_vars and summary["failed"].any():
        notes.append(f"Failed replicates are left out: up to {int(summary['failed'].max()):,} in a cell.")
    return notes


def replicate_range(*summaries: xr.Dataset) -> str:
    used = np.concatenate([summary["replicates"].values.ravel() for summary in summaries])
    least, most = int(used.min()), int(used.max())
    return f"{least:,} to " * (least < most) + counted(most, "replicate")


def _notes(summary: xr.Dataset, shown: list[str]) -> list[str]:
    notes = caveats(summary)
    if "alpha" in summary.attrs and set(shown) & set(_RATES):
        notes.append(f"Significance level {summary.attrs['alpha']:g}.")
    if any(f"{name}_se" in summary for name in shown):
        notes.append("Monte Carlo standard errors are in brackets.")
    if "off_nominal" in summary and set(shown) & set(_RATES):
        notes.append(f"* marks a rate off its nominal level (exact binomial test at {OFF_NOMINAL_LEVEL:.0%}).")
    if set(shown) & {"scale", "ks_distance"}:
        notes.append("scale (mean statistic / df) and ks_distance are this project's measures, not the paper's.")
    if "replicates" in summary.data_vars and "replicates" not in shown:
        notes.append(f"Each figure rests on {replicate_range(summary)}.")
    return notes


def long_table(summary: xr.Dataset, *, rounded: bool) -> Table:
    """A row for each combination of coordinates."""
    summary, dims = summary.compute(), _dims(summary)
    columns = {name: _flat(summary, name, dims) for name in [*dims, *map(str, summary.data_vars)]}
    if not rounded:
        return Table(list(columns), list(zip(*columns.values(), strict=True)), len(dims), caveats(summary))
    shown = _shown(summary)
    texts = [*(list(map(str, columns[dim])) for dim in dims), *(_rounded(name, columns) for name in shown)]
    return Table([*dims, *shown], list(zip(*texts, strict=True)), len(dims), _notes(summary, shown))


def pivot_table(summary: xr.Dataset, measure: str | None = None, *, rounded: bool) -> Table:
    """One measure with the first parameter down and the second across, as in the paper."""
    measure = measure or str(next(iter(summary.data_vars)))
    if measure not in summary.data_vars:
        raise unknown("measure", measure, map(str, summary.data_vars))
    if len(dims := list(map(str, summary[measure].dims))) < 2:
        raise InputError("a pivoted table needs two dimensions, and this one has fewer")
    down, across, *others = dims
    dims, width = [*others, down, across], summary.sizes[across]
    wanted = dict.fromkeys([measure, f"{measure}_se", *["off_nominal"] * (measure in _RATES), *_COUNTS])
    names = [name for name in wanted if name in summary.data_vars]
    summary = summary[names].compute()
    columns = {name: _flat(summary, name, dims) for name in [*dims, *names]}
    labels = list(zip(*(columns[dim][::width] for dim in dims[:-1]), strict=True))
    heads = [f"{across}={value}" for value in columns[across][:width]]
    if rounded:
        texts = _rounded(measure, columns)
        rows = [(*map(str, label), *texts[i * width : (i + 1) * width]) for i, label in enumerate(labels)]
        notes = [f"The table gives {measure}.", *_notes(summary, [measure])]
        return Table([*dims[:-1], *heads], rows, len(dims) - 1, notes)
    rows = [
        (name, *label, *columns[name][i * width : (i + 1) * width]) for name in names for i, label in enumerate(labels)
    ]
    return Table(["measure", *dims[:-1], *heads], rows, len(dims), caveats(summary))


def stacked(tables: list[Table]) -> Table:
    """Tables with different columns as one, with gaps where a row has no such column."""
    labels = list(dict.fromkeys(name for table in tables for name in table.header[: table.labels]))
    header = list(dict.fromkeys([*labels, *(name for table in tables for name in table.header)]))
    records = [dict(zip(table.header, row, strict=True)) for table in tables for row in table.rows]
    rows = [tuple(record.get(name, np.nan) for name in header) for record in records]
    return Table(header, rows, len(labels), list(dict.fromkeys(note for table in tables for note in table.notes)))
