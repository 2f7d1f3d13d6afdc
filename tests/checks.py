"""Comparisons that many tests make."""

import numpy as np


def assert_same(found, expected):
    """The same labels, and the same bits in every value."""
    found, expected = found.compute(), expected.compute()
    assert found.equals(expected)
    for name in expected.data_vars:
        assert found[name].values.tobytes() == expected[name].values.tobytes(), name


def assert_within(measured, expected, error, allowed=4.5):
    z = np.abs(np.asarray(measured, float) - expected) / error
    assert np.all(z < allowed), f"{measured} is {np.max(z):.1f} standard errors from {expected}"


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
