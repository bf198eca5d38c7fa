"""Arrow tables, and through them data frames, as the engine's `Table`."""

from datetime import date, datetime, time
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from peakline_engine.encoding.schema import Kind, Schema, Table, keys_of, no_categories
from peakline_engine.runtime.errors import InvalidInput

LONGEST_CATEGORY = 1000  # in bytes
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def from_frame(frame: Any) -> Table:
    """A pandas frame without its index, or anything else that offers Arrow's C interface."""
    if not hasattr(frame, "iloc"):
        return from_arrow(pa.table(frame))
    columns = []
    for name, values in frame.items():
        try:
            columns.append(pa.array(_plain(values), from_pandas=True))
        except (pa.ArrowException, OverflowError) as error:
            raise InvalidInput("NOT_A_TABLE", f"column {name!r} is not all of one type: {error}") from None
    return from_arrow(pa.table(columns, list(map(str, frame.columns))))


def _plain(values: Any) -> Any:
    """A pandas column in a type that Arrow keeps whole."""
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


def from_arrow(table: pa.Table, most_values: float = np.inf) -> Table:
    """`most_values` bounds the result, since gaps take next to no room in Arrow."""
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    titles = [f"column {name!r}" if name else f"column {place}" for place, name in enumerate(table.column_names)]
    for title, column in zip(titles, table.columns, strict=True):
        require_usable(title, column.type)
    widths = [_width(title, column) for title, column in zip(titles, table.columns, strict=True)]
    if not widths:
        raise InvalidInput("BAD_SHAPE", "the table has no columns")
    if (values := max(len(table), 1) * sum(widths)) > most_values:
        raise InvalidInput("BAD_SHAPE", f"a chunk holds {values:,} values, but the limit is {most_values:,}: split it")
    narrow = all(_cell_type(column.type) in (pa.float16(), pa.float32()) for column in table.columns)
    rows = np.empty((len(table), sum(widths)), np.float32 if narrow else np.float64)
    kinds: list[int] = []
    names, categories = [], {}
    for name, title, column, width in zip(table.column_names, titles, table.columns, widths, strict=True):
        cells = rows[:, len(kinds) : len(kinds) + width]
        if _is_list(column.type) and width == 1 and column.null_count == len(column):
            column = pa.chunked_array([pa.nulls(len(column))])
        if _is_list(column.type):
            cells[:] = np.nan
            cells[column.is_valid().to_numpy()] = _numbers(title, pc.list_flatten(column)).reshape(-1, width)
            kinds += [Kind.VECTOR] + [Kind.COMPONENT] * (width - 1)
            names += [f"{name}[{component}]" for component in range(width)]
            continue
        if _is_text(column.type) or types.is_dictionary(column.type):
            kind, (cells[:, 0], categories[len(kinds)]) = Kind.CATEGORY, _categories(title, column)
        elif types.is_temporal(column.type):
            is_moment = types.is_timestamp(column.type) or types.is_date(column.type)
            kind, cells[:, 0] = Kind.TIME if is_moment else Kind.NUMBER, _seconds(column)
        else:
            kind, cells[:, 0] = Kind.NUMBER, _numbers(title, column)
        kinds.append(Kind.EMPTY if np.isnan(cells).all() else kind)
        names.append(name)
    categories = {column: texts for column, texts in categories.items() if texts}
    return Table(rows, Schema(np.array(kinds, np.int8), names if all(table.column_names) else (), categories))


def require_usable(title: str, kind: pa.DataType) -> None:
    cell = _cell_type(kind)
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null
    is_single = _is_text(cell) or (types.is_temporal(cell) and not types.is_interval(cell))
    if not (any(test(cell) for test in tests) or (is_single and not _is_list(kind))):
        raise InvalidInput(
            "NOT_A_TABLE", f"{title} holds {str(kind)[:200]}: give numbers, lists of numbers, flags, text or times"
        )


def _is_list(kind: pa.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _is_text(kind: pa.DataType) -> bool:
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)


def _cell_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if _is_list(kind) or types.is_dictionary(kind) else kind


def _width(title: str, column: pa.ChunkedArray) -> int:
    if not _is_list(column.type):
        return 1
    if types.is_fixed_size_list(column.type):
        least = most = column.type.list_size
    else:
        least, most = pc.min_max(pc.list_value_length(column)).as_py().values()
    if least == 0 or least != most:
        raise InvalidInput("NOT_A_TABLE", f"{title} holds vectors of {least} to {most} numbers: give all one length")
    return least or 1


def _numbers(title: str, column: pa.ChunkedArray) -> np.ndarray:
    if types.is_decimal(column.type):
        column = column.cast(pa.string())  # the direct way does not always give the nearest float
    if not types.is_floating(column.type):
        try:
            column = column.cast(pa.float64())
        except pa.ArrowInvalid:
            raise InvalidInput(
                "INEXACT_VALUE", f"float64 cannot hold the integers of {title}: subtract an offset, or round them"
            ) from None
    return column.to_numpy()


def _seconds(column: pa.ChunkedArray) -> np.ndarray:
    """The same instant gives the same number in any unit or zone. A time with no zone is taken as UTC."""
    if types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"), safe=False)
    per_second = _PER_SECOND[column.type.unit]
    ticks = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64()).fill_null(0).to_numpy()
    whole, part = np.divmod(ticks.astype(np.int64), per_second)
    return np.where(column.is_valid().to_numpy(), whole + part / per_second, np.nan)


def _categories(title: str, column: pa.ChunkedArray) -> tuple[np.ndarray, frozenset[str]]:
    """Each cell's key, and the texts that are in use. An empty text is a gap, and accents have one spelling."""
    keys, used = [np.empty(0)], set[str]()
    for chunk in column.chunks:
        coded = chunk if types.is_dictionary(chunk.type) else chunk.cast(pa.large_string()).dictionary_encode()
        places = pc.unique(coded.indices).drop_null()
        values = coded.dictionary.cast(pa.large_string()).take(places).fill_null("")
        if (pc.max(pc.binary_length(values)).as_py() or 0) > LONGEST_CATEGORY:
            raise no_categories(title, f"has a text of over {LONGEST_CATEGORY:,} bytes")
        texts, key_of = (
            [normalize("NFC", text) for text in values.to_pylist()],
            np.full(len(coded.dictionary) + 1, np.nan),
        )
        key_of[places.to_numpy()] = np.where(list(map(bool, texts)), keys_of(texts), np.nan)
        keys.append(key_of[coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()])
        used.update(texts)
    return np.concatenate(keys), frozenset(used - {""})
