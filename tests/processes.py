"""Starting real processes, watching them, and making sure that they end."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

import sweep

STUDIES = Path(__file__).with_name("studies.py")


def wait_until(condition, seconds=90, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(pause)
    return found


def done(store):
    with contextlib.suppress(sweep.InputError):
        return sweep.status(store).done
    return 0


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Running(subprocess.Popen):
    log: Path

    @property
    def output(self):
        return self.log.read_text()

    def finish(self):
        return self.wait(120), self.output

    def descendants(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(self.pid).children(recursive=True)
        return []

    def workers(self):
        found = []
        for process in self.descendants():
            with contextlib.suppress(psutil.Error):
                found += [process] * (process.ppid() != self.pid and "--keys" in process.cmdline())
        return found


class Launcher(contextlib.AbstractContextManager):
    def __init__(self, folder):
        self.folder, self.started = folder, []

    def __call__(self, *arguments, **options):
        return self.python("-m", "sweep", *arguments, **options)

    def python(self, *arguments, env=None, **options):
        log = self.folder / f"process-{len(self.started)}.log"
        environment = os.environ | {"PYTHONWARNINGS": "error"} | (env or {})
        with log.open("w") as file:
            command = [sys.executable, *map(str, arguments)]
            process = Running(command, stdout=file, stderr=file, env=environment, **{"cwd": self.folder} | options)
        process.log = log
        self.started.append(process)
        return process

    def __exit__(self, *_):
        for process in (process for process in self.started if process.poll() is None):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.wait()
