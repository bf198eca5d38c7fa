import json
from pathlib import Path

import duckdb
import matplotlib.image
import numpy as np
import pytest

from tests.service.table_files import POINTS, lines, save


def records(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl"])
def test_every_format_holds_the_clients_result_and_reads_back(command, client, suffix):
    table = lines()
    command.says(save([*table[:50], ",,,", *table[50:]]), "--output", f"out.{suffix}")
    written = duckdb.execute(f"FROM 'out.{suffix}'").fetchnumpy()
    result = client.cluster(POINTS)
    assert list(written) == ["id", "name", "x", "y", "label", "noise", "border", "confidence"]
    np.testing.assert_array_equal(written["x"], POINTS[:, 0])
    np.testing.assert_array_equal(written["label"], result.labels)
    np.testing.assert_array_equal(written["noise"], result.noise)
    np.testing.assert_array_equal(command.points(f"out.{suffix}"), POINTS)


def test_labels_stay_with_their_rows_in_a_large_file(command):
    rows = [f"{i % 3 * 100}.5" if i % 1000 else " " for i in range(400_000)]
    command.says(save(["x", *rows]), "--n-clusters", "3", "--output", "out.parquet")
    written = duckdb.execute("FROM 'out.parquet'").fetchnumpy()
    np.testing.assert_array_equal(written["x"], [float(row) for row in rows if row.strip()])
    assert len(set(zip(written["x"], written["label"], strict=True))) == len(set(written["label"])) == 3


def test_cells_and_names_are_kept(command):
    table = [["", "zip", "x", "note", "note"], ["0", "007", "1,50", " a ", ""], ["1", "010", "-2,0", "NULL", "1e3 m"]]
    written = command.written(save(map(";".join, table)), delimiter=";")
    assert [row[:-4] for row in written] == table
    command.says("table.csv", "--output", "out.jsonl")
    first = records("out.jsonl")[0]
    assert first.items() >= {"zip": "007", "x": 1.5, "note": " a ", "note_2": None}.items()


def test_json_values_are_kept(command):
    record = {"at": "2024-01-01T10:00:00+02:00", "more": {"day": "01-02-2024", "tags": ["a"]}, "id": 2**62 + 1}
    command.says(save([json.dumps(record | {"x": x}) for x in (0.5, 1.5)], "in.jsonl"), "--output", "out.jsonl")
    assert records("out.jsonl")[0].items() >= record.items()


@pytest.mark.parametrize(
    "values",
    [
        [2**63 + 1, 2**63 + 2],
        [2**63 + 1, -1],
        [[2**64 - 1], [1]],
        [{"user": 2**63 + 1, "score": 0.5}, {"user": 1, "score": 1.5}],
        [2**127 + 1, 2**127 + 2],
        [2**53 + 1, 0.5],
    ],
)
def test_long_whole_numbers_in_json_are_not_rounded(command, values):
    save([json.dumps({"key": value, "x": x}) for value, x in zip(values, (0.5, 1.5), strict=True)], "in.jsonl")
    for suffix in "parquet", "jsonl":
        command.says("in.jsonl", "--columns", "x", "--output", f"out.{suffix}")
    assert [record["key"] for record in records("out.jsonl")] == values
    assert [json.loads(cell) for (cell,) in duckdb.sql("SELECT to_json(key) FROM 'out.parquet'").fetchall()] == values


@pytest.mark.parametrize("values", [[2**63 + 1, 2**64 - 1], [2**100 + 1, -1]])
def test_long_whole_numbers_in_csv_are_not_rounded(command, values):
    command.says(save(["x", *map(str, values)]), "--output", "out.parquet")
    assert duckdb.sql("SELECT list(x) FROM 'out.parquet'").fetchall() == [(values,)]


def test_json_gets_types_in_parquet(command):
    given = [{"x": x, "n": 1, "text": "7", "flag": True, "more": {"tags": [1], "none": None}} for x in (0.5, 1)]
    command.says(save(map(json.dumps, given), "in.jsonl"), "--output", "out.parquet")
    types = [row[1] for row in duckdb.sql("DESCRIBE FROM 'out.parquet'").fetchall()[:5]]
    assert types == ["DOUBLE", "BIGINT", "VARCHAR", "BOOLEAN", 'STRUCT(tags BIGINT[], "none" JSON)']


def test_keys_that_differ_in_letter_case_are_different_columns(command):
    given = [{"t": t, "T": 2 * t + 0.25, "T_1": "a", "more": {"a": 1, "A": 2}, "": "b"} for t in (0.5, 1.5)]
    save(map(json.dumps, given), "in.jsonl")
    assert command.points("in.jsonl").tolist() == [[0.5, 1.25], [1.5, 3.25]]
    command.says("in.jsonl", "--output", "out.jsonl")
    assert [list(record.items())[:4] for record in records("out.jsonl")] == [list(row.items())[:4] for row in given]
    assert "'T' is 'T_2' there" in command.says("in.jsonl", "--output", "out.parquet")
    assert duckdb.sql("SELECT t, T_2, column5 FROM 'out.parquet'").fetchall() == [(0.5, 1.25, "b"), (1.5, 3.25, "b")]


def test_json_output_escapes_any_text(command):
    given = {'say "a", b': 'line\nbreak, "quoted" \\ \t é #', "x": 0.5}
    command.says(save([json.dumps(given)], "in.jsonl"), "--output", "out.jsonl")
    assert records("out.jsonl")[0].items() >= given.items()


def test_an_existing_label_column_is_kept(command):
    header, first, *_ = command.written(save(lines(header=["id", "Label", "x", "y"])))
    assert header == ["id", "Label", "x", "y", "label_2", "noise", "border", "confidence"]
    assert first[1] == "café 1"


def test_formulas_stay_text(command):
    written = command.written(save(["=name,x", "=1+1,-1.5", "@SUM(A1),+2.5", "-2+3,7.5", "-,4.5", "-3,0.5"]))
    assert [row[0] for row in written] == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "-", "-3"]
    assert [row[1] for row in written[1:3]] == ["-1.5", "+2.5"]


def test_names_and_paths_stay_text(command):
    names = ["[/bold] $\\oops{$", "'); DROP TABLE cells; --\x1b[31m"]
    folder = Path("it's a=1 [x]*")
    folder.mkdir()
    command.says(save(lines(header=["id", "name", *names]), folder / "t?.csv").as_posix(), "-o", f"{folder}/t?.parquet")
    command.says(save(["z", "1.5"]), "-o", f"{folder}/t1.parquet")
    said = command.says(f"{folder}/t?.parquet", "--plot", f"{folder}/p.svg", "-o", f"{folder}/o.jsonl")
    assert "Read 120 rows" in said
    assert names[0] in said
    assert "\x1b" not in said
    assert list(json.loads((folder / "o.jsonl").read_text().splitlines()[0]))[2:4] == names


@pytest.mark.parametrize(
    ("option", "target", "cause"),
    [
        ("--output", "table.csv", "it is the input file"),
        ("--output", "link.csv", "it is the input file"),
        ("--output", "missing/out.csv", "No such file or directory"),
        ("--output", "out.xlsx", "must end in one of .csv"),
        ("--output", "out.geojson", "must end in one of .csv"),
        ("--output", "out.csv.gz", "must end in one of .csv"),
        ("--plot", "missing/out.png", "No such file or directory"),
        ("--plot", "out.doc", ".png"),
    ],
)
def test_a_bad_destination_is_refused_before_reading(command, option, target, cause):
    Path("link.csv").symlink_to(save(["not a table"]))
    assert cause in command.refuses("table.csv", option, target)
    assert Path("table.csv").read_text() == "not a table\n"


def test_a_failure_leaves_an_earlier_output_alone(command):
    save(["earlier"], "out.csv")
    command.refuses(save(lines()), "--output", "out.csv", "--metric", "haversine", "--columns", "x,y")
    assert Path("out.csv").read_text() == "earlier\n"
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "table.csv"]


@pytest.mark.parametrize("columns", [1, 2, 40])
def test_the_plot_shows_each_cluster_in_its_colour(command, columns):
    random = np.random.default_rng(0)
    np.save("array.npy", np.repeat([[0], [30], [60]], 300, axis=0) + random.normal(size=(900, columns)))
    command.says("array.npy", "--n-clusters", "3", "--plot", "picture.png")
    pixels = matplotlib.image.imread("picture.png")[..., :3].reshape(-1, 3)
    shown = [(np.abs(pixels - colour).max(axis=1) < 0.01).sum() > 50 for colour in matplotlib.cm.tab10.colors[:4]]
    assert shown == [True, True, True, False]


def test_a_single_row_can_be_plotted(command):
    for row in "1.5", "1.5,2.5", "1.5,2.5,3.5":
        assert "Drew picture.png" in command.says(save([row]), "--plot", "picture.png")
