import os
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass
class Usage:
    seconds: float
    megabytes: float  # the peak of the process itself, or of its largest child

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def seconds_each(draw, budget=0.1):
    """The best of three timings of `draw(size)`, for each item, at a size that takes about the budget."""
    draw(1)
    size = 1
    while (taken := timed(draw, size)) < budget / 4:
        size *= 4
    return min(taken, timed(draw, size), timed(draw, size)) / size


def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def python(*arguments, **options):
    """A whole process."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return Usage(time.perf_counter() - began, usage.ru_maxrss / 1000)


def command(*arguments, **options):
    return python("-m", "sweep", *arguments, *["--quiet"] * (arguments[0] in ("run", "resume")), **options)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
