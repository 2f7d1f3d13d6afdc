"""Other ways to draw G(n, p) degrees. Each takes (n, p, size)."""

import math

import igraph
import networkit
import networkx
import numba
import numpy as np
import rustworkx

networkit.setNumberOfThreads(1)
RNG = np.random.default_rng(0)


def with_rustworkx(n, p, size):
    graphs = (rustworkx.undirected_gnp_random_graph(n, p) for _ in range(size))
    return [list(map(graph.degree, range(n))) for graph in graphs]


def with_igraph(n, p, size):
    return [igraph.Graph.Erdos_Renyi(n, p).degree() for _ in range(size)]


def with_networkit(n, p, size):
    graphs = (networkit.generators.ErdosRenyiGenerator(n, p).generate() for _ in range(size))
    return [networkit.centrality.DegreeCentrality(graph).run().scores() for graph in graphs]


def with_networkx(n, p, size):
    return [list(networkx.fast_gnp_random_graph(n, p).degree) for _ in range(size)]


def with_numpy(n, p, size):
    batch, found = max(1, 2**20 // n**2), []
    for first in range(0, size, batch):
        upper = np.triu(RNG.random((min(batch, size - first), n, n), np.float32) < p, 1)
        found.append(upper.sum(axis=1) + upper.sum(axis=2))
    return np.concatenate(found)


@numba.njit
def _each_pair(n, p, size, rng):
    degrees = np.zeros((size, n), np.int32)
    for graph in range(size):
        for i in range(n):
            for j in range(i):
                edge = rng.random() < p
                degrees[graph, i] += edge
                degrees[graph, j] += edge
    return degrees


@numba.njit
def _skipping(n, p, size, rng):
    degrees, scale = np.zeros((size, n), np.int32), -1 / math.log1p(-p)
    for graph in range(size):
        i, j = 1, -1
        while True:
            j += 1 + int(rng.standard_exponential() * scale)
            while j >= i and i < n:
                i, j = i + 1, j - i
            if i >= n:
                break
            degrees[graph, i] += 1
            degrees[graph, j] += 1
    return degrees


def with_each_pair(n, p, size):
    return _each_pair(n, p, size, RNG)


def with_skips(n, p, size):
    return _skipping(n, p, size, RNG)


LIBRARIES = {"rustworkx": with_rustworkx, "igraph": with_igraph, "NetworKit": with_networkit, "networkx": with_networkx}
