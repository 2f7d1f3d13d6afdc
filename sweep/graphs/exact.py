"""Every graph on a few nodes, counted by its edges and its spread.

Settle one node at a time. All that matters of the others is the degrees they have so far, so nodes
of equal degree are interchangeable, and a choice of neighbours is only how many to take of each.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sweep.errors import InputError
from sweep.graphs.methods import pairs

MOST_NODES = 15

Floats = NDArray[np.float64]
Degrees = tuple[int, ...]


@dataclass(frozen=True)
class Census:
    n: int
    edges: Floats
    spread: Floats
    graphs: Floats  # how many have those edges and that spread

    def probabilities(self, p: float) -> Floats:
        return self.graphs * p**self.edges * (1 - p) ** (pairs(self.n) - self.edges)


def _choices(degrees: Degrees) -> Iterator[tuple[Degrees, int, int, int]]:
    """For each way to settle the first node: the others' degrees, its new edges, the new wedges, the ways.

    A wedge is two edges that meet, so Σx² = 2·wedges + 2·edges.
    """
    own, *others = degrees
    groups = sorted(Counter(others).items())
    for taken in itertools.product(*(range(size + 1) for _, size in groups)):
        after: Degrees = ()
        wedges, ways, edges = 0, 1, sum(taken)
        for (degree, size), k in zip(groups, taken, strict=True):
            after += (degree,) * (size - k) + (degree + 1,) * k
            wedges += degree * k
            ways *= math.comb(size, k)
        yield after, edges, wedges + own * edges + pairs(edges), ways


def require_countable(n: int) -> None:
    if n > MOST_NODES:
        raise InputError(f"exact results reach n = {MOST_NODES}, not {n}; simulate larger graphs with `sweep run`")


@functools.cache
def census(n: int) -> Census:
    require_countable(n)
    levels = [{(0,) * n}]
    for _ in range(n - 1):
        levels.append({after for degrees in levels[-1] for after, *_ in _choices(degrees)})
    # tables[degrees][e, w]: the ways to add e edges among those nodes, and with them w wedges.
    tables = dict.fromkeys(levels.pop(), np.ones((1, 1)))
    for level in reversed(levels):
        later, tables = tables, {}
        for degrees in level:
            r = len(degrees)
            table = tables[degrees] = np.zeros((pairs(r) + 1, (r - 1) * sum(degrees) + r * pairs(r - 1) + 1))
            for after, edges, wedges, ways in _choices(degrees):
                rows, columns = later[after].shape
                table[edges : edges + rows, wedges : wedges + columns] += ways * later[after]
    (table,) = tables.values()
    m, w = np.nonzero(table)
    return Census(n, m.astype(float), (n * (2 * w + 2 * m) - 4 * m * m) / n, table[m, w])
