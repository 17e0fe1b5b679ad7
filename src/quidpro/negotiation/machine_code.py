"""Calls by address, so that one compiled loop serves any agents and any protocol, and Numba's cache holds."""

from functools import cache
from typing import Any

from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from quidpro.negotiation.compiled_agent import ARGUMENTS
from quidpro.negotiation.protocols.board import NO_MOVE, Board

_CALL = types.UniTuple(types.int64, 5)
_BOARD = types.NamedTuple(
    [types.int64] * 4 + [types.int64[::1]] * 6 + [types.float64[:, ::1], types.float64[::1]], Board
)
_STEP = (_BOARD, _CALL, types.int64)


@cache
def _compiled_step(step: Any) -> Any:
    return njit([_STEP], cache=True, _nrt=False)(step).overloads[_STEP]


def step_address(step: Any) -> int:
    compiled = _compiled_step(step)
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _call_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Gives the status and the value. The first argument is the address."""
    convention, returned, taken = context.call_conv, signature.return_type, signature.args[1:]
    function = builder.inttoptr(arguments[0], convention.get_function_type(returned, taken).as_pointer())
    return convention.call_function(builder, function, returned, taken, arguments[1:])


@intrinsic
def call_strategy(typing_context: Any, address: Any, seat: Any, round: Any, time: Any, offered: Any) -> Any:
    """Gives `NO_MOVE` if the strategy raises."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        status, move = _call_at(context, builder, signature, arguments)
        return builder.select(status.is_error, context.get_constant(types.int64, NO_MOVE), move)

    return types.int64(types.int64, *ARGUMENTS), generate


@intrinsic
def call_step(typing_context: Any, address: Any, board: Any, call: Any, move: Any) -> Any:
    return _CALL(types.int64, *_STEP), lambda *lowering: _call_at(*lowering)[1]


@intrinsic
def borrowed(typing_context: Any, array: Any) -> Any:
    """The same array without its reference count, whose upkeep would cost more than the rest of a move."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
        return view._getvalue()

    return array(array), generate


@intrinsic
def matrix(typing_context: Any, flat: Any, start: Any, rows: Any, columns: Any) -> Any:
    """A borrowed stretch of a flat array, as a table. It is `reshape` without the call into C."""
    table = flat.copy(ndim=2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, view = (
            context.make_array(flat)(context, builder, arguments[0]),
            context.make_array(table)(context, builder),
        )
        size = cgutils.intp_t(flat.dtype.bitwidth // 8)
        data, strides = builder.gep(source.data, [arguments[1]]), [builder.mul(arguments[3], size), size]
        return populate_array(view, data, list(arguments[2:]), strides, size, None)._getvalue()

    return table(flat, types.intp, types.intp, types.intp), generate
