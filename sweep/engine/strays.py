"""Noticing a study that draws from some generator other than its `rng`.

Its results could not be repeated, and workers that start from copies of that generator would store
the same replicates several times over.
"""

import pickle
import random
from typing import Any

import numpy as np

from sweep.errors import InputError

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)


def state(generators: list[Any]) -> bytes:
    return pickle.dumps(generators)


def global_state() -> bytes:
    return state([np.random.get_state(), random.getstate()])


def refusal(source: str) -> InputError:
    return InputError(
        f"the study draws from {source}, so its replicates could not be repeated; take all randomness from `rng`, "
        "as in rng.normal(), scipy's random_state=rng or networkx's seed=rng"
    )
