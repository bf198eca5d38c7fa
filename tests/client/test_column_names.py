"""Data frames are read by their column names, however they arrive."""

import asyncio

import numpy as np
import pandas as pd
import pytest

from peakline_client import AsyncClient, InvalidArgument
from tests.service.rows import assert_same, blobs

FRAME = pd.DataFrame(blobs(), columns=["x", "y"])
PLACES = blobs() / 100 + [60, 10]  # valid either way round, so a wrong order raises nothing


@pytest.mark.parametrize("series", [list, tuple, iter])
@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ([FRAME, FRAME[["y", "x"]]], "Table 1 has 'y' as column 0, but an earlier one has 'x'"),
        ([blobs(), FRAME, blobs(), FRAME.rename(columns={"y": "z"})], "Table 3 has 'z' as column 1"),
        ([FRAME, FRAME[["x"]]], "Table 1 has nothing as column 1"),
    ],
)
def test_frames_whose_names_differ_are_refused(client, series, tables, words):
    with pytest.raises(InvalidArgument, match=words) as caught:
        client.cluster(series(tables))
    assert caught.value.reason == "COLUMN_MISMATCH"


def test_frames_from_an_async_iterator_are_checked_too(server):
    async def frames():
        yield FRAME
        yield FRAME[["y", "x"]]

    async def cluster():
        async with AsyncClient(server.address) as client:
            await client.cluster(frames())

    with pytest.raises(InvalidArgument, match="Table 1 has 'y' as column 0"):
        asyncio.run(cluster())


def test_tables_without_names_may_stand_among_frames(client):
    assert_same(client.cluster(iter([blobs(), FRAME, pd.DataFrame(blobs())])), client.cluster([blobs()] * 3))


@pytest.mark.parametrize("names", [("lon", "lat"), ("pickupLongitude", "pickupLatitude"), ("LNG", "north")])
@pytest.mark.parametrize(
    "send",
    [
        lambda frame: {"points": frame},
        lambda frame: {"points": frame, "on_progress": lambda stage, share: None},
        lambda frame: {"points": [frame[:50].to_numpy(), frame[50:]]},
        lambda frame: {"points": iter([frame[:50], frame[50:].to_numpy()])},
    ],
    ids=["one message", "stream", "list", "iterator"],
)
def test_haversine_finds_the_latitude_by_name(client, names, send):
    frame = pd.DataFrame(PLACES[:, ::-1], columns=names)
    result = client.cluster(**send(frame), metric="haversine")
    expected = client.cluster(PLACES, metric="haversine")
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.radii, expected.radii)
    np.testing.assert_array_equal(result.centres, frame.iloc[result.centre_rows])


@pytest.mark.parametrize("names", [("lat", "lon"), ("along", "plate")])
def test_haversine_otherwise_takes_the_latitude_first(client, names):
    frame = pd.DataFrame(PLACES, columns=names)
    assert_same(client.cluster(frame, metric="haversine"), client.cluster(PLACES, metric="haversine"))


def test_longitude_cannot_come_first_after_rows_that_were_sent_without_names(client):
    with pytest.raises(InvalidArgument, match="name the columns of every table"):
        client.cluster(iter([PLACES, pd.DataFrame(PLACES, columns=["lon", "lat"])]), metric="haversine")
