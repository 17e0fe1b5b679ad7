"""Calls by address, so that one compiled loop serves any agents and any protocol, and Numba's cache holds."""

from functools import cache
from typing import Any

from numba import njit, types
from numba.extending import intrinsic

from quidpro.negotiation.compiled_agent import STRATEGY
from quidpro.negotiation.contracts import Contract, compile_function, emit_call
from quidpro.negotiation.protocols.board import NO_MOVE, Board

_CALL = types.UniTuple(types.int64, 5)
_BOARD = types.NamedTuple(
    [types.int64] * 4 + [types.int64[::1]] * 6 + [types.float64[:, ::1], types.float64[::1]], Board
)
_STEP = Contract((_BOARD, _CALL, types.int64), _CALL, "board, call, move", "the next call")


@cache
def step_address(step: Any) -> int:
    return compile_function(njit(cache=True, _nrt=False)(step), _STEP).address


@intrinsic
def call_strategy(typing_context: Any, address: Any, seat: Any, round: Any, time: Any, offered: Any) -> Any:
    """Gives `NO_MOVE` if the strategy raises."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        status, move = emit_call(context, builder, STRATEGY, arguments)
        return builder.select(status.is_error, context.get_constant(types.int64, NO_MOVE), move)

    return types.int64(types.int64, *STRATEGY.arguments), generate


@intrinsic
def call_step(typing_context: Any, address: Any, board: Any, call: Any, move: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_call(context, builder, _STEP, arguments)[1]

    return _CALL(types.int64, *_STEP.arguments), generate


@intrinsic
def borrowed(typing_context: Any, array: Any) -> Any:
    """The same array without its reference count, whose upkeep would cost more than the rest of a move."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
        return view._getvalue()

    return array(array), generate
