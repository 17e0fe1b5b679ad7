"""Plays the batches that have agents over MQTT, many negotiations at a time."""

import asyncio
import queue
from collections.abc import Generator, Iterable
from contextlib import AsyncExitStack

from quidpro.negotiation import async_loop, background
from quidpro.negotiation.arena import Arena
from quidpro.negotiation.transcript import Transcript
from quidpro.tournaments.batches import REPORT_EVERY, Batch, Job, Records, Trace, records_of


def play_hosted(job: Job, batches: Iterable[Batch]) -> Generator[Records, None, None]:
    """Each negotiation's record comes exactly once, in no set order."""
    hall, waiting, owed, arena = _Hall(job), iter(batches), 0, None
    running = background.start(hall.run())
    try:
        while True:
            while owed < 3 * hall.concurrency and (batch := next(waiting, None)):
                scenario = job.scenarios[batch.scenario]
                arena = arena if arena and arena.scenario is scenario else Arena(scenario)
                owed += len(batch.games.ids)
                background.start(hall.batches.put((batch, arena)))
            if not owed:
                return
            if isinstance(records := hall.results.get(), BaseException):
                raise records
            owed -= len(records.ids)
            yield records
    finally:
        running.cancel()
        background.wait_for(asyncio.wait_for(hall.closed.wait(), 15))


class _Hall:
    def __init__(self, job: Job) -> None:
        self.job, settings = job, job.settings
        # Negotiations against the clock would slow each other.
        self.concurrency = settings.concurrency or (1000 if settings.seconds is None else settings.worker_count)
        self.batches: asyncio.Queue[tuple[Batch, Arena]] = asyncio.Queue()
        self.results: queue.SimpleQueue[Records | BaseException] = queue.SimpleQueue()
        self.closed = asyncio.Event()
        self._played: dict[tuple[int, Arena], dict[int, Transcript]] = {}
        self._playing = self._unreported = 0
        self._room = asyncio.Semaphore(self.concurrency)

    async def run(self) -> None:
        try:
            async with AsyncExitStack() as stack:
                for entrant in self.job.entrants:
                    if entrant.stands_in:
                        await stack.enter_async_context(entrant.kind.kept(entrant.parameters))  # type: ignore[attr-defined]
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._deal(group))
                    while True:
                        await asyncio.sleep(REPORT_EVERY)
                        self._report()
        except Exception as error:
            self._report()
            self.results.put(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
        finally:
            self.closed.set()

    async def _deal(self, group: asyncio.TaskGroup) -> None:
        while True:
            (scenario, games, *_), arena = await self.batches.get()
            seeds = arena.seeds(self.job.settings.seed, self.job.entrants, games.lineups, games.firsts, games.repeats)
            for game in zip(
                *(column.tolist() for column in (games.ids, games.lineups, games.firsts, seeds)), strict=True
            ):
                await self._room.acquire()
                self._playing += 1
                group.create_task(self._play(scenario, arena, *game))

    async def _play(self, scenario: int, arena: Arena, id: int, lineup: list[int], first: int, seed: int) -> None:
        seated = [self.job.entrants[index] for index in lineup]
        transcript = await async_loop.play(arena, seated, first, seed, self.job.settings)
        self._played.setdefault((scenario, arena), {})[id] = transcript
        self._playing, self._unreported = self._playing - 1, self._unreported + 1
        self._room.release()
        if self._unreported >= self.concurrency or not self._playing:
            self._report()

    def _report(self) -> None:
        for (scenario, arena), played in self._played.items():
            traces = {id: Trace.of(transcript, arena.scenario) for id, transcript in played.items()}
            self.results.put(records_of(scenario, arena, played, traces))
        self._played, self._unreported = {}, 0
