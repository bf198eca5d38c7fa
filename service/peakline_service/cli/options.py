"""Groups of options that several commands take, each handed to the command as one argument."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from peakline_engine import RECUT_OPTIONS, InvalidInput, option_fields, parse_options
from peakline_service.tables.formats import ReadOptions

Command = Callable[..., None]
File = Annotated[
    Path, typer.Argument(help="CSV, TSV, xlsx, JSON, GeoJSON or .npy, perhaps packed; or Parquet, also as a folder.")
]


def option_group(argument: str, options: Mapping[str, Any], build: Callable[..., Any]) -> Callable[[Command], Command]:
    """Show Typer `options` in place of a command's `argument`, which gets `build` of those that were given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**values: Any) -> None:
            given = {name: value for name in options if (value := values.pop(name)) is not None}
            command(**values, **{argument: build(**given)})

        parameters = [kept for kept in inspect.signature(command).parameters.values() if kept.name != argument]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in options.items()
        ]
        with_group.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_group.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_group

    return decorate


def option(kind: Any, description: str | None, **settings: Any) -> Any:
    return Annotated[kind | None, typer.Option(help=description, show_default=False, **settings)]


def _from_field(field: FieldInfo) -> Any:
    kind = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
    return option(kind, field.description)


def _checked(**given: Any) -> dict[str, Any]:
    try:
        parse_options(given)
    except InvalidInput as error:
        raise typer.BadParameter(str(error)) from None
    return given


def _delimiter(text: str) -> str:
    delimiter = "\t" if text in ("tab", "\\t") else text
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise typer.BadParameter("give one character, or 'tab'")
    return delimiter


def _line_ranges(text: str) -> tuple[range, ...]:
    ranges = []
    for part in text.split(","):
        match = re.fullmatch(r" *([1-9][0-9]{0,11})(?:-([1-9][0-9]{0,11}))? *", part)
        lines = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not lines:
            raise typer.BadParameter(f"{part!r} is not a line or a range of lines, as in 1-3,7")
        ranges.append(lines)
    return tuple(ranges)


clustering_options = option_group(
    "clustering",
    # Commands ask for the decision graph by naming a file to draw it in.
    {name: _from_field(field) for name, field in option_fields().items() if name != "decision_graph"},
    _checked,
)

recut_options = option_group(
    "changes", {name: _from_field(field) for name, field in option_fields().items() if name in RECUT_OPTIONS}, _checked
)

reading_options = option_group(
    "reading",
    {
        "columns": option(str, "Cluster these columns, which may hold categories or times.", metavar="A,B,..."),
        "exclude": option(str, "Leave these columns out.", metavar="A,B,..."),
        "categories": option(str, "Use these columns as categories, even if they hold numbers.", metavar="A,B,..."),
        "weights": option(str, "The column that says how many rows each row stands for.", metavar="NAME"),
        "sheet": option(str, "The sheet of a workbook that has several tables.", metavar="NAME"),
        "delimiter": option(str, "What separates cells: a character or 'tab'.", metavar="CHAR", parser=_delimiter),
        "decimal": option(Literal[".", ","], "The decimal mark."),
        "header": option(bool, "Whether the table's first row names its columns."),
        "totals_row": option(bool, "Whether the table's last row holds totals, to be left out."),
        "skip_lines": option(str, "Lines of a file or sheet to ignore, from 1.", metavar="1-3,7", parser=_line_ranges),
        "encoding": option(str, "The encoding of a text file, if not UTF-8.", metavar="NAME"),
    },
    ReadOptions,
)
