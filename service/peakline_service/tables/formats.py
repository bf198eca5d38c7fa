"""The kinds of file that are read and written, and what a user can say about one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WRITTEN = {".csv": "csv", ".txt": "csv", ".tsv": "tsv", ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet"}
WRITTEN |= {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".npy": "npy"}
READ = WRITTEN | {".xlsx": "xlsx", ".geojson": "geojson"}


class FileError(Exception):
    """A file that cannot be read or written. The message names the cause and what to change."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is None is worked out from the file."""

    columns: str | None = None  # names, separated by commas
    exclude: str | None = None
    categories: str | None = None
    weights: str | None = None  # the name of one column
    ids: str | None = None  # likewise
    axes: Sequence[str] = ()  # what a dataset calls its columns, which stands in for `columns`
    geographic: bool | None = False  # whether the rows are to come as latitude, longitude
    refuse_gaps: bool = False
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    totals_row: bool | None = None
    skip_lines: tuple[range, ...] = ()  # counted from 1
    encoding: str = "utf-8-sig"

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skip_lines)


def output_format(path: Path) -> str:
    if path.suffix.lower() not in WRITTEN:
        raise FileError(f"cannot write {path}: its name must end in one of {', '.join(WRITTEN)}")
    return WRITTEN[path.suffix.lower()]
