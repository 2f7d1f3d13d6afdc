import math
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import sweep
from sweep.engine import driver, plan
from sweep.store import layout
from tests.checks import assert_same, snapshot

GRID = {"n": [6, 30, 61], "p": [0.1, 0.5]}


def test_plain_xarray_reads_the_store(finished):
    plain, ours = xr.open_zarr(finished), sweep.open(finished)
    assert plain["statistic"].dims == ("n", "p", "p_method", "assumption", "replicate")
    assert plain["p_mle"].dims == ("n", "p", "assumption", "replicate")
    assert plain["done"].all()
    assert plain.attrs == ours.attrs
    for name in ours.data_vars:
        np.testing.assert_array_equal(plain[name], ours[name])


@pytest.mark.parametrize("workers", [1, 3])
def test_any_worker_count_gives_the_same_values(store, finished, workers):
    assert_same(sweep.run(store, GRID, 3000, workers=workers), sweep.open(finished))


def test_seeds_and_cells_have_their_own_streams(run, store, finished):
    other = run(store, {"n": [30], "p": [0.5, math.nextafter(0.5, 1)]}, 3000, seed=1).edges.values[0]
    first = sweep.open(finished).edges.sel(n=30, p=0.5).values
    assert np.abs(np.corrcoef([first, *other])[np.triu_indices(3, 1)]).max() < 4.5 / math.sqrt(3000)


def test_the_client_is_left_open_and_clean(run, store, client):
    run(store, GRID, 10)
    assert client.submit(abs, -1).result() == 1
    assert "sweep" not in client.run_on_scheduler(lambda dask_scheduler: str(list(dask_scheduler.worker_plugins)))


def test_asking_again_or_for_less_changes_nothing_and_starts_no_cluster(finished):
    before, nowhere = snapshot(finished), {"scheduler": "no-such-scheduler-file"}
    sweep.run(finished, GRID, 3000, **nowhere)
    sweep.resume(finished, **nowhere)
    assert sweep.run(finished, {"n": 30, "p": 0.5}, 5, **nowhere).done.shape == (3, 2, 3000)
    assert snapshot(finished) == before


def test_growing_leaves_old_chunks_alone_and_adds_provenance(run, store):
    run(store, {"n": [30], "p": [0.5]}, 3000, seed=4)
    before = {path: state for path, state in snapshot(store).items() if re.fullmatch(r"c(\.\d){3,}", path.name)}
    ds = run(store, {"n": [6], "p": [0.1]}, 10)
    assert len(before) == 6
    assert before.items() <= snapshot(store).items()
    assert (ds.n.values.tolist(), ds.p.values.tolist(), bool(ds.done.all())) == ([6, 30], [0.1, 0.5], True)
    first, second = ds.attrs["runs"]
    assert second["request"] == {"grid": {"n": [6], "p": [0.1]}, "replicates": 10, "seed": 4}
    assert first["time"] < second["time"]
    assert second["software"]["numpy"] == np.__version__


def test_a_pilot_grows_to_a_million_in_few_files_and_its_dataset_still_works(run, store, tmp_path):
    grid = {"n": [5, 8], "p": [0.3]}
    pilot = run(store, grid, 100)
    grown = run(store, grid, 10**6)
    assert sweep.status(store).files < 80
    assert_same(pilot, grown.isel(replicate=slice(100)))
    assert_same(grown, run(tmp_path / "straight.zarr", grid, 10**6))
    np.testing.assert_array_equal(xr.open_zarr(store).edges, grown.edges)


def test_a_dataset_does_not_read_a_store_that_took_its_place(run, store):
    old = run(store, GRID, 10)
    store.rename(store.with_name("moved"))
    run(store, GRID, 10, seed=1)
    with pytest.raises(sweep.InputError, match="replaced"):
        old.compute()


requests = st.tuples(
    st.lists(st.sampled_from(GRID["n"]), min_size=1, unique=True),
    st.lists(st.sampled_from(GRID["p"]), min_size=1, unique=True),
    st.integers(1, 3000),
    st.sampled_from([700, 1024, 1 << 18]),  # replicates in a tile
    st.sampled_from([1, 4, 64]),  # tiles before cells share one
    st.sampled_from([1e-4, 1.0]),  # seconds in a task
)


@settings(max_examples=15)
@given(steps=st.lists(requests, min_size=1, max_size=3))
def test_any_order_growth_and_chunking_gives_the_same_values(run, finished, steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for n, p, replicates, tile, few, seconds in steps:
            patch.setattr(layout, "TILE_REPLICATES", tile)
            patch.setattr(layout, "FEW_TILES", few)
            patch.setattr(driver, "task_seconds", lambda *_, seconds=seconds: seconds)
            patch.setattr(plan, "FOLD_INTERVAL", 0.01)
            ds = run(Path(folder, "a.zarr"), {"p": p, "n": n}, replicates)
        nodes, probabilities = (sorted({value for step in steps for value in step[k]}) for k in (0, 1))
        expected = sweep.open(finished).sel(n=nodes, p=probabilities)
        assert_same(ds, expected.isel(replicate=slice(max(step[2] for step in steps))))
        assert sweep.verify(Path(folder, "a.zarr")) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"grid": {"n": [6], "m": [3]}}, "'gnp', not 'gnm'"),
        ({"study": lambda rng, n, p: {"x": 1}}, "'gnp', not '<lambda>'"),
    ],
)
def test_another_seed_or_study_is_refused(run, finished, changes, message):
    before = snapshot(finished)
    with pytest.raises(sweep.InputError, match=message):
        run(finished, **{"grid": GRID, "replicates": 5000} | changes)
    assert snapshot(finished) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grid": {"n": [2], "p": [0.5]}}, "n must be an integer of at least 3, not 2"),
        ({"grid": {"n": [5.5], "p": [0.5]}}, "not 5.5"),
        ({"grid": {"n": [5], "p": [1]}}, "strictly between 0 and 1"),
        ({"grid": {"n": [5], "p": [math.nan]}}, "p = nan"),
        ({"grid": {"n": [5, 5.0], "p": [0.5]}}, "given twice"),
        ({"grid": {"n": [], "p": [0.5]}}, "no values"),
        ({"grid": {"n": [5]}}, "no values for p"),
        ({"grid": {"n": [5], "pp": [0.5]}}, "did you mean 'p'"),
        ({"grid": {"n": [5], "m": [10]}}, "under the 10 pairs"),
        ({"grid": {"n": [10**6], "p": [1e-6, 0.5]}}, "too dense"),
        ({"grid": {"n": range(3, 10**12), "p": [0.5]}}, "past the limit"),
        ({"replicates": 0}, "replicates must"),
        ({"replicates": 10**12}, "past the limit of 2,000,000 files"),
        ({"seed": -1}, "seed must"),
        ({"workers": 0}, "workers must"),
        ({"worker": 2}, "did you mean 'workers'"),
        ({"cluster": "slrum"}, "did you mean 'slurm'"),
        ({"jobs": 2}, "jobs does not apply to the local cluster"),
        ({"cluster": "slurm", "memory": "50MB"}, "of memory"),
        ({"scheduler": "nowhere.json"}, "neither"),
    ],
)
def test_bad_input_leaves_nothing_on_disk(tmp_path, changes, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.run(tmp_path / "new" / "a.zarr", **{"grid": GRID, "replicates": 10} | changes)
    assert not list(tmp_path.iterdir())


def test_a_request_that_cannot_fit_the_disk_is_refused(store, monkeypatch):
    monkeypatch.setattr("sweep.store.files.Directory.free_bytes", lambda self: 10**6)
    with pytest.raises(sweep.InputError, match=r"of disk, and .* has 1.0 MB free"):
        sweep.run(store, GRID, 10**5)


@pytest.mark.parametrize("other", ["a.zarr", "a.zarr/notes.txt", "a.zarr/zarr.json", "a.zarr/journal/2020.txt"])
def test_a_path_that_holds_something_else_is_left_alone(tmp_path, store, other):
    (tmp_path / other).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / other).write_text('{"attributes": {}}')
    before = snapshot(tmp_path)
    with pytest.raises(sweep.InputError, match="choose another path"):
        sweep.run(store, GRID, 10)
    assert snapshot(tmp_path) == before


def test_a_dry_run_predicts_the_store(run, store):
    estimate = sweep.dry_run(store, GRID, 2000)
    assert not store.exists()
    run(store, GRID, 2000)
    status = sweep.status(store)
    assert (estimate.cells, estimate.replicates, estimate.files) == (6, status.done, status.files)
    assert estimate.bytes / 2 < status.bytes <= estimate.bytes
    assert sweep.dry_run(store, GRID, 2500).replicates == 6 * 500


@pytest.mark.parametrize(("side", "replicates"), [(1, 10**8), (10, 10**6), (100, 1000), (100, 10**4)])
def test_large_sweeps_make_few_files(store, side, replicates, monkeypatch):
    monkeypatch.setattr("sweep.store.files.Directory.free_bytes", lambda self: math.inf)
    grid = {"n": range(10, 10 + side), "p": np.linspace(0.1, 0.9, side)}
    assert sweep.dry_run(store, grid, replicates).files < 3500


def test_a_script_needs_no_main_guard(launch, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sweep\n"
        "print('started')\n"
        "def f(rng, x):\n"
        "    return {'y': x}\n"
        "a = int(sweep.run('a.zarr', {'n': 5, 'p': 0.5}, 10).done.sum())\n"
        "print(a, int(sweep.run('b.zarr', {'x': [1, 2]}, 10, study=f, progress=False).y.sum()))\n"
    )
    status, output = launch.python("script.py").finish()
    assert (status, output.count("started"), output.splitlines()[-1]) == (0, 1, "10 30")
    assert "dashboard: http://127.0.0.1:" in output
    assert "\x1b" not in output


def test_a_notebook_with_a_study_defined_in_it(launch, tmp_path):
    (tmp_path / "notebook.py").write_text("""
from jupyter_client.manager import KernelManager
kernel = KernelManager(transport="ipc", ip="kernel")
kernel.start_kernel()
client = kernel.client()
client.wait_for_ready()
for cell in [
    "import sweep, numpy as np; sweep.run('a.zarr', {'n': 5, 'p': 0.5}, 10)",
    "def f(rng, x): return {'y': np.sqrt(x)}",
    "sweep.run('b.zarr', {'x': 4}, 10, study=f)",
    "def f(rng, x):\\n    # only a comment is new\\n    return {'y': np.sqrt(x)}",
    "print('total', int(sweep.run('b.zarr', {'x': 4}, 10, study=f).y.sum()))",
]:
    assert client.execute_interactive(cell, timeout=100)["content"]["status"] == "ok"
kernel.shutdown_kernel(now=True)
""")
    status, output = launch.python("notebook.py", env={"PYTHONWARNINGS": "", "IPYTHONDIR": str(tmp_path)}).finish()
    assert (status, "total 20" in output) == (0, True), output
