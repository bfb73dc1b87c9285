"""Teaches Numba to read a `Struct` through one pointer.

Numba's own arrays count references and are copied into every call, which would cost more than XCS
itself. A struct's arrays become spans instead: an address and a length. A span has `len`,
iteration, `prefix(span, count)` and `span[i]` for i >= 0, which is a row if the array has two axes.
"""

import hashlib
import operator
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils, imputils
from numba.extending import lower_builtin, models, register_model, type_callable

from xcs_sim.kernel.runtime.structs import Struct

Span = TypeVar("Span")


class SpanType(types.IterableType):
    def __init__(self, scalar: Any, axes: int = 1) -> None:
        self.scalar, self.item = scalar, scalar if axes == 1 else SpanType(scalar)
        super().__init__(f"Span({self.item})")

    @property
    def iterator_type(self) -> Any:
        return _Iterator(f"iter({self})", self.item)


class _Iterator(types.SimpleIteratorType):
    pass


class StructType(types.Type):
    def __init__(self, python_class: type, members: dict[str, Any]) -> None:
        self.python_class, self.members = python_class, members
        digest = hashlib.sha256(repr((python_class, members)).encode()).hexdigest()
        super().__init__(f"Struct{digest[:12]}")


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        parts = [("data", types.CPointer(span.scalar)), ("size", types.intp), ("width", types.intp)]
        super().__init__(manager, span, parts)


register_model(StructType)(models.OpaqueModel)
register_model(_Iterator)(models.OpaqueModel)


@cache
def _array_type(dtype: np.dtype[Any], axes: int) -> Any:
    return SpanType(numba.from_dtype(dtype), axes) if axes else numba.from_dtype(dtype)


@extending.typeof_impl.register(Struct)
def type_of(value: Any, _context: Any = None) -> Any:
    """The type of a struct, or of one of its members."""
    if isinstance(value, np.ndarray | np.record):
        return _array_type(value.dtype, value.ndim)
    if not isinstance(value, Struct):
        return types.float64 if isinstance(value, float) else types.int64
    if value.type is None:
        value.type = StructType(type(value), {k: type_of(v) for k, v in value.members.items()})
    return value.type


def compile_methods(interface: type[Struct]) -> None:
    """Let compiled code call this class's public methods. Each call is inlined, and is bound at
    compile time to the method of the struct's own subclass."""

    def register(name: str, declared: Any) -> None:
        @wraps(declared, updated=())  # Numba takes the arguments' names and defaults from this
        def choose(struct: StructType, *_: Any, **__: Any) -> Any:
            return getattr(struct.python_class, name, None)

        options = {"error_model": "numpy", "forceinline": True}
        extending.overload_method(StructType, name, strict=False, jit_options=options)(choose)

    for name, declared in vars(interface).items():
        if isinstance(declared, FunctionType) and not name.startswith("_"):
            register(name, declared)


@extending.unbox(StructType)
def _unbox(_struct: Any, value: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(value, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


@extending.infer_getattr
class _Members(numba.core.typing.templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.members.get(name)


def _keep_loops_plain(builder: Any) -> None:
    """The kernel's loops are short, so to unroll or vectorise them costs more than it gains."""
    builder.function.attributes.add("optsize")
    builder.function.attributes.add("noimplicitfloat")


@extending.lower_getattr_generic(StructType)
def _member(context: Any, builder: Any, struct: StructType, pointer: Any, name: str) -> Any:
    def load(offset: int, kind: Any) -> Any:
        at = 8 * (3 * list(struct.members).index(name) + offset)
        value = builder.load(cgutils.pointer_add(builder, pointer, at, kind.as_pointer()))
        # Members never change, so they can stay in registers.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    _keep_loops_plain(builder)
    kind = context.get_value_type(struct.members[name])
    if not isinstance(struct.members[name], SpanType):
        return load(0, kind)
    return cgutils.make_anonymous_struct(builder, [load(*part) for part in enumerate(kind)])


def _typing(function: Any, result: Callable[..., Any]) -> None:
    def typer(span: Any, index: Any = None, value: Any = None) -> Any:
        return result(span) if isinstance(span, SpanType) else None

    type_callable(function)(lambda _: typer)


_typing(len, lambda _: types.intp)
_typing(operator.getitem, lambda span: span.item)
_typing(operator.setitem, lambda _: types.none)
lower_builtin(len, SpanType)(lambda _c, builder, _s, given: builder.extract_value(given[0], 1))


def _address(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    _keep_loops_plain(builder)
    data, size, width = cgutils.unpack_tuple(builder, given[0], 3)
    index = context.cast(builder, given[1], signature.args[1], types.intp)
    if numba.config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", index, size)):
            context.call_conv.return_user_exc(builder, IndexError, (str(signature),))
    rows = isinstance(signature.args[0].item, SpanType)
    return builder.gep(data, [builder.mul(index, width) if rows else index], inbounds=True)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    address, item = _address(context, builder, signature, given), signature.return_type
    if not isinstance(item, SpanType):
        return context.unpack_value(builder, item, address)
    width = builder.extract_value(given[0], 2)
    return cgutils.make_anonymous_struct(builder, [address, width, width.type(1)])


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, given: Any) -> None:
    item = signature.args[0].item
    value = context.cast(builder, given[2], signature.args[2], item)
    context.pack_value(builder, item, value, _address(context, builder, signature, given))


@lower_builtin("getiter", SpanType)
def _iterate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, given[0]), cgutils.voidptr_t)


@lower_builtin("iternext", _Iterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, given: Any, result: Any) -> None:
    """The iterator points to what is left of the span."""
    _keep_loops_plain(builder)
    item = signature.args[0].yield_type
    left = context.make_helper(
        builder,
        SpanType(item),
        ref=builder.bitcast(given[0], context.get_value_type(SpanType(item)).as_pointer()),
    )
    result.set_valid(more := builder.icmp_signed(">", left.size, left.size.type(0)))
    with builder.if_then(more):
        result.yield_(context.unpack_value(builder, item, left.data))
        left.data = cgutils.gep_inbounds(builder, left.data, 1)
        left.size = builder.sub(left.size, left.size.type(1))


def _prefix(_context: Any, span: Any, count: Any) -> Any:
    return span(span, types.intp), lambda _c, builder, _s, given: builder.insert_value(*given, 1)


@extending.intrinsic
def _data(_context: Any, span: Any) -> Any:
    return types.CPointer(span.scalar)(span), lambda _c, b, _s, given: b.extract_value(given[0], 0)


@extending.register_jitable(forceinline=True)
def as_array(span: Any) -> Any:
    """For users' code, which expects NumPy."""
    return numba.carray(_data(span), len(span))


@extending.register_jitable(forceinline=True)
def as_matrix(span: Any) -> Any:
    return numba.carray(_data(span), (len(span), len(span[0])))


@extending.intrinsic
def index_in(_context: Any, span: Any, record: Any) -> Any:
    """Where in a span one of its records is."""

    def emit(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        first = builder.ptrtoint(builder.extract_value(given[0], 0), cgutils.intp_t)
        offset = builder.sub(builder.ptrtoint(given[1], cgutils.intp_t), first)
        return builder.udiv(offset, cgutils.intp_t(record.size))

    return types.intp(span, record), emit


prefix = cast(Callable[[Span, int], Span], extending.intrinsic(_prefix))
