"""One caller's small calls while many others assign in bulk: python -m benchmarks.assign_load [--callers 48]"""

import argparse
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.data import blobs
from benchmarks.timing import duration, print_header, print_row, served
from peakline_client import Client

BATCH_ROWS, COLUMNS = 256, 384


def keep_assigning(address, job, batch, callers, stop, answered):
    """In a process of its own, so that the measured caller shares no interpreter with the load."""

    def call(_):
        with Client(address) as client:
            while not stop.is_set():
                client.assign(job, batch)
                with answered.get_lock():
                    answered.value += 1

    with ThreadPoolExecutor(callers) as threads:
        list(threads.map(call, range(callers)))


def latencies(calls, seconds):
    """Rounds x calls."""
    rounds, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        rounds.append([])
        for call in calls:
            started = time.perf_counter()
            call()
            rounds[-1].append(time.perf_counter() - started)
            time.sleep(0.02)
    return np.array(rounds)


def main(rows, callers, seconds):
    points, _ = blobs(rows + BATCH_ROWS, COLUMNS)
    points, batch = points[:rows], points[rows:]
    context = multiprocessing.get_context("spawn")
    stop, answered = context.Event(), context.Value("q")
    with served() as (server, client):
        client.append(fitted := client.create_dataset(), points)
        client.result(job := client.start_job(fitted))
        feed = client.create_dataset()
        calls = {"append": lambda: client.append(feed, batch[:1]), "assign": lambda: client.assign(job, batch[:1])}
        latencies(calls.values(), 1)  # builds the index
        quiet = latencies(calls.values(), seconds)

        load = context.Process(target=keep_assigning, args=(server.address, job, batch, callers, stop, answered))
        load.start()
        try:
            while answered.value < callers:
                assert load.is_alive()
                time.sleep(0.1)
            before, started = answered.value, time.monotonic()
            loaded = latencies(calls.values(), seconds)
            rate = (answered.value - before) * BATCH_ROWS / (time.monotonic() - started)
        finally:
            stop.set()
            load.join()

    print(f"{callers} callers assign {BATCH_ROWS} x {COLUMNS} rows at a time: {rate:,.0f} rows a second in all.")
    print_header("One row", "Quiet median", "Loaded median", "Ratio", "Loaded 95th percentile")
    for name, alone, beside in zip(calls, quiet.T, loaded.T, strict=True):
        medians = np.median(alone), np.median(beside)
        slow = duration(np.percentile(beside, 95))
        print_row(f"`{name}`", *map(duration, medians), f"{medians[1] / medians[0]:.1f}", slow)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="of the job whose model they use")
    parser.add_argument("--callers", type=int, default=48)
    parser.add_argument("--seconds", type=float, default=10, help="of each measurement")
    main(**vars(parser.parse_args()))
