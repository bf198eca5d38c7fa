"""Time and memory through gRPC as rows grow: python -m benchmarks.methods.scale [METHOD ...]"""

import sys
import threading
import time

import numpy as np

from benchmarks import data
from benchmarks.methods.scores import options_for
from benchmarks.timing import ari, duration, print_header, print_row, served
from peakline_engine.methods import METHODS

SHAPES = [(100_000, 2), (1_000_000, 2), (100_000, 384)]


def watched(server, call):
    """The call's outcome and seconds, and the server's CPU seconds and most resident bytes, workers included."""
    workers = server.workers()
    processes, sizes, done = [workers[0].parent(), *workers], [], threading.Event()

    def watch():
        while not done.wait(0.02):
            sizes.append(sum(process.memory_info().rss for process in processes))

    def clocks():
        return np.array([time.perf_counter(), sum(sum(process.cpu_times()[:2]) for process in processes)])

    watcher, before = threading.Thread(target=watch), clocks()
    watcher.start()
    try:
        return call(), *(clocks() - before), max(sizes, default=0)
    finally:
        done.set()
        watcher.join()


def measure(server, client, method, rows, columns):
    points, truth = data.blobs(rows, columns)
    result, seconds, cpu, size = watched(server, lambda: client.cluster(points, **options_for(method, truth)))
    cells = duration(seconds), duration(cpu), f"{size / 1e9:.2f} GB", f"{ari(truth, result.labels):.3f}"
    print_row(method, f"{rows:,} x {columns}", *cells)


if __name__ == "__main__":
    with served() as (server, client):
        print_header("Method", "Rows", "Time", "CPU time", "Server's memory", "ARI")
        for method in sys.argv[1:] or METHODS:
            for shape in SHAPES:
                measure(server, client, method, *shape)
