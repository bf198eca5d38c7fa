"""Gaps, categories, flags and times."""

import json
import re
from datetime import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.service.table_files import POINTS, lines, mixed, save

ALL = "--columns", "x,y,kind,open,since"


def save_mixed(frame=None):
    (mixed() if frame is None else frame).to_csv("mixed.csv", index=False)
    return "mixed.csv"


def centres(said):
    """The cells of the table of clusters, after the typical rows."""
    return [line.split()[6:] for line in said.splitlines() if re.match(r" +\d", line)]


@pytest.mark.parametrize("cell", ["", " ", "n/a", "NULL", "NaN", "#N/A", "#DIV/0!", "-", "?"])
def test_a_missing_number_is_a_gap_unless_refused(command, cell):
    name = save(["Title", *lines()[:4], f"4,four,{cell},2", *lines()[5:]])
    expected = POINTS.copy()
    expected[3] = np.nan, 2
    np.testing.assert_array_equal(command.points(name), expected)
    assert "row 4 (line 6), column 'x'" in command.refuses(name, "--missing", "refuse")


def test_gaps_are_counted(command):
    said = command.says(save([*lines(), "121,short", "122,half,2000,"]))
    assert re.search(r"2 rows had gaps; too few cells made noise of [12]\.", said)
    assert re.search(r"x \(\d+% of the spread, 1 gap\), y \(\d+% of the spread, 2 gaps\)", said)


def test_gaps_in_an_array_or_among_categories_can_be_refused(command):
    np.save("array.npy", mixed()[["x", "y"]])
    assert "2 rows had gaps" in command.says("array.npy")
    assert "row 8, column 'column1'" in command.refuses("array.npy", "--missing", "refuse")
    assert "row 48 (line 49), column 'kind'" in command.refuses(
        save_mixed(), "--columns", "kind", "--missing", "refuse"
    )


def test_a_weight_cannot_be_missing_or_text(command):
    assert "row 8 (line 9), column 'x'" in command.refuses(save_mixed(), "--weights", "x")
    assert "--weights takes a column of numbers" in command.refuses(save_mixed(), "--weights", "kind")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_every_format_gives_the_result_of_pandas(command, client, suffix):
    frame = mixed()
    frame.loc[[1, 2, 50, 90], "kind"] = ["NA", "n/a", "None", "null"]
    save_mixed(frame)
    frame.to_excel("mixed.xlsx", index=False)
    frame.to_parquet("mixed.parquet")
    frame.to_json("mixed.jsonl", orient="records", lines=True, date_format="iso")
    expected = client.cluster(pd.read_csv("mixed.csv", parse_dates=["since"]))
    said = command.says(f"mixed.{suffix}", *ALL, "-o", "out.parquet")
    assert "Columns used: x, y, kind (categories), open (flags), since (times)\n" in said
    assert "9 rows had gaps" in said
    written = pd.read_parquet("out.parquet")
    np.testing.assert_array_equal(written["label"], expected.labels)
    np.testing.assert_array_equal(written["confidence"], expected.confidence)


def test_only_numbers_are_used_unasked(command):
    assert "Columns used: x, y\n" in command.says(save_mixed())


def test_a_table_without_numbers_is_clustered_by_its_categories(command, client):
    frame = mixed()[["kind", "open", "since"]].assign(
        n=range(120), name=[f"shop {i}" for i in range(120)], Class=list("ab") * 60, shop_id=list("abc") * 40
    )
    said = command.says(save_mixed(frame), "-o", "out.csv")
    assert "Columns used: kind (categories), open (flags)\n" in said
    assert "since (times), n (row counter), name (free text or ids), Class (named like a label or an id)" in said
    np.testing.assert_array_equal(pd.read_csv("out.csv")["label"], client.cluster(frame[["kind", "open"]]).labels)
    assert "Columns used: kind (categories), open (flags)\n" in command.says("out.csv")


def test_categories_without_a_header_are_asked_about(command):
    name = save(["a,x", "b,y"] * 20)
    assert "--header or --no-header" in command.refuses(name)
    assert "Read 40 rows" in command.says(name, "--no-header")


def test_named_free_text_is_refused(command):
    assert "'name'" in command.refuses(save(lines()), "--columns", "x,name")


def test_flags_are_numbers_in_any_letter_case(command):
    name = save(["x,open", "1.5,TRUE", "2.5, false", "3.5,", "4.5,True"])
    np.testing.assert_array_equal(command.points(name, "--columns", "open")[:, 0], [1, 0, np.nan, 1])


def test_times_are_read_in_their_zone_or_as_utc(command):
    times = ["2024-03-01T12:30:00+02:00", "2024-03-01 10:30", "2024-03-01T10:30:00Z"]
    assert centres(command.says(save(["at", *times]), "--columns", "at")) == [["2024-03-01T10:30"]]


@pytest.mark.parametrize("date", ["01/02/2024", "1.2.2024 10:30", "01-02-24", "1 Feb 2024", "Feb 1, 2024"])
def test_other_dates_are_not_taken_for_categories(command, date):
    message = command.refuses(save(["x;day", *[f"1;{date}"] * 9]), "--columns", "x,day")
    assert f"row 1 (line 2), column 'day': '{date}' is not an ISO 8601 date" in message


def test_an_impossible_date_is_named(command):
    assert "line 3" in command.refuses(save(["day", "2024-02-28", "2024-02-30"]), "--columns", "day")


def test_centres_are_shown_as_given_and_text_stays_text(command):
    name = save(["kind,day,x", *["[bold]$\\a{$\x1b,2024-01-02,"] * 30, *[" b ,2020-05-06,1.5"] * 20])
    said = command.says(name, "--columns", "kind,day,x", "--n-clusters", "2")
    assert centres(said) == [["[bold]$\\a{$\\x1b", "2024-01-02", "(gap)"], ["b", "2020-05-06", "1.5"]]
    assert "Compared as equal or not: kind" in said
    command.says(name, "--columns", "kind,day", "--plot", "picture.svg")
    assert "[bold]$\\a{$" in Path("picture.svg").read_text()


def test_a_vector_beside_other_columns_is_scaled_as_a_whole(command, client):
    frame = pd.DataFrame({"v": POINTS.tolist(), "size": np.arange(120) % 7 / 100})
    said = command.says(save(map(json.dumps, frame.to_dict("records")), "t.jsonl"), "-o", "out.parquet")
    np.testing.assert_array_equal(pd.read_parquet("out.parquet")["confidence"], client.cluster(frame).confidence)
    assert re.search(r"^Scaled: v\b(?!\[)", said, re.M)


@pytest.mark.parametrize(
    ("columns", "shown"),
    [
        ("x", "(119 drawn)"),
        ("kind", "très grand"),
        ("since", "Mar"),
        ("open,since", "true"),
        ("kind,open,since", "principal component of 3 columns"),
        ("x,y,kind,open,since", "in 120 rows"),
    ],
)
def test_plots(command, columns, shown):
    command.says(save_mixed(), "--columns", columns, "--plot", "picture.svg")
    assert shown in Path("picture.svg").read_text()


def test_npy_cannot_hold_categories(command):
    assert ".npy holds only numbers, unlike 'kind'" in command.refuses(save_mixed(), *ALL, "-o", "out.npy")


def test_a_dataset_and_its_job_find_their_columns_by_name(command, peakline):
    frame = mixed()
    frame[:70].to_csv("first.csv", index=False)
    frame[70:].iloc[:, ::-1].rename(columns=str.upper).to_excel("second.xlsx", index=False)
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} first.csv {' '.join(ALL)}")
    peakline(f"dataset append {dataset} second.xlsx")
    job = peakline(f"job start {dataset}")
    assert "5 rows had gaps" in peakline(f"job result {job} -o labels.csv")
    labels = command.labels(save_mixed(), *ALL)
    np.testing.assert_array_equal(pd.read_csv("labels.csv")["label"], labels)

    for row, kind in (0, "unseen"), (50, "none"), (100, None):
        save_mixed(frame[row : row + 1].assign(kind=kind))
        assert ("1 row had gaps" in peakline(f"job assign {job} mixed.csv -o assigned.csv")) == (kind is None)
        assert pd.read_csv("assigned.csv")["label"].tolist() == [labels[row]]


def test_numbers_can_be_named_as_categories(command):
    rooms = np.array(["1", "2", "3+"])[np.arange(len(POINTS)) % 3]
    name = save_mixed(pd.DataFrame(POINTS, columns=["x", "y"]).assign(rooms=rooms))
    assert "'3+' is not a finite number" in command.refuses(name)
    assert re.search("Columns used: x, y, rooms", command.says(name, "--categories", "rooms"))


def test_a_typed_time_of_day_is_its_seconds(command):
    pd.DataFrame({"at": [time(hour, 30) for hour in range(20)]}).to_parquet("times.parquet")
    assert command.points("times.parquet", "--columns", "at")[:2, 0].tolist() == [1800, 5400]
