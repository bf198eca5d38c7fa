"""From a file to the numbers that are clustered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from peakline_service.tables.columns import choose_columns, find_columns, set_aside, weight_column
from peakline_service.tables.formats import FileError, ReadOptions, format_of
from peakline_service.tables.number_reader import NumberReader
from peakline_service.tables.table import Column, Table
from peakline_service.tables.totals import drop_totals_row


@dataclass(frozen=True)
class Rows:
    points: np.ndarray  # rows x numbers, all finite
    used: list[tuple[str, int]]  # each clustered column's title, and how many numbers it gives a row
    left_out: list[tuple[str, str]]  # each other column's title, and the reason
    table: Callable[[], Table]  # all the file's cells
    numbers: dict[Column, str] = field(default_factory=dict)  # SQL for the clustered columns' values
    notes: list[str] = field(default_factory=list)
    weights: np.ndarray | None = None

    @property
    def axes(self) -> list[str]:
        """A name for each column of `points`."""
        return [title if width == 1 else f"{title}[{i}]" for title, width in self.used for i in range(width)]


@contextmanager
def read_rows(path: Path, options: ReadOptions, *, geographic: bool = False) -> Iterator[Rows]:
    """Read a file, whose table stays available within the block. Geographic rows come as latitude, longitude."""
    with TemporaryDirectory(prefix="peakline-", ignore_cleanup_errors=True) as folder:
        read = _read_array if format_of(path) == "npy" else _read_table
        try:
            rows = read(path, options, Path(folder), geographic)
        except FileError as error:
            raise FileError(f"{path}: {error}") from None
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
        yield rows


def _read_table(path: Path, options: ReadOptions, scratch: Path, geographic: bool) -> Rows:
    from peakline_service.tables.loading import load_table  # imports DuckDB

    table = load_table(path, options, scratch)
    if not table.count():
        raise FileError("the table has no rows")
    reader = NumberReader(table, options.decimal)
    drop_totals_row(reader, options.totals_row)
    used, left_out = choose_columns(reader, options, geographic=geographic)
    weights = {column: reader.read(column) for column in weight_column(options, table.columns)}
    read = used | weights

    bad = [(row, column) for column, values in read.items() if (row := _first_bad_row(values)) is not None]
    if bad:
        row, column = min(bad, key=lambda found: found[0])
        raise reader.refuse(column, row, expected=read[column].shape[1])
    blocks = list(used.values())
    return Rows(
        points=blocks[0] if len(blocks) == 1 else np.concatenate([block.T for block in blocks]).T,
        used=[(column.title, values.shape[1]) for column, values in used.items()],
        left_out=[(column.title, left_out[column]) for column in table.columns if column in left_out],
        table=lambda: table,
        numbers={column: reader.expression(column, listed=values.shape[1] > 1) for column, values in used.items()},
        notes=table.notes,
        weights=next((values.ravel() for values in weights.values()), None),
    )


def _read_array(path: Path, options: ReadOptions, scratch: Path, geographic: bool) -> Rows:
    try:
        array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise FileError(f"not a complete NumPy array of numbers ({error})") from None
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
        raise FileError(f"expected rows x columns of real numbers, but found {array.dtype} of shape {array.shape}")
    array = array.reshape(len(array), -1)
    columns = [Column("", position, "DOUBLE") for position in range(array.shape[1])]
    reasons = set_aside(options, columns)
    used = [column for column in find_columns(options.columns, columns) or columns if column not in reasons]
    if not used:
        raise FileError("--exclude leaves no column to cluster")
    points = array if used == columns else array[:, [column.position for column in used]]
    if (row := _first_bad_row(points)) is not None:
        position = int(np.isfinite(points[row]).argmin())
        raise FileError(
            f"row {row + 1}, column {used[position].title!r}: {points[row, position]} is not a finite number"
        )

    def table() -> Table:
        from peakline_service.tables.loading import load_columns

        return load_columns({column.title: array[:, column.position] for column in columns}, scratch)

    left_out = sorted(set(columns) - set(used), key=lambda column: column.position)
    return Rows(
        points,
        used=[(column.title, 1) for column in used],
        left_out=[(column.title, reasons.get(column, "not chosen")) for column in left_out],
        table=table,
        weights=next((array[:, column.position] for column in weight_column(options, columns)), None),
    )


def _first_bad_row(values: np.ndarray) -> int | None:
    good = np.isfinite(values).all(axis=1)
    return None if good.all() else int(good.argmin())
