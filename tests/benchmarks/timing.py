import subprocess
import sys
import time
from dataclasses import dataclass

_STOPWATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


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
    while timed(draw, size) < budget / 4 or (taken := timed(draw, size)) < budget / 4:  # twice: it may have compiled
        size *= 4
    return min(taken, timed(draw, size), timed(draw, size)) / size


def timed(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def python(*arguments, **options):
    """A whole process. A small one starts it, as a child's peak memory begins at its parent's size."""
    command = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *map(str, arguments)]
    return Usage(*map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout.split()))


def command(*arguments, **options):
    return python("-m", "sweep", *arguments, *["--quiet"] * (arguments[0] in ("run", "resume")), **options)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
