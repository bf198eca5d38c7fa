"""Which columns are clustered, and why the others are not."""

import csv
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from peakline_client.coordinates import has_longitude_first, is_latitude, is_longitude
from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.number_reader import NumberReader
from peakline_service.tables.table import Column

EMBEDDING_LENGTH = 16  # beside a list this long, a year or a price is a remark about the row, not a coordinate
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|label(_\d+)?|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[dD]")
_DATE = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.I)
_SERIAL_DAYS = range(25_569, 73_051)  # 1970 to 2099, as spreadsheets count days


def choose_columns(
    reader: NumberReader, options: ReadOptions, *, geographic: bool
) -> tuple[dict[Column, np.ndarray], dict[Column, str]]:
    """The columns to cluster with their numbers, in order, and the other columns with the reason for each."""
    columns = reader.table.columns
    left_out = set_aside(options, columns)
    named = find_columns(options.columns, columns) or _columns_of_axes(options.axes, columns)
    if geographic and not named:
        named = _named_coordinates([column for column in columns if column not in left_out])
    if named:
        used = {column: reader.read(column) for column in named if column not in left_out}
        left_out = {column: left_out.get(column, "not chosen") for column in columns if column not in used}
    else:
        used = _numeric_columns(reader, left_out)
    if not used:
        reasons = ", ".join(f"{column.title!r} ({reason})" for column, reason in list(left_out.items())[:10])
        raise FileError(f"no column of numbers to cluster among {reasons}. Name some with --columns")
    if geographic and len(used) == 2:
        used = {column: used[column] for column in _latitude_first(list(used), stated=bool(named))}
    return used, left_out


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


def _numeric_columns(reader: NumberReader, left_out: dict[Column, str]) -> dict[Column, np.ndarray]:
    """The columns that measure something. The others are added to `left_out`."""
    lengths = {column: reader.list_length(column) for column in reader.table.columns if column not in left_out}
    has_embedding = max(lengths.values(), default=0) >= EMBEDDING_LENGTH
    used = {}
    for column, length in lengths.items():
        if length:
            used[column] = reader.read(column)
        elif not reader.is_numeric(column):
            left_out[column] = "not numbers" if reader.table.sample(column) else "empty"
        elif _is_earlier_confidence(column, reader.table.columns):
            left_out[column] = "an earlier result"
        elif has_embedding:
            left_out[column] = "beside an embedding"
        else:
            values = reader.read(column)
            if reason := _why_no_measurement(column, values[:, 0], reader):
                left_out[column] = reason
            else:
                used[column] = values
    return used


def _is_earlier_confidence(column: Column, columns: list[Column]) -> bool:
    names = [re.sub(r"_\d+$", "", other.title) for other in columns[max(0, column.position - 2) : column.position + 1]]
    return names == ["noise", "border", "confidence"]


def _why_no_measurement(column: Column, values: np.ndarray, reader: NumberReader) -> str | None:
    known = values[np.isfinite(values)]
    if not len(known):
        return None if reader.table.sample(column) else "empty"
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
