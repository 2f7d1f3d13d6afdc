import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweep.engine.costs import Costs
from sweep.engine.plan import Plan, dearest_first, missing_spans
from sweep.errors import RunError
from sweep.store.manifest import Identity, Manifest
from sweep.study import Study


def make_plan(costs, replicates, chunks, batch=1):
    study = Study(dict, batch=batch, cost=lambda x: costs[x])
    grid = {"x": list(range(len(costs)))}
    manifest = Manifest(Identity("s", "1"), 0, grid, replicates, {"y": {}}, chunks, "c.", [])
    known = Costs(study, manifest)
    tiles = dearest_first(manifest, np.ones(manifest.tiling, bool), known)
    return Plan(study, manifest, known, tiles, lambda tile: missing_spans(manifest, tile, None))


def test_dear_cells_are_split_and_go_first_and_cheap_ones_share():
    plan = make_plan([1e-7, 0.1, 1e-7, 1e-7], 100, (1, 1024))
    tasks = list(iter(lambda: plan.next_task(2), None))
    spans = [[(span.index[0], span.stop - span.start) for part in task for span in part.spans] for task in tasks]
    assert spans[:4] == [[(1, 20)]] * 4
    assert [span for task in spans[4:] for span in task] == [(1, 20), (0, 100), (2, 100), (3, 100)]
    assert len(tasks) <= 6


def test_planning_is_lazy():
    plan = make_plan([1.0], 10**10, (1, 1 << 18))
    assert plan.next_task(2)[0].spans[0].stop == 2
    assert len(plan._open) == 1


@given(
    costs=st.lists(st.sampled_from([1e-6, 0.01, 3.0]), min_size=1, max_size=4),
    replicates=st.integers(1, 200),
    chunks=st.tuples(st.integers(1, 3), st.integers(20, 300)),
    batch=st.sampled_from([1, 7, 64]),
    seed=st.integers(0, 99),
)
def test_each_replicate_reaches_its_tile_once_with_one_writer_at_a_time(costs, replicates, chunks, batch, seed):
    plan, rng = make_plan(costs, replicates, chunks, batch), random.Random(seed)
    stored, pieces, running, deaths = np.zeros((len(costs), replicates), int), {}, [], 0
    while not plan.is_finished or running:
        while len(running) < 3 and (task := plan.next_task(1)):
            running.append(task)
        written = [part.tile for task in running for part in task if part.writes_tile]
        assert len(written) == len(set(written))
        task = running.pop(rng.randrange(len(running)))
        if deaths < 4 and rng.random() < 0.2:
            deaths += 1
            plan.lost(task, 1)
            continue
        for part in task:
            cut = rng.randint(min(1, len(part.spans)), len(part.spans))  # the rest is handed back
            piece = None if part.writes_tile else str(rng.random())
            if piece:
                pieces[piece] = part.spans[:cut]
            else:
                for span in part.spans[:cut] + [span for name in part.pieces for span in pieces.pop(name)]:
                    stored[span.index][span.start : span.stop] += 1
            plan.finished(part, piece, part.spans[cut:])
    assert (stored == 1).all()
    assert (pieces, plan.abandoned) == ({}, [])


def test_only_the_batch_that_kills_workers_is_given_up():
    plan, finished = make_plan([1e-5, 1e-5], 50_000, (2, 50_000)), 0
    while task := plan.next_task(2):
        if any(span.index == (1,) and span.start <= 777 < span.stop for part in task for span in part.spans):
            plan.lost(task, 1)
            continue
        for part in task:
            finished += sum(span.stop - span.start for span in part.spans)
            plan.finished(part, None, [])
    assert [(span.index, span.start, span.stop) for span in plan.abandoned] == [((1,), 777, 778)]
    assert finished == 99_999


def test_a_fold_that_keeps_killing_workers_ends_the_run():
    plan = make_plan([1.0], 2, (1, 2))
    for (part,) in [plan.next_task(1), plan.next_task(1)]:
        plan.finished(part, "a piece", [])
    for _ in range(17):
        plan.lost(plan.next_task(1), 1)
    with pytest.raises(RunError, match="while they write chunks"):
        plan.lost(plan.next_task(1), 1)
