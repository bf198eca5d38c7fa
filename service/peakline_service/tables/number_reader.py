"""From a column's cells to numbers, or to an error that names the first bad cell."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from peakline_service.tables.formats import FileError
from peakline_service.tables.numbers import decimal_mark, marks_of, mostly_numbers, to_double
from peakline_service.tables.table import SAMPLE_ROWS, Column, Table

_NUMBER_TYPE = r"(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))"
_LIST_TYPE = re.compile(rf"({_NUMBER_TYPE}|JSON|VARCHAR)\[\d*\]")


@dataclass
class NumberReader:
    """Reads a table's columns as numbers. What a column holds is judged by a sample; every cell is then checked."""

    table: Table
    decimal: str | None
    _numbers: dict[Column, np.ndarray] = field(default_factory=dict)

    def is_numeric(self, column: Column) -> bool:
        return bool(re.fullmatch(_NUMBER_TYPE, column.type)) or column in self._numbers_in_text

    def list_length(self, column: Column) -> int:
        """How many numbers the cells hold, if most are lists of one length. Otherwise 0."""
        if not _LIST_TYPE.fullmatch(column.type) and not (
            _is_text(column) and any(cell.startswith("[") for cell in self.table.sample(column))
        ):
            return 0
        counts = f"SELECT {self.expression(column, listed=True)} AS list FROM cells WHERE {column.key} IS NOT NULL"
        lengths = [
            length or 0
            for (length,) in self.table.fetch(
                f"SELECT if(2 * list_count(list) > len(list), len(list), 0) FROM ({counts} LIMIT {SAMPLE_ROWS})"
            )
        ]
        usual = max(set(lengths), key=lengths.count, default=0)
        return usual if 2 * lengths.count(usual) >= len(lengths) else 0

    def expression(self, column: Column, *, listed: bool = False) -> str:
        """SQL for a cell's number or list of numbers, with NULL for anything else."""
        precision = "FLOAT" if column.type.startswith("FLOAT") else "DOUBLE"
        if listed:
            return f"TRY_CAST({column.key} AS {precision}[])"
        if not _is_text(column):
            return f"TRY_CAST({column.key} AS {precision})"
        mark = self.decimal or self._numbers_in_text.get(column) or self._file_mark
        return to_double(column.text, mark, points_may_group=self.table.delimiter == ";")

    def read(self, column: Column) -> np.ndarray:
        """Rows x numbers: one number for each cell, or more for lists. A bad cell gives NaN."""
        if column not in self._numbers:
            self._numbers[column] = self._convert(column)
        return self._numbers[column]

    def drop_last_row(self) -> None:
        self.table.drop_last_row()
        self._numbers = {column: values[:-1] for column, values in self._numbers.items()}

    def _convert(self, column: Column) -> np.ndarray:
        length = self.list_length(column)
        if not length:
            return self.table.numbers(self.expression(column))[:, None]
        lists = self.expression(column, listed=True)
        even = f"if(len({lists}) = {length}, {lists}, list_resize([NULL], {length}))"
        return self.table.numbers(f"unnest({even})").reshape(-1, length)

    def refuse(self, column: Column, row: int, *, expected: int) -> FileError:
        record, place = self.table.locate(row)
        cell = self.table.fetch(f"SELECT {column.text} FROM cells WHERE rowid = {record}")[0][0] or ""
        shown = repr(cell if len(cell) <= 60 else cell[:57] + "...")
        marks = marks_of(cell)
        advice = f"Correct it, or leave out the column (--exclude){' or the line (--skip-lines)' * ('line' in place)}"
        if not cell.strip():
            problem = "the cell is empty"
        elif expected > 1:
            problem = f"{shown} is not a list of {expected} finite numbers, as the other cells are"
        elif len(marks) == 2 and re.search("[.,]", cell):
            problem = f"{shown} could have a decimal mark or a thousands separator"
            advice = "Name the decimal mark: --decimal . or --decimal ,"
        elif len(marks) == 1 and not re.search("[eE]", cell):
            problem = f"{shown} has {marks!r} as its decimal mark, unlike the rest of the column or --decimal"
        else:
            problem = f"{shown} is not a finite number"
        return FileError(f"{place}, column {column.title!r}: {problem}. {advice}")

    @cached_property
    def _numbers_in_text(self) -> dict[Column, str | None]:
        """The text columns that hold numbers, each with the decimal mark that its own cells show."""
        samples = {column: self.table.sample(column) for column in self.table.columns if _is_text(column)}
        return {column: decimal_mark(cells) for column, cells in samples.items() if mostly_numbers(cells)}

    @cached_property
    def _file_mark(self) -> str | None:
        marks = set(self._numbers_in_text.values()) - {None}
        return marks.pop() if len(marks) == 1 else None


def _is_text(column: Column) -> bool:
    return column.type in ("VARCHAR", "JSON")
