"""From a column's cells to numbers, or to an error that names the first bad cell."""

import re
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from peakline_service.tables.formats import FileError
from peakline_service.tables.numbers import decimal_mark, marks_of, mostly_numbers, to_double
from peakline_service.tables.table import SAMPLE_ROWS, Column, Table, literal

Kind = Literal["number", "vector", "flag", "time", "category"]

_NUMBER_TYPE = r"(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))"
_LIST_TYPE = re.compile(rf"({_NUMBER_TYPE}|JSON|VARCHAR)\[\d*\]")
_SPANS = ("TIME", "TIME_NS", "INTERVAL")  # count as their seconds
_YEAR_FIRST = r"\d{4}[-/]\d\d?[-/]\d\d?([T ].*)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = rf"\d\d?[-/]\d\d?[-/]|\d\d?\.\d\d?\.(?=\d{{4}})|\d\d\.\d\d\.|\d\d?[-. ]+{_MONTH}[- ]|{_MONTH} \d\d?,? "
_ANY_DATE = re.compile(rf"{_YEAR_FIRST}|([a-z]+,? )?({_DAY})\d\d(\d\d)?([T, ].*)?", re.I)
# Fewer than stand for a missing number: "none" or "-" can be a category. They are pandas's, and a spreadsheet's errors.
_NO_CATEGORY = r"|#?N/?A|n/a|<NA>|NULL|null|None|-?(NaN|nan|1\.#IND|1\.#QNAN)|#N/A N/A|#[A-Z/0]+[!?]"


class CellReader:
    """Reads a table's columns. What a column holds is judged by a sample; every cell is then checked."""

    def __init__(self, table: Table, decimal: str | None, categories: Collection[Column]) -> None:
        self.table, self.decimal, self._categories = table, decimal, categories
        self.texts: dict[Column, Any] = {}  # each column of categories that was read, as Arrow's dictionary array
        self.kind, self.list_length = cache(self._kind), cache(self._list_length)
        self._values: dict[Column, np.ndarray] = {}

    def is_numeric(self, column: Column) -> bool:
        is_typed = bool(re.fullmatch(_NUMBER_TYPE, column.type))
        return (is_typed or column in self._numbers_in_text) and column not in self._categories

    def read(self, column: Column) -> np.ndarray:
        """Rows x numbers, with NaN for a gap and infinity for a bad cell. Times are in µs, and categories numbered."""
        if column not in self._values:
            if self.kind(column) == "category":
                texts = self.table.database.sql(f"SELECT {self.expression(column)} FROM cells").to_arrow_table()[0]
                self.texts[column] = texts.combine_chunks().dictionary_encode()
                values = self.texts[column].indices.to_numpy(zero_copy_only=False).astype(float)
            else:
                values = np.ma.filled(self.table.database.execute(self._query(column)).fetchnumpy()["value"], np.nan)
            self._values[column] = values.reshape(-1, self.list_length(column) or 1)
        return self._values[column]

    def drop_last_row(self) -> None:
        self.table.drop_last_row()
        self._values = {column: values[:-1] for column, values in self._values.items()}

    def expression(self, column: Column) -> str:
        """SQL for a cell's value, with NULL for anything else."""
        precision, text = "FLOAT" if column.type.startswith("FLOAT") else "DOUBLE", _trimmed(column)
        match self.kind(column):
            case "vector":
                return f"TRY_CAST({column.key} AS {precision}[])"
            case "flag":
                return f"CASE lower({text}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END::DOUBLE"
            case "time":
                time = f"TRY_CAST({text} AS TIMESTAMPTZ)"
                return f"if(regexp_full_match({text}, {literal(_YEAR_FIRST)}), epoch_us({time}), NULL)::DOUBLE"
            case "category":
                return _category(column)
        if column.type in _SPANS:
            return f"epoch({column.key})"
        if not _is_text(column):
            return f"TRY_CAST({column.key} AS {precision})"
        mark = self.decimal or self._numbers_in_text.get(column) or self._file_mark
        number = to_double(
            column.text, mark, points_may_group=self.table.delimiter == ";" or self.table.format == "xlsx"
        )
        return f"coalesce(TRY_CAST({column.key}::TEXT AS DOUBLE), {number})" if column.type == "JSON" else number

    def refuse(self, column: Column, row: int) -> FileError:
        record, place = self.table.locate(row)
        cell = self.table.fetch(f"SELECT {column.text} FROM cells WHERE rowid = {record}")[0][0] or ""
        shown = repr(cell if len(cell) <= 60 else cell[:57] + "...")
        marks = marks_of(cell)
        advice = f"Correct it, or leave out the column (--exclude){' or the line (--skip-lines)' * ('line' in place)}"
        if not cell.strip():
            problem = "the cell is empty"
        elif self.kind(column) == "vector":
            problem = f"{shown} is not a list of {self.list_length(column)} finite numbers, as the other cells are"
        elif self.kind(column) == "time":
            problem = f"{shown} is not an ISO 8601 date, such as 2024-01-31, which leaves no doubt of day and month"
        elif self.kind(column) != "number":
            problem = f"{shown} marks a missing value"
        elif len(marks) == 2 and re.search("[.,]", cell):
            problem = f"{shown} could have a decimal mark or a thousands separator"
            advice = "Name the decimal mark: --decimal . or --decimal ,"
        elif len(marks) == 1 and not re.search("[eE]", cell):
            problem = f"{shown} has {marks!r} as its decimal mark, unlike the rest of the column or --decimal"
        else:
            problem = f"{shown} is not a finite number"
        return FileError(f"{place}, column {column.title!r}: {problem}. {advice}")

    def _kind(self, column: Column) -> Kind:
        if column in self._categories:
            return "category"
        if column.type in _SPANS:
            return "number"
        if self.list_length(column) or self.is_numeric(column):
            return "vector" if self.list_length(column) else "number"
        if not (sample := self.table.sample(column)):  # yet "none" can be a category
            return "category" if self.table.has(f"{_category(column)} SIMILAR TO '[a-zA-Z]+'") else "number"
        if 2 * sum(bool(_ANY_DATE.fullmatch(cell)) for cell in sample) >= len(sample):
            return "time"
        other = f"NOT {column.is_gap} AND lower({_trimmed(column)}) NOT IN ('true', 'false')"
        return "category" if self.table.has(other) else "flag"

    def _list_length(self, column: Column) -> int:
        """How many numbers the cells hold, if most are lists of one length. Otherwise 0."""
        is_listed = _is_text(column) and any(cell.startswith("[") for cell in self.table.sample(column))
        if not is_listed and not _LIST_TYPE.fullmatch(column.type):
            return 0
        head = f"FROM cells WHERE {column.key} IS NOT NULL LIMIT {SAMPLE_ROWS}"
        lists = f"SELECT TRY_CAST({column.key} AS DOUBLE[]) AS list FROM ({head}) WHERE NOT {column.is_gap}"
        counts = f"SELECT if(2 * list_count(list) > len(list), len(list), 0) FROM ({lists})"
        lengths = [length for (length,) in self.table.fetch(counts)]
        usual = max(set(lengths), key=lengths.count, default=0)
        return usual if 2 * lengths.count(usual) >= len(lengths) else 0

    def _query(self, column: Column) -> str:
        value, other = self.expression(column), f"if({column.is_gap}, NULL, 'inf'::FLOAT)"
        if not (length := self.list_length(column)):
            return f"SELECT coalesce({value}, {other}) AS value FROM cells"
        filled = f"if(list_count(list) = {length}, {length}, list_count(TRY_CAST({column.key} AS TEXT[])))"
        good = f"len(list) = {length} AND list_count(list) = {filled}"
        even = f"if({good}, list, list_resize([]::FLOAT[], {length}, {other}))"
        return f"SELECT unnest({even}) AS value FROM (SELECT {value} AS list, {column.key} FROM cells)"

    @cached_property
    def _numbers_in_text(self) -> dict[Column, str | None]:
        """The text columns that hold numbers, each with the decimal mark that its own cells show."""
        samples = {column: self.table.sample(column) for column in self.table.columns if _is_text(column)}
        samples = {column: cells for column, cells in samples.items() if mostly_numbers(cells)}
        for column in [column for column in samples if column.type == "JSON"]:  # a true number shows nobody's habit
            texts = f"SELECT {column.text} FROM cells WHERE starts_with({column.key}, '\"') LIMIT {SAMPLE_ROWS}"
            samples[column] = [text for (text,) in self.table.fetch(texts)]
        return {column: decimal_mark(cells) for column, cells in samples.items()}

    @cached_property
    def _file_mark(self) -> str | None:
        marks = set(self._numbers_in_text.values()) - {None}
        return marks.pop() if len(marks) == 1 else None


def _trimmed(column: Column) -> str:
    return f"trim({column.text}, ' \t\n\u00a0')"


def _category(column: Column) -> str:
    return f"if(regexp_full_match({_trimmed(column)}, {literal(_NO_CATEGORY)}), NULL, {_trimmed(column)})"


def _is_text(column: Column) -> bool:
    return column.type in ("VARCHAR", "JSON")
