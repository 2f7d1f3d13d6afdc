import json

import pytest

import sweep
from sweep.cli.config import read_config
from sweep.cli.values import parse_values
from tests.checks import assert_same


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("10, 20,1e3", [10, 20, 1000]),
        ("0.1:0.7:0.1", [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]),
        ("10:35:10", [10, 20, 30]),
        ("lin:0.1:0.9:5", [0.1, 0.3, 0.5, 0.7, 0.9]),
        ("lin:0:1:3", [0.0, 0.5, 1.0]),
        ("log:1e-3:0.1:5", [0.001, 0.00316, 0.01, 0.0316, 0.1]),
        ("log:3:5:9", [3, 4, 5]),
        ("ols,true", ["ols", True]),
    ],
)
def test_values_are_those_a_person_would_type(text, values):
    assert repr(parse_values("x", text)) == repr(values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--n 2 --p 0.5 --replicates 9", "at least 3"),
        ("--n ten --p 0.5 --replicates 9", "not 'ten'"),
        ("--n 5 --p nan --replicates 9", "p = nan"),
        ("--n 5 --p 0,5 --replicates 9", "between 0 and 1"),
        ("--n 5,5 --p 0.5 --replicates 9", "given twice"),
        ("--n 5 --p 0.1:0.9 --replicates 9", "START:STOP:STEP"),
        ("--n 5 --p 0.1:0.9:0 --replicates 9", "never takes"),
        ("--n 5 --p 0:1:1e-30 --replicates 9", "from 1 to 1,000,000 values"),
        ("--n 5 --p 0.5 --replicates 0", "replicates must"),
        ("--n 5 --p 0.5 --replicates many", "many"),
        ("--n 5 --p 0.5", "--replicates"),
        ("--n 5 --p 0.5 --replicate 9", "--replicates"),
        ("--grid x --replicates 9", "NAME=VALUES"),
        ("--grid x=1 --replicates 9 --study gone.py:f", "no file gone.py"),
        ("--config gone.toml", "No such file"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(cli, store, line, message):
    found = cli("run", store, *line.split())
    assert (found.status, found.out, found.err.count("\n"), store.exists()) == (2, "", 1, False)
    assert message in found.err


def test_a_sweep_file_as_windows_saves_it(cli, store, finished):
    config = store.with_name("sweep.toml")
    text = 'store = "a.zarr"\nreplicates = 10\n[grid]\nn = [6, "30,61"]\np = {start = 0.1, stop = 0.5, step = 0.4}\n'
    config.write_text(text + '[cluster]\nkind = "slurm"\ncores = 3\n', "utf-8-sig", newline="\r\n")
    plan = cli("run", "--config", config, "--dry-run").out
    assert all(word in plan for word in ("cells", "tasks", "core time", "bytes", "files", "--cpus-per-task=3"))
    assert cli("run", "--config", config, "--replicates", "3e3", "--workers", 1).status == 0
    assert_same(sweep.open(store), sweep.open(finished))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicats = 5", "'replicats'; did you mean 'replicates'"),
        ("[cluster]\nwall_time = '1h'", "did you mean 'walltime'"),
        ("p = {start = 0.1, stop = 0.5, setp = 0.1}", "did you mean 'step'"),
        ("p = {start = 0.1, stop = 0.5}", "either step or count"),
        ("[grid]\nn = [5]\nreplicates = 9", "under \\[grid\\]"),
        ("seed = 'one'", "must be a number"),
        ("n = [5,", "cannot read"),
    ],
)
def test_mistakes_in_a_sweep_file(tmp_path, text, message):
    (tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(sweep.InputError, match=message):
        read_config(tmp_path / "sweep.toml")


def test_growing_needs_only_what_is_new(cli, store, finished):
    for line in ["--n 6 --n 30 --p 0.1,0.5 --replicates 10", "--n 61", "--replicates 3,000"]:
        assert cli("run", store, *line.split()).status == 0
    assert_same(sweep.open(store), sweep.open(finished))
    assert "sweep run --config a.toml" in cli("run", "a.toml").err


def test_status(cli, finished):
    found = json.loads(cli("status", finished, "--json").out)
    assert (found["done"], found["complete"], found["live"]) == (18_000, True, False)
    assert found["cells"][0] == {"n": 6, "p": 0.1, "done": 3000}
    assert "18,000 of 18,000 done" in cli("status", finished).out


def test_help_and_status_load_nothing_heavy(launch, finished):
    program = (
        "import sys; from sweep.cli import invoke\n"
        "def loaded(): print('loaded', sorted({'numpy', 'numba', 'distributed', 'xarray'} & set(sys.modules)))\n"
        "invoke(['--help']); loaded(); invoke(['status', sys.argv[1]]); invoke(['resume', sys.argv[1]]); loaded()"
    )
    output = launch.python("-c", program, finished).finish()[1]
    assert [line for line in output.splitlines() if line.startswith("loaded")] == ["loaded []", "loaded ['numpy']"]
