"""What is too long for one reply comes in pages."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.service.stores import stored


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
