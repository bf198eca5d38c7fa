"""Numbers as people write them: 1,234.5 and 1.234,5, with currency signs, per cent or an accountant's minus.

The patterns are valid both in Python, which judges samples, and in DuckDB, which converts whole columns.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from peakline_service.tables.table import GAP, literal

_SPACES = " \u00a0\u202f\u2009"
_MINUS = "\u2212\u2013-"
_CURRENCY = "$€£¥₹"
_GROUP_MARKS = {".": f"[,'\u2019{_SPACES}]", ",": f"[.'\u2019{_SPACES}]"}  # by decimal mark
_MISSING = re.compile(f"{GAP}|[-+]?inf(inity)?")


def _digits(mark: str) -> str:
    lakhs = "(?:,[0-9]{2})*" if mark == "." else ""
    whole = f"(?:[1-9][0-9]{{0,2}}{lakhs}(?:{_GROUP_MARKS[mark]}[0-9]{{3}})+|[0-9]+)"
    return f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+{_MINUS}]?[0-9]+)?"


def _number(mark: str) -> str:
    gap = f"[\t{_SPACES}]*"
    amount = f"(?:[{_CURRENCY}]{gap}-?)?{_digits(mark)}(?:{gap}[%{_CURRENCY}])?"
    return f"{gap}(?:[+{_MINUS}]?{amount}|[(]{amount}[)]|{amount}-){gap}"


_NUMBERS = {mark: re.compile(_number(mark)) for mark in _GROUP_MARKS}
ANY_NUMBER = f"{_number('.')}|{_number(',')}"


@lru_cache(maxsize=32_768)
def marks_of(cell: str) -> str:
    """The decimal marks with which a cell is a number: none, one or both."""
    return "".join(mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell stands where a number should be: empty, NaN, n/a, a spreadsheet's error."""
    return _MISSING.fullmatch(cell.strip()) is not None


def mostly_numbers(cells: Iterable[str]) -> bool:
    numbers = [bool(marks_of(cell)) for cell in cells if not is_missing(cell)]
    return any(numbers) and 2 * sum(numbers) >= len(numbers)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells need, if any cell can be read in only one way."""
    marks = [marks_of(cell) for cell in cells]
    points, commas = marks.count("."), marks.count(",")
    return None if points == commas == 0 else "." if points >= commas else ","


def to_double(text: str, mark: str | None, *, points_may_group: bool) -> str:
    """SQL for the number in a cell, or NULL. With no known mark, a cell that can be read in two ways is NULL."""
    if mark is None:
        doubtful = "[.,]" if points_may_group else ","
        number = to_double(text, ".", points_may_group=False)
        return f"CASE WHEN NOT regexp_matches({text}, '{doubtful}') THEN {number} END"
    plain = text if mark == "." else f"CASE WHEN NOT contains({text}, '.') THEN replace({text}, ',', '.') END"
    digits = f"regexp_extract({text}, {literal(_digits(mark))})"
    digits = f"translate(regexp_replace({digits}, {literal(_GROUP_MARKS[mark])}, '', 'g'), ',{_MINUS}', '.---')"
    sign = f"if(regexp_matches({text}, '^[^0-9]*[({_MINUS}]|-[^0-9]*$'), -1, 1)"
    dressed = f"TRY_CAST({digits} AS DOUBLE) * {sign} / if(contains({text}, '%'), 100, 1)"
    is_number = f"regexp_full_match({text}, {literal(_number(mark))})"
    return f"coalesce(TRY_CAST({plain} AS DOUBLE), CASE WHEN {is_number} THEN {dressed} END)"
