"""A user's table, held in DuckDB."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SAMPLE_CELLS = 20_000
SAMPLE_ROWS = 200  # however wide the table is


@dataclass(frozen=True)
class Column:
    name: str  # as in the file: any text, so it is never used to refer to the column in SQL
    position: int
    type: str  # DuckDB's

    @property
    def key(self) -> str:
        return f"c{self.position}"

    @property
    def title(self) -> str:
        """The name by which messages and options refer to the column."""
        return self.name.strip() or f"column{self.position + 1}"

    @property
    def text(self) -> str:
        """SQL for the cell as text."""
        return f"({self.key} ->> '$')" if self.type == "JSON" else f"CAST({self.key} AS VARCHAR)"


@dataclass
class Table:
    """The SQL table `cells`, whose columns are c0, c1, ... and whose `rowid` counts the file's records."""

    database: "DuckDBPyConnection"
    columns: list[Column]
    delimiter: str | None = None  # of a CSV or TSV file, whose cells are all text
    line_of: Callable[[int], int | None] = lambda record: None
    notes: list[str] = field(default_factory=list)  # what the user should know about the reading

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self.database.execute(query).fetchall()

    def count(self, condition: str = "true") -> int:
        return int(self.fetch(f"SELECT count(*) FROM cells WHERE {condition}")[0][0])

    def is_written_as(self, column: Column, kind: str) -> bool:
        """Whether every cell reads just as the SQL type `kind` would write it, unlike 007 or 7.0 for an integer."""
        rewritten = f"CAST(TRY_CAST({column.text} AS {kind}) AS VARCHAR)"
        return not self.fetch(f"SELECT 1 FROM cells WHERE {rewritten} IS DISTINCT FROM {column.text} LIMIT 1")

    def last_row(self) -> tuple[Any, ...]:
        return self.fetch("FROM cells WHERE rowid = (SELECT max(rowid) FROM cells)")[0]

    def drop_last_row(self) -> None:
        self.database.execute("DELETE FROM cells WHERE rowid = (SELECT max(rowid) FROM cells)")

    def numbers(self, expression: str) -> np.ndarray:
        """A floating-point expression for every row, with NaN for NULL."""
        values = self.database.execute(f"SELECT {expression} AS value FROM cells").fetchnumpy()["value"]
        return np.ma.filled(values, np.nan)

    def locate(self, row: int) -> tuple[int, str]:
        """The `rowid` of a row counted from 0, and the words that lead a user to it."""
        record = self.fetch(f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}")[0][0]
        line = self.line_of(record)
        return record, f"row {row + 1}" + (f" (line {line})" if line else "")

    def sample(self, column: Column) -> list[str]:
        """Filled cells of a column, as text, from all over the table."""
        cells = [row[column.position] for row in self._sample_rows]
        if not any(cell and cell.strip() for cell in cells):
            filled = f"SELECT {column.text} FROM cells WHERE trim({column.text}) <> '' LIMIT {SAMPLE_ROWS}"
            cells = [cell for (cell,) in self.fetch(filled)]
        return [cell.strip() for cell in cells if cell and cell.strip()]

    @cached_property
    def _sample_rows(self) -> list[tuple[Any, ...]]:
        step = max(1, self.count() // max(SAMPLE_ROWS, SAMPLE_CELLS // len(self.columns)))
        starts = ", ".join("NULL" if column.type.endswith("]") else column.text for column in self.columns)
        return self.fetch(f"SELECT {starts} FROM cells WHERE hash(rowid) % {step} = 0")


def connect(scratch: Path) -> "DuckDBPyConnection":
    """A database that spills into `scratch` and never fetches an extension."""
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch / "spill"),
        }
    )
    database.execute("SET enable_progress_bar = false")
    return database


def load_query(database: "DuckDBPyConnection", source: str, names: list[str] | None = None) -> Table:
    described = database.execute(f"DESCRIBE FROM {source}").fetchall()
    columns = [Column(names[i] if names else row[0], i, row[1]) for i, row in enumerate(described)]
    database.execute(f"CREATE TABLE cells AS FROM {source} AS source({', '.join(column.key for column in columns)})")
    return Table(database, columns)


def one_file(path: Path) -> str:
    return literal(glob.escape(str(path.resolve())))


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def cause_of(error: Exception) -> str:
    """DuckDB's message, without the SQL and the advice on options that our users cannot set."""
    return re.split(r"\n(?:\n|Possible|Try )", str(error))[0].strip().replace("\n", "; ")[:400]
