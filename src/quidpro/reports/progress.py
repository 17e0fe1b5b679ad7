"""Tells standard error what a tournament will play, and how far it has come."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from quidpro.errors import plain
from quidpro.reports.tables import counted
from quidpro.tournaments.programme import Programme

_REDRAW_EVERY, _LOG_EVERY = 0.1, 10.0  # seconds, at a terminal and in a log


class ProgressBar:
    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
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
