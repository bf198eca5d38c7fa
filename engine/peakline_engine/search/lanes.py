"""Comparisons of 16 numbers at a time that give a bit mask, which the compiler does not find by itself.

They are written as LLVM vector operations, so they compile to whatever the processor offers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, *index: Any) -> Any:
    """A pointer to the 16 numbers from `array[index]` on. Missing indices are 0."""
    view = context.make_array(array_type)(context, builder, array)
    padded = [*index] + [cgutils.intp_t(0)] * (array_type.ndim - len(index))
    first = cgutils.get_item_pointer(context, builder, array_type, view, padded)
    return builder.bitcast(first, ir.VectorType(context.get_data_type(array_type.dtype), LANES).as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    blank = ir.VectorType(number.type, LANES)(None)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))


def _mask(builder: Any, vector: Any, comparison: str, bound: Any) -> Any:
    lanes = builder.fcmp_ordered(comparison, vector, _spread(builder, bound))
    return builder.zext(builder.bitcast(lanes, ir.IntType(LANES)), ir.IntType(64))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def within(_: Any, groups: Any, group: Any, query: Any, bound: Any, squares: Any) -> Any:
    """Write the squared distances from `query` to a group of 16 into `squares`, and mask those up to `bound`.

    `groups` holds points as (group, column, lane), or boxes as (group, column, low or high, lane).
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = ir.VectorType(ir.DoubleType(), LANES)(None)
        total = cgutils.alloca_once_value(builder, zeros)
        point = context.make_array(query)(context, builder, args[2])
        with cgutils.for_range(builder, point.nitems) as column:

            def load(*side: Any) -> Any:
                return builder.load(
                    _vector_at(context, builder, groups, args[0], args[1], column.index, *side), align=8
                )

            value = _spread(builder, builder.load(builder.gep(point.data, [column.index])))
            gap = builder.fsub(load(), value)
            if groups.ndim == 4:
                gap = _larger(builder, _larger(builder, gap, builder.fsub(value, load(cgutils.intp_t(1)))), zeros)
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        builder.store(builder.load(total), _vector_at(context, builder, squares, args[4]), align=8)
        return _mask(builder, builder.load(total), "<=", args[3])

    return types.int64(groups, types.intp, query, types.float64, squares), generate


@intrinsic
def below(_: Any, scores: Any, row: Any, column: Any, bound: Any) -> Any:
    """Mask the float32 `scores[row, column : column + 16]` that are under `bound`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _mask(builder, builder.load(_vector_at(context, builder, scores, *args[:3]), align=4), "<", args[3])

    return types.int64(scores, types.intp, types.intp, types.float32), generate


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """The lowest set bit of a mask that is not 0."""
    return types.uint64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)
