"""How much work planning may do, and the refusal when that is not enough."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from quidpro.errors import InputError


class TooLargeError(InputError):
    """The problem is sound, but the answer that was asked for is beyond the limits."""


class EndlessError(TooLargeError):
    """Only a horizon would help."""


@dataclass
class Effort:
    """The default limits count operations, not seconds, so that a result doesn't depend on the machine."""

    factor: float = 1.0
    solves: int | None = None
    seconds: float | None = None
    progress: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        self.deadline = math.inf if self.seconds is None else time.monotonic() + self.seconds

    def tell(self, text: str) -> None:
        if self.progress:
            self.progress(text)
