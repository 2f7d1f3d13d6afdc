import json
import math

import networkx as nx
import numpy as np
import pytest

import sweep
from sweep.graphs import null
from tests.checks import assert_within
from tests.references import every_graph, mahalanobis


def assert_level(rejected, level=0.05):
    assert_within(np.mean(rejected), level, math.sqrt(level * (1 - level) / len(rejected)), allowed=3.5)


@pytest.mark.parametrize("shows_isolated", [True, False])
def test_the_simulated_tails_against_every_graph(shows_isolated):
    observed, degrees = np.array([3, 2, 2, 1, 1, 1]), every_graph(6)
    alike = degrees[(degrees.sum(axis=1) == 10) & (shows_isolated | (degrees > 0).all(axis=1))]
    law = (null.known_nodes if shows_isolated else null.connected_nodes)(6, 5)
    tails = null.tails(law, null.wedges(observed), np.random.default_rng(0))
    squares = (alike**2).sum(axis=1)
    assert_within([tails.lower, tails.upper], [np.mean(squares <= 20), np.mean(squares >= 20)], 0.5 / math.sqrt(9999))


def test_edge_lists_of_mean_degree_2_are_rejected_at_the_level(tmp_path, monkeypatch):
    monkeypatch.setattr(null, "MOST_SIMULATIONS", 199)
    rejected = []
    for seed in range(400):
        edges = nx.fast_gnp_random_graph(300, 2 / 299, seed).edges
        (tmp_path / "g.txt").write_text("".join(f"{a} {b}\n" for a, b in edges))
        rejected.append(sweep.test_graph(tmp_path / "g.txt", seed=seed).p_value <= 0.05)
    assert_level(rejected)


@pytest.mark.parametrize(
    ("n", "p", "shows_isolated"),
    [
        (3000, 2 / 3000, False),
        (5000, 0.4 / 5000, False),
        (2000, 6 / 2000, False),
        (3000, 2 / 3000, True),
        (400, 0.5, True),
    ],
)
def test_the_moments_hold_the_level_in_each_tail(n, p, shows_isolated):
    found = []
    for degrees in sweep.sample_degrees(n, p, 4000, rng=1):
        m = int(degrees.sum()) // 2
        law = null.known_nodes(n, m) if shows_isolated else null.connected_nodes(int(np.count_nonzero(degrees)), m)
        found.append(null.by_moments(law, int(degrees @ degrees) // 2 - m))
    assert_level([tails.lower <= 0.025 for tails in found], 0.025)
    assert_level([tails.upper <= 0.025 for tails in found], 0.025)


def test_huge_and_nearly_empty_graphs_are_not_rejected_for_one_wedge():
    assert null.by_moments(null.known_nodes(10**7, 1000), 1).upper == pytest.approx(1 - math.exp(-0.2), abs=0.03)
    almost_a_matching = null.connected_nodes(2 * 10**5 - 10, 10**5)
    tails = null.by_moments(almost_a_matching, 10)
    assert (almost_a_matching.mean, min(tails.lower, tails.upper) > 0.5) == (pytest.approx(10, abs=0.01), True)


def test_both_directions_and_the_papers_figures():
    assert "too even" in str(sweep.test_graph(nx.cycle_graph(30)))
    graph = nx.karate_club_graph()
    result, degrees = sweep.test_graph(graph), np.array([degree for _, degree in graph.degree])
    assert (result.direction, result.p_value, result.nodes, result.edges) == ("uneven", 2 / 10_000, 34, 78)
    assert result.degree_variance == pytest.approx(degrees.var())
    assert result.chi_square["dependence"]["statistic"] == pytest.approx(mahalanobis(degrees, 78 / 561, "dependence"))
    assert result.p_estimates["moment"] == 78 / 561


def test_it_is_seeded():
    graph = nx.gnm_random_graph(40, 100, seed=1)
    assert sweep.test_graph(graph) == sweep.test_graph(graph) != sweep.test_graph(graph, seed=1)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.empty_graph(5), {}, "empty"),
        ([], {}, "empty"),
        (nx.complete_graph(5), {}, "complete"),
        ([3, 3, 1, 1], {}, "no graph has these degrees"),
        ([1, 1, 1], {}, "odd"),
        ([1.5, 1, 0.5], {}, "1.5 is not a whole number"),
        ([1, 1, 0, 0], {"nodes": 3}, "has 4"),
        ([[0, 1, 1], [1, 0, 0]], {}, "square"),
        (list(nx.path_graph(5).degree), {}, "each node with its degree"),
        ([(0, 1), 2], {}, "a row of nodes"),
        ([1, 1, 0], {"seed": -1}, "seed must be an integer from 0"),
        ([1, 1, 0], {"format": "edge"}, "did you mean 'edges'"),
        ([(0, 1), (1, 2)], {"columns": "1,2,3"}, "--columns takes"),
        (nx.Graph([(0, 1), (0, 2), (1, 2, {"weight": 0})]), {}, "complete .*kept 1 edge of weight 0"),
        (object(), {}, "give a file"),
        ("no-such-file.csv", {}, "No such file"),
    ],
)
def test_what_cannot_be_tested(graph, options, message):
    with pytest.raises(sweep.InputError, match=message):
        sweep.test_graph(graph, **options)


def test_the_command(cli, tmp_path):
    (file := tmp_path / "g.csv").write_text("1,2\n2,3\n3,1\n3,4\n4,4\n")
    found = json.loads(cli("test", file, "--json", "--nodes", 8, "--plot", tmp_path / "g.svg").out)
    assert (found["nodes"], found["edges"], found["degree_variance"], 0 < found["p_value"] <= 1) == (8, 4, 1.25, True)
    assert "observed" in (tmp_path / "g.svg").read_text()
    text = cli("test", file).out
    assert (text[:4], "Only the degrees" in text, "dropped 1 loop" in text) == ("p = ", True, True)


def test_the_command_takes_columns_and_a_plot_before_the_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.csv").write_text("t,a,b\n10,1,2\n10,2,3\n20,3,1\n20,3,4\n")
    text = cli("test", "--columns", "a,3", "--plot", "g.csv").out
    assert ("nodes from columns 2 (a) and 3 (b)" in text, (tmp_path / "g-degrees.png").exists()) == (True, True)
