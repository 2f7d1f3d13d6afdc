"""Is this graph Erdős–Rényi, as far as its degrees can tell?"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from sweep.engine.grid import whole_number
from sweep.errors import InputError
from sweep.graphs import null, statistics
from sweep.graphs.methods import MOST_NODES, pairs
from sweep.graphs.theory import ASSUMPTIONS, binomial_freedom
from sweep.observed.files import read_graph
from sweep.observed.hints import Hints
from sweep.observed.objects import from_object
from sweep.observed.simple import Integers, Observed, require_size


@dataclass(frozen=True)
class GraphTest:
    """What `test_graph` returns. Printing it gives the verdict in words."""

    p_value: float  # two-sided, for the degree variance
    direction: str  # "uneven" or "even": the side of the expected variance that the graph is on
    nodes: int  # seen or stated
    edges: int
    density: float
    degree_variance: float
    expected_variance: float
    simulations: int  # behind the p-value; 0 if it comes from exact moments
    isolated_known: bool
    nodes_assumed: int  # by the estimates and the χ² tests: with the isolated nodes that an edge list likely hides
    p_estimates: dict[str, float]
    chi_square: dict[str, dict[str, float] | None]  # statistic, df and p_value of each of the paper's tests
    changes: list[str]  # what was done to make the graph simple
    reading: list[str]  # how a table was taken, where there was a choice: its title and columns
    degrees: Integers = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "degrees"}

    def __str__(self) -> str:
        rejected = f"the degrees are too {self.direction} for an Erdős–Rényi graph"
        verdict = rejected if self.p_value <= 0.05 else "the degrees are consistent with an Erdős–Rényi graph"
        basis = f"{self.simulations:,} simulated G(n, m) graphs" if self.simulations else "the exact moments of G(n, m)"
        rows = {
            "nodes": f"{self.nodes:,}"
            + ("" if self.isolated_known else " seen; isolated ones are allowed for (--nodes)"),
            "edges": f"{self.edges:,}",
            "degree variance": f"{self.degree_variance:.6g}, against {self.expected_variance:.6g} from {basis}",
            "read": "; ".join(self.reading),
            "made simple": "; ".join(self.changes) or "nothing to change; any direction is ignored",
            "estimates of p": ", ".join(f"{value:.4g} ({name})" for name, value in self.p_estimates.items()),
        }
        for name, test in self.chi_square.items():
            told = test and f"{test['statistic']:.6g} on {test['df']:,} df, {_p(test['p_value'])}"
            rows[f"χ², {name}"] = told or "undefined: too few categories"
        hidden = f" They and the estimates assume {self.nodes_assumed:,} nodes." * (self.nodes_assumed != self.nodes)
        return "\n".join(
            [
                f"{_p(self.p_value)} (two-sided): at the 5% level, {verdict}.",
                "Only the degrees were tested, not clustering or any other structure.\n",
                *(f"{name:<18}{text}" for name, text in rows.items() if text),
                f"\nThe χ² tests are the paper's, and only roughly hold their level.{hidden}",
            ]
        )


def _p(value: float) -> str:
    return "p < 1e-10" if value < 1e-10 else f"p = {value:.3g}"


def _with_stated_nodes(graph: Observed, nodes: int) -> Observed:
    nodes, seen = whole_number("nodes", nodes, 3, MOST_NODES), len(graph.degrees)
    if nodes < seen:
        raise InputError(f"nodes is {nodes:,}, but the graph has {seen:,}")
    return replace(graph, degrees=np.pad(graph.degrees, (0, nodes - seen)), shows_isolated=True)


def _require_testable(graph: Observed, n: int, m: int) -> None:
    if not m:
        raise InputError("the graph is empty: with no edges, its degrees cannot be tested")
    require_size(n)
    if m == pairs(n):
        hint = "" if graph.shows_isolated else "; if it has isolated nodes too, give the true count with --nodes"
        changes = f" ({'; '.join(graph.changes)})" if graph.changes else ""
        raise InputError(
            f"the graph is complete{changes}: it is the only one with {n:,} nodes and {m:,} edges, "
            f"so it cannot be tested{hint}"
        )


def _chi_square(statistic: float, freedom: int) -> dict[str, float] | None:
    if freedom < 1:
        return None
    return {
        "statistic": float(statistic),
        "df": freedom,
        "p_value": float(special.chdtrc(freedom, statistic)),
    }


def _listed(columns: str | int | Iterable[str | int] | None) -> tuple[str, ...]:
    if columns is None:
        return ()
    listed = str(columns).split(",") if isinstance(columns, str) or not isinstance(columns, Iterable) else columns
    return tuple(str(column).strip() for column in listed)


def test_graph(
    graph: Any,
    *,
    nodes: int | None = None,
    seed: int = 0,
    format: str | None = None,
    header: bool | None = None,
    columns: str | int | Iterable[str | int] | None = None,
) -> GraphTest:
    """Compare a graph's degree variance with that of random graphs with as many nodes and edges.

    Args:
        graph: A file, a degree sequence, a networkx or igraph graph, a dense or sparse adjacency matrix, or
            edges as a DataFrame or a list of pairs.
        nodes: The true number of nodes. An edge list cannot show isolated ones; without this, the test is
            conditional on the nodes that it does show, and still holds its level.
        seed: For the simulated graphs.
        format: What a file or table holds, if it is unclear: edges, matrix, degrees, mtx, graphml, gml or pajek.
        header: Whether a file's first row is a header, if it is unclear.
        columns: The two columns of nodes, or the one of degrees, by name or by position from 1.

    >>> test_graph([9, 1, 1, 1, 1, 1, 1, 1, 1, 1]).direction
    'uneven'
    """
    seed, hints = whole_number("seed", seed, 0, 2**64 - 1), Hints(format, header, _listed(columns))
    read = read_graph(Path(graph), hints) if isinstance(graph, str | os.PathLike) else from_object(graph, hints)
    read = read if nodes is None else _with_stated_nodes(read, nodes)
    n, m, connected = len(read.degrees), int(read.degrees.sum()) // 2, int(np.count_nonzero(read.degrees))
    _require_testable(read, n if read.shows_isolated else connected, m)
    law = null.known_nodes(n, m) if read.shows_isolated else null.connected_nodes(connected, m)
    wedges = null.wedges(read.degrees)
    tails = null.tails(law, wedges, np.random.default_rng(seed))

    assumed = min(max(n, law.n), MOST_NODES)
    degrees, density = np.pad(read.degrees, (0, assumed - n)), m / pairs(assumed)
    measured = statistics.measure(degrees.astype(np.int32)[None], density, estimated=True)
    tests = {
        name: _chi_square(value, assumed - 1)
        for name, value in zip(ASSUMPTIONS, measured["statistic"][0, 0], strict=True)
    }
    tests["binomial"] = _chi_square(
        measured["binomial_statistic"][0], binomial_freedom(assumed, density, estimated=True)
    )
    variance = (2 * n * (wedges + m) - 4 * m * m) / n**2
    return GraphTest(
        p_value=min(1.0, 2 * min(tails.lower, tails.upper)),
        direction="uneven" if tails.upper < tails.lower else "even",
        nodes=n,
        edges=m,
        density=m / pairs(n),
        degree_variance=variance,
        expected_variance=variance + 2 * (tails.mean - wedges) / n,
        simulations=tails.simulations,
        isolated_known=read.shows_isolated,
        nodes_assumed=assumed,
        p_estimates={"moment": density} | dict(zip(ASSUMPTIONS, measured["p_mle"][0].tolist(), strict=True)),
        chi_square=tests,
        changes=read.changes,
        reading=read.reading,
        degrees=read.degrees,
    )


test_graph.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it wherever it is imported
