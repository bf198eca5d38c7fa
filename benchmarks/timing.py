"""What the benchmarks share: a ready server in another process, and timing side by side."""

import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
from sklearn.metrics import adjusted_rand_score

from peakline_client import Client
from tests.servers import running_server


@contextmanager
def served(**settings):
    with running_server(**settings) as server, Client(server.address) as client:
        yield server, client


def race(*calls, rounds=3):
    """Each call's best seconds and last outcome. They take turns, so that a noisy machine slows all alike."""
    best, outcomes = [np.inf] * len(calls), [None] * len(calls)
    for _ in range(rounds):
        for number, call in enumerate(calls):
            started = time.perf_counter()
            outcomes[number] = call()
            best[number] = min(best[number], time.perf_counter() - started)
    return best, outcomes


def resident(server):
    """The bytes that the server and its workers hold, mapped files included."""
    return sum(process.memory_info().rss for process in [psutil.Process(server.process.pid), *server.workers()])


def watched(server, call):
    """The call's outcome and seconds, and the most bytes that were resident meanwhile."""
    processes, sizes, done = [psutil.Process(server.process.pid), *server.workers()], [], threading.Event()

    def watch():
        while not done.wait(0.01):
            sizes.append(sum(process.memory_info().rss for process in processes))

    watcher, started = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        return call(), time.perf_counter() - started, max(sizes, default=0)
    finally:
        done.set()
        watcher.join()


def ari(truth, found):
    """Every noise row (-1) counts as a cluster of its own."""
    alone = -1 - np.arange(len(truth))
    return adjusted_rand_score(np.where(truth < 0, alone, truth), np.where(found < 0, alone, found))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"
