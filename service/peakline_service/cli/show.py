"""What commands print. Results go to standard output; progress and errors go to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from peakline_client import Change, Column, PeaklineError, Result
from peakline_service.tables.formats import FileError
from peakline_service.tables.reading import Rows

MOST_CLUSTERS = 30
MOST_CENTRE_COLUMNS = 4
MOST_TYPICAL = 3
MOST_NAMES = 40
MOST_CHANGES = 10  # of each kind
MOST_RELATED = 5
LONGEST_CELL = 30
UNLIMITED_WIDTH = 1000
KINDS = {"number": "", "vector": " ({} numbers)", "flag": " (flags)", "time": " (times)", "category": " (categories)"}
TREATMENTS = {
    "unchanged": "Unchanged",
    "scaled": "Scaled",
    "logarithm": "On a logarithmic scale",
    "one_hot": "Compared as equal or not",
    "ignored": "Ignored, as constant, empty or unrelated",
}


def say(text: str, *, stderr: bool = False) -> None:
    _console(stderr=stderr).print(_printable(text), soft_wrap=True)


@contextmanager
def reported_errors() -> Iterator[None]:
    """End the command with a message, not a traceback, on errors that the user can put right."""
    try:
        yield
    except (FileError, PeaklineError) as error:
        say(f"Error: {error}", stderr=True)
        raise typer.Exit(1) from None


@contextmanager
def progress_bar(first_stage: str) -> Iterator[Callable[[str, float], None]]:
    """On a terminal, a bar that shows each stage and share done that it is told."""
    console = _console(stderr=True)
    columns = TextColumn("{task.description:<12}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(first_stage, total=None)
        # A task that reaches its total stops the clock, and another stage may follow.
        yield lambda stage, share: progress.update(task, description=stage, total=1, completed=min(share, 0.999))


def show_rows(rows: Rows, *, geographic: bool) -> None:
    used = [title + KINDS[kind].format(width) for title, kind, width, _ in rows.used]
    if geographic and len(rows.axes) == 2 and rows.axes != ["latitude", "longitude"]:
        used = [f"{rows.axes[0]} as latitude", f"{rows.axes[1]} as longitude"]
    say(f"Read {counted(len(rows.points), 'row')}.")
    for note in rows.notes:
        say(note)
    say(f"Columns used: {_listed(used)}")
    if rows.left_out:
        say(f"Left out: {_listed([f'{title} ({reason})' for title, reason in rows.left_out])}")


def show_clusters(result: Result, axes: list[str], *, geographic: bool) -> None:
    if clusters := len(result.sizes):
        _show_narrowed(lambda typical: _cluster_table(result, axes, typical, geographic=geographic))
    if clusters > MOST_CLUSTERS:
        say(f"... and {counted(clusters - MOST_CLUSTERS, 'smaller cluster')}. --output writes every row's label.")
    noise = f"{counted(result.noise.sum(), 'row')} of noise ({result.noise.mean():.1%})"
    say(f"{counted(clusters, 'cluster')}; {noise}.{_levels(result)}")
    if result.incomplete_rows:
        unplaced = f"too few cells made noise of {result.unplaced_rows:,}"
        say(f"{counted(result.incomplete_rows, 'row')} had gaps; {unplaced}.")
    if not result.has_structure:
        say("No structure: nothing parts these rows that another sample would show again.")
    chosen = (
        f"{name} {f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in result.chosen.items()
        if name not in ("levels", "level")
    )
    say(f"Chosen: {', '.join(chosen)}.")
    _show_treatments(result.columns, axes)


def _show_treatments(columns: list[Column], axes: list[str]) -> None:
    """What the engine did to each column. The parts of a vector are told as one."""
    for treatment, heading in TREATMENTS.items():
        told: dict[str, list[Column]] = {}
        for axis, column in zip(axes, columns, strict=False):  # an older release's result has no columns
            if column.treatment == treatment:
                told.setdefault(re.sub(r"\[\d+\]$", "", axis), []).append(column)
        if told:
            say(f"{heading}: {_listed([name + _remarks(parts) for name, parts in told.items()])}")


def _remarks(parts: list[Column]) -> str:
    share, gaps = sum(part.weight for part in parts), sum(part.missing for part in parts)
    remarks = [f"{share:.0%} of the spread"] * bool(share) + [counted(gaps, "gap")] * bool(gaps)
    remarks += ["unrounded"] * any(part.unrounded for part in parts)
    return f" ({', '.join(remarks)})" if remarks else ""


def show_changes(changes: list[Change], previous: str) -> None:
    say(f"Cluster ids since the job {previous}: {counted(len(changes), 'change')}.")
    for kind, link in ("born", ""), ("died", ""), ("split", "from"), ("merged", "took in"):
        told = [
            f"{id} ({link} {_listed([*map(str, related)], MOST_RELATED)})" if related else str(id)
            for its_kind, id, related in changes
            if its_kind == kind
        ]
        if told:
            say(f"  {kind.capitalize()}: {_listed(told, MOST_CHANGES)}")


def _levels(result: Result) -> str:
    """The end of the summary line, where the method offers levels."""
    if result.chosen["method"] != "auto" or not result.levels:
        return ""
    if len(result.levels) == 1 and result.level == 0:
        return " This is the only level."
    this = "no level" if result.level is None else f"level {result.level}"
    offers = (f"{level} for {counted(count, 'cluster')}" for level, count in enumerate(result.levels))
    return f" This is {this}; --level takes {', '.join(offers)}."


def _show_narrowed(table_with: Callable[[int], Table]) -> None:
    """A terminal gets fewer typical rows before any number is folded. A file or a pipe has no edge."""
    console = _console()
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    unlimited = console.options.update_width(UNLIMITED_WIDTH)
    tables = [table_with(typical) for typical in range(MOST_TYPICAL, 0, -1)]
    fitting = (table for table in tables if console.measure(table, options=unlimited).maximum <= console.width)
    console.print(next(fitting, tables[-1]))


def _cluster_table(result: Result, axes: list[str], typical: int, *, geographic: bool) -> Table:
    shown_axes = axes if len(axes) <= MOST_CENTRE_COLUMNS else []
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    shown = slice(MOST_CLUSTERS)
    columns = {"Label": [str(label) for label in range(len(result.sizes))[shown]]}
    if result.changes is not None and result.cluster_ids is not None:  # a first job's ids are its labels
        columns["Id"] = [str(id) for id in result.cluster_ids[shown]]
    columns["Members"] = [f"{count:,}" for count in result.members[shown]]
    columns["Noise"] = [f"{count:,}" for count in (result.sizes - result.members)[shown]]
    if result.stability is not None:
        columns["Stability"] = [f"{share:.2f}" for share in result.stability[shown]]
    columns["Radius (m)" if geographic else "Radius"] = [
        f"{radius:,.0f}" if 1e3 <= radius < 1e12 else f"{radius:.4g}" for radius in result.radii[shown]
    ]
    columns["Typical rows" if typical > 1 else "Row"] = [
        "/".join(map(str, dict.fromkeys(rows + 1))) for rows in result.representatives[shown, :typical]
    ]
    for heading in *columns, *shown_axes:
        table.add_column(_printable(heading), justify="right", overflow="fold")
    for *cells, centre in zip(*columns.values(), result.centres[shown, : len(shown_axes)], strict=True):
        table.add_row(*cells, *map(_cell, centre))
    return table


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return _printable(value if len(value) <= LONGEST_CELL else value[: LONGEST_CELL - 3] + "...")
    if value is None or np.isnan(value):
        return "(gap)"
    return str(np.datetime_as_string(value, "auto")) if isinstance(value, np.datetime64) else f"{value:.7g}"


def show_table(headings: list[str], lines: list[list[str]]) -> None:
    """Plain columns that never wrap, so that ids can be copied."""
    cells = [[_printable(cell) for cell in line] for line in (headings, *lines)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
    _console().print("\n".join(padded), soft_wrap=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(names: list[str], most: int = MOST_NAMES) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _printable(text: str) -> str:
    """Spell out the control codes in a user's text, and any letters that the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return plain.encode(encoding, "backslashreplace").decode(encoding)
