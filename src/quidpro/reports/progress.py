"""Tells standard error how far long work has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from quidpro.errors import counted, plain
from quidpro.tournaments.programme import Programme

_REDRAW_EVERY, _LOG_EVERY = 0.1, 10.0  # seconds, at a terminal and in a log


def _console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def status_line(doing: str = "Planning") -> Iterator[Callable[[str], None]]:
    """Gives a function that shows the latest line of some work's progress, once it has run for a second."""
    console, due = _console(), time.monotonic() + 1
    due += 0 if console.is_terminal else _LOG_EVERY - 1

    def tell(text: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            text = plain(text)
            due = time.monotonic() + (_REDRAW_EVERY if console.is_terminal else _LOG_EVERY)
            if console.is_terminal:
                live.start()
                live.update(f"{doing}: {text}", refresh=True)
            else:
                console.print(f"{doing}: {text}")

    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
    try:
        yield tell
    finally:
        live.stop()


class ProgressBar:
    """Says what a tournament will play, and counts it."""

    def __init__(self) -> None:
        self.console = _console()
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
        # It has no thread of its own, because workers are forked while it runs.
        self.bar = Progress(
            *columns, console=self.console, auto_refresh=False, transient=True,
            redirect_stdout=False, redirect_stderr=False, disable=not self.console.is_terminal,
        )  # fmt: skip
        self.shown = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.bar.live.stop()
        if kind is KeyboardInterrupt and self.bar.tasks:
            self.console.print(f"Stopped with {self.bar.tasks[0].completed:,.0f} recorded. Run it again to resume.")

    def start(self, programme: Programme, total: int, remaining: int) -> None:
        settings = programme.settings
        parts = [counted(len(programme.entrants), "agent"), counted(len(programme.scenarios), "scenario")]
        parts += [counted(settings.repeats, "repeat"), settings.deadline, counted(settings.worker_count, "worker")]
        self.console.print(f"{counted(total, 'negotiation')}: {', '.join(parts)}.")
        if remaining < total:
            self.console.print(f"{total - remaining:,} are already recorded, which leaves {remaining:,} to play.")
        if programme.refused:
            self.console.print(plain(f"Refused, for causes given at the end: {', '.join(programme.refused)}."))
        self.task = self.bar.add_task("", total=total, completed=total - remaining)
        self.bar.start()

    def advance(self, negotiations: int) -> None:
        self.bar.advance(self.task, negotiations)
        if time.monotonic() - self.shown > (_LOG_EVERY if self.bar.disable else _REDRAW_EVERY):
            self.shown, task = time.monotonic(), self.bar.tasks[0]
            if self.bar.disable:
                self.console.print(f"{task.completed:,.0f} of {task.total:,.0f}")
            self.bar.refresh()
