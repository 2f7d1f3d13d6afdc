"""The errors that users are meant to see. Each says what is wrong and what to do."""

import difflib
from collections.abc import Iterable


class SweepError(Exception):
    """The base of every error that the command line prints without a traceback."""


class InputError(SweepError, ValueError):
    """A request that cannot be carried out. Nothing was changed."""


class DamageError(SweepError):
    """A file of a store is missing, corrupt or out of date."""


class BusyError(SweepError):
    """Another run is writing to the store."""


class RunError(SweepError):
    """A run stopped before it was complete. What had finished is in the store."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    choices = list(known)
    close = difflib.get_close_matches(name, choices, cutoff=0.5)
    nearest = sorted(close, key=lambda choice: sorted(choice) != sorted(name))  # swapped letters first
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} {name!r}; {hint}")
