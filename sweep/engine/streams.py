"""Random streams. Each batch has its own, keyed by the seed, the cell's values and the batch's number."""

import hashlib
import json
import struct
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from sweep.study import Cell

_FOUR_WORDS = struct.Struct("<4Q")


class _Spawner(ISpawnableSeedSequence):
    """Makes `rng.spawn` follow the current stream, rather than count the calls that came before."""

    rng: np.random.Generator

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.zeros(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return np.random.SeedSequence(self.rng.bit_generator.random_raw(4).tolist()).spawn(n_children)


class Streams:
    """The streams of one cell. One generator is reused, as a new one would cost more than a cheap replicate."""

    def __init__(self, seed: int, cell: Cell) -> None:
        # 2 and 2.0 are one cell: an axis of integers can grow into one of floats.
        values = {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in cell.items()}
        self._key = hashlib.sha256(json.dumps([seed, values], sort_keys=True).encode()).digest()
        spawner = _Spawner()
        self._bits = np.random.SFC64(spawner)  # type: ignore[arg-type]
        self._rng = spawner.rng = np.random.Generator(self._bits)
        self._state: Any = self._bits.state

    def batch(self, number: int) -> np.random.Generator:
        digest = hashlib.blake2s(self._key + number.to_bytes(8, "little")).digest()
        self._state["state"]["state"] = _FOUR_WORDS.unpack(digest)
        self._bits.state = self._state
        return self._rng
