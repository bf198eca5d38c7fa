"""What the commands on stored datasets and jobs share."""

import csv
import functools
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from peakline_client import Client
from peakline_client.clients import DEFAULT_ADDRESS
from peakline_service.cli.options import Command, option, option_group
from peakline_service.cli.show import reported_errors, show_rows
from peakline_service.files.formats import ReadOptions, format_of
from peakline_service.files.reading import Rows, read_rows

RETRY_SECONDS = 15.0

File = Annotated[Path, typer.Argument(help="A CSV, TSV, Parquet, JSON Lines or .npy file.")]
TimeToLive = Annotated[float | None, typer.Option(metavar="SECONDS", help="Delete it after this long, not never.")]


def _client(address: str = DEFAULT_ADDRESS, retry_seconds: float = RETRY_SECONDS) -> Client:
    return Client(address, retry_seconds=retry_seconds)


_server_options = option_group(
    "client",
    {
        "address": option(str, f"The server. [{DEFAULT_ADDRESS}]", metavar="HOST:PORT", envvar="PEAKLINE_ADDRESS"),
        "retry_seconds": option(float, f"How long to retry while it is unavailable. [{RETRY_SECONDS:g}]", min=0),
    },
    _client,
)


def connected(command: Command) -> Command:
    """Gives a command its `client`, and reports its errors."""

    @functools.wraps(command)
    def run(*, client: Client, **values: Any) -> None:
        with reported_errors(), client:
            command(client=client, **values)

    return _server_options(run)


def command_group(description: str) -> typer.Typer:
    return typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)


@contextmanager
def rows_like(
    known_names: Sequence[str], file: Path, reading: ReadOptions, *, geographic: bool
) -> Iterator[tuple[Rows, Sequence[str]]]:
    """A file's rows and its columns' names, if it has any. Columns that a dataset already has are found by name."""
    by_name = known_names and not reading.columns and format_of(file) != "npy"
    if by_name:
        titles = dict.fromkeys(re.sub(r"\[\d+\]$", "", name) for name in known_names)
        reading = replace(reading, columns=name_list(list(titles)))

    with read_rows(file, reading, geographic=geographic) as rows:
        show_rows(rows, geographic=geographic)
        unnamed = all(re.fullmatch(r"column\d+", title) for title, _ in rows.used)
        yield rows, [] if by_name or unnamed else rows.axes


def name_list(names: list[str]) -> str:
    """As --columns and --exclude take them."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}" if time else "never"
