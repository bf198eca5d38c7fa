"""Turns whatever the caller has into chunks of float32, float64 or Arrow, without changing a value."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Sequence
from itertools import zip_longest
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from peakline_client.errors import InvalidArgument
from peakline_client.frames import (
    ArrowRows,
    as_arrow,
    columns_of,
    holds_numbers,
    is_frame,
    names_of,
    with_gaps_as_nan,
    without_index,
)

Points = ArrayLike | Iterable[ArrayLike] | AsyncIterable[ArrayLike]
Rows = np.ndarray | ArrowRows

CHUNK_BYTES = 2**20  # stays in the processor's cache through the copies that protobuf and gRPC make
EXACT_INTEGERS = 2**53  # float64 holds every integer up to here


class Tables:
    """The tables of one call: `async for` gives each as `Rows`, if its names are those of the first that has any.

    A list of tables is checked at once, so that none of it is sent. An iterator is checked as it is read.
    """

    def __init__(self, points: Points, column_names: Sequence[str] | None = None) -> None:
        source: Any = [points] if is_one_table(points) else points
        self._source = source
        self._given_names = column_names
        self._first_names: list[str] = []
        if self.is_repeatable:
            for number, table in enumerate(source):
                self._check_names(number, table)

    @property
    def column_names(self) -> Sequence[str]:
        """The names given, or else the first named table's. Read it after each table: an iterator's come with it."""
        return self._first_names if self._given_names is None else self._given_names

    def converted(self, rows: Rows) -> Self:
        """With its one table as `as_table` gave it, so that this is not done again."""
        self._source = [rows]
        return self

    def names_beside(self, rows: Rows) -> Sequence[str]:
        """The names to send with these rows. Arrow has its own, in which a vector is one column."""
        return () if isinstance(rows, ArrowRows) and self._given_names is None else self.column_names

    @property
    def is_repeatable(self) -> bool:
        return _is_list(self._source)

    async def __aiter__(self) -> AsyncIterator[Rows]:
        number = 0
        async for table in _each(self._source):
            self._check_names(number, table)
            rows = as_table(table)
            yield rows.renamed("") if isinstance(rows, ArrowRows) and self._given_names is not None else rows
            number += 1

    def _check_names(self, number: int, table: Any) -> None:
        if not (names := _column_names_of(table)):
            return
        self._first_names = self._first_names or names
        for place, pair in enumerate(zip_longest(names, self._first_names)):
            if pair[0] != pair[1]:
                found, expected = ("nothing" if name is None else repr(name) for name in pair)
                raise InvalidArgument(
                    "COLUMN_MISMATCH",
                    f"Table {number} has {found} as column {place}, but an earlier one has {expected}: "
                    "keep the names and order.",
                )


def is_one_table(points: Any) -> bool:
    """Whether `points` is a table, such as an array, a data frame or a list of rows, and not a series of tables."""
    if isinstance(points, list | tuple):
        if points and hasattr(points[0], "shape"):
            return len(points[0].shape) < 2
        return not points or np.asarray(points[0], dtype=object if _is_list(points[0]) else None).ndim < 2
    return hasattr(points, "shape") or isinstance(points, str) or not isinstance(points, Iterable | AsyncIterable)


def as_table(points: Any) -> Rows:
    """`points` as a two-dimensional array of numbers, or else as Arrow. An array is not copied."""
    if isinstance(points, ArrowRows):
        return points
    if hasattr(points, "to_frame") and not is_frame(points) and np.ndim(next(filter(_is_given, points), 0)):
        points = points.to_frame()  # a column of vectors
    points = without_index(points)
    if is_frame(points) and (columns := _unless_uniform(points)):
        if not all(holds_numbers(values) for _, values in columns):
            return as_arrow(points)
        # Left to itself, a data frame of mixed types rounds its integers.
        numbers = (_numbers(with_gaps_as_nan(values), f"Column {name!r}") for name, values in columns)
        return np.column_stack([widened(values) for values in numbers])
    if hasattr(points, "toarray"):
        raise _refusal("Sparse matrices are not supported: reduce their columns, or pass points.toarray().")
    if np.ma.is_masked(points):
        points = np.where(points.mask, np.nan, widened(_numbers(points.filled(0), "The input")))
    table = _numbers(points, "The input")
    if table.shape == (0,):
        return table.reshape(0, 1)
    if table.ndim != 2 or not table.shape[1]:
        raise _refusal(
            f"Expected rows x columns, but got the shape {table.shape}. "
            "Use reshape(-1, 1) for a single column, or reshape(1, -1) for a single row."
        )
    return table


def _unless_uniform(frame: Any) -> list[tuple[Any, Any]]:
    """A frame's columns, or none if it is one array of numbers already."""
    kinds = set(getattr(frame, "dtypes", ()))
    is_uniform = len(kinds) == 1 and all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
    return [] if is_uniform else columns_of(frame)


def _column_names_of(points: Any) -> list[str]:
    """A data frame's names, unless they are only numbers."""
    names = names_of(without_index(points)) if is_frame(points) else []
    return names if all(isinstance(name, str) for name in names) else []


def widened(values: np.ndarray) -> np.ndarray:
    """`values` in the narrower of float32 and float64 that holds their type."""
    dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    floats = values.astype(dtype, copy=False)
    if values.dtype.kind in "iu":
        large = np.abs(floats) >= EXACT_INTEGERS
        _require_exact(values[large].tolist())
    elif values.itemsize > 8 and not np.array_equal(floats, values, equal_nan=True):
        raise InvalidArgument("INEXACT_VALUE", f"float64 cannot hold these {values.dtype} values: round with astype.")
    return floats


def first_infinity(rows: Rows) -> tuple[int, int | str] | None:
    """Its row and column."""
    if isinstance(rows, ArrowRows):
        return rows.first_infinity()
    if rows.dtype.kind != "f" or not len(rows) or np.isfinite([rows.min(), rows.max()]).all():
        return None
    return next(((row, column) for row, column in np.argwhere(np.isinf(rows))), None)


def as_weights(given: ArrayLike | None) -> np.ndarray | None:
    if given is None:
        return None
    weights = _numbers(given, "sample_weight")
    if weights.ndim != 1 or not len(weights):
        raise InvalidArgument("INVALID_WEIGHT", f"sample_weight has shape {weights.shape}: give one number a row.")
    return weights.astype(np.float64)


async def chunks(
    tables: Iterable[Rows] | AsyncIterable[Rows],
    weights: np.ndarray | None = None,
    size: int = CHUNK_BYTES,
    beside: int = 0,
) -> AsyncIterator[tuple[Rows, np.ndarray | None]]:
    """The rows of each table in turn, with their weights, cut to `size` bytes if each row has `beside` more."""
    rows = 0
    async for chunk in _row_chunks(tables, size, beside):
        start, rows = rows, rows + len(chunk)
        if weights is not None and rows > len(weights):
            break
        yield chunk, None if weights is None else weights[start:rows]
    if weights is not None and rows != len(weights):
        fault = "fewer" if rows < len(weights) else "more"
        raise InvalidArgument(
            "INVALID_WEIGHT", f"There are {fault} rows than {len(weights):,} weights: give one a row."
        )


async def _each(items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


async def _row_chunks(tables: Iterable[Any] | AsyncIterable[Any], size: int, beside: int) -> AsyncIterator[Rows]:
    async for table in _each(tables):
        is_arrow = isinstance(table, ArrowRows)
        row_bytes = table.row_bytes if is_arrow else table.shape[1] * widened(table[:0]).itemsize
        for start in range(0, len(table), step := max(1, size // (row_bytes + beside))):
            yield table[start : start + step] if is_arrow else widened(table[start : start + step])


def _numbers(source: Any, subject: str) -> np.ndarray:
    if str(getattr(source, "dtype", "")).endswith("bfloat16"):  # of PyTorch, or of NumPy's ml_dtypes
        source = source.float() if hasattr(source, "float") else source.astype(np.float32)
    try:
        values = np.asarray(source)
    except ValueError:
        raise _refusal("The rows differ in length: give every row the same columns.") from None
    if values.dtype.kind == "O" and not any(isinstance(value, str | bytes) for value in values.flat):
        _require_exact(values.flat)
        try:
            return values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise _refusal(f"{subject} holds something other than numbers: {error}.") from None
    if values.dtype.kind not in "biuf":
        held = "text" if values.dtype.kind in "OSUT" else values.dtype
        raise _refusal(f"{subject} holds {held}, not real numbers: pass a data frame with one type a column.")
    if _is_list(source) and values.dtype.kind == "f" and (np.abs(values) >= float(EXACT_INTEGERS)).any():
        _require_exact(np.asarray(source, dtype=object).flat)  # NumPy rounds integers that stand among floats
    return values


def _require_exact(values: Iterable[Any]) -> None:
    for value in values:
        if isinstance(value, Integral) and (abs(whole := int(value)) >= 2**1023 or float(whole) != whole):
            raise InvalidArgument(
                "INEXACT_VALUE",
                "float64 cannot hold one of the integers exactly. Subtract an offset, such as the column's minimum, "
                "or accept the rounding with astype(float).",
            )


def _is_given(cell: Any) -> bool:
    return cell is not None and cell is not np.nan


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _refusal(message: str) -> InvalidArgument:
    return InvalidArgument("NOT_A_TABLE", message)
