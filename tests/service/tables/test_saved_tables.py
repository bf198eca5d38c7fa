"""A table as people really save it gives the clean table's numbers, or a message that names the cause."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.service.table_files import POINTS, lines, save

CLEAN = lines()
TOTALS = "{:.2f},{:.2f}".format(*POINTS.sum(axis=0))


def continental(group):
    return lambda value: f"{value:,.2f}".translate(str.maketrans({",": group, ".": ","}))


SAVED = {
    "semicolons": lines(delimiter=";"),
    "tabs": lines(delimiter="\t"),
    "spaces": [f"{x:.18e} {y:.18e}" for x, y in POINTS],
    "decimal commas": lines(continental(""), ";"),
    "quoted decimal commas": lines(lambda value: f'"{continental("")(value)}"'),
    "thousands points": lines(continental("."), ";"),
    "thousands spaces": lines(continental("\u202f"), ";"),
    "thousands commas": lines('"{:,.2f}"'.format),
    "accounting": lines(lambda value: f'"${value:,.2f}"' if value >= 0 else f"(${-value:.2f})"),
    "typographic minus": lines(lambda value: f"{value:.2f}".replace("-", "\u2212")),
    "padded": lines("  {:.2f} ".format, ", "),
    "title": ['Survey of 2024, 5" tiles', "", *CLEAN],
    "padded title": ["Survey,,,", "Rows,120,,", ",,,", *CLEAN],
    "separator line": ["sep=;", *lines(delimiter=";")],
    "empty rows": ["", *CLEAN[:9], "", ",,,", "   ", *CLEAN[9:], ",,,", ""],
    "trailing delimiter": [line + "," for line in CLEAN],
    "trailing delimiter below the header": CLEAN[:1] + [line + "," for line in CLEAN[1:]],
    "line break in a cell": [line.replace("café 7,", '"café\n7",') for line in CLEAN] + [" "],
    "no header": CLEAN[1:],
    "no header, decimal commas": lines(continental(""), ";")[1:],
    "totals": [*CLEAN, f",Total,{TOTALS}"],
    "pandas index": pd.DataFrame(POINTS, np.arange(120) * 7 % 50, ["x", "y"]).to_csv().splitlines(),
    "pandas column numbers": pd.DataFrame(POINTS).to_csv(index=False).splitlines(),
    "pandas index and column numbers": pd.DataFrame(POINTS).to_csv().splitlines(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_same_numbers_as_the_clean_table(command, kind):
    np.testing.assert_array_equal(command.points(save(SAVED[kind])), POINTS)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_byte_order_mark_and_line_ends(command, end):
    assert command.written(save(CLEAN, end=end, encoding="utf-8-sig")) == command.written(save(CLEAN))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_naming(command, encoding):
    name = save(CLEAN, encoding=encoding)
    assert "--encoding" in command.refuses(name)
    assert command.written(name, "--encoding", encoding)[1][1] == "café 1"


@pytest.mark.parametrize(
    ("text", "named", "option", "expected"),
    [
        ("a;b\n1.234;5\n2.500;7", ["line 2", "'1.234'"], ["--decimal", ","], [[1234, 5], [2500, 7]]),
        ("a;b\n1.234;5\n2.500;7", ["line 2", "'1.234'"], ["--decimal", "."], [[1.234, 5], [2.5, 7]]),
        ('a,b\n12,5\n"1,234",7', ["line 3", "'1,234'"], ["--decimal", "."], [[12, 5], [1234, 7]]),
        ("a\n1,5\n7,25\n4,5", ["line 1", "'a'"], ["--delimiter", ";"], [[1.5], [7.25], [4.5]]),
        ("a\n1\n7,25\n4", ["line 3", "'25'"], ["--delimiter", ";"], [[1], [7.25], [4]]),
        ("land,2019,2020\nA,1.5,2\nB,3,4", ["line 1", "'2019'"], ["--header"], [[1.5, 2], [3, 4]]),
        ("0,1\n5,7\n9,4", ["line 1", "'0'"], ["--no-header"], [[0, 1], [5, 7], [9, 4]]),
        ("a,b\nkg,cm\n1.5,2\n3,4", ["line 2", "'kg'"], ["--skip-lines", "2"], [[1.5, 2], [3, 4]]),
        ("n,a\nA,1.5\nB,4\nMean,2.75", ["line 4", "'Mean'"], ["--totals-row"], [[1.5], [4]]),
        ("n,a\nBP,1.5\nEni,4\nTotal,2", ["line 4", "'Total'"], ["--no-totals-row"], [[1.5], [4], [2]]),
    ],
)
def test_an_ambiguity_names_line_value_and_the_option_that_settles_it(command, text, named, option, expected):
    message = command.refuses(save([text]))
    assert all(part in message for part in [*named, option[0]]), message
    np.testing.assert_array_equal(command.points("table.csv", *option), expected)


def test_totals_in_another_language_are_not_clustered(command):
    assert "line 122" in command.refuses(save([*CLEAN, f",Gesamt,{TOTALS}"]))


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "12o", "12..5", "about 3", '"1,5"'])
def test_a_bad_cell_is_named(command, cell):
    table = ["Title", *CLEAN[:3], "", '3,"two\nlines",1,2', ",,,", f"4,four,{cell},2", *CLEAN[5:]]
    assert "row 4 (line 9), column 'x'" in command.refuses(save(table))


def test_a_bad_cell_far_down_is_named(command):
    table = ["x,y"] + [f"{i % 977}.5,{i % 313}" for i in range(300_000)]
    table[280_000] = "1.5,oops"
    assert "row 280000 (line 280001), column 'y': 'oops'" in command.refuses(save(table))


def test_a_bad_first_row_is_not_taken_for_a_header(command):
    assert "row 1 (line 1), column 'column2'" in command.refuses(save(["1.5,inf", "2.5,3", "4.5,1"]))


def test_a_bad_cell_in_a_single_column_is_named(command):
    assert "row 3 (line 5)" in command.refuses(save(["x", "1.5", "", "2.5", "oops", "4.5"]))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([], "empty"),
        (CLEAN[:1], "no rows"),
        (["a,b", "one,two"], "no column of numbers"),
        ([*CLEAN[:70], "70,Smith, J,1,2", *CLEAN[71:]], "line 71 has 5 cells"),
        ([*CLEAN[:70], '70,"open,1,2', *CLEAN[71:]], "line 71 has a quotation mark"),
        (["x,note", "1.5,a", '2.5,"open', "3.5,b", "4.5,c"], "line 3 has a quotation mark"),
        (["x,note", "1.5,a", '2.5,"open', "3.5,b", '4.5,"again', "5.5,c"], "line 3 has a quotation mark"),
        (CLEAN + CLEAN, "line 122"),
    ],
)
def test_a_broken_table_is_refused(command, table, cause):
    assert cause in command.refuses(save(table))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    delimiter=st.sampled_from(",;\t"),
    notes=st.lists(st.text("ab,;|\t\"'\n é", max_size=6).map("n{}".format), min_size=4, max_size=4),
    values=st.lists(st.floats(0.001, 0.999), min_size=4, max_size=4),
    scale=st.sampled_from([1e-30, -1, 1e30]),
)
def test_any_text_and_numbers_come_back_unchanged(command, delimiter, notes, values, scale):
    table = [["note", "x"], *([note, repr(value * scale)] for note, value in zip(notes, values, strict=True))]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(table)
    Path("table.csv").write_bytes(text.getvalue().encode())
    written = command.written("table.csv", delimiter=";" if delimiter == ";" else ",")
    assert [row[:2] for row in written] == table
