"""JSON records as a `Table`.

DuckDB's own inference takes keys that differ in letter case for one, rewrites texts that look like dates, and rounds
long whole numbers. So the types are worked out here, and DuckDB is told them.
"""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from peakline_service.tables.formats import FileError
from peakline_service.tables.table import Table, identifier, literal, load_query, one_file

_HAS_LONG_WHOLE_NUMBER = r"regexp_matches(value, '(^|[\s\[,:])-?\d{16,}($|[\s\],}])')"  # a double holds shorter ones


def load_json(database: duckdb.DuckDBPyConnection, text: Path) -> Table:
    file = f"{one_file(text)}, format = 'auto', hive_partitioning = false"
    records = f"read_json_objects({file}) WITH ORDINALITY AS _(value, place)"
    try:
        structure = _structure(database, records)
    except duckdb.Error:
        _name_broken_record(text)
        raise
    if structure == "JSON" and next(_filled_lines(text))[1].startswith("{"):
        _name_broken_record(text)
    keyed = isinstance(structure, dict) and bool(structure)  # or else the records are bare lists or numbers
    fields = structure if keyed else {"value": structure}

    parts = f"json_extract(value, [{', '.join(map(_pointer, fields))}])" if keyed else "[value]"
    database.execute(
        f"CREATE TABLE long_numbers AS FROM (SELECT unnest({parts}) AS value, unnest(range({len(fields)})) AS field "
        f"FROM {records} WHERE {_HAS_LONG_WHOLE_NUMBER}) WHERE {_HAS_LONG_WHOLE_NUMBER}"
    )
    long = {field for (field,) in database.execute("SELECT DISTINCT field FROM long_numbers").fetchall()}
    types = {
        key: _exact_type(database, kind, f"SELECT value FROM long_numbers WHERE field = {i}" if i in long else None)
        for i, (key, kind) in enumerate(fields.items())
    }
    table = load_query(database, _typed_records(file, types, keyed=keyed), list(fields))
    database.execute("DROP TABLE long_numbers")

    def line_of(record: int) -> int | None:
        number, line = next(islice(_filled_lines(text), record, None), (None, ""))
        return number if line.startswith("{") and line.rstrip().endswith("}") else None  # or else records are not lines

    table.line_of = line_of
    return table


def _structure(database: duckdb.DuckDBPyConnection, records: str) -> Any:
    """What `json_structure` says of all the records, with keys in the order in which they first appear."""
    examples = (
        f"SELECT arg_min(value, place) AS example, min(place) AS first FROM {records} GROUP BY json_structure(value)"
    )
    query = f"SELECT json_structure(to_json(list(example ORDER BY first))) -> 0 FROM ({examples})"
    return json.loads(database.execute(query).fetchall()[0][0] or '"NULL"')


def _exact_type(database: duckdb.DuckDBPyConnection, structure: Any, long_values: str | None) -> str:
    """The SQL type that loses nothing. `long_values` is a query for the values with long whole numbers, if any."""

    def type_of_part(kind: Any, part: str) -> str:
        return _exact_type(database, kind, long_values and f"SELECT {part} AS value FROM ({long_values})")

    def holds_all(kind: str) -> bool:
        changed = f"TRY_CAST(TRY_CAST(value::VARCHAR AS {kind}) AS BIGNUM)::VARCHAR IS DISTINCT FROM value::VARCHAR"
        lost = f"FROM ({long_values}) WHERE {_HAS_LONG_WHOLE_NUMBER} AND {changed} LIMIT 1"
        return not long_values or not database.execute(lost).fetchall()

    match structure:
        case [element]:
            return type_of_part(element, "unnest(json_extract(value, '$[*]'))") + "[]"
        case dict() if structure and "" not in structure and len(set(map(str.lower, structure))) == len(structure):
            members = (
                f"{identifier(key)} {type_of_part(kind, f'json_extract(value, {_pointer(key)})')}"
                for key, kind in structure.items()
            )
            return f"STRUCT({', '.join(members)})"
        case dict() | "NULL":  # no struct can have these keys
            return "JSON"
        case "UBIGINT":
            return "BIGINT" if holds_all("BIGINT") else "UBIGINT"
        case "HUGEINT":  # which Parquet would get as doubles
            return "BIGINT" if holds_all("BIGINT") else "DECIMAL(38, 0)"
        case "DOUBLE":
            return "DOUBLE" if holds_all("DOUBLE") else "JSON"
    return structure


def _typed_records(file: str, types: dict[str, str], *, keyed: bool) -> str:
    """`read_json` takes no empty key, and only one spelling of each other, so the rest are looked up beside it."""
    plain = {key.lower(): key for key in types if key}
    columns = ", ".join(f"{literal(key)}: {literal(types[key])}" for key in plain.values())
    sources = [f"read_json({file}, records = {keyed}, columns = {{{columns}}}) AS plain"] * bool(plain)
    sources += [f"read_json_objects({file}) AS whole"] * (len(plain) < len(types))
    cells = (
        f"plain.{identifier(key)}"
        if plain.get(key.lower()) == key
        else f"from_json(json_extract(whole.json, {_pointer(key)}), {literal(json.dumps(kind))})"
        for key, kind in types.items()
    )
    return f"(SELECT {', '.join(cells)} FROM {' POSITIONAL JOIN '.join(sources)})"


def _pointer(key: str) -> str:
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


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
