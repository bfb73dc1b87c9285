"""How the kernel's functions are compiled, and how a parameter's word picks among them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# When compiled, a 64-bit word mixed with a signed integer gives a float, and `int` of a word is
# still a word. So cast with these.
Word = Any
word: Callable[[Any], Word] = np.uint64
signed = cast(Callable[[Any], int], np.int64)
ZERO, ONE, ALL = word(0), word(1), word(2**64 - 1)

# For each parameter that takes a word, the words that the kernel knows, in its own order.
WORDS: dict[str, tuple[str, ...]] = {}


def compiled(function: Function) -> Function:
    """A part of the kernel. There is no fastmath, which would let results vary with the CPU."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=False)(function))


def inlined(function: Function) -> Function:
    """A part that is so small, or so busy, that a call would cost too much."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))


def words(parameter: str, *known: str) -> range:
    """The numbers that stand for a parameter's words in the settings."""
    WORDS[parameter] = known
    return range(len(known))


def operator(parameter: str, variants: dict[str, Function]) -> Function:
    """Calls the variant that the parameter names. The settings are each one's last argument."""

    def either(number: int, first: Any, *others: Any) -> Any:
        if not others:
            return first
        rest = either(number + 1, *others)

        @inlined
        def chosen(*arguments: Any) -> Any:
            if getattr(arguments[-1], parameter) == number:
                return first(*arguments)
            return rest(*arguments)

        return chosen

    words(parameter, *variants)
    return cast(Function, either(0, *variants.values()))


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[Word], int]:
    def typed(_context: Any, bits: Any) -> Any:
        return numba.int64(numba.uint64), lambda _c, builder, _s, given: emit(builder, *given)

    return cast(Callable[[Word], int], intrinsic(typed))


count_ones = _instruction(lambda builder, bits: builder.ctpop(bits))
# The position of the lowest set bit; 64 if there is none.
lowest_one = _instruction(lambda b, bits: b.cttz(bits, numba.core.cgutils.false_bit))
