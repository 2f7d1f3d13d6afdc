"""Fast, resumable Monte Carlo sweeps on Dask, stored as labelled Zarr."""

import importlib
from typing import TYPE_CHECKING, Any

from sweep.errors import BusyError, DamageError, InputError, RunError, SweepError
from sweep.study import Study

if TYPE_CHECKING:
    from sweep.analysis import plots
    from sweep.analysis.exact import exact_summary
    from sweep.analysis.performance import performance_summary
    from sweep.analysis.summaries import (
        binomial_summary,
        comparison_summary,
        degree_summary,
        fit_summary,
        mle_summary,
    )
    from sweep.api import dry_run, failures, open, repair, replay, resume, run, status, verify
    from sweep.graphs.sampling import sample_degrees, sample_gnm_degrees
    from sweep.observed.verdict import test_graph

__version__ = "0.1.0"

# Imported when first used, so that `import sweep` and `sweep --help` are instant.
_LAZY = {
    "analysis.exact": ["exact_summary"],
    "analysis.performance": ["performance_summary"],
    "analysis.summaries": [
        "binomial_summary",
        "comparison_summary",
        "degree_summary",
        "fit_summary",
        "mle_summary",
    ],
    "api": ["dry_run", "failures", "open", "repair", "replay", "resume", "run", "status", "verify"],
    "graphs.sampling": ["sample_degrees", "sample_gnm_degrees"],
    "observed.verdict": ["test_graph"],
}

__all__ = [
    "BusyError",
    "DamageError",
    "InputError",
    "RunError",
    "Study",
    "SweepError",
    "binomial_summary",
    "comparison_summary",
    "degree_summary",
    "dry_run",
    "exact_summary",
    "failures",
    "fit_summary",
    "mle_summary",
    "open",
    "performance_summary",
    "plots",
    "repair",
    "replay",
    "resume",
    "run",
    "sample_degrees",
    "sample_gnm_degrees",
    "status",
    "test_graph",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name == "plots":
        return importlib.import_module("sweep.analysis.plots")
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"sweep.{module}"), name)
    raise AttributeError(f"module 'sweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
