"""A file's rows in the form that the client takes."""

from typing import Any

from peakline_service.tables.reading import Rows


def as_points(rows: Rows) -> Any:
    """An array where that says it all, and else an Arrow table."""
    kinds = [column.kind for column in rows.used]
    if kinds == ["vector"] or set(kinds) <= {"number", "flag"}:
        return rows.points

    import pyarrow as pa

    arrays, start = [], 0
    for column in rows.used:
        values = rows.points[:, start : start + column.width].ravel()
        start += column.width
        if column.kind == "category":
            arrays.append(column.texts)
        elif column.kind == "time":
            arrays.append(pa.array(values.astype("datetime64[us]")))
        else:
            arrays.append(pa.FixedSizeListArray.from_arrays(values, column.width) if column.width > 1 else values)
    return pa.table(arrays, names=[column.title for column in rows.used])
