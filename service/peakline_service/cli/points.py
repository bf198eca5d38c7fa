"""A file's rows in the form that the client takes."""

from collections.abc import Sequence
from typing import Any

from peakline_service.tables.reading import Rows


def as_points(rows: Rows, names: Sequence[str] = ()) -> Any:
    """An array where that says it all, and else an Arrow table. `names` are a dataset's own for the same axes."""
    kinds = [column.kind for column in rows.used]
    if kinds == ["vector"] or set(kinds) <= {"number", "flag"}:
        return rows.points

    import pyarrow as pa

    axes = names if len(names) == len(rows.axes) else rows.axes
    titles, arrays, start = [], [], 0
    for column in rows.used:
        values = rows.points[:, start : start + column.width]
        titles.append(axes[start].removesuffix("[0]") if column.width > 1 else axes[start])
        if column.kind == "category":
            arrays.append(column.texts)
        elif column.kind == "time":
            arrays.append(pa.array(values[:, 0].astype("datetime64[us]")))
        elif column.width > 1:
            arrays.append(pa.FixedSizeListArray.from_arrays(values.ravel(), column.width))
        else:
            arrays.append(pa.array(values[:, 0]))
        start += column.width
    return pa.table(arrays, names=titles)
