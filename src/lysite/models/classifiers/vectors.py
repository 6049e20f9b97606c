"""Explicit SIMD values for kernels, where numba's own vectoriser is slow or gives up.

LLVM lowers them to whatever the machine has. Offsets count elements from the start of a contiguous array, and
are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_NAMED_FEATURES = vars(config)["CPU_FEATURES"]  # None unless NUMBA_CPU_NAME or NUMBA_CPU_FEATURES is set
_FEATURES = codegen.get_host_cpu_features() if _NAMED_FEATURES is None else _NAMED_FEATURES
# Vectors of 16 floats that fill eight registers, which keeps a core's multipliers busy. numba's cache goes by
# the same features.
SUMS_AT_ONCE = 8 if "+avx512f" in _FEATURES else 4


class Vector(types.Type):
    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    """`typer` takes numba's context and the arguments' types. Kernels call it with the arguments alone."""
    return intrinsic(prefer_literal=True)(typer)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """A pointer to the vector that a call's first two arguments, an array and an offset, name."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None))


def _scalars(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> list[Any]:
    kind = context.get_value_type(signature.args[0].dtype)
    first = _address(context, builder, signature, arguments, kind)
    return [builder.load(builder.gep(first, [ir.IntType(32)(step)]), typ=kind) for step in range(count)]


def _fused(builder: Any, factor: Any, vector: Any, total: Any) -> Any:
    kind = vector.type
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f32"
    )
    return builder.call(function, [_repeat(builder, factor, kind.count), vector, total])


@_operation
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """`array[offset : offset + lanes]`, where `lanes` is a constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, arguments, vector), align=1, typ=vector)

    return Vector(array.dtype, lanes.literal_value)(array, offset, lanes), generate


@_operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """`array[offset : offset + len(vector)] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, signature, arguments, arguments[2].type), align=1
        )

    return types.void(array, offset, vector), generate


@_operation
def where_above(_: Any, values: Any, limit: Any, above: Any, otherwise: Any) -> Any:
    """`np.where(values > limit, above, otherwise)`, for floats or unsigned integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if isinstance(values.dtype, types.Float) else builder.icmp_unsigned
        mask = compare(">", arguments[0], _repeat(builder, arguments[1], values.lanes))
        return builder.select(mask, arguments[2], arguments[3])

    return above(values, values.dtype, above, otherwise), generate


@_operation
def multiply_add(_: Any, factor: Any, vector: Any, total: Any) -> Any:
    """`factor * vector + total`, in float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fused(builder, *arguments)

    return vector(types.float32, vector, total), generate


@_operation
def repeat_each(_: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """`tuple(np.full(lanes, x) for x in array[offset : offset + count])`, where the sizes are constants."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalars = _scalars(context, builder, signature, arguments, count.literal_value)
        return cgutils.pack_array(builder, [_repeat(builder, each, lanes.literal_value) for each in scalars])

    vectors = types.UniTuple(Vector(array.dtype, lanes.literal_value), count.literal_value)
    return vectors(array, offset, count, lanes), generate


@_operation
def multiply_add_each(_: Any, array: Any, offset: Any, vector: Any, totals: Any) -> Any:
    """`multiply_add` for each of a tuple of totals, whose factors start at `array[offset]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = _scalars(context, builder, signature, arguments, len(totals))
        pairs = zip(factors, cgutils.unpack_tuple(builder, arguments[3]), strict=True)
        return cgutils.pack_array(builder, [_fused(builder, a, arguments[2], total) for a, total in pairs])

    return totals(array, offset, vector, totals), generate
