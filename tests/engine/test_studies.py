import functools
import os
import random
import threading

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import sweep
from sweep.engine import driver
from tests.checks import assert_same, snapshot
from tests.processes import STUDIES

OUTSIDE, LAW = np.random.default_rng(0), stats.norm()


def mixed(rng, size, shift, method, flag):
    child = rng.spawn(1)[0]
    return {"value": rng.normal(shift, size=size).mean(), "child": child.random(), "big": flag and method == "b/c"}


def batched(rng, size, shift):
    samples = rng.normal(shift, size=(size, 5))
    return {"estimate": np.column_stack([samples.mean(axis=1), np.median(samples, axis=1)]), "first": samples[:, 0]}


BATCHED = sweep.Study(batched, batch=300, outputs={"estimate": {"estimator": ["mean", "median"]}, "first": {}})


def test_parameters_of_every_type_grow_and_replay(run, store, tmp_path, monkeypatch):
    grid = {"size": [2, 5], "shift": [0.5, 0.0], "method": ["b/c", "a"], "flag": [True, False]}
    straight = run(tmp_path / "straight.zarr", grid, 40, study=mixed)
    run(store, {"flag": True, "size": 5, "shift": 0, "method": "b/c"}, 7, study=mixed)
    monkeypatch.setattr(driver, "task_seconds", lambda *_: 1e-3)
    assert_same(run(store, grid, 40, study=mixed).transpose(*straight.dims), straight)
    cell = {"size": 5, "shift": 0.5, "method": "b/c", "flag": True}
    replayed = sweep.replay(store, cell, 33, study=mixed)
    assert replayed == {name: straight[name].sel(cell)[33].compute().item() for name in replayed}
    assert np.unique(straight["child"]).size == straight["child"].size
    assert xr.open_zarr(store)["method"].values.tolist() == ["b/c", "a"]


def test_a_batched_study_with_labelled_outputs(run, store, tmp_path):
    run(store, {"shift": [1]}, 450, study=BATCHED)
    ds = run(store, {"shift": [0, 1]}, 1500, study=BATCHED)
    assert_same(ds, run(tmp_path / "straight.zarr", {"shift": [0, 1]}, 1500, study=BATCHED))
    assert ds["estimate"].dims == ("shift", "estimator", "replicate")
    assert (sweep.replay(store, {"shift": 1}, 1234, study=BATCHED)["estimate"] == ds["estimate"][1, :, 1234]).all()


def test_a_study_may_fill_the_same_array_again_and_mask_what_is_undefined(run, store, tmp_path, monkeypatch):
    def fresh(rng, size, x):
        values = rng.random(size)
        return {"y": np.where(values < 0.2, np.nan, values)}

    def thrifty(rng, size, x):
        buffer = vars(threading.current_thread()).setdefault("buffer", np.empty(10))
        return {"y": np.ma.masked_less(rng.random(out=buffer), 0.2, copy=False)}

    monkeypatch.setattr(driver, "task_seconds", lambda *_: 0.1)
    found = run(store, {"x": 1}, 500, study=sweep.Study(thrifty, batch=10, cost=lambda x: 1e-3))
    assert_same(found, run(tmp_path / "fresh.zarr", {"x": 1}, 500, study=sweep.Study(fresh, batch=10)))


def test_a_stray_generator_is_noticed_in_any_cell_before_a_value_is_stored(run, store):
    def sometimes(rng, x):
        return {"y": LAW.rvs(random_state=rng) if x == 1 else OUTSIDE.random()}

    run(store, {"x": 1}, 5, study=sometimes)
    with pytest.raises(sweep.InputError, match="take all randomness from `rng`"):
        run(store, {"x": 2}, 5, study=sometimes)
    assert sweep.status(store).done == 5


def test_growing_finds_the_same_cells_and_keeps_what_is_left_out(cli, client, run, store):
    def study(rng, size, x):
        return {"y": rng.random(size).sum()}

    run(store, {"size": [2], "x": [0.1 + 0.2]}, 3, study=study)
    run(store, {"size": [2.0, 3.0], "x": [0.3]}, 3, study=study)
    ds = run(store, {"x": [1]}, 3, study=study)
    assert repr([ds["size"].values.tolist(), ds["x"].values.tolist()]) == repr([[2, 3], [0.1 + 0.2, 1.0]])
    assert not ds["failed"].any()


def test_replay_of_a_built_in_study(finished):
    found = sweep.replay(finished, {"n": 30, "p": 0.1}, 2999)
    assert (found["statistic"] == sweep.open(finished).statistic.sel(n=30, p=0.1, replicate=2999)).all()
    with pytest.raises(sweep.InputError, match="no cell n=31"):
        sweep.replay(finished, {"n": 31, "p": 0.1}, 0)


def test_failures_are_recorded_counted_and_replayed(cli, client, store):
    study = f"{STUDIES}:flaky"
    command = [
        "run",
        store,
        "--study",
        study,
        "--grid",
        "x=1,2",
        "--replicates",
        200,
        "--scheduler",
        client.scheduler.address,
    ]
    assert cli(*command).status == cli(*command).status == cli("resume", store).status == 1
    failures, ds = sweep.failures(store), sweep.open(store).compute()
    assert [[f.cell["x"] - 1, f.replicate] for f in failures] == np.argwhere(np.isnan(ds["value"].values)).tolist()
    assert 20 < len(failures) == ds["failed"].sum() == sweep.status(store).failed
    with pytest.raises(ValueError, match="too small") as raised:
        sweep.replay(store, failures[5].cell, failures[5].replicate, study=study)
    assert str(raised.value) in failures[5].traceback
    assert f'File "{STUDIES}", line' in failures[5].traceback
    summary = sweep.performance_summary(ds, "value")
    assert (summary.replicates + summary.failed == 200).all()
    assert "Failed replicates are left out" in cli("table", store).out
    assert f"x=1, replicate {failures[0].replicate}: ValueError" in cli("failures", store).out


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (f"{STUDIES}:hopeless", "ZeroDivisionError"),
        (lambda rng, x: 1.5, "returns a dict"),
        (lambda rng, x: {}, "empty dict"),
        (lambda rng, x: {"y": "1.5"}, "real numbers"),
        (lambda rng, x: {"y": [1, 2]}, "needs its labels"),
        (lambda rng, x: {"y": 2**60 + 1}, "cannot hold exactly"),
        (lambda rng, x: {"x": 1}, "clashes with the parameter"),
        (lambda rng, x: {"../y": 1}, "cannot name"),
        (lambda rng, z: {"y": 1}, "cannot be called as"),
        (functools.partial(lambda lock, rng, x: {"y": 1}, threading.Lock()), "cannot be sent"),
        (sweep.Study(lambda rng, x: {"y": 1}, cost=lambda: 1), "its cost cannot be called as"),
        (sweep.Study(lambda rng, size, x: {"y": 1}, batch=lambda x: 0), "batch must be a positive integer"),
        (lambda rng, x: {"y": np.random.normal()}, "draws from the global generator"),
        (lambda rng, x: {"y": random.random()}, "draws from the global generator"),
        (lambda rng, x: {"y": OUTSIDE.random()}, "a generator that was made outside it"),
        (lambda rng, x: {"y": LAW.rvs()}, "a generator that was made outside it"),
        (f"{STUDIES}:nromal", "did you mean 'normal'"),
    ],
)
def test_a_study_that_cannot_work_stops_before_there_is_a_store(run, store, function, message, monkeypatch):
    monkeypatch.setattr("sweep.engine.trial.MOST_ATTEMPTS", 10)
    with pytest.raises(sweep.SweepError, match=message):
        run(store, {"x": [1, 2]}, 10**6, study=function)
    assert not store.exists()


def needs_environment(rng, x):
    return {"y": rng.random() * float(os.environ["STUDY_SCALE"])}


def test_a_study_that_has_stopped_working_stops_early_and_can_be_retried(run, client, store, tmp_path, monkeypatch):
    monkeypatch.setenv("STUDY_SCALE", "2")
    monkeypatch.setattr("sweep.engine.trial.MOST_ATTEMPTS", 10)
    straight = run(tmp_path / "straight.zarr", {"x": [1]}, 100_000, study=needs_environment)
    run(store, {"x": [1]}, 10, study=needs_environment)
    monkeypatch.delenv("STUDY_SCALE")
    with pytest.raises(sweep.RunError, match="KeyError: 'STUDY_SCALE'"):
        run(store, {"x": [1]}, 100_000, study=needs_environment)
    assert sweep.status(store).done < 60_000
    monkeypatch.setenv("STUDY_SCALE", "2")
    assert_same(sweep.resume(store, study=needs_environment, retry_failed=True, client=client), straight)


def test_changing_outputs_are_failures_and_none_is_undefined(run, store):
    def fickle(rng, x):
        return {"y": None} if x < 3 else {"y": 1, "z": 2}

    run(store, {"x": [1]}, 5, study=fickle)
    summary = sweep.performance_summary(run(store, {"x": [3]}, 5, study=fickle), "y")
    assert (summary.undefined.values.tolist(), summary.failed.values.tolist()) == ([5, 0], [0, 5])
    assert "return every output each time" in sweep.failures(store)[0].traceback


def test_an_edited_study_is_refused_unless_vouched_for(run, store, tmp_path):
    file = tmp_path / "study.py"
    study = f"{file}:f"
    file.write_text("def f(rng, x):\n    return {'y': rng.random()}\n")
    run(store, {"x": 1}, 5, study=study)
    file.write_text("# New.\ndef f(rng, x):\n    'Documented.'\n    return {'y': rng.random()}  # same\n")
    run(store, {"x": 1}, 6, study=study)
    file.write_text("def f(rng, x):\n    value = rng.random()\n    return {'y': value}\n")
    before = snapshot(store)
    with pytest.raises(sweep.InputError, match=r"has changed.*--same-study"):
        run(store, {"x": 1}, 7, study=study)
    assert snapshot(store) == before
    run(store, {"x": 1}, 7, study=study, same_study=True)
    assert len({each["study_version"] for each in run(store, {"x": 1}, 8, study=study).attrs["runs"]}) == 2


def test_vouching_does_not_cover_other_outputs(run, store, monkeypatch):
    monkeypatch.setattr("sweep.engine.trial.MOST_ATTEMPTS", 10)
    run(store, {"x": 1}, 5, study=lambda rng, x: {"y": 1})
    before = snapshot(store)
    with pytest.raises(sweep.RunError, match=r"returned \['z'\], but its outputs are \['y'\]"):
        run(store, {"x": 1}, 10**5, study=lambda rng, x: {"z": 1}, same_study=True)
    labelled = sweep.Study(lambda rng, x: {"y": [1]}, outputs={"y": {"k": ["a"]}})
    with pytest.raises(sweep.InputError, match="holds the outputs"):
        run(store, {"x": 1}, 6, study=labelled, same_study=True)
    assert snapshot(store) == before
    (store / "y/c.0.0").unlink()
    assert sweep.repair(store, study=lambda rng, x: {"y": 2 - 1.0}, same_study=True, workers=1)
    assert sweep.open(store)["y"].sum() == 5


def test_a_wrong_cost_estimate_still_saves_work_as_it_goes(run, store, monkeypatch):
    from sweep.engine import tasks

    perform, sizes = tasks.perform, []

    def hurried(name, task, seconds):
        return perform(name, task, 0)

    def book(self, task, result, original=driver.Driver._book):
        sizes.extend(count for receipt in result.result() for _, count, _ in receipt.timings)
        original(self, task, result)

    monkeypatch.setattr(driver, "perform", hurried)
    monkeypatch.setattr(driver.Driver, "_book", book)
    ds = run(store, {"x": [1, 2]}, 6, study=sweep.Study(lambda rng, x: {"y": x}, cost=lambda x: 1e-9))
    assert (set(sizes), int(ds["y"].sum())) == ({1}, 18)
