"""Sixteen words of a bitset at once, in whatever vector registers the CPU has."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from xcs_sim.kernel.runtime.structs import BLOCK_WORDS

_VECTOR = ir.VectorType(ir.IntType(64), BLOCK_WORDS)
_BITS = ir.IntType(64 * BLOCK_WORDS)


class _BlockType(types.Type):
    pass


_BLOCK = _BlockType("Block")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _at(builder: Any, words: Any, w: Any) -> Any:
    address = builder.gep(builder.extract_value(words, 0), [w], inbounds=True)
    return builder.bitcast(address, _VECTOR.as_pointer())


def _instruction(result: Any, emit: Callable[..., Any]) -> Any:
    def typed(_context: Any, a: Any, b: Any) -> Any:
        return result(a, types.unliteral(b)), lambda _c, builder, _s, given: emit(builder, *given)

    return intrinsic(typed)


# load(words, w) gives the block that starts at word w.
load = _instruction(_BLOCK, lambda builder, words, w: builder.load(_at(builder, words, w), align=8))
union = _instruction(_BLOCK, lambda builder, a, b: builder.or_(a, b))
without = _instruction(_BLOCK, lambda builder, a, b: builder.and_(a, builder.not_(b)))
overlap = _instruction(
    types.boolean,
    lambda builder, a, b: builder.icmp_unsigned(
        "!=", builder.bitcast(builder.and_(a, b), _BITS), _BITS(0)
    ),
)


def _fetch(builder: Any, span: Any, index: Any) -> Any:
    address = builder.gep(builder.extract_value(span, 0), [index])
    byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, byte), number(0), number(3), number(1)])
    return cgutils.true_bit


# prefetch(span, i) asks the CPU for span[i] ahead of time. It may lie past the end.
prefetch = _instruction(types.boolean, _fetch)


def _store(_context: Any, words: Any, w: Any, block: Any) -> Any:
    def emit(_c: Any, builder: Any, _s: Any, given: Any) -> None:
        builder.store(given[2], _at(builder, *given[:2]), align=8)

    return types.none(words, types.intp, block), emit


store: Any = intrinsic(_store)
