"""Where the table is in a CSV or TSV file, or a sheet: its delimiter, the title above it and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.numbers import is_missing, marks_of, mostly_numbers

DELIMITERS = "\t;|, "  # in order of preference: commas and spaces are also found in numbers
HEAD_RECORDS = 60
LONGEST_LINE = 8_000_000


class Record(NamedTuple):
    line: int  # the last one, if a cell has line breaks
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class Layout(NamedTuple):
    names: list[str]  # empty strings if there is no header
    lines_above: int  # of the first row of data
    notes: list[str]


def records(path: Path, delimiter: str, *, strict: bool = False) -> Iterator[Record]:
    csv.field_size_limit(LONGEST_LINE)
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
        line = 0
        try:
            for cells in reader:
                line = reader.line_num
                yield Record(line, cells)
        except csv.Error as error:
            raise FileError(f"line {line + 1} has a quotation mark that is not closed properly ({error})") from None


def find_layout(path: Path, options: ReadOptions) -> tuple[str, Layout]:
    heads = {
        delimiter: list(islice((record for record in records(path, delimiter) if record.filled), HEAD_RECORDS))
        for delimiter in options.delimiter or DELIMITERS
    }
    delimiter = options.delimiter or _best_delimiter(heads)
    return delimiter, layout_of(heads[delimiter], options.header)


def layout_of(head: list[Record], header: bool | None) -> Layout:
    if not head:
        raise FileError("the file is empty")

    # A title or an export's details fill fewer cells than the table does.
    usually_filled = median_high(len(record.filled) for record in head)
    top = next(i for i, record in enumerate(head) if 2 * len(record.filled) > usually_filled or _is_indexed(record))
    first, below = head[top], head[top + 1 :]
    if _is_header(first, below) if header is None else header:
        return Layout(first.cells, first.line, _title_note(head[:top]))

    top = next((i for i, record in enumerate(head[:top]) if any(map(marks_of, record.cells))), top)
    above = head[top - 1].line if top else 0
    if top and header is None and head[top].line == above + 1:
        raise FileError(
            f"line {above} ({_quote(head[top - 1])}) has fewer cells than the numbers below it. If it is a title, add "
            "--no-header; if it names one column of numbers with commas or spaces in them, add --delimiter ';'"
        )
    return Layout([""] * _usual_width(head), above, _title_note(head[:top]))


def _title_note(title: list[Record]) -> list[str]:
    return [f"Skipped the text above the table, up to line {last.line}." for last in title[-1:]]


def _best_delimiter(heads: dict[str, list[Record]]) -> str:
    splitting = [delimiter for delimiter, head in heads.items() if _usual_width(head) > 1]
    if splitting == [" "] and mostly_numbers(cell for record in heads[" "] for cell in record.cells):
        return " "
    return max((each for each in splitting if each != " "), key=lambda each: _regularity(heads[each]), default=",")


def _usual_width(head: list[Record]) -> int:
    return Counter(len(record.cells) for record in reversed(head)).most_common(1)[0][0] if head else 1


def _regularity(head: list[Record]) -> tuple[bool, int]:
    """Whether a delimiter sets numbers apart, and how many records it splits alike."""
    width = _usual_width(head)
    alike = [record for record in head if len(record.cells) == width]
    return any(marks_of(cell) for record in alike for cell in record.cells), len(alike)


def _is_indexed(record: Record) -> bool:
    """Whether this is how pandas heads a single column: nothing above the index, then a name."""
    return len(record.cells) == 2 and not record.cells[0]


def _is_header(first: Record, below: list[Record]) -> bool:
    """Whether the first record names the columns. Names can be numbers, and a row of data can have a bad cell."""
    numbers = [cell for cell in first.filled if marks_of(cell)]
    under = [[record.cells[i] for record in below if i < len(record.cells)] for i in range(len(first.cells))]
    pairs = list(zip(first.cells, under, strict=True))
    numeric = [(cell, cells) for cell, cells in pairs if mostly_numbers(cells)]

    if not numbers:
        if all(map(is_missing, first.cells)):
            return False
        if 2 * sum(cell in cells for cell, cells in pairs if cell) <= len(first.filled):  # categories recur below
            return True
        doubtful = True
    elif numbers == [str(position) for position in range(len(numbers))]:  # as pandas names the columns of an array
        fractions = (any(re.search("[.,]", cell) for cell in cells) for name, cells in numeric if marks_of(name))
        if not first.cells[0] or (len(numbers) > 1 and all(fractions)):
            return True
        doubtful = len(numbers) == len(first.cells) and not (len(numbers) == 1 and "".join(under[0]).isdigit())
    else:
        doubtful = _are_years(numbers) and not any(_are_years(record.filled[-len(numbers) :]) for record in below)
    if doubtful or any(not marks_of(cell) and not is_missing(cell) for cell, _ in numeric):
        raise FileError(
            f"line {first.line} ({_quote(first)}) could be column names or a row of data: add --header or --no-header"
        )
    return False


def _are_years(cells: list[str]) -> bool:
    years = all(re.fullmatch("(19|20)[0-9]{2}", cell) for cell in cells)
    return years and len(cells) > 1 and all(earlier < later for earlier, later in pairwise(cells))


def _quote(record: Record) -> str:
    return ", ".join(repr(cell[:40]) for cell in record.cells[:6]) + (", ..." if len(record.cells) > 6 else "")
