"""JSON records as a `Table`.

Every cell stays JSON, since DuckDB's own inference takes keys that differ in letter case for one, rewrites texts that
look like dates, and rounds long whole numbers.
"""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from peakline_service.tables.formats import FileError
from peakline_service.tables.table import Table, literal, load_query, one_file


def load_json(database: duckdb.DuckDBPyConnection, text: Path) -> Table:
    try:
        shapes = database.execute(
            f"SELECT starts_with(value, '{{'), json_keys(value) FROM {_records(text)} GROUP BY ALL ORDER BY min(place)"
        ).fetchall()
    except duckdb.Error:
        _name_broken_record(text)
        raise
    if len({keyed for keyed, _ in shapes}) > 1:
        if next(_filled_lines(text))[1].startswith("{"):
            _name_broken_record(text)
        raise FileError("some of its records are JSON objects, and some are not")
    table = load_records(database, text, {key: key for _, keys in shapes for key in keys})

    def line_of(record: int) -> int | None:
        number, line = next(islice(_filled_lines(text), record, None), (None, ""))
        return number if line.startswith("{") and line.rstrip().endswith("}") else None  # or else records are not lines

    table.line_of = line_of
    return table


def load_records(database: duckdb.DuckDBPyConnection, text: Path, names: dict[Any, str]) -> Table:
    """A named column for each key. With no keys, the records are bare lists or numbers."""
    pointers = [literal("/" + str(key).replace("~", "~0").replace("/", "~1")) for key in names] or ["'$'"]
    cells = ", ".join(f"nullif(parts[{i + 1}], 'null')" for i in range(len(pointers)))
    parts = f"SELECT json_extract(value, [{', '.join(pointers)}]) AS parts FROM {_records(text)}"
    return load_query(database, f"(SELECT {cells} FROM ({parts}))", list(names.values()) or ["value"])


def _records(text: Path) -> str:
    file = f"{one_file(text)}, format = 'auto', hive_partitioning = false"
    return f"read_json_objects({file}) WITH ORDINALITY AS _(value, place)"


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
