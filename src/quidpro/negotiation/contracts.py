"""Functions of one signature that are compiled apart and called by address, so that their caller compiles once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from numba import njit, types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted

from quidpro.errors import InputError


class Machine(NamedTuple):
    """A compiled function's two doors."""

    call: Callable[..., int]
    address: int


@dataclass(frozen=True, eq=False)  # Numba's types are slow to hash
class Contract:
    """The types of a function, and the words for them in an error."""

    arguments: tuple[Any, ...]
    result: Any
    takes: str
    returns: str


_alive: list[Any] = []  # machine code lasts only as long as its dispatcher


@cache
def compile_function(function: Any, contract: Contract) -> Machine:
    dispatcher, arguments = function if is_jitted(function) else njit(function, boundscheck=True), contract.arguments
    name = dispatcher.py_func.__qualname__
    if len(inspect.signature(dispatcher.py_func).parameters) != len(arguments):
        raise InputError(f"{name} must be a static method of ({contract.takes})")
    try:
        dispatcher.compile(arguments)
        if (returned := dispatcher.overloads[arguments].signature.return_type) != contract.result:
            if contract.result != types.int64 or not isinstance(returned, types.Integer | types.IntEnumMember):
                raise InputError(f"{name} must always return {contract.returns}, not {returned}")
            dispatcher = njit(types.int64(*arguments), boundscheck=True)(dispatcher.py_func)
    except NumbaError as error:
        raise InputError(f"Numba can't compile {name}:\n{error}") from None
    compiled = dispatcher.overloads[arguments]
    _alive.append(dispatcher)
    return Machine(compiled.entry_point, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def emit_call(context: Any, builder: Any, contract: Contract, arguments: Any) -> tuple[Any, Any]:
    """For an intrinsic: call the function whose address is the first argument, and give its status and its result."""
    convention, result = context.call_conv, contract.result
    function = builder.inttoptr(arguments[0], convention.get_function_type(result, contract.arguments).as_pointer())
    return convention.call_function(builder, function, result, contract.arguments, arguments[1:])


@intrinsic
def shaped(typing_context: Any, flat: Any, shape: Any) -> Any:
    """The start of a flat array in another shape, unchecked. Unlike `reshape`, it needs no reference counts."""
    result = flat.copy(ndim=len(shape))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, view = (
            context.make_array(flat)(context, builder, arguments[0]),
            context.make_array(result)(context, builder),
        )
        sizes, strides = cgutils.unpack_tuple(builder, arguments[1]), [source.itemsize]
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        context.populate_array(
            view, data=source.data, shape=sizes, strides=strides, itemsize=source.itemsize, meminfo=None
        )
        return view._getvalue()

    return result(flat, shape), generate
