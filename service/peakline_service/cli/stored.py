"""What the commands on stored datasets and jobs share."""

import functools
import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from peakline_client.clients import DEFAULT_ADDRESS
from peakline_client.coordinates import has_longitude_first
from peakline_service.cli.connection import Connection, connection_options
from peakline_service.cli.options import Command
from peakline_service.cli.show import reported_errors, show_rows
from peakline_service.cli.signals import unwinding_on_signals
from peakline_service.tables.formats import ReadOptions
from peakline_service.tables.reading import Rows, read_rows

TimeToLive = Annotated[float | None, typer.Option(metavar="SECONDS", help="Delete it after this long, not never.")]


def connected(command: Command) -> Command:
    """Gives a command its `client`, and reports its errors."""

    @functools.wraps(command)
    def run(*, connection: Connection, **values: Any) -> None:
        with reported_errors(), unwinding_on_signals(), connection.client() as client:
            command(client=client, **values)

    kept = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "client"]
    run.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    return connection_options(DEFAULT_ADDRESS)(run)


def command_group(description: str) -> typer.Typer:
    return typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)


@contextmanager
def rows_like(
    known_names: Sequence[str], file: Path, reading: ReadOptions, *, geographic: bool
) -> Iterator[tuple[Rows, Sequence[str]]]:
    """A file's rows and its columns' names, if it has any. Columns that a dataset already has are found by name."""
    by_name = known_names and not reading.columns
    # Columns found by name keep the dataset's order, even if that has longitude first.
    reading = replace(reading, axes=known_names) if by_name else replace(reading, geographic=geographic)
    with read_rows(file, reading) as rows:
        show_rows(rows, geographic=geographic and not has_longitude_first(known_names))
        unnamed = all(re.fullmatch(r"column\d+", column.title) for column in rows.used)
        yield rows, [] if by_name or unnamed else rows.axes


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}" if time else "never"
