"""Trying a user's study before it gets a store: what does it return, what does it cost, does it work at all?"""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from distributed import KilledWorker

from sweep.engine import strays
from sweep.engine.dispatch import Dispatcher
from sweep.engine.replicates import call, checked, format_error, shapes_of
from sweep.engine.streams import streams
from sweep.engine.tasks import briefing
from sweep.errors import RunError
from sweep.store.chunks import Contents
from sweep.store.manifest import Index, Manifest
from sweep.store.pieces import Batch
from sweep.study import Outputs, Study, describe

MOST_ATTEMPTS = 200
LEAST_ATTEMPTS = 10
PATIENCE = 10.0


@dataclass(frozen=True)
class Success:
    outputs: Outputs
    batch: Batch
    seconds: float


def attempt(name: str, index: Index, number: int) -> Success | str:
    """One batch, or the traceback of its failure."""
    brief = briefing(name)
    study, manifest = brief.study(), brief.manifest
    cell, outputs = manifest.cell(index), manifest.outputs
    size = study.batch_size(cell)

    def compute() -> Contents:
        nonlocal outputs
        result = call(study, next(streams(manifest.seed, cell, number)), cell, size)
        outputs = outputs or {output: {} for output in result}
        if not outputs:
            raise ValueError("the study returned an empty dict")
        return checked(study, result, shapes_of(outputs), size)

    before, began = strays.global_state(), time.perf_counter()
    try:
        values, seconds = compute(), time.perf_counter() - began
        # A study may use the global generators, if it seeds them from its own.
        again = values if strays.global_state() == before else compute()
    except (Exception, SystemExit) as error:
        return format_error(error)
    brief.require_own_streams()
    if not all(np.array_equal(values[output], again[output], equal_nan=True) for output in values):
        raise strays.refusal("the global generator of np.random or random")
    start, kept = number * size, min(size, manifest.replicates - number * size)
    values = {output: array[..., :kept] for output, array in values.items()}
    values |= {"failed": np.zeros(kept)} if study.may_fail else {}
    return Success(outputs, Batch(index, start, start + kept, values), seconds * kept / size)


def _candidates(study: Study, manifest: Manifest) -> Iterator[tuple[Index, int]]:
    """First batches, from all over the grid."""
    shape = manifest.shape[:-1]
    order = np.random.default_rng(0).permutation(math.prod(shape))[:MOST_ATTEMPTS]
    cells = [tuple(map(int, np.unravel_index(flat, shape))) for flat in order]
    for number, index in itertools.product(range(MOST_ATTEMPTS), cells):
        if number * study.batch_size(manifest.cell(index)) < manifest.replicates:
            yield index, number


def try_study(dispatcher: Dispatcher, study: Study, manifest: Manifest) -> list[Success]:
    """Attempt a batch on each core until one succeeds. The successes that agree on the outputs are returned."""
    candidates = list(itertools.islice(_candidates(study, manifest), MOST_ATTEMPTS))
    outcomes: list[Success | str] = []
    while not dispatcher.slots:
        list(dispatcher.collect())
    began = time.monotonic()
    while len(outcomes) < len(candidates) and (len(outcomes) < LEAST_ATTEMPTS or time.monotonic() - began < PATIENCE):
        for candidate in candidates[len(outcomes) : len(outcomes) + max(dispatcher.slots, 1)]:
            dispatcher.submit(len(outcomes), attempt, *candidate)
            outcomes.append("its worker died")
        while len(dispatcher):
            for position, result in dispatcher.collect():
                if not isinstance(result.exception(), KilledWorker):
                    outcomes[position] = result.result()
        if successes := [outcome for outcome in outcomes if isinstance(outcome, Success)]:
            return [success for success in successes if success.outputs == successes[0].outputs]
    raise RunError(
        f"the study failed in all {len(outcomes)} attempts, so the run was stopped. "
        f"At {describe(manifest.cell(candidates[0][0]))}, replicate 0:\n{str(outcomes[0]).rstrip()}"
    )
