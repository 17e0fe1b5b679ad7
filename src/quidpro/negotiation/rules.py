"""The deadline, and the limits that stop a runaway agent."""

from typing import Any

from pydantic import Field, model_validator

from quidpro.documents import Document, Number

PACE = 100_000
"""With a deadline in seconds alone, a round lasts at least this fraction of it, so that a trace has an end."""


class Rules(Document):
    """With both `rounds` and `seconds`, the nearer deadline sets the time. With neither, there are 1,000 rounds."""

    rounds: int | None = Field(None, ge=1, le=1_000_000)
    seconds: Number | None = Field(None, gt=0)
    move_limit: float = Field(10.0, gt=0)
    """The seconds that one move, or a constructor, may take. The default grows by `seconds`."""
    time_limit: float = Field(180.0, gt=0)
    """The seconds that all of one agent's moves in a negotiation may take. The default grows by `seconds`."""

    @model_validator(mode="after")
    def _fill_in(self) -> "Rules":
        settled: dict[str, Any] = vars(self)
        if self.seconds is None:
            settled["rounds"] = self.rounds or 1000
        for limit in {"move_limit", "time_limit"} - self.model_fields_set:
            settled[limit] += self.seconds or 0
        return self

    @property
    def most_rounds(self) -> int:
        return self.rounds or PACE

    @property
    def deadline(self) -> str:
        parts = [self.rounds and f"{self.rounds:,} rounds", self.seconds and f"{self.seconds:g} seconds"]
        return " or ".join(part for part in parts if part)
