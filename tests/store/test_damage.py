import contextlib
import itertools
import json
import random
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.store import layout, manifest, pieces, upkeep
from sweep.store.files import Directory
from tests.checks import assert_same, snapshot

GRID = {"n": [6, 30, 61], "p": [0.1, 0.5]}


def flip(path, seed=0):
    data, rng = bytearray(path.read_bytes()), random.Random(seed)
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


HARMS = {
    "flipped": flip,
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "emptied": lambda path: path.write_bytes(b""),
    "removed": Path.unlink,
}


@pytest.fixture
def copy(finished, store):
    return shutil.copytree(finished, store)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("key", ["p_mle/c.1.0.0.0", "done/c.1.0.0"])
def test_a_damaged_chunk_is_named_and_exactly_its_tile_is_repaired(cli, client, copy, finished, harm, key):
    HARMS[harm](copy / key)
    table = cli("table", copy, "mle")
    assert (table.status, table.out, key in table.err, "sweep verify --repair" in table.err) == (1, "", True, True)
    assert cli("table", copy, "mle", "--n", 61).status == 0
    listing = cli("verify", copy)
    assert (listing.status, listing.out.count(key)) == (1, 1)
    before = snapshot(copy)
    assert [damage.key for damage in sweep.repair(copy, client=client)] == [key]
    changed = [path.name for path, state in snapshot(copy).items() if before.get(path) != state]
    assert sum(name.startswith("c.") for name in changed) == 6
    assert_same(sweep.open(copy), sweep.open(finished))
    assert cli("verify", copy).status == 0


def test_no_flipped_bit_in_any_file_changes_a_value(client, copy, finished):
    expected = sweep.open(finished).compute()
    for seed, path in enumerate(path for path in sorted(copy.rglob("*")) if path.is_file()):
        original = path.read_bytes()
        flip(path, seed)
        with contextlib.suppress(sweep.DamageError):
            assert_same(sweep.open(copy), expected)
        assert str(path.relative_to(copy)) in [damage.key for damage in sweep.verify(copy)]
        path.write_bytes(original)


def test_a_purge_of_everything_but_one_manifest_is_noticed_and_mended(client, copy, finished):
    for path in list(copy.rglob("*")):
        if path.is_file() and path.name != "manifest-copy.json" and not path.name.startswith("ledger"):
            path.unlink()
    with pytest.raises(sweep.DamageError, match="is missing"):
        sweep.open(copy).done.compute()
    assert sweep.status(copy).damaged
    assert_same(sweep.resume(copy, client=client), sweep.open(finished))
    assert (sweep.verify(copy), bool(xr.open_zarr(copy).done.all())) == ([], True)


def test_a_chunk_that_is_older_than_its_done_is_noticed(run, store):
    run(store, GRID, 10)
    old = (store / "edges/c.0.0.0").read_bytes()
    run(store, GRID, 20)
    (store / "edges/c.0.0.0").write_bytes(old)
    with pytest.raises(sweep.DamageError, match="lacks values that were finished"):
        sweep.open(store).edges.compute()


def test_growing_mends_the_chunks_that_it_must_rewrite(run, store, finished):
    run(store, GRID, 10)
    flip(store / "edges/c.0.0.0")
    assert_same(run(store, GRID, 3000), sweep.open(finished))


class Killed(BaseException):
    pass


def test_growth_into_new_chunks_survives_a_stop_before_any_of_its_steps(run, store, tmp_path, finished, monkeypatch):
    pilot = run(tmp_path / "pilot.zarr", {"n": [30], "p": [0.5]}, 50).compute()
    old = manifest.load(Directory(str(tmp_path / "pilot.zarr")))
    monkeypatch.setattr(layout, "FEW_TILES", 1)
    grid = {"n": [30, 6, 61], "p": [0.5, 0.1]}
    new = layout.fitted(manifest.Manifest(**vars(old) | {"grid": grid, "replicates": 3000, "runs": old.runs * 2}))
    assert new.chunks != old.chunks
    for allowed in itertools.count():
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(tmp_path / "pilot.zarr", store)
        steps = iter(range(allowed))

        def limited(method, steps=steps):
            def step(*arguments, **options):
                if next(steps, None) is None:
                    raise Killed
                method(*arguments, **options)

            return step

        with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(Directory, "write", limited(Directory.write))
            patch.setattr(Directory, "delete", limited(Directory.delete))
            upkeep.prepare(Directory(str(store)), old, new, print)
            break
        kept = {"n": [30], "p": [0.5]}
        assert_same(sweep.open(store).sel(kept).isel(replicate=slice(50)), pilot)
        assert (xr.open_zarr(store).edges.sel(kept)[..., :50].values == pilot.edges.values).all()
        assert sweep.verify(store) == []
        if allowed % 5 == 0:
            assert_same(run(store, GRID, 3000), sweep.open(finished))
    assert allowed > 20


def test_a_stop_while_the_store_is_made_is_not_damage(run, store, finished, monkeypatch):
    write = Directory.write

    def write_until_the_root(self, key, *parts, **options):
        if key == "zarr.json":
            raise Killed
        write(self, key, *parts, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Directory, "write", write_until_the_root)
        with pytest.raises(Killed):
            run(store, GRID, 3000)
    assert sweep.verify(store) == []
    assert_same(run(store, GRID, 3000), sweep.open(finished))


@pytest.mark.parametrize("key", ["zarr.json", "n/c.0", "edges/zarr.json"])
def test_resuming_restores_missing_metadata(copy, key):
    (copy / key).unlink()
    assert [damage.key for damage in sweep.verify(copy)] == [key]
    sweep.resume(copy)
    assert sweep.verify(copy) == []


def test_a_run_clears_temporary_files_from_every_folder(run, copy):
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / ".left-by-a-kill.partial").touch()
    run(copy, GRID, 3001)
    assert list(copy.rglob("*.partial")) == []


def test_a_piece_with_any_flipped_bit_counts_as_not_run(run, store):
    run(store, {"x": 1}, 4, study=lambda rng, x: {"y": 1})
    files = Directory(str(store))
    stored = manifest.load(files)
    batch = pieces.Batch((0,), 4, 6, {"y": np.ones(2), "failed": np.zeros(2)})
    name = pieces.save(files, stored, (0, 0), [batch])
    path = store / pieces.FOLDER / name
    original = path.read_bytes()
    assert pieces.assemble(files, stored, (0, 0), [name])["done"].sum() == 6
    for seed in range(200):
        path.write_bytes(original)
        flip(path, seed)
        assert pieces.assemble(files, stored, (0, 0), [name])["done"].sum() == 4


def test_a_read_only_store_can_be_queried_but_not_grown(launch, copy):
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    program = (
        "import os, sys, ctypes\n"
        # Root ignores permissions until it gives up its capabilities.
        "word = ctypes.c_uint32\n"
        "if os.geteuid() == 0: ctypes.CDLL(None).capset((word * 2)(0x20080522, 0), (word * 6)())\n"
        "from sweep.cli import invoke\n"
        "grow = 'run --n 7 --p 0.5 --replicates 9'\n"
        "print([invoke([*line.split(), sys.argv[1]]) for line in ['table', 'status', 'verify', 'resume', grow]])\n"
    )
    output = launch.python("-c", program, copy).finish()[1]
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o755)
    assert output.splitlines()[-1] == "[0, 0, 0, 0, 1]"
    assert f"cannot write to {copy}: Permission denied" in output


def test_a_newer_format_is_refused(copy):
    root = json.loads((copy / "zarr.json").read_text())
    root["attributes"]["format_version"] = 2
    (copy / "zarr.json").write_text(json.dumps(root))
    for use in (sweep.open, sweep.resume, sweep.status, sweep.verify):
        with pytest.raises(sweep.InputError, match=r"format 2.*upgrade"):
            use(copy)


def test_a_store_of_format_1_opens_whole_and_grows(run, tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    assert sweep.verify(tmp_path / "gnp.zarr") == sweep.verify(tmp_path / "own.zarr") == []
    own = sweep.open(tmp_path / "own.zarr")
    assert own["y"].fillna(-1).values.tolist() == [[1, 1, 1], [-1, -1, -1]]
    assert "ZeroDivisionError" in sweep.failures(tmp_path / "own.zarr")[0].traceback
    grid = {"n": [5, 9], "p": [0.5]}
    straight = run(tmp_path / "straight.zarr", grid, 8, seed=3)
    assert_same(sweep.open(tmp_path / "gnp.zarr"), straight.isel(replicate=slice(4)))
    assert_same(run(tmp_path / "gnp.zarr", grid, 8), straight)
