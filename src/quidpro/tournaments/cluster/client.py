"""Sends a tournament's batches to a Dask scheduler."""

import logging
import pickle
import secrets
import time
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from quidpro.errors import InputError, WorkerError
from quidpro.tournaments.batches import Batch, Job, Records
from quidpro.tournaments.cluster import outpost
from quidpro.tournaments.cluster.shipment import Shipment

_TASK_SECONDS = 1.5  # long enough to dwarf the scheduler's milliseconds
_MOST_GAMES = 500_000
_PATIENCE, _RETRIES = 60.0, 3

log = logging.getLogger("quidpro.cluster")


class Cluster:
    """`scheduler` is an address, or a Dask client or cluster, which is left open."""

    def __init__(self, scheduler: Any) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask; install quidpro with its extra `cluster`") from None
        self._dask, self._own = distributed, not isinstance(scheduler, distributed.Client)
        try:
            if isinstance(scheduler, str):
                distributed.comm.resolve_address(scheduler)  # or a mistyped one would be tried again and again
            self._client = distributed.Client(scheduler, timeout=10, set_as_default=False) if self._own else scheduler
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"can't reach a Dask scheduler at {scheduler}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._own:
            self._client.close()

    def threads(self) -> int:
        """It waits for a first worker."""
        for waited in range(int(10 * _PATIENCE)):
            if threads := sum(self._client.nthreads().values()):
                return threads
            if waited == 20:
                log.warning("Waiting for the cluster to have a worker.")
            time.sleep(0.1)
        raise WorkerError(f"the cluster has had no worker for {_PATIENCE:g} s; a tournament can be resumed")

    def play(self, job: Job, batches: Iterable[Batch]) -> Generator[Records, None, None]:
        """A task may run twice if its worker is lost, but its result is taken once."""
        client, run, pace = self._client, secrets.token_hex(8), _Pace(job)
        tasks = pace.tasks(iter(batches))
        running: dict[Any, tuple[list[Batch], int]] = {}
        # As a task's result, and not as scattered data, it can be made again when the workers that hold it are lost.
        shipment = self._submit(bytes, pickle.dumps(Shipment.of(job)))

        def submit(task: list[Batch], attempt: int) -> None:
            running[self._submit(outpost.play, run, shipment, pickle.dumps(task, pickle.HIGHEST_PROTOCOL))] = (
                task,
                attempt,
            )

        try:
            while True:
                room = 2 * self.threads()
                while len(running) < room and (task := next(tasks, None)):
                    submit(task, 0)
                if not running:
                    return
                with suppress(TimeoutError), client.as_current():
                    self._dask.wait(list(running), timeout=2, return_when="FIRST_COMPLETED")
                for future in [future for future in running if future.done()]:
                    task, attempt = running.pop(future)
                    try:
                        pickled, seconds = future.result()
                    except Exception as error:
                        if attempt == _RETRIES:
                            raise WorkerError(
                                f"the cluster keeps failing; is quidpro installed on its workers? {error!r}"
                            ) from None
                        submit(task, attempt + 1)
                        continue
                    if isinstance(result := pickle.loads(pickled), Exception):
                        raise result
                    pace.learn(task, seconds)
                    yield from result
        except (OSError, self._dask.client.ClosedClientError) as error:
            raise WorkerError(f"lost the cluster ({error}); a tournament can be resumed") from None
        finally:
            with suppress(Exception):  # an outpost also ends by itself
                client.cancel(list(running))
                client.run(outpost.close_run, run)

    def _submit(self, *call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False)  # or Dask would merge equal calls


class _Pace:
    """Gathers batches into tasks by how long the last of their kind took."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._seconds: dict[bool, float] = {}

    def _kind(self, batch: Batch) -> bool:
        return bool(self._job.replayable(batch.scenario, batch.games.lineups[:1]).all())

    def tasks(self, batches: Iterator[Batch]) -> Iterator[list[Batch]]:
        task: list[Batch] = []
        seconds = games = 0.0
        for batch in batches:
            task.append(batch)
            games += len(batch.games.ids)
            seconds += len(batch.games.ids) * self._seconds.get(self._kind(batch), _TASK_SECONDS)
            if seconds >= _TASK_SECONDS or games >= _MOST_GAMES:
                yield task
                task, seconds, games = [], 0, 0
        if task:
            yield task

    def learn(self, task: list[Batch], seconds: float) -> None:
        counts = {kind: sum(len(b.games.ids) for b in task if self._kind(b) == kind) for kind in map(self._kind, task)}
        expected = sum(count * self._seconds.get(kind, 1) for kind, count in counts.items())
        for kind in counts:
            self._seconds[kind] = self._seconds.get(kind, 1) * max(seconds, 1e-3) / expected
