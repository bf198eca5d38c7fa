"""From a file to the columns that are clustered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from peakline_service.tables.cell_reader import CellReader, Kind
from peakline_service.tables.columns import choose_columns, find_columns, set_aside, weight_column
from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.sources import unpacked
from peakline_service.tables.table import Column, Table
from peakline_service.tables.totals import drop_totals_row


class Used(NamedTuple):
    title: str
    kind: Kind = "number"
    width: int = 1  # how many numbers it gives a row
    texts: Any = None  # of categories, as Arrow's dictionary array


@dataclass(frozen=True)
class Rows:
    points: np.ndarray  # rows x numbers, as `CellReader.read` gives them, but with no bad cell
    used: list[Used]
    left_out: list[tuple[str, str]]  # each other column's title, and the reason
    table: Callable[[], Table]  # all the file's cells
    numbers: dict[Column, str] = field(default_factory=dict)  # SQL for the values of the clustered columns of numbers
    notes: list[str] = field(default_factory=list)
    weights: np.ndarray | None = None
    geographic: bool = False

    @property
    def axes(self) -> list[str]:
        """A name for each column of `points`."""
        return [title if width == 1 else f"{title}[{i}]" for title, _, width, _ in self.used for i in range(width)]


@contextmanager
def read_rows(path: Path, options: ReadOptions) -> Iterator[Rows]:
    """Read a file, whose table stays available within the block."""
    with TemporaryDirectory(prefix="peakline-", ignore_cleanup_errors=True) as folder:
        try:
            plain = unpacked(path, Path(folder))
            rows = (_read_array if plain.suffix.lower() == ".npy" else _read_table)(plain, options, Path(folder))
        except FileError as error:
            raise FileError(f"{path}: {error}") from None
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
        yield rows


def _read_table(path: Path, options: ReadOptions, scratch: Path) -> Rows:
    from peakline_service.tables.loading import load_table  # imports DuckDB

    table = load_table(path, options, scratch)
    if not table.count():
        raise FileError("the table has no rows")
    reader = CellReader(table, options.decimal, find_columns(options.categories, table.columns))
    drop_totals_row(reader, options.totals_row)
    used, left_out, geographic = choose_columns(reader, options)
    weights = weight_column(options, table.columns)
    if any(reader.kind(column) != "number" for column in weights):
        raise FileError(f"--weights takes a column of numbers, which {weights[0].title!r} is not")

    strict = {column: options.refuse_gaps or column in weights for column in used + weights}
    bad = {column: row for column in strict if (row := _first_bad_row(reader.read(column), strict[column])) is not None}
    if bad:
        raise reader.refuse(*min(bad.items(), key=lambda found: found[1]))
    blocks = list(map(reader.read, used))
    return Rows(
        points=blocks[0] if len(blocks) == 1 else np.concatenate([block.T for block in blocks]).T,
        used=[Used(c.title, reader.kind(c), reader.list_length(c) or 1, reader.texts.get(c)) for c in used],
        left_out=[(column.title, left_out[column]) for column in table.columns if column in left_out],
        table=lambda: table,
        numbers={column: reader.expression(column) for column in used if reader.kind(column) in ("number", "vector")},
        notes=table.notes,
        weights=next((reader.read(column).ravel() for column in weights), None),
        geographic=geographic,
    )


def _read_array(path: Path, options: ReadOptions, scratch: Path) -> Rows:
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
    if (row := _first_bad_row(points, options.refuse_gaps)) is not None:
        at = _first_bad_row(points[row, :, None], options.refuse_gaps) or 0
        raise FileError(f"row {row + 1}, column {used[at].title!r}: {points[row, at]} is not a finite number")

    def table() -> Table:
        from peakline_service.tables.loading import load_columns

        return load_columns({column.title: array[:, column.position] for column in columns}, scratch)

    left_out = sorted(set(columns) - set(used), key=lambda column: column.position)
    return Rows(
        points,
        used=[Used(column.title) for column in used],
        left_out=[(column.title, reasons.get(column, "not chosen")) for column in left_out],
        table=table,
        weights=next((array[:, column.position] for column in weight_column(options, columns)), None),
        geographic=bool(options.geographic),
    )


def _first_bad_row(values: np.ndarray, refuse_gaps: bool) -> int | None:
    bad = (~np.isfinite(values) if refuse_gaps else np.isinf(values)).any(axis=1)
    return int(bad.argmax()) if bad.any() else None
