"""Which columns are clustered, and why the others are not."""

import csv
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from peakline_client.coordinates import has_longitude_first, is_latitude, is_longitude
from peakline_service.tables.cell_reader import CellReader
from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.table import Column

EMBEDDING_LENGTH = 16  # beside a list this long, a year or a price is a remark about the row, not a coordinate
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|label(_\d+)?|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[dD]")
_LABEL = re.compile(r"(.*[\W_])?(labels?|class|target|cluster|outcome|truth)(_\d+)?|y", re.I)
_DATE = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.I)
_SERIAL_DAYS = range(25_569, 73_051)  # 1970 to 2099, as spreadsheets count days


def choose_columns(reader: CellReader, options: ReadOptions) -> tuple[list[Column], dict[Column, str], bool]:
    """The columns to cluster, in order, the other columns with the reason for each, and whether rows are places."""
    columns = reader.table.columns
    left_out = set_aside(options, columns)
    free = [column for column in columns if column not in left_out]
    position = columns[:2] if reader.table.format == "geojson" else []
    named = find_columns(options.columns, columns) or _columns_of_axes(options.axes, columns) or position
    if named := named or (_named_coordinates(free) if options.geographic else []):
        reasons = {column: "not chosen" for column in free if column not in named}
    else:
        reasons = _reasons_against(reader, free, categories=not options.geographic)
    asked = find_columns(options.categories, columns)
    left_out |= {column: reason for column, reason in reasons.items() if named or column not in asked}
    if not (used := [column for column in dict.fromkeys(named or free) if column not in left_out]):
        told = ", ".join(f"{column.title!r} ({reason})" for column, reason in list(left_out.items())[:10])
        raise FileError(f"no column of numbers or categories to cluster among {told}. Name some with --columns")
    geographic = set(used) == set(position) if options.geographic is None else options.geographic
    return _latitude_first(used, stated=bool(named)) if geographic and len(used) == 2 else used, left_out, geographic


def set_aside(options: ReadOptions, columns: list[Column]) -> dict[Column, str]:
    """The columns that options keep from being clustered, with the reason for each."""
    reasons = dict.fromkeys(find_columns(options.exclude, columns), "excluded")
    reasons |= dict.fromkeys(weight_column(options, columns), "weights")
    return reasons | ({find_column(options.ids, columns): "ids"} if options.ids else {})


def find_columns(names: str | None, columns: list[Column]) -> list[Column]:
    """The columns in a comma-separated list."""
    if not names:
        return []
    whole = any(column.title == names for column in columns)
    listed = [names] if whole else next(csv.reader([names.replace("\n", " ")], skipinitialspace=True))
    return [find_column(name, columns) for name in listed]


def find_column(name: str, columns: list[Column]) -> Column:
    """Letter case matters only where it tells two columns apart."""
    matches = [column for column in columns if column.title == name.strip()]
    matches = matches or [column for column in columns if _fold(column.title) == _fold(name)]
    if len(matches) != 1:
        titles = ", ".join(repr(column.title) for column in columns[:30]) + ", ..." * (len(columns) > 30)
        raise FileError(f"{'several columns are' if matches else 'no column is'} named {name!r} among {titles}")
    return matches[0]


def weight_column(options: ReadOptions, columns: list[Column]) -> list[Column]:
    """The column of weights, if there is one."""
    if len(found := find_columns(options.weights, columns)) > 1:
        raise FileError("--weights takes one column")
    return found


def _columns_of_axes(axes: Sequence[str], columns: list[Column]) -> list[Column]:
    """`v[0]` is a column of that name, or else part of the column of lists `v`."""
    titles = {_fold(column.title) for column in columns}
    names = []
    for axis in axes:
        of_lists = re.sub(r"\[\d+\]$", "", axis)
        names.append(of_lists if _fold(axis) not in titles and _fold(of_lists) in titles else axis)
    return [find_column(name, columns) for name in dict.fromkeys(names)]


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _reasons_against(reader: CellReader, columns: list[Column], *, categories: bool) -> dict[Column, str]:
    """Why each column is not used unasked. Categories are only where nothing is measured, as they may be labels."""
    has_embedding = max(map(reader.list_length, columns), default=0) >= EMBEDDING_LENGTH
    reasons: dict[Column, str | None] = {}
    for column in columns:
        if reader.list_length(column):
            reasons[column] = None
        elif not reader.table.sample(column):
            reasons[column] = "empty"
        elif _is_earlier_result(column, reader.table.columns):
            reasons[column] = "an earlier result"
        elif not reader.is_numeric(column):
            reasons[column] = "not numbers"
        else:
            reasons[column] = "beside an embedding" if has_embedding else _why_no_measurement(column, reader)
    if categories and all(reasons.values()):
        reasons |= {column: _why_no_category(column, reader) for column in columns if reasons[column] == "not numbers"}
    return {column: reason for column, reason in reasons.items() if reason}


def _is_earlier_result(column: Column, columns: list[Column]) -> bool:
    names = (re.sub(r"_\d+$", "", other.title) for other in columns[max(0, column.position - 3) : column.position + 1])
    return bool(re.search("(label,noise|noise,border|noise,(border,)?confidence)$", ",".join(names)))


def _why_no_category(column: Column, reader: CellReader) -> str | None:
    if _LABEL.fullmatch(column.title) or _IDENTIFIER.fullmatch(column.title):
        return "named like a label or an id"
    if reader.kind(column) == "time":
        return "times"
    known = (codes := reader.read(column))[~np.isnan(codes)]
    return "free text or ids" if len(np.unique(known)) > len(known) / 2 else None


def _why_no_measurement(column: Column, reader: CellReader) -> str | None:
    values = reader.read(column)
    if not len(known := values[np.isfinite(values)]):
        return None
    if _DATE.search(column.title) and known.min() >= _SERIAL_DAYS.start and known.max() < _SERIAL_DAYS.stop:
        return "spreadsheet dates"
    if (known != np.rint(known)).any():
        return None
    unbroken = known.max() - known.min() == len(known) - 1 and len(np.unique(known)) == len(known)
    if unbroken and len(known) >= (3 if known.min() in (0, 1) else 10):
        return "row counter"
    is_pandas_index = column.position == 0 and not column.name and any(other.name for other in reader.table.columns)
    if is_pandas_index or _IDENTIFIER.fullmatch(column.title):
        return "identifier"
    sample = reader.table.sample(column)
    if len(set(map(len, sample))) == 1 and any(re.fullmatch("0[0-9]{2,}", cell) for cell in sample):
        return "codes with leading zeros"
    return None


def _named_coordinates(columns: list[Column]) -> list[Column]:
    latitudes = [column for column in columns if is_latitude(column.title)]
    longitudes = [column for column in columns if is_longitude(column.title)]
    return latitudes + longitudes if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes else []


def _latitude_first(pair: list[Column], *, stated: bool) -> list[Column]:
    first, second = pair
    if not stated and (_fold(first.title), _fold(second.title)) == ("x", "y"):
        raise FileError(
            f"{first.title!r} is usually the longitude, but haversine takes the latitude first: "
            f"say which is which, as in --columns {second.title},{first.title}"
        )
    return [second, first] if has_longitude_first([first.title, second.title]) else pair
