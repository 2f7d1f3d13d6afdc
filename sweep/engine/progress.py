"""Telling the user how a run is going: a live bar on a terminal or in a notebook, plain lines in a log."""

import sys
import time
from typing import Any

from sweep.units import duration


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, *, shown: bool) -> None:
        self._shown = shown
        self._bar: Any = None
        self._began = self._printed = time.monotonic()
        self._reason, self._waiting_since, self._told = "", 0.0, ""

    def note(self, text: str) -> None:
        if self._bar:
            self._bar.console.out(text, highlight=False)
        elif self._shown:
            say(text)

    def waiting(self, reason: str) -> None:
        """Say why nothing is running, once that has lasted a moment. An empty reason ends the wait."""
        if not (reason and self._reason):
            self._waiting_since = time.monotonic()
        self._reason = reason
        if not reason:
            self._told = ""
        elif reason != self._told and time.monotonic() - self._waiting_since > 2:
            self._told = reason
            self.note(reason)

    def start(self) -> None:
        self._began = self._printed = time.monotonic()
        if self._shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from rich import console, progress

            terminal = console.Console(stderr=True, force_jupyter=False, force_terminal=True)
            columns = progress.BarColumn(20), progress.TextColumn("{task.description}", markup=False)
            self._bar = progress.Progress(*columns, console=terminal, transient=True, refresh_per_second=2)
            self._bar.add_task("", total=1)
            self._bar.start()

    def update(self, done: int, total: int, new: int, share: float, seconds_left: float | None) -> None:
        """`share` is by cost, and `new` counts this run's replicates."""
        now = time.monotonic()
        left = "" if seconds_left is None else f", {duration(seconds_left)} left"
        text = f"{share:4.0%}  {done:,} of {total:,} replicates, {new / (now - self._began):,.0f}/s{left}"
        if self._bar:
            self._bar.update(0, completed=share, description=text)
        elif now - self._printed > min(60, max(2, (now - self._began) / 5)) and not self._reason:
            self._printed = now
            self.note(text)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
