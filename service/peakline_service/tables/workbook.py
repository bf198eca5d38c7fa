"""A sheet of an .xlsx workbook as a `Table`. Its cells are held as JSON, which tells a number from a text."""

import json
from itertools import compress
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from peakline_service.tables.csv_layout import HEAD_RECORDS, Record, layout_of
from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.json_records import load_records
from peakline_service.tables.table import Table


def load_workbook(database: DuckDBPyConnection, path: Path, text: Path, options: ReadOptions) -> Table:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, sheet = _choose_sheet(book, options.sheet)
    except CalamineError as error:
        raise FileError(f"not a complete workbook, or one with a password ({error})") from None
    cells = {line: list(map(_cell, row)) for line, row in enumerate(sheet, 1) if not options.skips(line)}
    rows = {line: row for line, row in cells.items() if any(cell is not None for cell in row)}
    head = [Record(line, ["" if c is None else str(c) for c in rows[line]]) for line in list(rows)[:HEAD_RECORDS]]
    layout = layout_of(head, options.header)
    lines = [line for line in rows if line > layout.lines_above]
    columns = zip(layout.names, *(rows[line] for line in lines), strict=True)
    filled = [bool(title) or any(cell is not None for cell in below) for title, *below in columns]
    text.write_text("".join(json.dumps(dict(enumerate(rows[line]))) + "\n" for line in lines))
    table = load_records(database, text, dict(compress(enumerate(layout.names), filled)))
    table.format, table.line_of = "xlsx", lines.__getitem__
    table.notes = [f"Used the sheet {name!r}."] * (len(book.sheet_names) > 1) + layout.notes
    return table


def _choose_sheet(book: CalamineWorkbook, name: str | None) -> tuple[str, list[list[Any]]]:
    """The named sheet, or the only visible one that is more than a column of notes."""
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [s.name for s in book.sheets_metadata if (s.name == name if name else (s.typ, s.visible) == shown)]
    sheets = {each: book.get_sheet_by_name(each, load_merged_cells=False) for each in names}
    cells = {each: sheet.to_python(skip_empty_area=False, preserve_errors=True) for each, sheet in sheets.items()}
    tables = [n for n in names if sheets[n].width > 1 or any(type(c) is float for row in cells[n] for c in row)]
    if len(tables := tables or names) != 1:
        raise FileError(f"name one of its sheets with --sheet: {', '.join(map(repr, book.sheet_names))}")
    return tables[0], cells[tables[0]]


def _cell(cell: Any) -> Any:
    if isinstance(cell, int | float):
        return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    text = cell.value if isinstance(cell, CellError) else str(cell)  # a date is then ISO 8601
    return text if text.strip() else None
