"""Datasets through two replicas."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise

import grpc
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from peakline_client import AlreadyExists, AsyncClient
from peakline_client.v1.datasets_pb2 import AppendRequest, AtEnd
from peakline_client.v1.datasets_pb2_grpc import DatasetServiceStub
from peakline_client.wire.arrays import write_chunk
from tests.servers import eventually
from tests.service.rows import assert_same, blobs
from tests.service.stores import refused, stored

ROWS = blobs(60)


def ids_in(client, dataset):
    return client.result(client.start_job(dataset)).ids.tolist()


def test_rows_go_at_the_end_and_are_counted_by_producer(one, other):
    dataset = one.create_dataset()
    assert other.describe_dataset(dataset).rows == other.offset(dataset, "b") == 0
    assert one.append(dataset, ROWS, producer="b") == 60
    assert other.append(dataset, [ROWS[:5], ROWS[:0], ROWS[:5]], producer="b") == one.offset(dataset, "b") == 70
    assert other.append(dataset, ROWS[:1], producer="a") == 1
    described = one.describe_dataset(dataset)
    assert (described.rows, described.columns, described.expires) == (71, 2, None)
    assert list(described.producers.items()) == [("a", 1), ("b", 70)]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(st.sets(st.integers(1, 59), min_size=1, max_size=4), min_size=2, max_size=3))
def test_a_replay_is_harmless_however_it_is_chunked(one, other, passes):
    dataset, ids = one.create_dataset(), ["é" * (row % 3) + str(row) for row in range(60)]
    for number, cuts in enumerate([*passes, {60}]):
        for start, stop in pairwise([0, *sorted(cuts)]):
            client = (one, other)[(number + start) % 2]
            assert client.append(dataset, ROWS[start:stop], offset=start, ids=ids[start:stop]) == stop
    assert ids_in(one, dataset) == ids


@pytest.mark.parametrize(
    "change", [{"points": ROWS[10:] + 1e-9}, {"ids": np.arange(11, 61)}, {"sample_weight": np.full(50, 2)}]
)
def test_other_content_at_an_offset_is_refused(one, other, change):
    dataset = stored(one, ROWS[:30], ids=np.arange(30))
    with refused("OFFSET_CONFLICT", "rows 10 to 29"):
        other.append(dataset, **{"points": ROWS[10:], "ids": np.arange(10, 60), "offset": 10} | change)
    assert one.offset(dataset) == 30


def test_a_gap_is_refused_and_leaves_no_trace(one, other):
    dataset = one.create_dataset()
    with refused("OFFSET_GAP", "has 0 rows"):
        one.append(dataset, [[1, 2, 3]], offset=1)
    one.append(dataset, ROWS)
    for client in (one, other):
        with refused("OFFSET_GAP", "has 60 rows"):
            client.append(dataset, ROWS, offset=61)


def test_writers_that_share_a_name_lose_nothing_even_with_equal_rows(one, other):
    dataset = one.create_dataset()
    with ThreadPoolExecutor(6) as threads:
        ends = threads.map(lambda number: (one, other)[number % 2].append(dataset, ROWS[:2]), range(60))
    assert sorted(ends) == list(range(2, 122, 2))


def test_of_writers_racing_for_an_offset_exactly_one_wins(one, other):
    dataset = one.create_dataset()

    def wins(producer, offset, writer):
        try:
            return bool((one, other)[writer % 2].append(dataset, [[0]], producer=producer, offset=offset, ids=[writer]))
        except AlreadyExists as error:
            assert error.reason == "OFFSET_CONFLICT"
            return False

    def race(producer):
        with ThreadPoolExecutor(4) as writers:
            return [list(writers.map(wins, [producer] * 4, [offset] * 4, range(4))) for offset in range(3)]

    with ThreadPoolExecutor(10) as threads:  # side by side, since SeaweedFS makes a loser wait for seconds
        rounds = list(chain.from_iterable(threads.map(race, "abcdefghij")))
    assert all(sum(won) == 1 for won in rounds)
    assert ids_in(one, dataset) == [won.index(True) for won in rounds]


def test_a_repeated_request_adds_at_the_end_once(pair, one):
    dataset = stored(one, ROWS)
    request = AppendRequest(dataset=dataset, producer="default", at_end=AtEnd(request_id="once"))
    write_chunk(ROWS[:7], None, request.chunk)
    for number in (0, 1, 0):
        with grpc.insecure_channel(pair.address(number), [("grpc.enable_http_proxy", 0)]) as channel:
            assert [reply.offset for reply in DatasetServiceStub(channel).Append(iter([request] * 2))] == [67, 67]
        one.append(dataset, ROWS[:1])
    assert one.offset(dataset) == 70


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"points": [[1, 2, 3]]}, "COLUMN_MISMATCH"),
        ({"points": pd.DataFrame({"y": [1.0], "x": [2.0]})}, "COLUMN_MISMATCH"),
        ({"points": [[1, np.inf]]}, "NOT_FINITE"),
        ({"ids": [7]}, "INVALID_IDS"),
        ({"ids": [7, 8]}, "INVALID_IDS"),
        ({"ids": [1.5]}, "INVALID_IDS"),
        ({"ids": [2**63]}, "INVALID_IDS"),
        ({"ids": ["x" * 1001]}, "INVALID_IDS"),
        ({"sample_weight": [-1]}, "INVALID_WEIGHT"),
        ({"offset": -1}, "INVALID_OFFSET"),
        ({"producer": ""}, "INVALID_NAME"),
        ({"producer": "x" * 101}, "INVALID_NAME"),
        ({"producer": "a\nb"}, "INVALID_NAME"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_stored(one, arguments, reason):
    dataset = stored(one, pd.DataFrame(ROWS, columns=["x", "y"]))
    with refused(reason):
        one.append(dataset, **{"points": [[1, 2]]} | arguments)
    assert one.describe_dataset(dataset).producers == {"default": 60}


@pytest.mark.parametrize("series", [list, iter])
def test_names_are_recorded_and_checked_in_a_series_of_frames(one, series):
    frame = pd.DataFrame(ROWS, columns=["x", "y"])
    dataset = stored(one, series([frame, frame]))
    assert one.describe_dataset(dataset).column_names == ["x", "y"]
    job = one.start_job(dataset)
    assert one.result(job).labels.tolist() == one.assign(job, series([frame, frame])).labels.tolist()
    for frames in ([frame[["y", "x"]]], [frame[:0], frame[["y", "x"]]], [ROWS[:0], frame[["y", "x"]]]):
        for call, id in ((one.append, dataset), (one.assign, job)):
            with refused("COLUMN_MISMATCH"):
                call(id, series(frames))
    assert one.offset(dataset) == 120


def test_a_bad_value_keeps_its_whole_table_out_and_the_error_tells_of_earlier_ones(one):
    dataset = one.create_dataset()
    with refused("NOT_FINITE", "row 600060, .* Earlier rows may be stored"):
        one.append(dataset, iter([ROWS, np.r_[np.zeros((600_000, 2)), [[np.inf, 0]]]]))
    assert one.offset(dataset) == 60


def test_names_stay_text(store, one, other):
    names = sorted(["..", "../up", "/root", "a/b", "A", "a", "a b", "%2e", "x#1", "日本", "x" * 100])
    for name in names:
        assert one.create_dataset(name) == name
    for name in names:
        one.append("..", ROWS[:1], producer=name)
    assert list(other.describe_dataset("..").producers) == names
    assert [found.id for found in other.list_datasets(page_size=7) if found.id in names] == names
    assert all(key.removeprefix("store/").startswith(("tenants/" + b"default".hex(), "ready")) for key in store.paths())


def test_a_deleted_dataset_is_gone_everywhere_and_its_id_can_be_used_again(store, one, other):
    dataset = stored(one, ROWS)
    assert one.create_dataset(dataset) == dataset
    with refused("ID_IN_USE"):
        one.create_dataset(dataset, ttl_seconds=5)
    assert (other.delete_dataset(dataset), one.delete_dataset(dataset)) == (True, False)
    assert not store.paths(dataset)
    assert dataset not in [found.id for found in one.list_datasets()]
    with refused("DATASET_NOT_FOUND"):
        one.append(dataset, ROWS, offset=60)
    other.create_dataset(dataset)
    assert one.append(dataset, [[1, 2, 3]]) == 1


def test_deleting_under_busy_producers_leaves_no_row(store, one, other):
    dataset = one.create_dataset()

    def produce(name):
        with refused("DATASET_NOT_FOUND"):
            one.append(dataset, iter(lambda: [[1.0]], None), producer=name)

    with ThreadPoolExecutor(3) as threads:
        producing = threads.map(produce, "abc")
        eventually(lambda: other.describe_dataset(dataset).rows > 20)
        other.delete_dataset(dataset)
        list(producing)
    assert not store.paths(dataset)


def test_only_what_has_a_time_to_live_expires(store, one, other):
    kept, brief = stored(one, ROWS), one.create_dataset(ttl_seconds=2)
    one.append(brief, ROWS)
    job = one.start_job(kept, ttl_seconds=2)
    assert other.describe_dataset(brief).expires and store.paths(brief)
    eventually(lambda: not store.paths(brief) and not store.paths(job))  # without anyone asking for them
    with refused("DATASET_NOT_FOUND"):
        other.offset(brief)
    assert other.offset(kept) == 60
    with refused("INVALID_TTL"):
        one.create_dataset(ttl_seconds=0)


def test_the_async_client_has_the_same_calls(pair, one):
    async def tables():
        yield ROWS[:30]
        yield ROWS[30:]

    async def pipeline():
        async with AsyncClient(pair.address(1)) as client:
            dataset = await client.create_dataset()
            await client.append(dataset, tables())
            job = await client.start_job(dataset)
            return await client.result(job), await client.assign(job, tables()), await client.list_jobs(dataset=dataset)

    result, assigned, jobs = asyncio.run(pipeline())
    assert_same(result, one.cluster(ROWS))
    assert assigned.labels.tolist() == result.labels.tolist()
    assert [job.state for job in jobs] == ["succeeded"]
    assert {name for name in dir(one) if name[0] != "_"} - {"retry_seconds"} <= set(dir(AsyncClient))
