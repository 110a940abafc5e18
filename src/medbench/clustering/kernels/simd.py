"""Vector instructions that Numba has no name for. LLVM supplies them on any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 64
SQUARE = 8
PACK_BYTES = 128  # four AVX2 registers, or two of AVX-512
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
def flip_square(_: Any, matrix: Any, source: Any, target: Any, stride: Any) -> Any:
    """Copy 8 × 8 values, transposed, from one flat index to another."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def line(corner: Any, number: int) -> Any:
            index = builder.add(corner, builder.mul(values[3], ir.IntType(64)(number)))
            return _address(context, builder, matrix, values[0], index, SQUARE)

        lines = [builder.load(line(values[1], number), align=1) for number in range(SQUARE)]
        for bit in (4, 2, 1):  # swap the off-diagonal quarters, at each scale
            for top in (number for number in range(SQUARE) if not number & bit):
                pair = lines[top], lines[top + bit]
                for half in (0, bit):
                    picks = [(j & ~bit) + half + (SQUARE if j & bit else 0) for j in range(SQUARE)]
                    mask = ir.Constant(ir.VectorType(ir.IntType(32), SQUARE), picks)
                    lines[top + half] = builder.shuffle_vector(*pair, mask)
        for number in range(SQUARE):
            builder.store(lines[number], line(values[2], number), align=1)
        return context.get_dummy_value()

    return types.void(matrix, types.int64, types.int64, types.int64), generate


@intrinsic
def nearest_places(_: Any, pack: Any, places: Any, labels: Any) -> Any:
    """Label each column of `pack`, whose rows take PACK_BYTES, with its nearest of `places`.

    The running distances never leave the registers, which is beyond LLVM's own vectoriser.
    """
    lanes = 8 * PACK_BYTES // pack.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reals = ir.VectorType(context.get_value_type(pack.dtype), lanes)
        wholes, index = ir.VectorType(ir.IntType(pack.dtype.bitwidth), lanes), ir.IntType(64)
        centres = context.make_array(places)(context, builder, values[1])
        k, d = cgutils.unpack_tuple(builder, centres.shape)

        def variable(kind: Any, start: float) -> Any:
            return cgutils.alloca_once_value(builder, kind([start] * lanes))

        def spread(kind: Any, value: Any) -> Any:
            first = builder.insert_element(kind(ir.Undefined), value, index(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

        best, found = variable(reals, float("inf")), variable(wholes, 0)
        with cgutils.for_range_slice(builder, index(0), k, index(2)) as (first, _):
            following = builder.add(first, index(1))  # two at a time, to share the loads
            pair = first, builder.select(builder.icmp_signed("<", following, k), following, first)
            totals = variable(reals, 0), variable(reals, 0)
            with cgutils.for_range(builder, d) as axis:
                at = builder.mul(axis.index, index(lanes))
                points = builder.load(
                    _address(context, builder, pack, values[0], at, lanes), align=1
                )
                for place, total in zip(pair, totals, strict=True):
                    cell = builder.gep(
                        centres.data, [builder.add(builder.mul(place, d), axis.index)]
                    )
                    gap = builder.fsub(points, spread(reals, builder.load(cell)))
                    square = builder.fmul(gap, gap, flags=["contract"])
                    builder.store(
                        builder.fadd(square, builder.load(total), flags=["contract"]), total
                    )
            for place, total in zip(pair, totals, strict=True):
                is_nearer = builder.fcmp_ordered("<", builder.load(total), builder.load(best))
                label = spread(wholes, builder.trunc(place, wholes.element))
                for kept, new in ((best, builder.load(total)), (found, label)):
                    builder.store(builder.select(is_nearer, new, builder.load(kept)), kept)
        widened = builder.zext(builder.load(found), ir.VectorType(index, lanes))
        builder.store(
            widened, _address(context, builder, labels, values[2], index(0), lanes), align=1
        )
        return context.get_dummy_value()

    return types.void(pack, places, labels), generate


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
def per_line(_: Any, array: Any) -> Any:
    """How many of its values fill a cache line."""
    return types.int64(array), lambda *_: ir.IntType(64)(512 // array.dtype.bitwidth)


def _disowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    members: Any = kind if isinstance(kind, types.BaseTuple) else ()
    for place, member in enumerate(members):
        part = _disowned(context, builder, member, builder.extract_value(value, place))
        value = builder.insert_value(value, part, place)
    return value


@intrinsic
def borrowed(_: Any, argument: Any) -> Any:
    """A kernel's argument with no owner, so that passing it about counts no references.

    An array comes back read-only. The caller keeps it alive; a local one would be freed.
    """
    view = argument.copy(readonly=True) if isinstance(argument, types.Array) else argument
    return view(argument), lambda context, builder, _, values: _disowned(
        context, builder, view, values[0]
    )
