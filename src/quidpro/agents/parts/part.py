"""The three kinds of part, and how one compiled function calls the parts that it holds."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from quidpro.agents.parts.mind import MIND, Mind
from quidpro.documents import Configured
from quidpro.errors import InputError, located
from quidpro.frozen import Floats
from quidpro.negotiation.agent import Agent
from quidpro.negotiation.compiled_agent import SEAT, Seat
from quidpro.negotiation.contracts import Contract, compile_function, emit_call

_MEMORY = Seat._fields.index("memory")
_AFTER_MEMORY = _MEMORY + 1


class Part(Configured):
    """Its fields are its parameters. They are numbers, and stand in order at the start of its `seat.memory`."""

    contract: ClassVar[Contract]

    def __init__(self, *values: Any, **parameters: Any) -> None:
        if len(values) > len(fields := type(self).model_fields):
            raise InputError(f"{self.title()} takes {len(fields) or 'no'} parameters, not {len(values)}")
        with located(self.title()):
            super().__init__(**dict(zip(fields, values, strict=False)) | parameters)

    @staticmethod
    def rule(seat: Seat, mind: Mind) -> Any:
        raise NotImplementedError

    def memory(self, agent: Agent) -> Floats:
        """The state that it starts with, after its parameters."""
        return np.zeros(0)

    def address(self) -> int:
        if type(self).rule is Part.rule:
            raise InputError(f"{type(self).__name__} has no `rule` method")
        return compile_function(type(self).rule, self.contract).address

    def start(self, agent: Agent) -> Floats:
        return np.concatenate([[value for _, value in self], np.ravel(self.memory(agent))], dtype=float)


class Bidding(Part):
    """Its `rule` gives the rung to offer. It may also decide for itself to `ACCEPT` or to `WALK_AWAY`."""

    contract = Contract((SEAT, MIND), types.int64, "seat, mind", "ACCEPT, WALK_AWAY or a rung's number")


class Acceptance(Part):
    """Its `rule` says whether to accept. It is asked at every move. Join rules with `|` and `&`."""

    contract = Contract((SEAT, MIND), types.boolean, "seat, mind", "True or False")

    def __or__(self, other: "Acceptance") -> "Acceptance":
        from quidpro.agents.parts.acceptance import AnyOf

        return AnyOf(rules=(*self._within(AnyOf), *other._within(AnyOf)))

    def __and__(self, other: "Acceptance") -> "Acceptance":
        from quidpro.agents.parts.acceptance import AllOf

        return AllOf(rules=(*self._within(AllOf), *other._within(AllOf)))

    def __bool__(self) -> bool:
        raise InputError("join acceptance rules with | and &, not with `or` and `and`")

    def _within(self, kind: Any) -> tuple["Acceptance", ...]:
        return self.rules if isinstance(self, kind) else (self,)


class Model(Part):
    """Its `rule` brings `mind.estimates` up to date, before the other parts are asked."""

    contract = Contract((SEAT, MIND), types.none, "seat, mind", "None")


def packed(parts: Sequence[Part], agent: Agent) -> Floats:
    """A memory that holds other parts: their count, each one's address and span, and then their own memories."""
    starts = [part.start(agent) for part in parts]
    edges = 1 + 3 * len(parts) + np.cumsum([0, *map(len, starts)])
    index = np.column_stack([[part.address() for part in parts], edges[:-1], edges[1:]])
    return np.concatenate([[len(parts)], index.ravel(), *starts])


@register_jitable
def with_memory(seat: Seat, memory: Floats) -> Seat:
    return Seat(*(seat[:_MEMORY] + (memory,) + seat[_AFTER_MEMORY:]))  # type: ignore[arg-type]  # noqa: RUF005


def _caller(contract: Contract) -> Any:
    @intrinsic
    def call(typing_context: Any, address: Any, seat: Any, mind: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            status, result = emit_call(context, builder, contract, arguments)
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return result

        return contract.result(types.int64, *contract.arguments), generate

    @register_jitable(inline="always")
    def call_part(pack: Floats, number: int, seat: Seat, mind: Mind) -> Any:
        at = 1 + 3 * number
        return call(int(pack[at]), with_memory(seat, pack[int(pack[at + 1]) : int(pack[at + 2])]), mind)

    return call_part


bid, accepts, learn = (_caller(kind.contract) for kind in (Bidding, Acceptance, Model))
"""Each calls the part of a `packed` memory that has this number."""
