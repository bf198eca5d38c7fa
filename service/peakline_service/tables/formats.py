"""The kinds of file that are read and written, and what a user can say about one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Format = Literal["csv", "tsv", "parquet", "jsonl", "npy"]

FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".npy": "npy",
}


class FileError(Exception):
    """A file that cannot be read or written. The message names the cause and what to change."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is None is worked out from the file."""

    columns: str | None = None  # names, separated by commas
    exclude: str | None = None
    weights: str | None = None  # the name of one column
    ids: str | None = None  # likewise
    axes: Sequence[str] = ()  # what a dataset calls its columns, which stands in for `columns`
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    totals_row: bool | None = None
    skip_lines: tuple[range, ...] = ()  # counted from 1
    encoding: str = "utf-8-sig"


def format_of(path: Path) -> Format:
    try:
        return FORMATS[path.suffix.lower()]
    except KeyError:
        raise FileError(f"{path} has no known format: its name must end in one of {', '.join(FORMATS)}") from None
