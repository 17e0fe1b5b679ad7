"""Tells agents how a negotiation ended. The result is fixed by then, so their faults are only logged."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from quidpro.negotiation import background, threads
from quidpro.negotiation.agent import Agent, Conclusion
from quidpro.negotiation.course import is_ctrl_c
from quidpro.negotiation.minutes import Minutes
from quidpro.negotiation.referee import AGREEMENT, ENDINGS, WALKED_AWAY
from quidpro.negotiation.transcript import Transcript
from quidpro.negotiation.watch import AFTERWARDS, NOBODY, ROUND, SEAT

_log = logging.getLogger("quidpro")


def listens(agent: Agent) -> bool:
    return type(agent).finish is not Agent.finish


def conclusion(seat: int, minutes: Minutes, transcript: Transcript | None) -> Conclusion:
    """To a seller that lost the deal to another, the buyer has walked away."""
    history, space = minutes.history(seat), minutes.arena.space
    if transcript is None:
        return Conclusion("cancelled", None, 0.0, history)
    ending = WALKED_AWAY if transcript.seller and seat not in (0, transcript.seller) else transcript.ending
    agreement = space.decode(transcript.agreed(space)[0].tolist()) if ending == AGREEMENT else None
    return Conclusion(ENDINGS[ending], agreement, transcript.time, history)


def tell(seat: int, agent: Agent, minutes: Minutes, transcript: Transcript, beat: Any) -> None:
    afterwards(seat, agent, partial(agent.finish, conclusion(seat, minutes, transcript)), beat)


def afterwards(seat: int, agent: Agent, work: Callable[[], object], beat: Any) -> None:
    """The watch times it as a move of its own."""
    try:
        beat[ROUND], beat[SEAT] = AFTERWARDS, seat
        if inspect.iscoroutine(pending := work()):
            background.wait_for(pending, users=True)
    except BaseException as error:
        if is_ctrl_c(error):
            raise
        _note(agent, error)
    finally:
        beat[SEAT] = NOBODY


async def tell_async(agent: Agent, told: Conclusion, limit: float) -> None:
    def plainly() -> None:
        try:
            agent.finish(told)
        except BaseException as error:
            _note(agent, error)

    call = None if inspect.iscoroutinefunction(agent.finish) else threads.Call(plainly)
    try:
        async with asyncio.timeout(min(limit, 1e6)):
            await (call.result if call else agent.finish(told))  # type: ignore[misc]
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        _note(agent, error)
    finally:
        if call:
            call.stop()


def _note(agent: Agent, error: BaseException) -> None:
    with suppress(Exception):  # even its `repr` is the agent's code
        _log.warning("%s failed in `finish` or `model_of`, which changes no deal: %r", type(agent).__name__, error)
