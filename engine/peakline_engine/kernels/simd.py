"""SIMD steps on 16 numbers at a time, which the compiler does not find by itself. A lane is one of the 16 places.

They are written as LLVM vector operations, so they compile to whatever the processor offers. They rely on numba's
internals, which is why its version is capped.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

SIMD_WIDTH = 16
SET_BITS = np.array([np.resize(np.flatnonzero(byte >> np.arange(8) & 1), 8) for byte in range(256)], np.int32)


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, *index: Any, width: int = SIMD_WIDTH) -> Any:
    """A pointer to the numbers from `array[index]` on. Missing indices are 0."""
    view = context.make_array(array_type)(context, builder, array)
    padded = [*index] + [cgutils.intp_t(0)] * (array_type.ndim - len(index))
    first = cgutils.get_item_pointer(context, builder, array_type, view, padded)
    return builder.bitcast(first, ir.VectorType(context.get_data_type(array_type.dtype), width).as_pointer())


def _broadcast(builder: Any, number: Any, width: int = SIMD_WIDTH) -> Any:
    blank = ir.VectorType(number.type, width)(None)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), width)(None))


def _mask(builder: Any, vector: Any, comparison: str, bound: Any) -> Any:
    passed = builder.fcmp_ordered(comparison, vector, _broadcast(builder, bound))
    return builder.zext(builder.bitcast(passed, ir.IntType(SIMD_WIDTH)), ir.IntType(64))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def squares_within(_: Any, groups: Any, group: Any, query: Any, bound: Any, squares: Any, place: Any) -> Any:
    """Write the squared distances from `query` to a group of 16 into `squares[place:]`, and mask those up to `bound`.

    `groups` holds points as (group, column, lane), or boxes as (group, column, low or high, lane).
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = ir.VectorType(ir.DoubleType(), SIMD_WIDTH)(None)
        total = cgutils.alloca_once_value(builder, zeros)
        point = context.make_array(query)(context, builder, args[2])
        with cgutils.for_range(builder, point.nitems) as column:

            def load(*side: Any) -> Any:
                return builder.load(
                    _vector_at(context, builder, groups, args[0], args[1], column.index, *side), align=8
                )

            value = _broadcast(builder, builder.load(builder.gep(point.data, [column.index])))
            gap = builder.fsub(value, load()) if groups.ndim == 3 else builder.fsub(load(), value)
            if groups.ndim == 4:
                gap = _larger(builder, _larger(builder, gap, builder.fsub(value, load(cgutils.intp_t(1)))), zeros)
            square = builder.fmul(gap, gap, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)
        builder.store(builder.load(total), _vector_at(context, builder, squares, *args[4:]), align=8)
        return _mask(builder, builder.load(total), "<=", args[3])

    return types.int64(groups, types.intp, query, types.float64, squares, types.intp), generate


@intrinsic
def mask_below(_: Any, scores: Any, row: Any, column: Any, bound: Any) -> Any:
    """Mask the float32 `scores[row, column : column + 16]` that are under `bound`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _mask(builder, builder.load(_vector_at(context, builder, scores, *args[:3]), align=4), "<", args[3])

    return types.int64(scores, types.intp, types.intp, types.float32), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The lowest set bit of a mask that is not 0."""
    return types.uint64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def append_set_bits(_: Any, mask: Any, first: Any, set_bits: Any, listed: Any, count: Any) -> Any:
    """Append `first + lane` for each lane of the mask to the int32 `listed[:count]`, and return the new count.

    It has no branch to guess, but needs room for 16. `set_bits` is `SET_BITS`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = args[4]
        for shift in (0, 8):
            byte = builder.and_(builder.lshr(args[0], cgutils.intp_t(shift)), cgutils.intp_t(255))
            places = builder.load(_vector_at(context, builder, set_bits, args[2], byte, width=8), align=4)
            places = builder.add(places, _broadcast(builder, builder.add(args[1], cgutils.int32_t(shift)), 8))
            builder.store(places, _vector_at(context, builder, listed, args[3], count, width=8), align=4)
            count = builder.add(count, builder.ctpop(byte))
        return count

    return types.int64(types.int64, types.int32, set_bits, listed, types.int64), generate


@intrinsic
def count_lower(_: Any, table: Any, count: Any, first: Any) -> Any:
    """For each of the 64 keys `table[0, first:]`, write under it how many of `table[0, :count]` are lower."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def at(row: int, column: Any, width: int) -> Any:
            return _vector_at(context, builder, table, args[0], cgutils.intp_t(row), column, width=width)

        own = builder.load(at(0, args[2], 4 * SIMD_WIDTH), align=2)
        total = cgutils.alloca_once_value(builder, own.type(None))
        with cgutils.for_range(builder, args[1]) as other:
            key = builder.extract_element(builder.load(at(0, other.index, 1), align=2), cgutils.int32_t(0))
            is_lower = builder.icmp_signed("<", _broadcast(builder, key, 4 * SIMD_WIDTH), own)
            builder.store(builder.add(builder.load(total), builder.zext(is_lower, own.type)), total)
        builder.store(builder.load(total), at(1, args[2], 4 * SIMD_WIDTH), align=2)

    return types.none(table, types.intp, types.intp), generate


@intrinsic
def add_rows(_: Any, table: Any, lists: Any, chosen: Any, sums: Any, place: Any) -> Any:
    """`sums[place] = table[lists[chosen] % len(table)].sum(0)`, for a power of two of rows of 16 numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, _ = cgutils.unpack_tuple(builder, context.make_array(table)(context, builder, args[0]).shape)
        _, length = cgutils.unpack_tuple(builder, context.make_array(lists)(context, builder, args[1]).shape)
        first, last_row = _vector_at(context, builder, table, args[0]), builder.sub(rows, cgutils.intp_t(1))
        total = cgutils.alloca_once_value(builder, first.type.pointee(None))
        with cgutils.for_range(builder, length) as entry:
            row = builder.load(_vector_at(context, builder, lists, args[1], args[2], entry.index, width=1), align=1)
            row = builder.and_(builder.zext(builder.extract_element(row, cgutils.int32_t(0)), rows.type), last_row)
            builder.store(builder.add(builder.load(total), builder.load(builder.gep(first, [row]), align=1)), total)
        builder.store(builder.load(total), _vector_at(context, builder, sums, *args[3:]), align=1)

    return types.none(table, lists, types.intp, sums, types.intp), generate


@intrinsic
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """Start loading a row into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stride, _ = cgutils.unpack_tuple(builder, context.make_array(table)(context, builder, args[0]).strides)
        first = builder.bitcast(_vector_at(context, builder, table, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, stride.type(0), stride, stride.type(64)) as (offset, _):
            builder.call(hint, [builder.gep(first, [offset]), *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.none(table, types.intp), generate
