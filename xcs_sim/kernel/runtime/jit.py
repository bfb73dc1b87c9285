"""How the kernel's functions are compiled, and how a parameter's word picks among them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# When compiled, a 64-bit word mixed with a signed integer gives a float, and `int` of a word is
# still a word. So cast with these.
Word = Any
word: Callable[[Any], Word] = np.uint64
signed = cast(Callable[[Any], int], np.int64)
ZERO, ONE, ALL = word(0), word(1), word(2**64 - 1)

# For each parameter that takes a word, the words that the kernel knows, in its own order.
CHOICES: dict[str, tuple[str, ...]] = {}


def compiled(function: Function) -> Function:
    """A part of the kernel. There is no fastmath, which would let results vary with the CPU."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=False)(function))


def inlined(function: Function) -> Function:
    """A part that is so small, or so busy, that a call would cost too much."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))


def choices(parameter: str, *known: str) -> range:
    """The numbers that stand for a parameter's words in the settings."""
    CHOICES[parameter] = known
    return range(len(known))


def operator(parameter: str, variants: dict[str, Function]) -> Function:
    """Calls the variant that the parameter names. The settings are each one's last argument."""
    model = next(iter(variants.values()))

    @inlined
    def plug_in(*arguments: Any) -> Any:
        return _call(model, getattr(arguments[-1], parameter), arguments)

    def either(number: int, first: Any, *others: Any) -> Any:
        if not others:
            return first
        rest = either(number + 1, *others)

        @inlined
        def chosen(*arguments: Any) -> Any:
            if likely(getattr(arguments[-1], parameter) == number):
                return first(*arguments)
            return rest(*arguments)

        return chosen

    choices(parameter, *variants)
    return cast(Function, either(0, *variants.values(), plug_in))


@inlined
def is_plug_in(choice: int) -> bool:
    """A user's operator stands in the settings as the address of its `adapters.Call`."""
    return choice > 4095


@intrinsic
def _call(typing: Any, model: Any, address: Any, arguments: Any) -> Any:
    """Call the function whose address is the first word at `address`, as `model` is called."""
    result = typing.resolve_function_type(model, tuple(arguments), {}).return_type

    def emit(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        types = numba.types.voidptr, *arguments
        kind = context.call_conv.get_function_type(result, types).as_pointer()
        function = builder.load(builder.inttoptr(given[1], kind.as_pointer()))
        values = (
            builder.inttoptr(given[1], cgutils.voidptr_t),
            *cgutils.unpack_tuple(builder, given[2]),
        )
        status, value = context.call_conv.call_function(builder, function, result, types, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return value

    return result(model, address, arguments), emit


@intrinsic
def likely(_typing: Any, condition: Any) -> Any:
    """Keeps registers for the usual path, where the other one makes a call."""

    def emit(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        bit = cgutils.true_bit.type
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit, bit])
        )
        return builder.call(expect, [given[0], cgutils.true_bit])

    return numba.boolean(numba.boolean), emit


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[Word], int]:
    def typed(_context: Any, bits: Any) -> Any:
        return numba.int64(numba.uint64), lambda _c, builder, _s, given: emit(builder, *given)

    return cast(Callable[[Word], int], intrinsic(typed))


def _reinterpreting(given: Any, result: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return intrinsic(lambda _context, bits: (result(given), emit))


# The same 64 bits, as the other type.
as_float: Callable[[Word], float] = _reinterpreting(numba.uint64, numba.float64)
as_word: Callable[[float], Word] = _reinterpreting(numba.float64, numba.uint64)
count_ones = _instruction(lambda builder, bits: builder.ctpop(bits))
# The position of the lowest set bit; 64 if there is none.
lowest_one = _instruction(lambda b, bits: b.cttz(bits, cgutils.false_bit))
