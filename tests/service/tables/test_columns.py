import json

import duckdb
import numpy as np
import pytest

from tests.service.table_files import POINTS, lines, save

EMBEDDINGS = np.random.default_rng(0).normal(size=(60, 32)).astype(np.float32)


def save_embeddings(change=lambda records: None):
    records = [{"id": f"d{i}", "year": 1990 + i % 7, "vector": row} for i, row in enumerate(EMBEDDINGS.tolist())]
    change(records)
    return save(map(json.dumps, records), "table.jsonl")


def test_says_which_columns_it_used_and_left_out(command):
    rows = [f"{i},{i * 37 % 500},{i * 91:05},{45000 + i % 9},a,,{x},{y}" for i, (x, y) in enumerate(POINTS)]
    said = command.says(save(["n,user_id,zip,date,note,spare,x,y", *rows]))
    assert "Columns used: x, y\n" in said
    assert (
        "Left out: n (row counter), user_id (identifier), zip (codes with leading zeros), date (spreadsheet dates), "
        "note (not numbers), spare (empty)"
    ) in said


def test_columns_and_exclude(command):
    name = save(lines())
    np.testing.assert_array_equal(command.points(name, "--columns", "Y, x"), POINTS[:, ::-1])
    np.testing.assert_array_equal(command.points(name, "--exclude", "x"), POINTS[:, 1:])
    np.testing.assert_array_equal(command.points(name, "--columns", "id")[:, 0], np.arange(1, 121))
    assert "no column is named 'z' among 'id', 'name', 'x', 'y'" in command.refuses(name, "--columns", "x,z")


def test_a_nearly_empty_column_is_not_dropped(command):
    table = ["x,rare"] + [f"{i}.5," for i in range(50_000)] + ["1.5,7"]
    assert "Columns used: x, rare\n" in command.says(save(table))


@pytest.mark.parametrize("kind", ["FLOAT[]", "FLOAT[32]", "DOUBLE[]"])
def test_embeddings_in_parquet(command, kind):
    duckdb.execute(f"COPY (SELECT id, year, vector::{kind} AS vector FROM '{save_embeddings()}') TO 'table.parquet'")
    np.testing.assert_array_equal(command.points("table.parquet"), EMBEDDINGS)


def test_embeddings_in_json_lines_and_back_from_csv(command):
    assert "year (beside an embedding)" in command.says(save_embeddings(), "--output", "labelled.csv")
    np.testing.assert_array_equal(command.points("table.jsonl"), EMBEDDINGS)
    np.testing.assert_array_equal(command.points("labelled.csv"), EMBEDDINGS)


@pytest.mark.parametrize("vector", [[], [1.0] * 31, [1.0] * 31 + ["x"], "failed"])
def test_a_bad_embedding_is_named(command, vector):
    name = save_embeddings(lambda records: records[41].update(vector=vector))
    assert "row 42 (line 42), column 'vector'" in command.refuses(name)


def test_a_missing_embedding_or_part_of_one_is_a_gap(command):
    def change(records):
        records[3]["vector"] = records[41]["vector"][5] = None

    expected = EMBEDDINGS.copy()
    expected[3] = expected[41, 5] = np.nan
    np.testing.assert_array_equal(command.points(save_embeddings(change)), expected)


def test_bad_json_is_named(command):
    records = [json.dumps({"x": i + 0.5, "y": i % 9}) for i in range(30_000)]
    assert "row 30001 (line 30002), column 'y'" in command.refuses(save([*records, "", '{"x":1,"y":"a"}'], "t.jsonl"))
    assert "line 3 " in command.refuses(save([*records[:2], '{"x":', *records[2:9]], "t.jsonl"))
    assert "line 3 " in command.refuses(save([*records[:2], "[1]", *records[2:9]], "t.jsonl"))
    assert "some are not" in command.refuses(save(['[{"x": 1}, [2]]'], "t.json"))


def test_json_lines_of_bare_lists(command):
    np.testing.assert_array_equal(command.points(save(map(json.dumps, POINTS.tolist()), "t.jsonl")), POINTS)


@pytest.mark.parametrize("array", [POINTS, np.asfortranarray(POINTS).astype(">f8"), POINTS.astype("f2"), POINTS[:, 0]])
def test_npy(command, array):
    np.save("array.npy", array)
    np.testing.assert_array_equal(command.points("array.npy"), array.reshape(120, -1))
    header, *rows = command.written("array.npy")
    assert header[0] == "column1"
    np.testing.assert_allclose([float(row[0]) for row in rows], array.reshape(120, -1)[:, 0], rtol=1e-7)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1, 2], [np.nan, np.inf]]), "row 2, column 'column2'"),
        (np.zeros((2, 2, 2)), "shape (2, 2, 2)"),
        (np.array([{"pickled": 1}]), "not a complete NumPy array of numbers"),
    ],
)
def test_a_bad_npy_is_refused(command, array, cause):
    np.save("array.npy", array)
    assert cause in command.refuses("array.npy")


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("lon,lat,speed", []),
        ("pickup_Longitude,pickupLat,speed", []),
        ("lng,lat,speed", ["--columns", "lng,lat"]),
        ("long,north,speed", ["--exclude", "speed"]),
        ("x,y,speed", ["--columns", "y,x"]),
    ],
)
def test_haversine_takes_the_latitude_first(command, header, options):
    name = save([header, "13.4,52.5,3.5", "13.5,52.4,1.5", "2.3,48.9,0.5"])
    points = command.points(name, "--metric", "haversine", *options)
    np.testing.assert_array_equal(points, [[52.5, 13.4], [52.4, 13.5], [48.9, 2.3]])


def test_haversine_asks_about_x_and_y(command):
    assert "--columns y,x" in command.refuses(save(["x,y", "13.4,52.5", "2.3,48.9"]), "--metric", "haversine")
