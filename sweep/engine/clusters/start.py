"""From the user's settings to a running cluster, and what can be told of it beforehand."""

import contextlib
import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from dask.system import CPU_COUNT
from distributed import Client
from distributed.system import MEMORY_LIMIT

from sweep.engine.clusters import fleet, jobs, local
from sweep.engine.clusters.pool import Pool
from sweep.engine.clusters.settings import QUEUES, Cluster
from sweep.errors import InputError


def cores(cluster: Cluster) -> int:
    if cluster.kind in QUEUES:
        return (cluster.jobs or 1) * jobs.cores(cluster)
    if cluster.kind == "client":
        return sum(cluster.client.nthreads().values()) or 1
    return cluster.workers or CPU_COUNT


def memory_a_core(cluster: Cluster) -> float:
    if cluster.kind in QUEUES:
        return jobs.memory(cluster) / jobs.cores(cluster)
    if cluster.kind == "client":
        workers = cluster.client.scheduler_info(n_workers=-1)["workers"].values()
        return float(min(((w["memory_limit"] or math.inf) / w["nthreads"] for w in workers), default=math.inf))
    return math.inf if cluster.kind == "allocation" else MEMORY_LIMIT / cores(cluster)


def job_script(cluster: Cluster) -> str | None:
    return jobs.script(cluster) if cluster.kind in QUEUES else None


@contextlib.contextmanager
def connected(cluster: Cluster) -> Iterator[Cluster]:
    """Check the settings before anything is written, and turn a scheduler's address or file into a client."""
    job_script(cluster)
    if cluster.kind == "allocation" and "SLURM_JOB_NUM_NODES" not in os.environ:
        raise InputError("the allocation cluster works only inside a Slurm job (sbatch or salloc)")
    if cluster.kind != "scheduler":
        yield cluster
        return
    where = os.fspath(cluster.scheduler or "")
    is_file = Path(where).is_file()
    if not is_file and ":" not in where:
        raise InputError(
            f"scheduler must be an address such as tcp://host:8786, or a scheduler file; {where} is neither"
        )
    try:
        client = Client(**{"scheduler_file" if is_file else "address": where}, timeout=10, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"cannot connect to the scheduler at {where}: {error}") from error
    with client:
        yield Cluster(client=client)


def pool(cluster: Cluster, *, threads: bool) -> AbstractContextManager[Pool]:
    if cluster.kind == "client":
        return contextlib.nullcontext(Pool(cluster.client))
    if cluster.kind in QUEUES:
        return fleet.queued(cluster)
    if cluster.kind == "allocation":
        return local.allocation(cluster.interface)
    return local.threads(cores(cluster)) if threads else local.processes(cores(cluster))
