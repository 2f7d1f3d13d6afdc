"""Where a sweep should run, as the user said it."""

import os
import re
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from sweep.engine.grid import whole_number
from sweep.errors import InputError, unknown

QUEUES = ("slurm", "pbs", "sge", "lsf", "htcondor")
KINDS = ("local", "allocation", *QUEUES)


class ClusterOptions(TypedDict, total=False):
    """The keywords that say where to run. docs/clusters.md describes each."""

    client: Any
    scheduler: str | os.PathLike[str] | None
    cluster: str | None
    workers: int | None
    jobs: int | None
    cores: int | None
    memory: str | None
    walltime: str | None
    queue: str | None
    account: str | None
    interface: str | None


@dataclass(frozen=True)
class Cluster:
    client: Any = None
    scheduler: str | os.PathLike[str] | None = None
    cluster: str | None = None
    workers: int | None = None
    jobs: int | None = None
    cores: int | None = None
    memory: str | None = None
    walltime: str | None = None
    queue: str | None = None
    account: str | None = None
    interface: str | None = None

    @property
    def kind(self) -> str:
        return "client" if self.client is not None else "scheduler" if self.scheduler else self.cluster or "local"


_ACCEPTS = {
    "client": {"client"},
    "scheduler": {"scheduler"},
    "local": {"cluster", "workers"},
    "allocation": {"cluster", "interface"},
} | {queue: {"cluster", "jobs", "cores", "memory", "walltime", "queue", "account", "interface"} for queue in QUEUES}


def settle(options: ClusterOptions) -> Cluster:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    names = [option.name for option in fields(Cluster)]
    for name in options.keys() - names:
        raise unknown("option", name, names)
    if given.get("cluster", "local") not in KINDS:
        raise unknown("cluster", str(given["cluster"]), KINDS)
    for name in given.keys() & {"workers", "jobs", "cores"}:
        given[name] = whole_number(name, given[name], 1, 100_000)
    # These go into a job script, where a space or a new line would start another directive or a command.
    for name in given.keys() & {"queue", "account", "interface"}:
        if not re.fullmatch(r"\w[\w.,:@/+-]*", str(given[name])):
            raise InputError(f"{name} must be a plain name, not {given[name]!r}")
    cluster = Cluster(**given)
    if cluster.client is not None and not hasattr(cluster.client, "register_plugin"):
        raise InputError(f"client must be a distributed.Client, not {cluster.client!r}")
    for name in sorted(given.keys() - _ACCEPTS[cluster.kind]):
        where = f"a given {cluster.kind}" if cluster.kind in ("client", "scheduler") else f"the {cluster.kind} cluster"
        raise InputError(f"{name} does not apply to {where}, which takes {', '.join(sorted(_ACCEPTS[cluster.kind]))}")
    return cluster
