"""Calling a study: from a span of replicates to checked arrays, with what raised set aside."""

import functools
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweep.engine.streams import Streams, streams
from sweep.store.chunks import Array, Contents
from sweep.store.failures import MOST_TRACEBACKS, Failure
from sweep.store.manifest import Index
from sweep.store.pieces import Batch
from sweep.study import Cell, Outputs, Study

Shapes = dict[str, tuple[int, ...]]
_EXACT = frozenset({float, bool, np.float64, np.bool_})


@dataclass(frozen=True)
class Span:
    """Consecutive replicates of one cell."""

    index: Index
    start: int
    stop: int
    strikes: int = 0  # workers that died while they held it


def call(study: Study, rng: np.random.Generator, cell: Cell, size: int) -> Mapping[str, Any]:
    return _require_mapping(study.function(rng, **cell) if study.batch is None else study.function(rng, size, **cell))


def _require_mapping(result: Any) -> Mapping[str, Any]:
    if not isinstance(result, Mapping):
        raise TypeError(f"a study returns a dict of numbers, not {result!r:.80}")
    return result


def _numbers(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """A copy, as the study may fill the same array again. What is masked is undefined."""
    array = np.asanyarray(np.nan if value is None else value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the output {name!r} must be real numbers, not {value!r:.80}")
    if array.shape != shape:
        raise ValueError(
            f"the output {name!r} has shape {array.shape}, not {shape}; "
            "an array output needs its labels in sweep.Study(outputs=...)"
        )
    if array.dtype.kind in "iu" and np.abs(array).max() > 2**53:
        raise ValueError(f"the output {name!r} is an integer past 2⁵³, which a float cannot hold exactly")
    return array.astype(float) if type(array) is np.ndarray else np.array(np.ma.filled(array.astype(float), np.nan))


def shapes_of(outputs: Outputs) -> Shapes:
    return {name: tuple(map(len, dims.values())) for name, dims in outputs.items() if name != "failed"}


def _require_names(result: Mapping[str, Any], shapes: Shapes) -> None:
    if result.keys() != shapes.keys():
        raise ValueError(
            f"the study returned {list(result)}, but its outputs are {list(shapes)}; "
            "return every output each time, with NaN for one that is undefined"
        )


def checked(study: Study, result: Mapping[str, Any], shapes: Shapes, size: int) -> Contents:
    """What one call returned, with the replicates on the last axis."""
    _require_names(result, shapes)
    if study.batch is None:
        return {name: _numbers(name, result[name], shape)[..., None] for name, shape in shapes.items()}
    return {name: _last(_numbers(name, result[name], (size, *shape))) for name, shape in shapes.items()}


@dataclass
class Caller:
    study: Study
    seed: int
    outputs: Outputs
    should_stop: Callable[[], bool]
    failures: list[Failure] = field(default_factory=list)
    failed: int = 0

    def __post_init__(self) -> None:
        self._shapes = shapes_of(self.outputs)
        self._tracebacks: dict[object, str] = {}

    def batches(self, span: Span, cell: Cell) -> Iterator[Batch]:
        """The span's replicates in order: at least one batch of them, and more until it is time to stop."""
        rngs, position = streams(self.seed, cell, span.start // self.study.batch_size(cell)), span.start
        make = self._singly if self.study.batch is None else self._together
        while position < span.stop:
            stop, values = make(rngs, cell, position, span.stop)
            yield Batch(span.index, position, stop, values)
            position = stop
            if self.should_stop():
                return

    def _together(self, rngs: Streams, cell: Cell, start: int, stop: int) -> tuple[int, Contents]:
        full = self.study.batch_size(cell)
        number, skipped = divmod(start, full)
        stop = min(stop, (number + 1) * full)
        size = skipped + stop - start if self.study.sequential else full
        try:
            values, failed = checked(self.study, call(self.study, next(rngs), cell, size), self._shapes, size), False
        except (Exception, SystemExit) as error:
            self._note(error, cell, range(start, stop))
            values, failed = {name: np.full((*shape, size), np.nan) for name, shape in self._shapes.items()}, True
        if "failed" in self.outputs:
            values["failed"] = np.full(size, failed)
        return stop, {name: array[..., skipped : skipped + stop - start] for name, array in values.items()}

    def _singly(self, rngs: Streams, cell: Cell, start: int, stop: int) -> tuple[int, Contents]:
        """This loop is all that stands between a microsecond's study and its full speed."""
        function, should_stop = functools.partial(self.study.function, **cell), self.should_stop
        names, shapes, scalars = self._shapes.keys(), self._shapes.items(), not any(self._shapes.values())
        rows: list[Mapping[str, Any]] = []
        failed = np.zeros(min(stop - start, 4096))
        for position, rng in zip(range(len(failed)), rngs, strict=False):
            try:
                result = function(rng)
                plain = scalars and type(result) is dict and result.keys() == names
                if plain and _EXACT.issuperset(map(type, result.values())):
                    rows.append({**result})
                else:
                    _require_names(_require_mapping(result), self._shapes)
                    rows.append({name: _one(name, result[name], shape) for name, shape in shapes})
            except (Exception, SystemExit) as error:
                self._note(error, cell, range(start + position, start + position + 1))
                rows.append({name: np.full(shape, np.nan) for name, shape in shapes})
                failed[position] = 1
            if should_stop():
                break
        values = {name: _last(np.array([row[name] for row in rows], float)) for name in names}
        return start + len(rows), values | ({"failed": failed[: len(rows)]} if "failed" in self.outputs else {})

    def _note(self, error: BaseException, cell: Cell, replicates: range) -> None:
        if not (self.study.may_fail and "failed" in self.outputs):
            raise error
        self.failed += len(replicates)
        if room := MOST_TRACEBACKS - len(self.failures):
            key = type(error), str(error), *((f.f_code, line) for f, line in traceback.walk_tb(error.__traceback__))
            if key not in self._tracebacks:
                self._tracebacks[key] = format_error(error)
            self.failures += [Failure(cell, number, self._tracebacks[key]) for number in replicates[:room]]


def _one(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """One replicate's output. Most are plain numbers, which need no array to be made of them."""
    plain = type(value) in _EXACT or (type(value) in (int, np.int64) and abs(int(value)) <= 2**53)
    return value if plain and not shape else _numbers(name, value, shape)


def _last(array: Array) -> Array:
    """With the replicates moved from the first axis to the last."""
    return array.transpose(*range(1, array.ndim), 0)


def format_error(error: BaseException) -> str:
    """The traceback from the study's own first frame."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
