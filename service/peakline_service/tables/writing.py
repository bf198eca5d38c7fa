"""The input's rows, written again with a result beside each."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from peakline_service.tables.destination import replacing
from peakline_service.tables.formats import FileError, output_format
from peakline_service.tables.numbers import ANY_NUMBER
from peakline_service.tables.reading import Rows
from peakline_service.tables.table import Column, Table, cause_of, identifier, literal

_LONG_WHOLE_NUMBER = r"'(^|[\s\[,:])-?\d{16,}($|[\s\],}])'"  # a double holds shorter ones


def write_rows(path: Path, rows: Rows, results: Mapping[str, np.ndarray]) -> list[str]:
    """Write the rows with one more column for each result, and return what the user should know about it."""
    kind = output_format(path)
    with replacing(path) as draft:
        if kind == "npy":
            with draft.open("wb") as file:
                np.save(file, np.column_stack([rows.points, *results.values()]))
            return []

        import duckdb

        table = rows.table()
        taken = {column.title.casefold() for column in table.columns}
        added = [_unused(name, taken) for name in results]
        notes = [
            f"The input has a column {name!r}, so the new one is {new!r}."
            for name, new in zip(results, added, strict=True)
            if name != new
        ]
        table.database.register("results", dict(zip(added, results.values(), strict=True)))
        try:
            if kind in ("csv", "tsv"):
                # Semicolons go with decimal commas, so they stay.
                delimiter = "\t" if kind == "tsv" else ";" if table.delimiter == ";" else ","
                notes += _write_delimited(draft, table, rows.numbers, added, delimiter)
            elif kind == "parquet":
                notes += _write_parquet(draft, table, rows.numbers)
            else:
                _write_json(draft, table, rows.numbers, added)
        except duckdb.Error as error:
            raise FileError(f"cannot write {path}: {cause_of(error)}") from None
        return notes


def _unused(name: str, taken: set[str], fold: Callable[[str], str] = str.casefold) -> str:
    """The name, numbered if need be, which is then taken."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    free = next(candidate for candidate in candidates if fold(candidate) not in taken)
    taken.add(fold(free))
    return free


def _write_delimited(
    path: Path, table: Table, numbers: dict[Column, str], added: list[str], delimiter: str
) -> list[str]:
    named = any(column.name for column in table.columns)
    header = [literal(column.name if named else column.title) for column in table.columns] + list(map(literal, added))
    texts = {column: _as_text(column) for column in table.columns}
    unchecked = [column for column in texts if column not in numbers and column.type not in ("FLOAT", "DOUBLE")]
    formulas = {column: table.count(_is_formula(texts[column])) for column in unchecked}
    cells = [_defused(text) if formulas.get(column) else text for column, text in texts.items()]
    defused = table.fetch(f"SELECT {_defused('name')} FROM unnest([{', '.join(header)}]) AS header(name)")
    names = ", ".join(literal(name) if name else "NULL" for (name,) in defused)
    table.database.execute(
        f"COPY (SELECT {names} UNION ALL SELECT {', '.join(cells)}, results.* FROM cells POSITIONAL JOIN results) "
        f"TO {literal(path)} (FORMAT csv, HEADER false, DELIMITER {literal(delimiter)})"
    )
    if total := sum(formulas.values()):
        return [f"Put ' before {total:,} cells that a spreadsheet would run as formulas. Other formats need none."]
    return []


def _as_text(column: Column) -> str:
    nested = column.type.endswith("]") or column.type.startswith(("STRUCT", "MAP"))
    return f"CAST(to_json({column.key}) AS VARCHAR)" if nested else column.text


def _is_formula(text: str) -> str:
    starts_one = f"regexp_matches({text}, '^[ \t\r\n]*[-=+@].', 's')"
    return f"CASE WHEN {starts_one} THEN NOT regexp_full_match({text}, {literal(ANY_NUMBER)}) ELSE false END"


def _defused(text: str) -> str:
    return f"if({_is_formula(text)}, '''' || {text}, {text})"


def _write_parquet(path: Path, table: Table, numbers: dict[Column, str]) -> list[str]:
    names = _distinct_names(table, str.casefold)  # DuckDB cannot write two that differ only in letter case
    cells = ", ".join(f"{_typed(table, column, numbers)} AS {identifier(name)}" for column, name in names.items())
    table.database.execute(
        f"COPY (SELECT {cells}, results.* FROM cells POSITIONAL JOIN results) TO {literal(path)} (FORMAT parquet)"
    )
    return [
        f"The column {column.title!r} is {name!r} there, since an earlier one has much the same name."
        for column, name in names.items()
        if name not in (column.name, column.title)
    ]


def _write_json(path: Path, table: Table, numbers: dict[Column, str], added: list[str]) -> None:
    """Each record goes out as a line of text, since DuckDB's JSON writer renames keys that differ only in case."""
    names = _distinct_names(table, str).items()
    values = {name: _typed(table, column, numbers) if table.delimiter else column.key for column, name in names}
    values |= {name: f"results.{identifier(name)}" for name in added}
    pairs = ", ".join(f"{literal(name)}, {value}" for name, value in values.items())
    table.database.execute(
        f"COPY (SELECT json_object({pairs}) FROM cells POSITIONAL JOIN results) "
        f"TO {literal(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"
    )


def _distinct_names(table: Table, fold: Callable[[str], str]) -> dict[Column, str]:
    taken: set[str] = set()
    return {
        column: _unused(column.title if table.delimiter or not column.name else column.name, taken, fold)
        for column in table.columns
    }


def _typed(table: Table, column: Column, numbers: dict[Column, str]) -> str:
    """A CSV column as numbers if it was clustered or holds plain integers, and JSON in a type that loses nothing."""
    import duckdb

    if not table.delimiter and column.type != "JSON":
        return column.key
    for kind in "BIGINT", "UBIGINT", "DECIMAL(38, 0)":
        if table.is_written_as(column, kind):
            return f"CAST({column.key}::TEXT AS {kind})"
    if table.has(f"regexp_matches({column.key}, '^0[0-9]') OR regexp_matches({column.key}, {_LONG_WHOLE_NUMBER})"):
        return column.key
    if column.type == "JSON" and not (table.format == "xlsx" and column in numbers):
        examples = f"SELECT arg_min({column.key}, rowid) AS cell FROM cells GROUP BY json_structure({column.key})"
        structure = table.fetch(f"SELECT json_structure(to_json(list(cell))) -> 0 FROM ({examples})")[0][0]
        signed = re.sub('"(UBIGINT|HUGEINT)"(?!:)', '"BIGINT"', structure).replace(':"NULL"', ':"JSON"')
        with suppress(duckdb.Error):  # no struct can have an empty key, or two that differ only in letter case
            table.fetch(f"DESCRIBE SELECT {(typed := f'from_json({column.key}, {literal(signed)})')} FROM cells")
            return typed
    return numbers.get(column, column.key)
