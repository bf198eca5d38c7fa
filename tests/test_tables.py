"""The same table gives the same answer, whatever holds it and whichever way it comes in."""

import subprocess
import sys
from datetime import date, datetime

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from peakline_client import InvalidArgument
from peakline_engine import InvalidInput, Peakline
from tests.customers import customers
from tests.service.refusals import refusal

TABLE, KIND = customers()
FORMS = {
    "objects": lambda table: table.astype({"plan": object, "region": object}),
    "categorical": lambda table: table.astype({"plan": "category", "region": "category"}),
    "nullable": lambda table: table.convert_dtypes(),
    "indexed": lambda table: table.set_axis([f"row {row}" for row in range(len(table))]),
    "polars": pl.from_pandas,
    "polars categorical": lambda table: pl.from_pandas(table).cast({"plan": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "record batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_kind_of_table_gives_the_same_result(client, form):
    expected = client.cluster(TABLE)
    for result in client.cluster(form(TABLE)), Peakline().fit(form(TABLE)).result_:
        assert np.array_equal(result.labels, expected.labels) and np.array_equal(result.noise, expected.noise)
        assert result.columns == expected.columns and repr(result.centres) == repr(expected.centres)


@pytest.mark.parametrize("form", [FORMS[name] for name in ("nullable", "polars", "arrow")])
def test_tables_of_numbers_take_nulls(client, form):
    table = TABLE[["age", "spend", "newsletter"]].assign(age=TABLE["age"].round().astype("Int64"))
    table["newsletter"] = table["newsletter"].astype("boolean").mask(table.index % 50 == 0)
    expected = client.cluster(table.to_numpy(float, na_value=np.nan)).labels
    assert np.array_equal(client.cluster(form(table)).labels, expected)
    assert np.array_equal(Peakline().fit(form(table)).result_.labels, expected)


def test_chunks_may_lack_a_whole_column(client):
    table = TABLE.assign(plan=TABLE["plan"].mask(TABLE.index < 100))
    chunks = [table[:100].astype({"plan": float}), table[100:500], pl.from_pandas(table[500:])]
    assert np.array_equal(client.cluster(iter(chunks)).labels, client.cluster(table).labels)


def test_a_column_keeps_its_type(client):
    error = refusal(InvalidArgument, client.cluster, [TABLE, TABLE.assign(plan=1.0)])
    assert error.reason == "COLUMN_MISMATCH" and "'plan' holds numbers" in error.message
    with pytest.raises(InvalidInput, match="'plan' holds numbers"):
        Peakline().fit(TABLE).predict(TABLE.assign(plan=1.0))


def test_vectors_in_a_column_are_the_array(client):
    random = np.random.default_rng(0)
    halves = (random.normal(size=(600, 40)) + 3 * random.normal(size=(3, 40))[KIND[:600]]).astype(ml_dtypes.bfloat16)
    vectors = halves.astype("f4")
    expected = client.cluster(vectors)
    forms = [halves, pd.Series(list(halves)), pd.DataFrame({"v": vectors.tolist()}), pl.DataFrame({"v": vectors})]
    for form in [*forms, pl.Series(vectors), pa.table({"v": list(vectors)})]:
        for result in client.cluster(form), Peakline().fit(form).result_:
            assert np.array_equal(result.labels, expected.labels) and np.array_equal(result.centres, expected.centres)


@pytest.mark.parametrize(
    "cells", [[1, "two", 3.0], [[1.0], [1.0, 2.0], [3.0]], [{"a": 1}] * 3, [["a"]] * 3, [b"x"] * 3, [2**53 + 1, 0, 1]]
)
def test_a_column_that_cannot_be_used_is_named(client, cells):
    table = pd.DataFrame({"kind": list("aab"), "odd": cells})
    assert "'odd'" in refusal(InvalidArgument, client.cluster, table).message
    with pytest.raises(InvalidInput, match="'odd'"):
        Peakline().fit(table)


def test_a_later_fit_follows_one_that_saw_other_categories():
    earlier = Peakline().fit(TABLE[TABLE["region"] != "east"].replace({"plan": {"plus": "extra"}}))
    assert Peakline().fit(TABLE, previous=earlier).changes_ == []


def test_without_pyarrow_the_client_sends_numbers_and_says_what_else_needs(server):
    script = f"""
import sys
from datetime import date, datetime
sys.modules["pyarrow"] = None
import numpy, pandas, peakline_client
table = pandas.DataFrame({{"x": [0, 1, None, 50, 51, 52], "y": [0, 1, 0, 50, 51, 50], "kind": list("aaabbb")}})
with peakline_client.Client("{server.address}") as client:
    print(client.cluster(table[["x", "y"]]).incomplete_rows)
    client.cluster(table)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "1\n" and "needs pyarrow" in ran.stderr


def test_a_run_of_rows_may_lack_their_vectors(client):
    vectors = list(np.random.default_rng(0).normal(size=(900, 384)) + KIND[:, None])
    table = pd.DataFrame({"v": [None] * 400 + vectors[400:], "plan": TABLE["plan"]})
    fitted = Peakline().fit(table)
    assert np.array_equal(client.cluster(table).labels, fitted.result_.labels)
    assert client.cluster([table[400:], table[:400]]).unplaced_rows == client.cluster(table["v"]).unplaced_rows == 400
    assert fitted.predict(table[:2]).tolist() == [-1, -1]


def test_an_index_that_came_into_arrow_is_no_column(client):
    for table in TABLE[KIND > 0], TABLE[KIND > 0][["age", "spend"]]:
        for result in client.cluster(pa.Table.from_pandas(table)), Peakline().fit(pa.Table.from_pandas(table)).result_:
            assert [column.name for column in result.columns] == list(table)


def test_periods_bins_and_dates_among_times_are_kept_whole(client):
    moments = [date(2024, 3, 1)] + [datetime(2024, 3, 1, 18, 30)] * 3
    months = pd.PeriodIndex(["2024-05"] * 4, freq="M")
    table = pd.DataFrame({"at": pd.Series(moments, dtype=object), "month": months, "bin": pd.cut([1] * 4, [0, 5])})
    for result in client.cluster(table, n_clusters=2), Peakline(n_clusters=2).fit(table).result_:
        assert result.centres[0].tolist() == [np.datetime64("2024-03-01T18:30"), np.datetime64("2024-05-01"), "(0, 5]"]
