"""What is too long for one reply comes in pages."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from peakline_client.wire.arrays import joined
from peakline_client.wire.changes import read_changes
from peakline_engine import Change
from peakline_service.rpc.messages import change_messages
from tests.service.stores import finished, stored


def test_jobs_over_many_datasets_are_all_listed(serve):
    _, client = serve(lease_seconds=3600, queue_length=100)
    datasets = [f"{number:0100}" for number in range(900)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(client.create_dataset, datasets))
    client.append(datasets[0], [[0], [1]])
    jobs = sorted(client.start_job(datasets) for _ in range(48))
    listed = client.list_jobs(dataset=datasets[0])
    assert [job.id for job in listed] == jobs
    assert all(job.datasets == datasets for job in listed)


def test_over_100_000_changes_are_stored_and_sent(client):
    rows = np.arange(120_000.0)[:, None]
    earlier = finished(client, rows, n_clusters=len(rows))
    later = client.result(finished(client, [[-1e9]], previous=earlier))
    assert sorted(later.changes) == [("born", len(rows), ()), *(("died", id, ()) for id in range(len(rows)))]


def test_even_one_change_may_span_replies():
    changes = [Change("merged", 0, tuple(range(600_000))), Change("split", 2**40, (7,)), Change("born", 1, ())]
    parts = change_messages(changes)
    assert max(part.ByteSize() for part in parts) < 2**22
    assert list(read_changes(joined(parts))) == changes


def test_a_dataset_and_a_job_with_long_lists_are_described_whole(client):
    names = [f"the column {number}" for number in range(300_000)]
    dataset = stored(client, np.eye(2, len(names), dtype=np.float32), column_names=names, producer="a")
    client.append(dataset, np.ones((1, len(names)), np.float32), producer="b")
    described = client.describe_dataset(dataset)
    assert (described.column_names == names, described.producers, described.rows) == (True, {"a": 2, "b": 1}, 3)
    job = client.describe_job(client.start_job(dataset))
    client.delete_job(job.id)
    assert (job.column_names == names, job.datasets) == (True, [dataset])
    assert job.inputs == [(dataset, "a", 2), (dataset, "b", 1)]
