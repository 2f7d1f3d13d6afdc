"""Job scripts for the queues, from dask-jobqueue, the user's options and their `jobqueue` configuration."""

import re
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_bytes, parse_timedelta

from sweep.engine.clusters.pool import shared_folder
from sweep.engine.clusters.settings import Cluster
from sweep.engine.clusters.worker import MODULE
from sweep.errors import InputError

_JOB_CLASSES = {
    "slurm": "SLURMJob",
    "pbs": "PBSJob",
    "sge": "SGEJob",
    "lsf": "LSFJob",
    "htcondor": "HTCondorJob",
}
DEFAULT_MEMORY_A_CORE = 10**9


def _job_class(kind: str) -> Any:
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        import dask_jobqueue
    except ImportError as error:
        raise InputError(
            f"the {kind} cluster needs dask-jobqueue: install degree-sweep with its `hpc` extra "
            "(pip install '.[hpc]' in its folder), or run: pip install dask-jobqueue"
        ) from error
    if signal.getsignal(signal.SIGINT) is not on_interrupt:  # that import makes Ctrl-C exit as a success
        signal.signal(signal.SIGINT, on_interrupt)
    return getattr(getattr(dask_jobqueue, kind), _JOB_CLASSES[kind])


def setting(cluster: Cluster, name: str, default: Any = None) -> Any:
    """The option if it was given, or else the user's Dask configuration."""
    _job_class(cluster.kind)  # importing it loads the configuration's defaults
    return getattr(cluster, name, None) or dask.config.get(f"jobqueue.{cluster.kind}.{name}", None) or default


def cores(cluster: Cluster) -> int:
    return int(setting(cluster, "cores", 1))


def memory(cluster: Cluster) -> int:
    given = setting(cluster, "memory", cores(cluster) * DEFAULT_MEMORY_A_CORE)
    try:
        return parse_bytes(given)
    except ValueError as error:
        raise InputError(f"memory must be a size such as 8GB, not {given!r}") from error


def walltime(cluster: Cluster) -> int | None:
    """In seconds. Bare numbers and clock forms mean what they mean to that queue."""
    text = str(setting(cluster, "walltime", ""))
    if not text:
        return None
    if re.fullmatch(r"\d+(\.\d+)? ?[smhd]", text):
        seconds = int(parse_timedelta(text))
    elif match := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", text):
        parts = [int(part) for part in match[2].split(":")]
        if match[1] or len(parts) == 3 or (cluster.kind == "lsf" and len(parts) == 2):
            first = 3600
        else:
            first = 60 if len(parts) == 2 or cluster.kind in ("slurm", "lsf") else 1
        seconds = int(match[1] or 0) * 86400 + sum(part * first // 60**i for i, part in enumerate(parts))
    else:
        raise InputError(f"walltime must be like 02:00:00, 1-12:00:00, 90m or 2h, not {text!r}")
    if seconds < 60:
        raise InputError(
            f"walltime {text!r} is {seconds} s to {cluster.kind}; give at least a minute, such as 01:00:00"
        )
    return seconds


def lifetime(seconds: int) -> int:
    """Workers leave before the queue ends them, with a margin for a slow start."""
    return seconds - min(max(seconds // 20, 10), 300)


def private_parent(cluster: Cluster) -> Path:
    """Where the folder for keys and logs is made."""
    return Path(setting(cluster, "shared-temp-directory") or shared_folder()).expanduser().resolve()


def log_folder(cluster: Cluster, keys: Path) -> Path:
    folder = Path(setting(cluster, "log-directory") or keys.parent).expanduser().resolve()
    if shlex.quote(str(folder)) != str(folder):
        raise InputError(
            f"{folder} cannot be named in a job script; set jobqueue.{cluster.kind}.log-directory "
            "in your Dask configuration to a path without spaces or special characters"
        )
    return folder


def job(cluster: Cluster, scheduler: str, name: str, keys: Path) -> Any:
    """A dask-jobqueue job, not yet submitted."""
    kind, seconds, interface = cluster.kind, walltime(cluster), setting(cluster, "interface")
    arguments = ["--keys", str(keys), "--processes", str(cores(cluster))]
    options: dict[str, Any] = {}
    if seconds:
        arguments += ["--lifetime", str(lifetime(seconds))]
        clock = f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}"
        options["walltime"] = clock if kind == "lsf" else f"{clock}:{seconds % 60:02d}"
    if kind == "htcondor":
        if cluster.queue:
            raise InputError("htcondor has no queues; leave out queue")
        group = {"accounting_group": cluster.account} if cluster.account else {}
        directives = {**setting(cluster, "job-extra-directives", {}), **group}
        options = {"disk": setting(cluster, "disk", "1GB"), "job_extra_directives": directives}
    else:
        options |= {
            "queue": cluster.queue,
            "project" if kind in ("sge", "lsf") else "account": cluster.account,
        }
    return _job_class(kind)(
        scheduler,
        name=name,
        cores=cores(cluster),
        memory=memory(cluster),
        processes=cores(cluster),
        interface=interface,
        python=setting(cluster, "python", shlex.quote(sys.executable)) + " -Pu",
        job_name="sweep",
        worker_command=MODULE,
        worker_extra_args=[*setting(cluster, "worker-extra-args", []), *map(shlex.quote, arguments)],
        log_directory=str(log_folder(cluster, keys)),
        **options,
    )


def script(cluster: Cluster) -> str:
    """The job script, with stand-ins for what exists only once a run has started."""
    keys = private_parent(cluster) / "sweep-XXXXXXXX" / "keys.json"
    with tempfile.TemporaryDirectory() as scratch:  # dask-jobqueue makes the log folder at once
        with dask.config.set({f"jobqueue.{cluster.kind}.log-directory": scratch}):
            text: str = job(cluster, "tls://SCHEDULER:PORT", "sweep-0", keys).job_script()
        return text.replace(str(Path(scratch).resolve()), str(log_folder(cluster, keys)))
