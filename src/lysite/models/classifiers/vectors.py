"""Explicit SIMD values for kernels, where numba's own vectoriser is slow or gives up.

LLVM lowers them to whatever the machine has. Offsets count elements from the start of a contiguous array, and
are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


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
        kind = arguments[1].type
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{vector.lanes}f32"
        )
        return builder.call(fused, [_repeat(builder, arguments[0], vector.lanes), *arguments[1:]])

    return vector(types.float32, vector, total), generate
