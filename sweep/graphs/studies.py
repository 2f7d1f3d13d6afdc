"""The built-in studies: the paper's G(n, p), and G(n, m).

A study's version names its random streams and its arithmetic. Any change to a stored bit needs a new one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sweep.errors import InputError, unknown
from sweep.graphs.methods import batch_size, gnm_method, gnp_cost, gnp_method, pairs
from sweep.graphs.theory import ASSUMPTIONS, P_METHODS
from sweep.study import Grid, Outputs, Study, Value


def _outputs(p_methods: list[str]) -> Outputs:
    return {
        "statistic": {"p_method": [*p_methods], "assumption": [*ASSUMPTIONS]},
        "p_mle": {"assumption": [*ASSUMPTIONS]},
        "edges": {},
        "degree_variance": {},
        "binomial_statistic": {},
    }


def _gnp(rng: np.random.Generator, size: int, n: int, p: float) -> Mapping[str, Any]:
    from sweep.graphs import sampling, statistics

    return statistics.measure(sampling.draw_gnp(n, gnp_method(n, p), size, rng), p, estimated=False)


def _gnm(rng: np.random.Generator, size: int, n: int, m: int) -> Mapping[str, Any]:
    from sweep.graphs import sampling, statistics

    return statistics.measure(sampling.draw_gnm(n, m, gnm_method(n, m), size, rng), m / pairs(n), estimated=True)


def _seconds(n: int, sampling_nanoseconds: float) -> float:
    return (sampling_nanoseconds + 1.1 * n + 120) * 1e-9  # with the statistics and their storage


def _integers(name: str, values: list[Value], least: int) -> list[Value]:
    for value in values:
        if isinstance(value, str | bool) or value != int(value) or value < least:
            raise InputError(f"{name} must be an integer of at least {least}, not {value!r}")
    return [int(value) for value in values]


def _require(grid: Grid, *names: str) -> None:
    for name in grid:
        if name not in names:
            raise unknown("parameter", name, names)
    for name in names:
        if name not in grid:
            raise InputError(f"the grid has no values for {name}; this study needs {' and '.join(names)}")


def check_gnp_grid(grid: Grid) -> Grid:
    _require(grid, "n", "p")
    nodes = _integers("n", grid["n"], 3)
    for p in grid["p"]:
        if isinstance(p, str | bool) or not 0 < p < 1:
            raise InputError(f"p must be strictly between 0 and 1, not {p!r}")
    gnp_cost(max(nodes), min(map(float, grid["p"]), key=lambda p: abs(p - 0.5)))  # refuses a size past the limits
    return {"n": nodes, "p": grid["p"]}


def _check_gnm_grid(grid: Grid) -> Grid:
    _require(grid, "n", "m")
    nodes, edges = _integers("n", grid["n"], 3), _integers("m", grid["m"], 1)
    n, m = int(min(nodes)), int(max(edges))
    if m >= pairs(n):
        raise InputError(
            f"m = {m:,} must be under the {pairs(n):,} pairs of n = {n:,} nodes; "
            "every m is run with every n, so put graphs of very different sizes in separate stores"
        )
    gnm_method(int(max(nodes)), m)  # refuses a size past the limits
    return {"n": nodes, "m": edges}


GNP = Study(
    _gnp,
    name="gnp",
    version="1",
    batch=lambda n, p: batch_size(n, dense=gnp_cost(n, p)[2] > 0),
    outputs=_outputs(P_METHODS),
    check=check_gnp_grid,
    cost=lambda n, p: _seconds(n, gnp_cost(n, p)[0]),
    memory=lambda n, p: n * (500 if gnp_cost(n, p)[2] else 4),
    sequential=True,
    threads=True,
    may_fail=False,
)

GNM = Study(
    _gnm,
    name="gnm",
    version="1",
    batch=lambda n, m: batch_size(n, gnm_method(n, m).dense),
    outputs=_outputs(["estimated"]),  # G(n, m) has no p but the density
    check=_check_gnm_grid,
    cost=lambda n, m: _seconds(n, gnm_method(n, m).cost),
    memory=lambda n, m: 2600 * n + 2e7 if gnm_method(n, m).dense else 4 * n + 8 * min(m, pairs(n) - m),
    sequential=True,
    threads=True,
    may_fail=False,
)

BUILT_IN = {"gnp": GNP, "gnm": GNM}
