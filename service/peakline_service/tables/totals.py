"""A spreadsheet's last row of totals, which would otherwise be clustered as a far outlier."""

import re

import numpy as np

from peakline_service.tables.cell_reader import CellReader
from peakline_service.tables.formats import FileError

_CAPTION = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean)\W*", re.I)
_ROUNDING = 1e-3  # a spreadsheet sums the full values but saves the rounded ones
_FEWEST_ROWS = 5  # fewer can add up by chance
_MOST_COLUMNS = 20  # enough to judge by


def drop_totals_row(reader: CellReader, stated: bool | None) -> None:
    table = reader.table
    if table.count() > 1 and (
        table.format in ("csv", "xlsx") and _ends_in_totals(reader) if stated is None else stated
    ):
        reader.drop_last_row()
        table.notes.append("Skipped the last row, which holds totals.")


def _ends_in_totals(reader: CellReader) -> bool:
    """Whether the last row is captioned as totals and adds up. If only one of the two holds, ask."""
    table = reader.table
    rows = table.count()
    row = table.last_row()
    last = {column: cell.strip() for column, cell in zip(table.columns, row, strict=True) if cell and cell.strip()}
    # A word that other rows have too is an ordinary value of its column.
    captioned = any(_CAPTION.fullmatch(cell) and table.sample(column).count(cell) <= 1 for column, cell in last.items())
    numbers = [reader.read(column)[:, 0] for column in list(filter(reader.is_numeric, last))[:_MOST_COLUMNS]]
    sums = [_ends_in_sum(values) for values in numbers if np.isfinite(values[-1]) and values[-1] != 0]
    if captioned and any(sums):
        return True
    if captioned or (rows > _FEWEST_ROWS and 2 * sum(sums) > len(sums)):
        raise FileError(
            f"{table.locate(rows - 1)[1]} looks like totals ({', '.join(map(repr, list(last.values())[:6]))}): "
            "add --totals-row to leave it out, or --no-totals-row to cluster it"
        )
    return False


def _ends_in_sum(values: np.ndarray) -> bool:
    return bool(np.isclose(values[:-1].sum(where=np.isfinite(values[:-1])), values[-1], rtol=_ROUNDING, atol=0))
