"""Several producers fill a dataset, one of them crashes and resumes, and a backend clusters the rows.

With `peakline serve` running: python examples/producers.py [HOST:PORT]
"""

import multiprocessing
import os
import sys

import numpy as np

from peakline_client import Client

PRODUCERS, ROWS, BATCH = 4, 50_000, 5_000
CENTRES = np.array([[0, 0], [20, 0], [0, 20], [20, 20], [40, 10]])


def source(number):
    """Stands for a file or a queue: anything that can be read again from a given row."""
    random = np.random.default_rng(number)
    points = random.choice(CENTRES, ROWS) + random.normal(size=(ROWS, 2))
    return points, [f"sensor-{number}/{row}" for row in range(ROWS)]


def produce(address, dataset, number, crash_at=None):
    points, ids = source(number)
    name = f"sensor-{number}"
    with Client(address) as client:
        resume_at = client.offset(dataset, name)
        print(f"{name} starts at row {resume_at:,}", flush=True)
        for start in range(resume_at, ROWS, BATCH):
            if start == crash_at:
                os._exit(1)
            batch = slice(start, start + BATCH)
            client.append(dataset, points[batch], producer=name, offset=start, ids=ids[batch])


def run_producers(address, dataset, crashes):
    """`crashes` names the producers to run, each with the row at which it dies, if any."""
    spawning = multiprocessing.get_context("spawn")  # gRPC does not survive a fork
    processes = [spawning.Process(target=produce, args=(address, dataset, *crash)) for crash in crashes.items()]
    for process in processes:
        process.start()
    for process in processes:
        process.join()


def main(address="127.0.0.1:50051"):
    with Client(address) as client:
        dataset = client.create_dataset(ttl_seconds=3600)
        run_producers(address, dataset, dict.fromkeys(range(PRODUCERS)) | {0: 20_000})
        run_producers(address, dataset, {0: None})

        job = client.start_job(dataset, ttl_seconds=3600)
        result = client.result(job)
        print(f"{len(result.labels):,} rows in {len(result.sizes)} clusters")
        print(f"{result.ids[0]} is in cluster {result.labels[0]}")
        new = client.assign(job, [[20.5, 19.5], [200, 200]])
        print(f"New rows: labels {new.labels}, noise {new.noise}")
        print(f"Cut into two: sizes {client.recut(job, n_clusters=2).sizes}")

        client.delete_dataset(dataset)
        client.delete_job(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
