"""Ids come out of `peakline job result` as they went into `peakline dataset append`."""

import json
from pathlib import Path

import duckdb
import pytest

from tests.service.table_files import save


def file_with(ids, suffix):
    if suffix == "csv":
        return save(["id,x", *(f"{id},{place}.5" for place, id in enumerate(ids))])
    return save([json.dumps({"id": id, "x": place + 0.5}) for place, id in enumerate(ids)], "table.jsonl")


def written_ids(peakline, dataset):
    job = peakline(f"job start {dataset}")
    peakline(f"job result {job} -o out.jsonl")
    peakline(f"job result {job} -o out.parquet")
    ids = [json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()]
    assert duckdb.sql("SELECT list(id) FROM 'out.parquet'").fetchall() == [(ids,)]
    return ids


@pytest.mark.parametrize(
    ("ids", "suffix"),
    [
        ([7, -1, 2**62 + 1], "csv"),
        ([7, -1, 2**62 + 1], "jsonl"),
        (["007", "8", "9"], "csv"),
        (["7", "8", "9"], "jsonl"),
    ],
)
def test_whole_numbers_stay_numbers_and_texts_stay_texts(peakline, ids, suffix):
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} {file_with(ids, suffix)} --ids id")
    assert written_ids(peakline, dataset) == ids


def test_a_dataset_of_text_ids_takes_a_file_of_whole_numbers(peakline):
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} {file_with([1, 2], 'csv')} --ids id --text-ids")
    for ids in ["007", "a"], [3, 4]:
        peakline(f"dataset append {dataset} {file_with(ids, 'csv')} --ids id")
    assert written_ids(peakline, dataset) == ["1", "2", "007", "a", "3", "4"]


def test_a_dataset_of_whole_numbers_refuses_texts_and_names_the_option(peakline):
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} {file_with([1, 2], 'csv')} --ids id")
    assert "--text-ids" in peakline(f"dataset append {dataset} {file_with(['007', '8'], 'csv')} --ids id", 1)
    assert written_ids(peakline, dataset) == [1, 2]
