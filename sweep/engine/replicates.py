"""Calling a study: from a span of replicates to checked arrays, with what raised set aside."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweep.engine.streams import Streams
from sweep.store.chunks import Array, Contents
from sweep.store.failures import MOST_TRACEBACKS, Failure
from sweep.store.manifest import Index
from sweep.store.pieces import Batch
from sweep.study import Cell, Outputs, Study

_EXACT, _INTEGERS = (float, np.bool_), (int, np.int64)


@dataclass(frozen=True)
class Span:
    """Consecutive replicates of one cell."""

    index: Index
    start: int
    stop: int
    strikes: int = 0  # workers that died while they held it


def call(study: Study, streams: Streams, cell: Cell, number: int, size: int) -> Mapping[str, Any]:
    rng = streams.batch(number)
    result = study.function(rng, **cell) if study.batch is None else study.function(rng, size, **cell)
    if type(result) is not dict and not isinstance(result, Mapping):
        raise TypeError(f"a study returns a dict of numbers, not {result!r:.80}")
    return result


def _numbers(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(np.nan if value is None else value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the output {name!r} must be real numbers, not {value!r:.80}")
    if array.shape != shape:
        raise ValueError(
            f"the output {name!r} has shape {array.shape}, not {shape}; "
            "an array output needs its labels in sweep.Study(outputs=...)"
        )
    if array.dtype.kind in "iu" and np.abs(array).max() > 2**53:
        raise ValueError(f"the output {name!r} is an integer past 2⁵³, which a float cannot hold exactly")
    return array


@dataclass
class Caller:
    study: Study
    seed: int
    outputs: Outputs
    should_stop: Callable[[], bool]
    failures: list[Failure] = field(default_factory=list)
    failed: int = 0

    def __post_init__(self) -> None:
        self._shapes = {name: tuple(map(len, dims.values())) for name, dims in self.outputs.items() if name != "failed"}
        self._tracebacks: dict[object, str] = {}

    def batches(self, span: Span, cell: Cell) -> Iterator[Batch]:
        """The span's replicates in order: at least one batch of them, and more until it is time to stop."""
        streams, position = Streams(self.seed, cell), span.start
        make = self._singly if self.study.batch is None else self._together
        while position < span.stop:
            stop, values = make(streams, cell, position, span.stop)
            yield Batch(span.index, position, stop, values)
            position = stop
            if self.should_stop():
                return

    def _together(self, streams: Streams, cell: Cell, start: int, stop: int) -> tuple[int, Contents]:
        full = self.study.batch_size(cell)
        number, skipped = divmod(start, full)
        stop = min(stop, (number + 1) * full)
        size = skipped + stop - start if self.study.sequential else full
        try:
            result = call(self.study, streams, cell, number, size)
            self._require_names(result)
            values = {name: _numbers(name, result[name], (size, *shape)) for name, shape in self._shapes.items()}
            failed = False
        except (Exception, SystemExit) as error:
            self._note(error, cell, range(start, stop))
            values, failed = (
                {name: np.full((size, *shape), np.nan) for name, shape in self._shapes.items()},
                True,
            )
        if self.study.may_fail:
            values["failed"] = np.full(size, failed)
        return stop, {name: _last(array[skipped : skipped + stop - start]) for name, array in values.items()}

    def _singly(self, streams: Streams, cell: Cell, start: int, stop: int) -> tuple[int, Contents]:
        rows: list[list[Any]] = []
        failed, shapes = [], self._shapes.items()
        for number in range(start, min(stop, start + 4096)):
            try:
                result = call(self.study, streams, cell, number, 1)
                self._require_names(result)
                rows.append([_one(name, result[name], shape) for name, shape in shapes])
                failed.append(False)
            except (Exception, SystemExit) as error:
                self._note(error, cell, range(number, number + 1))
                rows.append([np.full(shape, np.nan) for _, shape in shapes])
                failed.append(True)
            if self.should_stop():
                break
        columns = dict(zip(self._shapes, zip(*rows, strict=True), strict=True))
        if self.study.may_fail:
            columns["failed"] = tuple(failed)
        return start + len(rows), {name: _last(np.array(column, float)) for name, column in columns.items()}

    def _require_names(self, result: Mapping[str, Any]) -> None:
        if result.keys() != self._shapes.keys():
            raise ValueError(
                f"the study returned {list(result)}, but its outputs are {list(self._shapes)}; "
                "return every output each time, with NaN for one that is undefined"
            )

    def _note(self, error: BaseException, cell: Cell, replicates: range) -> None:
        if not self.study.may_fail:
            raise error
        self.failed += len(replicates)
        if room := MOST_TRACEBACKS - len(self.failures):
            key = (
                type(error),
                str(error),
                *((f.f_code, line) for f, line in traceback.walk_tb(error.__traceback__)),
            )
            if key not in self._tracebacks:
                self._tracebacks[key] = format_error(error)
            self.failures += [Failure(cell, number, self._tracebacks[key]) for number in replicates[:room]]


def _one(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """One replicate's output. Most are plain numbers, which need no array to be made of them."""
    plain = isinstance(value, _EXACT) or (isinstance(value, _INTEGERS) and abs(int(value)) <= 2**53)
    return value if plain and not shape else _numbers(name, value, shape).copy()


def _last(array: Array) -> Array:
    """With the replicates moved from the first axis to the last."""
    return array.transpose(*range(1, array.ndim), 0)


def format_error(error: BaseException) -> str:
    """The traceback from the study's own first frame."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
