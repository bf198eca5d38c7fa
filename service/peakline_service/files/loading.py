"""Each format's way into a `Table`, with every cell kept as the file has it."""

import glob
import json
import os
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np

from peakline_service.files.formats import FileError, ReadOptions, format_of
from peakline_service.files.layout import LONGEST_LINE, Layout, find_layout, records
from peakline_service.files.table import Column, Table, cause_of, connect, literal

# Types that DuckDB infers from JSON strings, and would write back in another spelling.
_INFERRED_FROM_TEXT = re.compile(r"\b(DATE|UUID|TIME\w*( WITH TIME ZONE)?)(?=[,)\[]|$)")
# A last row of our own: DuckDB silently drops all that follows a quotation mark that is never closed.
_END = "\ue000"


def load_table(path: Path, options: ReadOptions, scratch: Path) -> Table:
    database = connect(scratch)
    kind = format_of(path)
    try:
        if kind == "parquet":
            return _load(database, f"read_parquet({_one_file(path)}, hive_partitioning = false)")
        text = scratch / "text"
        _decode(path, text, options)
        return _load_json(database, text) if kind == "jsonl" else _load_delimited(database, text, options)
    except duckdb.Error as error:
        raise FileError(cause_of(error).replace(str(scratch / "text"), path.name)) from None


def load_columns(columns: dict[str, np.ndarray], scratch: Path) -> Table:
    database = connect(scratch)
    database.register("arrays", {f"c{i}": _plain(values) for i, values in enumerate(columns.values())})
    return _load(database, "arrays", list(columns))


def _plain(values: np.ndarray) -> np.ndarray:
    """An array as DuckDB takes it: contiguous, in native byte order, and not in half precision."""
    dtype = values.dtype.newbyteorder("=")
    return np.ascontiguousarray(values, np.float32 if dtype == np.float16 else dtype)


def _one_file(path: Path) -> str:
    return literal(glob.escape(str(path.resolve())))


def _load(database: duckdb.DuckDBPyConnection, source: str, names: list[str] | None = None) -> Table:
    described = database.execute(f"DESCRIBE FROM {source}").fetchall()
    columns = [Column(names[i] if names else row[0], i, row[1]) for i, row in enumerate(described)]
    database.execute(f"CREATE TABLE cells AS FROM {source} AS source({', '.join(column.key for column in columns)})")
    return Table(database, columns)


def _decode(path: Path, target: Path, options: ReadOptions) -> None:
    """Copy a text file as UTF-8 with one kind of line end. Skipped lines become empty, so line numbers hold."""
    try:
        with path.open(encoding=options.encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
            done = 0
            for skipped in sorted(options.skip_lines, key=lambda lines: lines.start):
                copy.writelines(islice(source, max(0, skipped.start - 1 - done)))
                done = max(done, skipped.start - 1)
                copy.writelines("\n" for _ in islice(source, max(0, skipped.stop - 1 - done)))
                done = max(done, skipped.stop - 1)
            shutil.copyfileobj(source, copy)
    except (UnicodeError, LookupError) as error:
        raise FileError(f"{error}. Name the file's encoding, as in --encoding cp1252 or --encoding utf-16") from None


def _load_json(database: duckdb.DuckDBPyConnection, text: Path) -> Table:
    file = f"{_one_file(text)}, hive_partitioning = false"
    inferred = f"read_json({file}, sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0)"
    try:
        types = {name: kind for name, kind, *_ in database.execute(f"DESCRIBE FROM {inferred}").fetchall()}
    except duckdb.Error:
        _name_broken_record(text)
        raise
    if list(types) == ["json"]:  # the records are bare lists or numbers
        if next(_filled_lines(text), (0, ""))[1].startswith("{"):
            _name_broken_record(text)
        table = _load(database, inferred, ["value"])
    else:
        kept = ", ".join(
            f"{literal(name)}: {literal(_INFERRED_FROM_TEXT.sub('VARCHAR', types[name]))}" for name in types
        )
        table = _load(database, f"read_json({file}, format = 'auto', records = true, columns = {{{kept}}})")

    def line_of(record: int) -> int | None:
        number, line = next(islice(_filled_lines(text), record, None), (None, ""))
        return number if line.startswith("{") and line.rstrip().endswith("}") else None  # or else records are not lines

    table.line_of = line_of
    return table


def _filled_lines(text: Path) -> Iterator[tuple[int, str]]:
    with text.open(encoding="utf-8") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if not line.isspace())


def _name_broken_record(text: Path) -> None:
    kinds = set()
    for number, line in _filled_lines(text):
        try:
            kinds.add(type(json.loads(line)))
        except json.JSONDecodeError as error:
            raise FileError(
                f"line {number} ({line.strip()[:40]!r}) is not a JSON record ({error.msg} at character {error.colno}). "
                "Correct it, or leave it out with --skip-lines"
            ) from None
        if len(kinds) > 1:
            raise FileError(f"line {number} ({line.strip()[:40]!r}) is not the same kind of record as those above it")


def _load_delimited(database: duckdb.DuckDBPyConnection, text: Path, options: ReadOptions) -> Table:
    layout = find_layout(text, options)
    with text.open("r+b") as file:  # so that no quotation mark in a title or name upsets DuckDB's count of lines
        above = b"".join(islice(file, layout.lines_above))
        file.seek(0)
        file.write(re.sub(b"[^\n]", b"_", above))
        file.seek(0, os.SEEK_END)
        file.write(f"\n{_END}\n".encode())

    types = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(layout.names)))
    source_sql = (
        f"{_one_file(text)}, auto_detect = false, hive_partitioning = false, header = false, columns = {{{types}}}, "
        f"delim = {literal(layout.delimiter)}, quote = '\"', escape = '\"', null_padding = true, "
        f"skip = {layout.lines_above}, max_line_size = {LONGEST_LINE}, buffer_size = {2 * LONGEST_LINE}"
    )
    try:
        table = _load(database, f"read_csv({source_sql})", layout.names)
    except duckdb.Error:
        try:  # only the serial reader can pad short rows when cells have line breaks
            table = _load(database, f"read_csv({source_sql}, parallel = false)", layout.names)
        except duckdb.Error:
            _name_broken_line(text, layout)
            raise
    if not table.count() or table.last_row()[0] != _END:
        _name_broken_line(text, layout)
        raise FileError("a quotation mark is never closed")
    table.drop_last_row()

    def line_of(record: int) -> int | None:
        # DuckDB passes over empty lines, except in a table of one column.
        body = islice(records(text, layout.delimiter), layout.lines_above, None)
        return next(islice((line for line, cells in body if cells or len(layout.names) == 1), record, None), None)

    blank = " AND ".join(f"coalesce(trim({column.key}), '') = ''" for column in table.columns)
    database.execute(f"DELETE FROM cells WHERE {blank}")
    table.delimiter, table.line_of = layout.delimiter, line_of
    if layout.title_lines:
        table.notes.append(f"Skipped the text above the table, up to line {layout.title_lines[-1]}.")
    return table


def _name_broken_line(text: Path, layout: Layout) -> None:
    width = len(layout.names)
    for line, cells in records(text, layout.delimiter, strict=True):
        if any(cells[width:]):
            raise FileError(
                f"line {line} has {len(cells)} cells, but the table has {width}: "
                f"{cells[width]!r} is one too many. Put cells that hold {layout.delimiter!r} in quotation marks, "
                "or name another --delimiter"
            )
