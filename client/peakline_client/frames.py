"""Data frames. One of plain numbers becomes an array; any other travels as Arrow, and so needs pyarrow."""

from dataclasses import dataclass
from datetime import date, datetime, time
from numbers import Number
from typing import Any

import numpy as np

from peakline_client.errors import InvalidArgument


@dataclass(frozen=True)
class ArrowRows:
    """Is sliced and measured as an array is."""

    table: Any  # a pyarrow.Table
    size: int  # its numbers, once vectors are spelt out

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: slice) -> "ArrowRows":
        part = self.table[rows]
        return ArrowRows(part, self.size * len(part) // max(len(self), 1))

    @property
    def row_bytes(self) -> int:
        """What a row takes, on the wire or on the server."""
        return max(self.table.nbytes, 8 * self.size) // max(len(self), 1) + 1

    def renamed(self, name: str) -> "ArrowRows":
        return ArrowRows(self.table.rename_columns([name] * self.table.num_columns), self.size)

    def first_infinity(self) -> tuple[int, str] | None:
        import pyarrow as pa
        import pyarrow.compute as pc

        for name, column in columns_of(self.table):
            cells = pc.list_flatten(column) if _is_list(column) else column
            if pa.types.is_floating(cells.type) and len(places := np.flatnonzero(np.isinf(cells.to_numpy()))):
                row = pc.list_parent_indices(column)[places[0]].as_py() if _is_list(column) else int(places[0])
                return row, repr(name)
        return None

    def to_ipc(self) -> bytes:
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.table.schema) as stream:
            stream.write_table(self.table.combine_chunks())
        return sink.getvalue().to_pybytes()


def is_frame(points: Any) -> bool:
    return hasattr(points, "columns") and hasattr(points, "shape")


def without_index(points: Any) -> Any:
    """An Arrow table that was made from a pandas frame may hold its index."""
    if not _is_arrow(points):
        return points
    return points.drop_columns([name for name in points.schema.names if name.startswith("__index_level_")])


def names_of(frame: Any) -> list[Any]:
    return list(frame.schema.names if _is_arrow(frame) else frame.columns)


def columns_of(frame: Any) -> list[tuple[Any, Any]]:
    if _is_arrow(frame):
        return list(zip(frame.schema.names, frame.columns, strict=True))
    return list(frame.items()) if hasattr(frame, "items") else [(name, frame[name]) for name in frame.columns]


def holds_numbers(column: Any) -> bool:
    """Whether a column of pandas, Polars or Arrow has one number or flag in each cell."""
    kind = getattr(column, "dtype", None)
    if isinstance(kind, np.dtype) and kind.kind == "O":
        return all(isinstance(cell, Number | np.bool_) for cell in column.dropna()[:1])
    if hasattr(kind, "kind"):
        return getattr(kind, "kind", "") in "biuf"
    words = ("bool", "int", "uint", "float", "halffloat", "double", "decimal", "null")
    return str(column.type if kind is None else kind).lower().startswith(words)


def with_gaps_as_nan(column: Any) -> Any:
    """pandas' own missing value is no number."""
    if hasattr(column, "isna") and getattr(column.dtype, "kind", "") != "f" and column.hasnans:
        return column.to_numpy(object, na_value=np.nan)
    return column


def as_arrow(frame: Any) -> ArrowRows:
    try:
        import pyarrow as pa
        import pyarrow.compute as pc
    except ImportError:
        raise InvalidArgument("NOT_A_TABLE", "A table with text, times or vectors needs pyarrow: install it.") from None

    columns, width = [], 0
    for name, values in columns_of(frame):
        try:
            is_pandas = hasattr(values, "iloc")
            column = pa.array(_plain(values), from_pandas=True) if is_pandas else values
            column = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
            if pa.types.is_dictionary(column.type) or pa.types.is_string_view(column.type):
                column = _plain_text(column)
        except (pa.ArrowException, OverflowError) as error:
            raise InvalidArgument("NOT_A_TABLE", f"Column {name!r} is not all of one type: {error}.") from None
        least, most = pc.min_max(pc.list_value_length(column)).as_py().values() if _is_list(column) else (None, 1)
        if least and least == most:  # so that a slice in which every vector is missing still has their length
            column = column.cast(pa.list_(column.type.value_type, most))
        width += most or 1
        columns.append(column)
    table = pa.table(columns, [name if isinstance(name, str) else "" for name in names_of(frame)])
    return ArrowRows(table, len(table) * width)


def _plain(values: Any) -> Any:
    """A pandas column in a type that Arrow keeps whole. The estimator does likewise, but cannot import this."""
    if values.dtype == object:
        return values.map(_plain_cell)
    if hasattr(values.dtype, "freq"):
        return values.dt.to_timestamp()
    is_binned = hasattr(getattr(values.dtype, "categories", None), "closed")
    return values.cat.rename_categories(str) if is_binned else values


def _plain_cell(cell: Any) -> Any:
    if type(cell) is date:  # or Arrow would drop the time of day from later cells
        return datetime.combine(cell, time())
    return cell.astype("f4") if getattr(cell, "dtype", None) == "bfloat16" else cell


def _plain_text(column: Any) -> Any:
    """Every slice of a dictionary, or of views, would carry all its texts."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        chunks = [chunk.dictionary.cast(pa.large_string()).take(chunk.indices) for chunk in column.chunks]
        return pa.chunked_array(chunks, pa.large_string())
    return column.cast(pa.large_string())


def _is_list(column: Any) -> bool:
    return hasattr(column.type, "value_field")


def _is_arrow(frame: Any) -> bool:
    return hasattr(type(frame), "num_columns")
