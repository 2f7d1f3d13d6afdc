"""What a study is: its parameters, its outputs, and how a batch of replicates is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

from sweep.errors import InputError

Value = bool | int | float | str
Cell = dict[str, Any]
Grid = dict[str, list[Value]]
Outputs = dict[str, dict[str, list[Value]]]


@dataclass(frozen=True)
class Study:
    """A simulation to sweep. A plain `function(rng, **cell)` needs no wrapping; this is for the rest.

    Attributes:
        function: Returns a dict of outputs. It is `function(rng, **cell)` for one replicate or, when
            `batch` is set, `function(rng, size, **cell)` with the replicates on each output's first axis.
        batch: Replicates for each call: a number, or a function of the cell. Each batch has a random
            stream of its own, so this is part of what defines the results.
        outputs: For each output, its own dimensions and their labels, such as
            `{"estimate": {"estimator": ["mean", "median"]}, "width": {}}`. Needed only for array outputs.
        name: Stored with the results. By default, the function's name.
        version: Stored results are continued only by the same version. By default, a digest of the code.
        sequential: A smaller `size` gives the first of the same replicates, so a batch may be cut short.
        threads: The function releases the GIL, so workers can be threads.
        cost: Seconds a replicate, as a function of the cell. By default it is measured.
        memory: Bytes that a call needs, as a function of the cell.
        check: Takes the grid and returns it, tidied, or raises `InputError`.
        may_fail: Record replicates that raise and go on. Otherwise an exception stops the run.
    """

    function: Callable[..., Mapping[str, Any]]
    _: KW_ONLY
    batch: int | Callable[..., int] | None = None
    outputs: Mapping[str, Mapping[str, Sequence[Value]]] | None = None
    name: str | None = None
    version: str | None = None
    sequential: bool = False
    threads: bool = False
    cost: Callable[..., float] | None = None
    memory: Callable[..., float] | None = None
    check: Callable[[Grid], Grid] | None = None
    may_fail: bool = True

    def batch_size(self, cell: Cell) -> int:
        size = self.batch(**cell) if callable(self.batch) else 1 if self.batch is None else self.batch
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"batch must be a positive integer, not {size!r} at {describe(cell)}")
        return int(size)


def describe(cell: Mapping[str, Any]) -> str:
    """A cell as it appears in messages: `n=10, p=0.5`."""
    return ", ".join(f"{name}={value!r}" for name, value in cell.items())
