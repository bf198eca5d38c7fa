"""A user's table, held in DuckDB."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SAMPLE_CELLS = 20_000
SAMPLE_ROWS = 200  # however wide the table is

# What stands where a number, a flag or a time should be. The pattern is valid both in Python and in DuckDB.
_MARKERS = "[-\u2013\u2014?.]*" + r"|#?n/?a|<na>|[-+]?nan|nat|null|none|missing|\\n|#.*[!?]|-?1\.#(ind|qnan)"
GAP = f"(?i)[\\s\u00a0]*({_MARKERS})[\\s\u00a0]*"
_is_gap = re.compile(GAP).fullmatch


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

    @property
    def is_gap(self) -> str:
        """SQL for whether the cell is empty, or marked as missing."""
        return f"coalesce(regexp_full_match({self.text}, {literal(GAP)}), true)"


@dataclass
class Table:
    """The SQL table `cells`, whose columns are c0, c1, ... and whose `rowid` counts the file's records."""

    database: "DuckDBPyConnection"
    columns: list[Column]
    format: str | None = None  # "csv", "xlsx" or "geojson": those that are treated in a way of their own
    delimiter: str | None = None  # of a CSV or TSV file, whose cells are all text
    line_of: Callable[[int], int | None] = lambda record: None
    notes: list[str] = field(default_factory=list)  # what the user should know about the reading

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self.database.execute(query).fetchall()

    def count(self, condition: str = "true") -> int:
        return int(self.fetch(f"SELECT count(*) FROM cells WHERE {condition}")[0][0])

    def has(self, condition: str) -> bool:
        return bool(self.fetch(f"SELECT 1 FROM cells WHERE {condition} LIMIT 1"))

    def is_written_as(self, column: Column, kind: str) -> bool:
        """Whether every cell reads just as the SQL type `kind` would write it, unlike 007 or 7.0 for an integer."""
        return not self.has(f"TRY_CAST({column.key}::TEXT AS {kind})::TEXT IS DISTINCT FROM {column.key}::TEXT")

    def last_row(self) -> tuple[Any, ...]:
        texts = ", ".join(column.text for column in self.columns)
        return self.fetch(f"SELECT {texts} FROM cells WHERE rowid = (SELECT max(rowid) FROM cells)")[0]

    def drop_last_row(self) -> None:
        self.database.execute("DELETE FROM cells WHERE rowid = (SELECT max(rowid) FROM cells)")

    def locate(self, row: int) -> tuple[int, str]:
        """The `rowid` of a row counted from 0, and the words that lead a user to it."""
        record = self.fetch(f"SELECT rowid FROM cells LIMIT 1 OFFSET {row}")[0][0]
        line = self.line_of(record)
        return record, f"row {row + 1}" + (f" (line {line})" if line else "")

    def sample(self, column: Column) -> list[str]:
        """Cells of a column that are not gaps, as text, from all over the table."""
        cells = [cell for row in self._sample_rows if not _is_gap((cell := row[column.position]) or "")]
        filled = f"SELECT {column.text} FROM cells WHERE NOT {column.is_gap} LIMIT {SAMPLE_ROWS}"
        return [cell.strip() for cell in cells or (cell for (cell,) in self.fetch(filled))]

    @cached_property
    def _sample_rows(self) -> list[tuple[Any, ...]]:
        step = max(1, self.count() // max(SAMPLE_ROWS, SAMPLE_CELLS // len(self.columns)))
        starts = ", ".join("NULL" if column.type.endswith("]") else column.text for column in self.columns)
        return self.fetch(f"SELECT {starts} FROM cells WHERE hash(rowid) % {step} = 0")


def connect(scratch: Path) -> "DuckDBPyConnection":
    """A database that spills into `scratch` and never fetches an extension."""
    import duckdb

    offline = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), "false")
    database = duckdb.connect(config={**offline, "temp_directory": str(scratch / "spill")})
    database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return database


def load_query(database: "DuckDBPyConnection", source: str, names: list[str] | None = None) -> Table:
    described = database.execute(f"DESCRIBE FROM {source}").fetchall()
    columns = [Column(names[i] if names else row[0], i, row[1]) for i, row in enumerate(described)]
    database.execute(f"CREATE TABLE cells AS FROM {source} AS source({', '.join(column.key for column in columns)})")
    return Table(database, columns)


def one_file(path: Path) -> str:
    return literal(glob.escape(str(path.absolute())))


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def cause_of(error: Exception) -> str:
    """DuckDB's message, without the SQL and the advice on options that our users cannot set."""
    return re.split(r"\n(?:\n|Possible|Try )", str(error))[0].strip().replace("\n", "; ")[:400]
