"""Sixteen words of a bitset, or 64 bytes, at once, in whatever vector registers the CPU has."""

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


def _compare_bytes(_context: Any, rows: Any, limits: Any) -> Any:
    byte_row, limit_row = ir.VectorType(ir.IntType(8), 64), ir.VectorType(ir.IntType(32), 16)

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        def call(name: str, *arguments: Any) -> Any:
            kind = ir.FunctionType(byte_row, [byte_row, byte_row])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v64i8")
            return builder.call(function, arguments)

        first_row = builder.bitcast(builder.extract_value(given[0], 0), byte_row.as_pointer())
        first_limit, count, _ = cgutils.unpack_tuple(builder, given[1], 3)
        least = cgutils.alloca_once_value(builder, byte_row([2] * 64))
        with cgutils.for_range(builder, count) as loop:
            limit = builder.load(builder.gep(first_limit, [loop.index]))
            alone = builder.insert_element(limit_row(ir.Undefined), limit, limit.type(0))
            repeated = builder.bitcast(
                builder.shuffle_vector(alone, alone, limit_row([0] * 16)), byte_row
            )
            row = builder.load(builder.gep(first_row, [loop.index]), align=1)
            builder.store(call("umin", builder.load(least), call("usub.sat", repeated, row)), least)
        lanes = (
            builder.icmp_unsigned(">", builder.load(least), byte_row([gap] * 64)) for gap in (0, 1)
        )
        bitsets = [builder.bitcast(lane, ir.IntType(64)) for lane in lanes]
        return context.make_tuple(builder, signature.return_type, bitsets)

    return types.UniTuple(types.uint64, 2)(rows, limits), emit


# compare_bytes(rows, limits) takes a row of 64 bytes for each limit, which is a byte repeated four
# times. It gives two bitsets of the 64 columns: those in which every byte is below its limit, and
# those in which every byte is at least 2 below it.
compare_bytes: Any = intrinsic(_compare_bytes)
