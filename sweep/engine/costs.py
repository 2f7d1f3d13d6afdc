"""What a replicate costs in each cell: by the study's own model, or else as measured so far."""

import numpy as np
from numpy.typing import NDArray

from sweep.store.manifest import Index, Manifest
from sweep.study import Study

_UNMEASURED = 3600.0  # until something is measured, a task is a single batch


class Costs:
    def __init__(self, study: Study, manifest: Manifest) -> None:
        self.modelled = study.cost is not None
        self._seconds = np.full(manifest.shape[:-1], np.nan)
        self._weights = np.zeros(manifest.shape[:-1])
        self._total, self._measured = 0.0, 0
        if study.cost:
            for index in np.ndindex(self._seconds.shape):
                self._seconds[index] = max(study.cost(**manifest.cell(index)), 1e-9)

    def observe(self, index: Index, replicates: int, seconds: float) -> None:
        """Recent work counts most, so that imports and compilation in a first call are soon forgotten."""
        if self.modelled:
            return
        before = float(np.nan_to_num(self._seconds[index]))
        self._measured += not self._weights[index]
        kept = self._weights[index] / 4
        self._weights[index] = kept + replicates
        self._seconds[index] = max((kept * before + seconds) / self._weights[index], 1e-9)
        self._total += self._seconds[index] - before

    @property
    def _typical(self) -> float:
        return max(self._total / self._measured, 1e-9) if self._measured else _UNMEASURED

    def of(self, index: Index) -> float:
        seconds = float(self._seconds[index])
        return seconds if seconds > 0 else self._typical

    def by_cell(self) -> NDArray[np.float64]:
        return np.where(self._seconds > 0, self._seconds, self._typical)
