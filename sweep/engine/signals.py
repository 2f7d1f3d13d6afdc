"""Letting SIGTERM and SIGHUP unwind a run as Ctrl-C does."""

import contextlib
import signal
import threading
from collections.abc import Iterator


def _exit(number: int, frame: object) -> None:
    raise SystemExit(128 + number)


@contextlib.contextmanager
def orderly_termination() -> Iterator[None]:
    """Signals that the program already handles or ignores, as under nohup, are left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [s for s in (signal.SIGTERM, signal.SIGHUP) if in_main_thread and signal.getsignal(s) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
