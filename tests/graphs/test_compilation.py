import hashlib

import sweep

PROGRAM = """
import hashlib
from sweep.graphs.studies import GNP
import numpy as np
found = [GNP.function(np.random.default_rng(0), 100, n, p) for n, p in [(70, 0.3), (900, 0.002)]]
print(hashlib.sha256(b"".join(values.tobytes() for each in found for values in each.values())).hexdigest())
"""


def test_another_processor_with_nowhere_to_cache_gives_the_same_bits(launch, tmp_path):
    (tmp_path / "file").touch()
    unlike = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    native, generic = launch.python("-c", PROGRAM).finish(), launch.python("-c", PROGRAM, env=unlike).finish()
    assert native == generic
    assert native[0] == 0


def test_compiled_code_is_cached_outside_the_package(launch):
    sweep.sample_degrees(70, 0.3, 64)
    program = "import sweep; sweep.sample_degrees(70, 0.3, 64)"
    status, output = launch.python("-c", program, env={"NUMBA_DEBUG_CACHE": "1"}).finish()
    assert (status, "data loaded" in output, "data saved" in output) == (0, True, False)
    assert "__pycache__" not in output


def test_the_streams_are_pinned(run, tmp_path):
    """If this fails, give the study a new version. Never change a digest under the same one."""
    digests = []
    for grid in [
        {"n": [5, 64, 700, 2200], "p": [0.002, 0.3, 0.5, 0.981]},
        {"n": [20, 2200], "m": [1, 100, 180]},
        {"m": [9000, 400_000], "n": [1000, 2200]},
    ]:
        ds = run(tmp_path / f"{len(digests)}.zarr", grid, 130, seed=7).compute()
        digest = hashlib.sha256(b"".join(ds[name].values.tobytes() for name in ds.data_vars)).hexdigest()
        digests.append((ds.attrs["study"], ds.attrs["study_version"], digest[:16]))
    assert digests == [
        ("gnp", "1", "31508e87752894c9"),
        ("gnm", "1", "cf7aeaaa370ce282"),
        ("gnm", "1", "f3332235dbc985a7"),
    ]
