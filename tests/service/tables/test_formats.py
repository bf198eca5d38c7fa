"""Packed files, workbooks, GeoJSON and folders of Parquet files."""

import gzip
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.service.table_files import POINTS, lines, save

FRAME = pd.DataFrame(POINTS, columns=["x", "y"])
SHEET = [["name", "x", "y"], *([f"café {i}", x, y] for i, (x, y) in enumerate(POINTS.tolist()))]
PLACES = np.round([52, 13] + POINTS / 2000, 6)


def save_zip(members):
    with zipfile.ZipFile("table.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "table.zip"


def save_book(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def save_places(name="places.geojson", first=None, **members):
    features = [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat]}, "properties": {"visits": i % 7}}
        for i, (lat, lon) in enumerate(PLACES.tolist())
    ]
    features[0] |= first or {}
    return save([json.dumps({"features": features, "type": "FeatureCollection"} | members, indent=1)], name)


def save_parts(parts):
    for name, frame in parts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(name, index=False)


@pytest.mark.parametrize("name", ["t.csv.gz", "T.JSONL.GZ", "t.zip"])
def test_a_packed_table(command, name):
    text = FRAME.to_json(orient="records", lines=True) if "JSON" in name else FRAME.to_csv(index=False)
    Path(name).write_bytes(gzip.compress(text.encode()))
    if name.endswith("zip"):
        name = save_zip({"a/": "", "a/t.csv": text, "__MACOSX/a/._t.csv": "x", "README.txt": "Hello"})
    np.testing.assert_array_equal(command.points(name), POINTS)


def test_a_bad_package_is_refused(command):
    assert "has 2 among ['a.csv', 'b.csv']" in command.refuses(save_zip({"a.csv": "1", "b.csv": "2"}))
    assert "has none among ['a.png']" in command.refuses(save_zip({"a.png": ""}))
    Path("cut.csv.gz").write_bytes(gzip.compress("\n".join(lines()).encode())[:-200])
    for name in "cut.csv.gz", save(lines(), "plain.csv.gz"), save(lines(), "plain.zip"):
        assert "cannot unpack it" in command.refuses(name)


SAVED_SHEETS = {
    "clean": SHEET,
    "title": [["Survey"], ["Rows", None, None], [], *SHEET],
    "empty rows and columns": [[], *([None, name, x, None, y] for name, x, y in [*SHEET[:9], [" "] * 3, *SHEET[9:]])],
    "totals": [*SHEET, ["Total", *POINTS.sum(axis=0).tolist()]],
    "numbers as text": [[name, str(x), y] for name, x, y in SHEET],
    "decimal commas as text": [[name, str(x).replace(".", ","), y] for name, x, y in SHEET[:60]] + SHEET[60:],
    "no header": SHEET[1:],
}


@pytest.mark.parametrize("kind", SAVED_SHEETS)
def test_a_sheet_as_people_save_it(command, kind):
    np.testing.assert_array_equal(command.points(save_book(data=SAVED_SHEETS[kind])), POINTS)


def test_cells_of_a_sheet(command):
    name = save_book(data=[["Title"], ["x", "y"], [1.234, "#DIV/0!"], [], [2.125, "1,234"], [3.125, 7.5]])
    assert "row 2 (line 5), column 'y': '1,234' could have a decimal mark" in command.refuses(name)
    np.testing.assert_array_equal(command.points(name, "--decimal", ",")[:2], [[1.234, np.nan], [2.125, 1.234]])
    assert [row[:2] for row in command.written(name, "--skip-lines", "5")[1:]] == [
        ["1.234", "#DIV/0!"],
        ["3.125", "7.5"],
    ]


def test_several_sheets(command):
    assert "Used the sheet 'data'" in command.says(save_book(notes=[["Read me"], ["Made up"]], data=SHEET, spare=[]))
    name = save_book(old=SHEET[:9], new=SHEET)
    assert "--sheet: 'old', 'new'" in command.refuses(name)
    assert "--sheet: 'old', 'new'" in command.refuses(name, "--sheet", "newer")
    np.testing.assert_array_equal(command.points(name, "--sheet", "new"), POINTS)


def test_a_bad_workbook_is_refused(command):
    assert "not a complete workbook" in command.refuses(save(lines(), "text.xlsx"))
    assert "empty" in command.refuses(save_book(data=[]))
    assert "no rows" in command.refuses(save_book(data=SHEET[:1]))


@pytest.mark.parametrize("name", ["places.geojson", "places.json"])
def test_geojson_is_clustered_under_haversine(command, client, name):
    save_places(name, crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}})
    assert "Radius (m)" in command.says(name, "-o", "out.parquet")
    written = pd.read_parquet("out.parquet")
    np.testing.assert_array_equal(written[["latitude", "longitude"]], PLACES)
    np.testing.assert_array_equal(written["visits"], np.arange(120) % 7)
    np.testing.assert_array_equal(written["label"], client.cluster(PLACES, metric="haversine").labels)


def test_options_overrule_haversine(command):
    assert "Radius (m)" not in command.says(save_places(), "--metric", "euclidean")
    assert "Radius (m)" not in command.says(save_places(), "--columns", "visits")


def test_a_null_geometry_is_noise_and_keeps_its_properties(command):
    name = save_places(first={"geometry": None, "id": "a", "properties": {"latitude": "north"}})
    assert "1 row had gaps; too few cells made noise of 1." in command.says(name, "-o", "o.jsonl", "--plot", "p.png")
    first = json.loads(Path("o.jsonl").read_text().splitlines()[0])
    assert first.items() >= {"latitude": None, "id": "a", "properties.latitude": "north", "noise": True}.items()


def test_other_geojson_is_refused(command):
    line = {"geometry": {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}}
    assert 'feature 1 is not a Point ({"type": "LineString"' in command.refuses(save_places(first=line))
    assert "EPSG::3857" in command.refuses(save_places(crs={"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}))
    assert "not a GeoJSON FeatureCollection" in command.refuses(save(["[1, 2]"], "list.geojson"))
    assert "line 2" in command.refuses(save(['{"type": "FeatureCollection",'], "cut.json"))


def test_records_that_mention_features_are_not_geojson(command):
    records = [json.dumps({"type": "FeatureCollection", "features": row}) for row in POINTS.tolist()]
    np.testing.assert_array_equal(command.points(save(records, "records.json")), POINTS)


@pytest.mark.parametrize("name", ["x=1/sales", "x=1/sales/*/*.parquet", "x=1/sales/**", "x=1/sales/zone=*"])
def test_a_folder_or_pattern_of_parquet_files(command, name):
    parts = {"zone=02/a": FRAME[80:], "zone=01/b": FRAME[40:80][["y", "x"]], "zone=01/a": FRAME[:40]}
    save_parts({f"x=1/sales/{part}.parquet": frame for part, frame in (parts | {"_temporary/a": FRAME}).items()})
    Path("x=1/sales/_SUCCESS").touch()
    command.says(name, "--columns", "x,y", "-o", "out.parquet")
    written = pd.read_parquet("out.parquet")
    np.testing.assert_array_equal(written[["x", "y"]], POINTS)
    assert written["zone"].tolist() == ["01"] * 80 + ["02"] * 40


@pytest.mark.parametrize("name", ["sales", "sales/*.parquet"])
def test_the_output_stays_out_of_a_folder_or_pattern(command, name):
    assert re.search("No such file|no Parquet files", command.refuses(name))
    save_parts({"sales/a.parquet": FRAME})
    assert "it is the input file" in command.refuses(name, "-o", "sales/a.parquet")
    assert "part of the input" in command.refuses(name, "-o", "sales/b.parquet")
    assert "Wrote sales/b.csv" in command.says(name, "-o", "sales/b.csv")
    assert "found no Parquet files" in command.refuses("sales/*.csv")
