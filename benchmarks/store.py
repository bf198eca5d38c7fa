"""Stored datasets and jobs beside their floors: python -m benchmarks.store [append] [narrow] [wide] [--scale 0.1]"""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.data import blobs
from benchmarks.timing import duration, print_header, print_row, race, served
from peakline_client.dataset_calls import APPEND_BYTES
from peakline_engine import Peakline

SHAPES = {"narrow": (1_000_000, 2), "wide": (200_000, 384)}
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0)]
SMALL_CALLS = 500


def serve_bare(port):
    """Writes and syncs each message of a stream, and does nothing else: no protobuf, checks, checksums or names."""

    def write(chunks, _context):
        for chunk in chunks:
            file.write(chunk)
            os.fsync(file.fileno())
        return b""

    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it grows until the process ends, as a dataset does)
    server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.max_receive_message_length", -1)])
    handler = grpc.method_handlers_generic_handler("Bare", {"Write": grpc.stream_unary_rpc_method_handler(write)})
    server.add_generic_rpc_handlers([handler])
    bound = server.add_insecure_port("127.0.0.1:0")
    server.start()
    port.put(bound)
    server.wait_for_termination()


@contextmanager
def bare_writer():
    spawning = multiprocessing.get_context("spawn")
    process = spawning.Process(target=serve_bare, args=[port := spawning.Queue()])
    process.start()
    try:
        with grpc.insecure_channel(f"127.0.0.1:{port.get()}", CHANNEL_OPTIONS) as channel:
            yield lambda points: channel.stream_unary("/Bare/Write")(
                part.tobytes() for part in np.array_split(points, -(-points.nbytes // APPEND_BYTES))
            )
    finally:
        process.kill()


def time_appends(client, scale):
    print_header("Rows", "Bare server", "`append`", "Share of its speed")
    for rows, columns in ((16_000_000, 2), SHAPES["wide"]):
        rows = int(rows * scale)
        points, dataset = np.random.default_rng(0).random((rows, columns), np.float32), client.create_dataset()
        with bare_writer() as write:
            seconds = medians(partial(write, points), partial(client.append, dataset, points), rounds=5)
        speeds = [f"{points.nbytes / 1e6 / each:,.0f} MB/s" for each in seconds]
        print_row(f"{rows:,} x {columns}", *speeds, f"{seconds[0] / seconds[1]:.2f}")
        client.delete_dataset(dataset)


def medians(*calls, rounds=SMALL_CALLS):
    seconds = [race(*calls, rounds=1)[0] for _ in range(rounds)]
    return np.median(seconds, axis=0)


def time_job(server, client, rows, columns):
    """The cells of one column of the table."""
    points, _ = blobs(rows + SMALL_CALLS + 1, columns)
    points, new_rows = points[:rows], iter(points[rows:, None])
    dataset = client.create_dataset()
    client.append(dataset, points)

    def stored_job():
        client.result(job := client.start_job(dataset))
        return job

    Peakline().fit(points[:50_000])  # loads the kernels
    (estimator, stored), (_, job) = race(lambda: Peakline().fit(points), stored_job, rounds=2)
    started = time.perf_counter()
    client.assign(job, next(new_rows))
    cold = time.perf_counter() - started
    with grpc.insecure_channel(server.address, CHANNEL_OPTIONS) as channel:
        check = partial(health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest())
        empty, assign = medians(check, lambda: client.assign(job, next(new_rows)))
    (recut,), _ = race(lambda: client.recut(job, n_clusters=12))
    return {
        "Stored job, against the estimator": f"{stored / estimator:.2f}",
        "`recut`, against the job": f"{recut / stored:.3f}",
        "`assign`, one row": f"{duration(assign)}, or {assign / empty:.1f} empty calls",
        "`assign`, cold": duration(cold),
    }


def time_jobs(server, client, shapes):
    timed = [time_job(server, client, *shape) for shape in shapes]
    print_header("Call", *(f"{rows:,} x {columns}" for rows, columns in shapes))
    for call in timed[0]:
        print_row(call, *(cells[call] for cells in timed))


def main(parts, scale):
    shapes = [(int(rows * scale), columns) for rows, columns in (SHAPES[part] for part in parts if part != "append")]
    with served() as (server, client):
        if "append" in parts:
            time_appends(client, scale)
        if shapes:
            time_jobs(server, client, shapes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["append", *SHAPES])
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    main(**vars(parser.parse_args()))
