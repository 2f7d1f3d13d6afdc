"""All the statistics of one cell, in bounded memory."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from dask.base import compute
from scipy import special

from sweep.analysis.reductions import Array
from sweep.analysis.summaries import design, fit_freedom, progress, tallies
from sweep.errors import InputError, unknown

PERCENTILES = 100


@dataclass(frozen=True)
class Sample:
    values: Array  # increasing
    counts: Array
    freedom: float
    title: str
    partial: bool

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def reference(self) -> str:
        return f"χ²({self.freedom:.0f})"

    def at_most(self, x: Array) -> Array:
        return np.concatenate([[0], np.cumsum(self.counts)])[np.searchsorted(self.values, x, "right")]

    def quantiles(self, levels: Array) -> Array:
        return self.values[np.searchsorted(np.cumsum(self.counts), levels * self.size)]

    def percentile_counts(self) -> Array:
        cuts = special.chdtri(self.freedom, np.arange(PERCENTILES - 1, 0, -1) / PERCENTILES)
        return np.diff(self.at_most(cuts), prepend=0, append=self.size)

    def residuals(self) -> Array:
        expected = self.size / PERCENTILES
        return (self.percentile_counts() - expected) ** 2 / expected


def cell_sample(cell: xr.Dataset, test: str) -> Sample:
    if test not in ("fit", "binomial"):
        raise unknown("test", test, ["fit", "binomial"])
    name = "statistic" if test == "fit" else "binomial_statistic"
    design(cell, name)
    if open_dims := [str(dim) for dim, size in cell[name].sizes.items() if size > 1 and dim != "replicate"]:
        raise InputError(f"this plot shows one cell; select one value of {' and of '.join(open_dims)}")
    freedom = fit_freedom(cell) if test == "fit" else design(cell).binomial_freedom
    finished, planned = progress(cell)
    tallied, finished = compute(tallies(cell[name], freedom), finished)
    place = [dim for dim in ("n", "p", "m", *("p_method", "assumption") * (test == "fit")) if dim in cell.coords]
    title = ", ".join(f"{dim} = {cell[dim].item()}" for dim in place) + ", binomial test" * (test == "binomial")
    values, counts = tallied.values.item()
    if not len(values):
        reason = "the statistic is undefined there" if finished.item() else "no replicate has finished"
        raise InputError(f"there is nothing to plot at {title}: {reason}")
    return Sample(values, counts, freedom.item(), title, finished.item() < planned)
