"""What a plot needs of a summary: one measure in order, and a footnote on what it rests on."""

import xarray as xr

from sweep.analysis.plots.style import is_numeric
from sweep.analysis.tables import replicate_range
from sweep.errors import InputError, unknown


def load(summary: xr.Dataset, measure: str) -> xr.Dataset:
    """Only what is drawn, with numbers increasing along each dimension."""
    if not isinstance(summary, xr.Dataset):
        raise InputError(f"a plot takes a whole summary, such as sweep.mle_summary(ds), not a {type(summary).__name__}")
    if measure not in summary.data_vars:
        raise unknown("measure", measure, [str(name) for name in summary.data_vars if not str(name).endswith("_se")])
    wanted = (measure, f"{measure}_se", f"{measure}_theory", "replicates", "pending", "failed")
    summary = summary[[name for name in wanted if name in summary.data_vars]].compute()
    return summary.isel({dim: summary[dim].values.argsort() for dim in summary.dims if is_numeric(summary[dim])})


def basis(*summaries: xr.Dataset) -> list[str]:
    """What the figures rest on, in short sentences."""

    def some(count: str) -> bool:
        return any(count in summary.data_vars and summary[count].any() for summary in summaries)

    notes = ["Exact."] * (summaries[0].attrs.get("method") == "exact")
    notes += [f"{replicate_range(*summaries)} a cell."] if "replicates" in summaries[0].data_vars else []
    return notes + ["Partial results."] * some("pending") + ["Failed replicates left out."] * some("failed")
