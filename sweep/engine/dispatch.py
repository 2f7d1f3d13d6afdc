"""Sending calls to a cluster and collecting them as they end, without ever blocking on one."""

import asyncio
import concurrent.futures
import contextlib
import queue
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from distributed import Future
from distributed.client import ClosedClientError, FutureCancelledError

from sweep.engine.clusters.pool import DISCONNECTED, Pool
from sweep.engine.progress import Progress
from sweep.engine.tasks import Briefing
from sweep.errors import RunError

Result = concurrent.futures.Future[Any]
_CENSUS_INTERVAL = 0.5


async def _wait_for(future: Future[Any]) -> Any:
    try:
        return await future
    except FutureCancelledError as error:
        raise RunError(DISCONNECTED) from error


class Dispatcher:
    def __init__(self, pool: Pool, progress: Progress) -> None:
        self.slots = 0
        self._pool, self._progress = pool, progress
        self._name = f"sweep-{uuid.uuid4().hex}"
        self._flying: dict[Result, tuple[Future[Any], Any]] = {}
        self._ended: queue.SimpleQueue[Result] = queue.SimpleQueue()
        self._counted = 0.0
        self._briefed = False

    def __len__(self) -> int:
        return len(self._flying)

    def brief(self, briefing: Briefing) -> None:
        self._briefed = True
        with contextlib.suppress(OSError):  # a worker died meanwhile; the others have it
            self._pool.client.register_plugin(briefing, name=self._name)

    def withdraw(self) -> None:
        """Ask running tasks to save what they have. A busy worker may not answer, so do not wait long."""
        client, briefed, self._briefed = self._pool.client, self._briefed, False
        if briefed and client.scheduler:
            with contextlib.suppress(Exception):
                client.sync(client.scheduler.unregister_worker_plugin, name=self._name, callback_timeout=1)

    def close(self) -> None:
        self.withdraw()
        for result, (future, _) in self._flying.items():
            result.cancel()
            future.release()
        self._flying.clear()

    def submit(self, tag: Any, function: Callable[..., Any], *arguments: Any) -> None:
        client = self._pool.client
        # Bound beforehand, as Dask would otherwise search the arguments for its own objects.
        call = _Call(function, (self._name, *arguments))
        try:
            future = client.submit(call, key=f"{function.__name__}-{uuid.uuid4().hex}")
        except ClosedClientError as error:
            raise RunError(DISCONNECTED) from error
        result = asyncio.run_coroutine_threadsafe(_wait_for(future), client.loop.asyncio_loop)  # type: ignore[union-attr]
        self._flying[result] = future, tag
        result.add_done_callback(self._ended.put)

    def collect(self) -> Iterator[tuple[Any, Result]]:
        """The calls that have ended, after a short wait if there are none. Also keeps `slots` current."""
        if not self.slots or time.monotonic() - self._counted > _CENSUS_INTERVAL:
            before, self.slots, self._counted = self.slots, self._pool.slots(), time.monotonic()
            self._progress.waiting("" if self.slots else self._pool.why_waiting())
            if self.slots > before:
                return
        with contextlib.suppress(queue.Empty):
            result = self._ended.get(timeout=0.25 if self.slots else 0.05)
            while True:
                future, tag = self._flying.pop(result)
                future.release()  # or Dask would compute it again when its worker dies
                yield tag, result
                result = self._ended.get_nowait()


class _Call:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self) -> Any:
        return self.function(*self.arguments)
