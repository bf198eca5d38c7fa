"""Each format's way into a `Table`, with every cell kept as the file has it."""

import os
import re
import shutil
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np

from peakline_service.tables.csv_layout import LONGEST_LINE, find_layout, records
from peakline_service.tables.formats import READ, FileError, ReadOptions
from peakline_service.tables.geojson import flatten_features
from peakline_service.tables.json_records import load_json
from peakline_service.tables.sources import parquet_parts
from peakline_service.tables.table import Table, cause_of, connect, literal, load_query, one_file
from peakline_service.tables.workbook import load_workbook

# A last row of our own: DuckDB silently drops all that follows a quotation mark that is never closed.
_END = "\ue000"


def load_table(path: Path, options: ReadOptions, scratch: Path) -> Table:
    database, copy, kind = connect(scratch), scratch / "copy", READ.get(path.suffix.lower())
    try:
        if path.is_dir() or (not path.exists() and re.search(r"[*?[]", str(path))):
            return _load_parts(database, path, copy)
        path.stat()  # a missing file is not one of an unknown format
        if not kind:
            raise FileError(f"no known format: the name must end in one of {', '.join(READ)}, then perhaps .gz or .zip")
        if kind == "parquet":
            return load_query(database, f"read_parquet({one_file(path)}, hive_partitioning = false)")
        if kind == "xlsx":
            return load_workbook(database, path, copy, options)
        _decode(path, copy, options)
        if kind in ("csv", "tsv"):
            return _load_delimited(database, copy, options)
        if path.suffix.lower() in (".json", ".geojson") and flatten_features(copy, required=kind == "geojson"):
            return Table(database, load_json(database, copy).columns, "geojson")
        return load_json(database, copy)
    except duckdb.Error as error:
        raise FileError(cause_of(error).replace(str(copy), path.name)) from None


def load_columns(columns: dict[str, np.ndarray], scratch: Path) -> Table:
    database = connect(scratch)
    database.register("arrays", {f"c{i}": _plain(values) for i, values in enumerate(columns.values())})
    return load_query(database, "arrays", list(columns))


def _plain(values: np.ndarray) -> np.ndarray:
    """An array as DuckDB takes it: contiguous, in native byte order, and not in half precision."""
    dtype = values.dtype.newbyteorder("=")
    return np.ascontiguousarray(values, np.float32 if dtype == np.float16 else dtype)


def _load_parts(database: duckdb.DuckDBPyConnection, path: Path, link: Path) -> Table:
    root, parts = parquet_parts(path)
    if not parts:
        raise FileError("found no Parquet files, which are all that a folder or pattern can name")
    link.symlink_to(root.resolve())  # or DuckDB would take a folder above the root, such as x=1, for a partition
    files = ", ".join(one_file(link / part) for part in parts)
    options = "union_by_name = true, hive_partitioning = true, hive_types_autocast = false"
    return load_query(database, f"read_parquet([{files}], {options})")


def _decode(path: Path, target: Path, options: ReadOptions) -> None:
    """Copy a text file as UTF-8 with one kind of line end. Skipped lines become empty, so line numbers hold."""
    try:
        with path.open(encoding=options.encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
            head = islice(source, max((lines.stop for lines in options.skip_lines), default=0))
            copy.writelines("\n" if options.skips(number) else line for number, line in enumerate(head, 1))
            shutil.copyfileobj(source, copy)
    except (UnicodeError, LookupError) as error:
        raise FileError(f"{error}. Name the file's encoding, as in --encoding cp1252 or --encoding utf-16") from None


def _load_delimited(database: duckdb.DuckDBPyConnection, text: Path, options: ReadOptions) -> Table:
    delimiter, layout = find_layout(text, options)
    with text.open("r+b") as file:  # so that no quotation mark in a title or name upsets DuckDB's count of lines
        above = b"".join(islice(file, layout.lines_above))
        file.seek(0)
        file.write(re.sub(b"[^\n]", b"_", above))
        file.seek(0, os.SEEK_END)
        file.write(f"\n{_END}\n".encode())

    types = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(layout.names)))
    source_sql = (
        f"{one_file(text)}, auto_detect = false, hive_partitioning = false, header = false, columns = {{{types}}}, "
        f"delim = {literal(delimiter)}, quote = '\"', escape = '\"', null_padding = true, "
        f"skip = {layout.lines_above}, max_line_size = {LONGEST_LINE}, buffer_size = {2 * LONGEST_LINE}"
    )
    try:
        table = load_query(database, f"read_csv({source_sql})", layout.names)
    except duckdb.Error:
        try:  # only the serial reader can pad short rows when cells have line breaks
            table = load_query(database, f"read_csv({source_sql}, parallel = false)", layout.names)
        except duckdb.Error:
            _name_broken_line(text, delimiter, len(layout.names))
            raise
    if not table.count() or table.last_row()[0] != _END:
        _name_broken_line(text, delimiter, len(layout.names))
        raise FileError("a quotation mark is never closed")
    table.drop_last_row()

    def line_of(record: int) -> int | None:
        # DuckDB passes over empty lines, except in a table of one column.
        body = islice(records(text, delimiter), layout.lines_above, None)
        return next(islice((line for line, cells in body if cells or len(layout.names) == 1), record, None), None)

    blank = " AND ".join(f"coalesce(trim({column.key}), '') = ''" for column in table.columns)
    database.execute(f"DELETE FROM cells WHERE {blank}")
    return Table(database, table.columns, "csv", delimiter, line_of, layout.notes)


def _name_broken_line(text: Path, delimiter: str, width: int) -> None:
    for line, cells in records(text, delimiter, strict=True):
        if any(cells[width:]):
            raise FileError(
                f"line {line} has {len(cells)} cells, but the table has {width}: "
                f"{cells[width]!r} is one too many. Put cells that hold {delimiter!r} in quotation marks, "
                "or name another --delimiter"
            )
