"""Vector instructions that Numba has no name for. LLVM supplies them on any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types

WIDTH = 64
SQUARE = 8
intrinsic: Any = extending.intrinsic  # its own type hints count the typing context as an argument


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """Of `lanes` values, from a flat index of a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def below(_: Any, left: Any, right: Any, start: Any) -> Any:
    """Bit j is set where left[start + j] < right[start + j]. Both must hold 64 more floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other = (
            builder.load(_address(context, builder, kind, array, values[2], WIDTH), align=1)
            for kind, array in zip((left, right), values, strict=False)
        )
        return builder.bitcast(builder.fcmp_ordered("<", one, other), ir.IntType(WIDTH))

    return types.int64(left, right, types.int64), generate


@intrinsic
def flip_square(_: Any, source: Any, at: Any, step: Any, target: Any, to: Any, stride: Any) -> Any:
    """Transpose 8 × 8 values. Each side is a flat index and the distance between its rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def line(first: int, number: int) -> Any:
            index = builder.add(
                values[first + 1], builder.mul(values[first + 2], ir.IntType(64)(number))
            )
            return _address(context, builder, signature.args[first], values[first], index, SQUARE)

        lines = [builder.load(line(0, number), align=1) for number in range(SQUARE)]
        for bit in (4, 2, 1):  # swap the off-diagonal quarters, at each scale
            for top in (number for number in range(SQUARE) if not number & bit):
                pair = lines[top], lines[top + bit]
                for half in (0, bit):
                    picks = [(j & ~bit) + half + SQUARE * bool(j & bit) for j in range(SQUARE)]
                    mask = ir.Constant(ir.VectorType(ir.IntType(32), SQUARE), picks)
                    lines[top + half] = builder.shuffle_vector(*pair, mask)
        for number in range(SQUARE):
            builder.store(lines[number], line(3, number), align=1)
        return context.get_dummy_value()

    whole = types.int64
    return types.void(source, whole, whole, target, whole, whole), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), generate


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one step where the processor has one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real = values[0].type
        step = builder.module.declare_intrinsic(
            "llvm.fmuladd", [real], ir.FunctionType(real, [real] * 3)
        )
        return builder.call(step, values)

    return left(left, left, left), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching a flat index from memory, without waiting. It may lie past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        read_into_l2 = [ir.IntType(32)(flag) for flag in (0, 2, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(instruction, [address, *read_into_l2])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """A read-only view with no owner, so that passing it about counts no references."""
    view = array.copy(readonly=True)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = context.make_array(view)(context, builder, values[0])
        made.meminfo = made.meminfo.type(None)
        return made._getvalue()

    return view(array), generate
