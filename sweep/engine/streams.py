"""Random streams. Each batch has its own, keyed by the seed, the cell's values and the batch's number.

The seed and the cell are hashed to a Philox key. Philox's block at the batch's number is then the state
of an SFC64 generator, so any batch can be reached at once, and many can be seeded in one call.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from sweep.study import Cell

Streams = Iterator[np.random.Generator]


class _Spawner(ISpawnableSeedSequence):
    """Makes `rng.spawn` follow the current stream, rather than count the calls that came before."""

    bits: np.random.BitGenerator

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.zeros(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return np.random.SeedSequence(self.bits.random_raw(4).tolist()).spawn(n_children)


def streams(seed: int, cell: Cell, first: int) -> Streams:
    """For batches first, first + 1, … One generator is reused: a new one costs more than a cheap replicate."""
    # 2 and 2.0 are one cell: an axis of integers can grow into one of floats.
    values = {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in cell.items()}
    key = hashlib.sha256(json.dumps([seed, values], sort_keys=True).encode()).digest()
    source = np.random.Philox(key=np.frombuffer(key[:16], "<u8"), counter=first)
    spawner: Any = _Spawner()
    bits = spawner.bits = np.random.SFC64(spawner)
    rng, state = np.random.Generator(bits), bits.state
    inner: Any = state["state"]
    count = 1
    while True:
        for inner["state"] in source.random_raw((count, 4)):
            bits.state = state
            yield rng
        count = min(2 * count, 1024)
