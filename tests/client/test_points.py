"""Whatever holds the rows, the result is that of the plain array."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from peakline_client import InvalidArgument
from tests.service.rows import assert_same, blobs

WHOLE = np.round(blobs() * 4) + 30  # every type below holds these exactly
INEXACT = 2**53 + 1


def read_only(points):
    points = points.copy()
    points.flags.writeable = False
    return points


LAYOUTS = {
    "Fortran": np.asfortranarray,
    "strided": lambda points: np.repeat(points, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "data frame": pd.DataFrame,
    "mixed data frame": lambda points: pd.DataFrame(points).astype({0: "Int64", 1: "float32"}),
    "list of lists": np.ndarray.tolist,
    "list of rows": list,
    "decimals": lambda points: [[Decimal(value) for value in row] for row in points],
} | {
    dtype: lambda points, dtype=dtype: points.astype(dtype)
    for dtype in (">f8", ">f4", "f2", "u1", "i2", ">i4", "i8", "u8", "longdouble", "object")
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_plain_result_and_is_left_unchanged(client, layout):
    points = LAYOUTS[layout](WHOLE)
    expected = client.cluster(WHOLE)
    assert_same(client.cluster(points), expected)
    assert_same(client.cluster([points]), expected)
    np.testing.assert_array_equal(np.asarray(points, float), WHOLE)


@pytest.mark.parametrize(
    "points",
    [WHOLE.astype("i4") + 2**30 + 1, WHOLE.astype("i8") * 2**10 + 2**60, blobs() + 1.7e9, blobs().astype("f2")],
    ids=["int32", "large but exact int64", "float64", "float16"],
)
def test_no_value_is_rounded(client, points):
    result = client.cluster(points)
    assert result.centres.tolist() == points[result.centre_rows].tolist()


def test_chunks_of_mixed_precision_lose_nothing(client):
    chunks = [blobs(seed=1).astype("f4"), np.empty((0, 2)), blobs(seed=2) + 100, blobs(seed=3).astype("f4")]
    assert_same(client.cluster(chunks), client.cluster(np.concatenate(chunks)))


@pytest.mark.parametrize(
    "points",
    [
        np.array([[INEXACT]]),
        np.array([[-INEXACT]]),
        np.array([[2**64 - 1]], "u8"),
        [[INEXACT, 0.5]],
        [[10**400, 1]],
        pd.DataFrame({"time": [INEXACT], "value": [0.5]}),
    ],
)
def test_an_integer_that_float64_would_round_is_refused(client, points):
    with pytest.raises(InvalidArgument, match="Subtract an offset") as caught:
        client.cluster(points)
    assert caught.value.reason == "INEXACT_VALUE"


def test_a_masked_cell_is_a_gap(client):
    assert client.cluster(np.ma.masked_equal([[1, 2], [3, 4], [5, 6]], 2)).columns[1].missing == 1


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (np.arange(5.0), r"reshape\(-1, 1\)"),
        (iter(WHOLE), r"reshape\(1, -1\)"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (np.ones((2, 0)), r"shape \(2, 0\)"),
        ([[1, 2], [3]], "differ in length"),
        ("points.csv", "text"),
        (None, "rows x columns"),
        (np.array([[1.0, "7"]], object), "pass a data frame"),
        (np.ones((2, 2), complex), "complex128"),
        (np.zeros((2, 2), "datetime64[s]"), "datetime64"),
        (scipy.sparse.eye_array(3), "toarray"),
        ([np.ones((3, 2)), np.ones((3, 4))], "3 has 4 columns"),
        ([], "no rows"),
        (iter([]), "no rows"),
        (np.empty((0, 2)), "no rows"),
    ],
)
def test_what_is_not_a_table_of_numbers_is_explained(client, points, words):
    with pytest.raises(InvalidArgument, match=words):
        client.cluster(points)
