"""Cutting the missing replicates into tasks of about equal cost, lazily, the dearest first.

A tile that is cheap enough goes whole to one task, often with others, and that task writes it.
A dear tile is spread over tasks that save pieces, and now and then a task folds those in.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from sweep.engine.costs import Costs
from sweep.engine.replicates import Span
from sweep.errors import RunError
from sweep.store.chunks import tile_bytes
from sweep.store.manifest import Index, Manifest, Tile
from sweep.study import Study

FOLD_INTERVAL = 5.0
SPAN_SECONDS = 2e-4  # to set up a cell
SECONDS_A_BYTE = 1e-10  # to clear and encode a tile, however little is in it
TILE_SECONDS = 1e-3
STRIKES = 6  # a batch that was on this many workers when they died is taken to be the cause
SUSPICIOUS = 2


def task_seconds(remaining: float, slots: int) -> float:
    """Long enough to keep the driver idle, short enough to lose little, and shorter near the end."""
    return min(max(remaining / (4 * slots), 0.1), max(2.0, 0.005 * slots))


@dataclass(frozen=True)
class Part:
    """A task's work on one tile."""

    tile: Tile
    spans: list[Span]
    writes_tile: bool  # if not, it saves a piece
    pieces: list[str] = field(default_factory=list)


Task = list[Part]


@dataclass
class _Open:
    """A tile with work that is waiting or under way."""

    spans: deque[Span]
    pieces: list[str] = field(default_factory=list)
    outstanding: int = 0  # parts that are running, or waiting among the suspects
    being_written: bool = False
    fold_strikes: int = 0  # workers that died holding a fold, since the tile was last written
    folded: float = field(default_factory=time.monotonic)


def missing_spans(manifest: Manifest, tile: Tile, missing: NDArray[np.bool_] | None) -> list[Span]:
    """The runs of True in `missing`, which covers the tile's region. None is all of it."""
    *cells, replicates = manifest.region(tile)
    spans = []
    for offset in np.ndindex(*(part.stop - part.start for part in cells)):
        index = tuple(part.start + i for part, i in zip(cells, offset, strict=True))
        if missing is None:
            spans.append(Span(index, replicates.start, replicates.stop))
        else:
            edges = np.flatnonzero(np.diff(missing[offset], prepend=False, append=False)) + replicates.start
            spans += [Span(index, start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
    return spans


def dearest_first(manifest: Manifest, unfinished: NDArray[np.bool_], costs: Costs) -> Iterator[Tile]:
    dearest = costs.by_cell()
    for axis, side in enumerate(manifest.chunks[:-1]):
        dearest = np.maximum.reduceat(dearest, np.arange(0, dearest.shape[axis], side), axis)
    for flat in np.argsort(-dearest, axis=None, kind="stable"):
        block = tuple(map(int, np.unravel_index(flat, dearest.shape)))
        yield from ((*block, int(t)) for t in np.flatnonzero(unfinished[block]))


class Plan:
    def __init__(
        self,
        study: Study,
        manifest: Manifest,
        costs: Costs,
        tiles: Iterator[Tile],
        spans: Callable[[Tile], list[Span]],
    ) -> None:
        self.abandoned: list[Span] = []
        self._study, self._manifest, self._costs = study, manifest, costs
        self._fresh, self._spans_of = tiles, spans
        self._open: dict[Tile, _Open] = {}
        self._ready: dict[Tile, _Open] = {}  # those with spans waiting, in order
        self._unfolded: dict[Tile, _Open] = {}  # those with pieces waiting
        self._suspects: deque[Part] = deque()
        self._on_trial: Part | None = None
        self._hopeless: set[Index] = set()
        self._tile_seconds = TILE_SECONDS + tile_bytes(manifest) * SECONDS_A_BYTE

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects or self._on_trial)

    @property
    def is_finished(self) -> bool:
        return not (self._suspects or self._unfolded or self._next_tile())

    def next_task(self, seconds: float) -> Task | None:
        """About that much work, or None if there is none until some task returns."""
        if part := self._fold() or self._suspect():
            return [part]
        task: Task = []
        left = seconds
        while left > 0 and (tile := self._next_tile()):
            work = self._ready[tile]
            cost = self._tile_seconds + sum(map(self._cost, work.spans))
            if cost <= left + seconds / 2:
                spans, work.spans = list(work.spans), deque()
            elif task:
                break
            else:
                spans = self._take(work.spans, seconds)
            if not work.spans:
                del self._ready[tile]
            task.append(self._issue(tile, spans, writes_tile=not work.spans and not work.outstanding))
            left -= cost
        return task or None

    def finished(self, part: Part, piece: str | None, unfinished: list[Span]) -> None:
        work = self._return(part)
        if part.writes_tile:
            work.fold_strikes = 0
        if piece:
            work.pieces.append(piece)
            self._unfolded[part.tile] = work
        if unfinished:
            work.spans.extendleft(reversed(unfinished))
            self._ready[part.tile] = work
        if not (work.spans or work.pieces or work.outstanding):
            del self._open[part.tile]

    def lost(self, task: Task, deaths: int) -> None:
        """Workers died holding this task. It may be the cause, so its work is tried again in smaller parts."""
        alone = sum(len(part.spans) for part in task) == 1
        for part in task:
            work = self._return(part)
            if part.pieces:
                work.pieces += part.pieces
                self._unfolded[part.tile] = work
            if not part.spans:
                work.fold_strikes += deaths
            if work.fold_strikes >= 3 * STRIKES:
                raise RunError("workers keep dying while they write chunks; give them more memory, and resume")
            for span in part.spans:
                smaller = self._split(span) if alone else [span]
                if len(smaller) == 1 and alone and span.strikes + deaths >= STRIKES:
                    self._abandon(span)
                    continue
                work.outstanding += len(smaller)
                retries = [replace(each, strikes=span.strikes + deaths) for each in reversed(smaller)]
                self._suspects.extendleft(Part(part.tile, [each], writes_tile=False) for each in retries)

    def _abandon(self, span: Span) -> None:
        if any(earlier.index == span.index for earlier in self.abandoned):
            self._hopeless.add(span.index)
        self.abandoned.append(span)

    def _return(self, part: Part) -> _Open:
        work = self._open[part.tile]
        work.outstanding -= 1
        if part.writes_tile:
            work.being_written, work.folded = False, time.monotonic()
        if part is self._on_trial:
            self._on_trial = None
        return work

    def _issue(self, tile: Tile, spans: list[Span], *, writes_tile: bool) -> Part:
        work = self._open[tile]
        work.outstanding += 1
        if not writes_tile:
            return Part(tile, spans, writes_tile=False)
        pieces, work.pieces, work.being_written = work.pieces, [], True
        self._unfolded.pop(tile, None)
        return Part(tile, spans, writes_tile=True, pieces=pieces)

    def _fold(self) -> Part | None:
        for tile, work in self._unfolded.items():
            due = not (work.spans or work.outstanding) or time.monotonic() - work.folded > FOLD_INTERVAL
            if due and not work.being_written:
                return self._issue(tile, [], writes_tile=True)
        return None

    def _suspect(self) -> Part | None:
        """Only one strong suspect runs at a time, so that an innocent one does not share its fate."""
        while self._suspects:
            span = self._suspects[0].spans[0]
            if span.index in self._hopeless:
                self._return(self._suspects.popleft())
            elif span.strikes < SUSPICIOUS:
                return self._suspects.popleft()
            elif self._on_trial is None:
                self._on_trial = self._suspects.popleft()
                return self._on_trial
            else:
                break
        return None

    def _next_tile(self) -> Tile | None:
        while True:
            if not self._ready:
                if (fresh := next(self._fresh, None)) is None:
                    return None
                self._ready[fresh] = self._open[fresh] = _Open(deque(self._spans_of(fresh)))
            tile, work = next(iter(self._ready.items()))
            if self._hopeless:
                work.spans = deque(span for span in work.spans if span.index not in self._hopeless)
            if work.spans:
                return tile
            del self._ready[tile]

    def _cost(self, span: Span) -> float:
        return SPAN_SECONDS + (span.stop - span.start) * self._costs.of(span.index)

    def _cut(self, span: Span, replicates: float) -> list[Span]:
        """The span in two, at the end of a batch about that far in; or whole, if it ends before."""
        batch = self._study.batch_size(self._manifest.cell(span.index))
        edge = max(round((span.start + replicates) / batch), span.start // batch + 1) * batch
        return [span] if edge >= span.stop else [replace(span, stop=edge), replace(span, start=edge)]

    def _take(self, spans: deque[Span], seconds: float) -> list[Span]:
        taken: list[Span] = []
        while spans and seconds > 0:
            first, *rest = self._cut(spans[0], seconds / self._costs.of(spans[0].index))
            if taken and self._cost(first) > 2 * seconds:
                break
            spans.popleft()
            spans.extendleft(rest)
            taken.append(first)
            seconds -= math.inf if rest else self._cost(first)
        return taken

    def _split(self, span: Span) -> list[Span]:
        parts = [span]
        while len(halves := self._cut(parts[-1], (span.stop - span.start) / 8)) == 2:
            parts[-1:] = halves
        return parts
