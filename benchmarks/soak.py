"""Two replicas under mixed load, while workers are killed and one replica is replaced: python -m benchmarks.soak

It prints what it saw, and exits with status 1 if any promise was broken. It needs Linux, for /proc.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import grpc
import numpy as np
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.timing import duration, print_header, print_row
from peakline_client import Cancelled, Client, DeadlineExceeded, Unavailable
from tests.servers import running_server, spool_files
from tests.service import raw
from tests.service.guards import SERVER_NAME, TOKENS, Guards, bearer, tls_channel
from tests.service.rows import assert_same, blobs

CLIENTS = 32
KILL_SECONDS = 15
HANG_SECONDS = 120
WARM_UP_SECONDS = 20
REST_SECONDS = 8
HEALTH_SECONDS = 1
MEMORY_SLACK = 1.1
SERVING = health_pb2.HealthCheckResponse.SERVING
GAUGES = ("running_jobs", "queue_depth", "uploads", "spool_bytes", "reserved_memory_bytes", "stored_jobs_pending")


class Case(NamedTuple):
    points: np.ndarray
    expected: object


class Leaving(Exception):
    """The caller's own reason to abandon a call."""


class Caller:
    """One client of both replicas. A call that raises has broken a promise."""

    def __init__(self, seed, servers, guards, small, large):
        self.random = random.Random(seed)
        self.tenant = self.random.choice(list(TOKENS))
        self.servers, self.guards, self.small, self.large = servers, guards, small, large

    def run(self, stop):
        shares = {
            self.small_job: 50,
            self.small_stream: 15,
            self.large_job: 8,
            self.stored_job: 5,
            self.cancelled_job: 6,
            self.expired_deadline: 4,
            self.failing_producer: 6,
            self.dropped_connection: 6,
        }
        address = "ipv4:" + ",".join(server.address for server in self.servers)
        calls, faults = Counter(), []
        with Client(address, token=TOKENS[self.tenant], ca=self.guards.ca, server_name=SERVER_NAME) as client:
            while not stop.is_set():
                (action,) = self.random.choices(list(shares), list(shares.values()))
                try:
                    action(client)
                except Exception as error:
                    faults.append((action.__name__, error))
                calls[action.__name__] += 1
        return calls, faults

    def small_job(self, client):
        points, expected = self.random.choice(self.small)
        assert_same(client.cluster(points, timeout=HANG_SECONDS), expected)

    def small_stream(self, client):
        points, expected = self.random.choice(self.small)
        assert_same(client.cluster(np.array_split(points, 5), timeout=HANG_SECONDS), expected)

    def large_job(self, client):
        points, expected = self.random.choice(self.large)
        assert_same(client.cluster(points, timeout=HANG_SECONDS), expected)

    def stored_job(self, client):
        points, expected = self.random.choice(self.small + self.large[:1])
        dataset = client.create_dataset(timeout=HANG_SECONDS)
        client.append(dataset, np.array_split(points, 3), timeout=HANG_SECONDS)
        job = client.start_job(dataset, timeout=HANG_SECONDS)
        assert_same(client.result(job, timeout=HANG_SECONDS), expected)
        client.delete_job(job, timeout=HANG_SECONDS)
        client.delete_dataset(dataset, timeout=HANG_SECONDS)

    def cancelled_job(self, client):
        points, expected = self.random.choice(self.large)
        last_stage = self.random.choice(["queue", *expected.seconds])

        def leave(stage, _share):
            if stage == last_stage:
                raise Leaving

        with suppress(Leaving):
            client.cluster(points, on_progress=leave, timeout=HANG_SECONDS)

    def expired_deadline(self, client):
        points, expected = self.random.choice(self.large)
        with suppress(DeadlineExceeded, Unavailable, Cancelled):  # the deadline may leave no time to try again
            assert_same(client.cluster(points, timeout=self.random.uniform(0.001, 0.5)), expected)

    def failing_producer(self, client):
        def produce():
            yield self.random.choice(self.large).points
            raise Leaving

        with suppress(Leaving, Unavailable, Cancelled):  # a generator cannot be replayed
            client.cluster(produce(), timeout=HANG_SECONDS)
            raise AssertionError("a broken upload was clustered")

    def dropped_connection(self, _client):
        start, chunk, _ = raw.upload_of(self.random.choice(self.large).points)
        channel = tls_channel(self.random.choice(self.servers), self.guards.ca)
        with raw.held_open(channel, "ClusterStream", [start, chunk], bearer(self.tenant)), channel:
            time.sleep(self.random.uniform(0, 0.3))


@contextmanager
def load(*arguments):
    """Yields the calls and the faults, which are filled in on exit."""
    stop, calls, faults = threading.Event(), Counter(), []
    with ThreadPoolExecutor(CLIENTS) as threads:
        callers = [threads.submit(Caller(seed, *arguments).run, stop) for seed in range(CLIENTS)]
        try:
            yield calls, faults
        finally:
            stop.set()
    for caller in callers:
        made, met = caller.result()
        calls.update(made)
        faults.extend(met)


def probe(server, ca, stop, answers):
    """In a process of its own, so that the callers' threads do not delay it. A wrong answer counts as none."""
    waits = []
    with tls_channel(server, ca) as channel:
        health = health_pb2_grpc.HealthStub(channel)
        checks = (
            lambda: health.Check(health_pb2.HealthCheckRequest(), timeout=10).status == SERVING,
            lambda: server.get("/livez")[0] == 200,
            lambda: server.get("/readyz")[0] == 200,
        )
        while not stop.wait(0.1):
            for check in checks:
                started, is_well = time.perf_counter(), False
                with suppress(grpc.RpcError, OSError):
                    is_well = check()
                waits.append(time.perf_counter() - started if is_well else np.inf)
    answers.put(waits)


@contextmanager
def probed(server, guards, waits):
    processes = multiprocessing.get_context("spawn")
    stop, answers = processes.Event(), processes.Queue()
    prober = processes.Process(target=probe, args=(replace(server, process=None), guards.ca, stop, answers))
    prober.start()
    try:
        yield
    finally:
        stop.set()
        waits.extend(answers.get(timeout=60))
        prober.join()


def kill_workers(servers, seconds):
    """Of each replica in turn, until the time is up. Returns how many."""
    ends, kills = time.monotonic() + seconds, 0
    while time.monotonic() + KILL_SECONDS / 2 < ends:
        time.sleep(KILL_SECONDS / 2)
        with suppress(psutil.NoSuchProcess, IndexError):  # it was being replaced already
            random.choice(servers[kills % len(servers)].workers()).kill()
            kills += 1
        time.sleep(max(0, min(KILL_SECONDS / 2, ends - time.monotonic())))
    time.sleep(max(0, ends - time.monotonic()))
    return kills


def levels(server, guards, cases, spool):
    """What a replica holds at rest, after the same jobs each time."""
    with guards.client(server, retry_seconds=60) as client:
        for points, _ in cases:
            client.cluster(points, timeout=HANG_SECONDS)
    time.sleep(REST_SECONDS)
    own, workers = psutil.Process(server.process.pid), server.workers()
    return {
        "server memory, MiB": own.memory_info().rss >> 20,
        "workers' memory, MiB": sum(worker.memory_info().rss for worker in workers) >> 20,
        "descriptors": sum(process.num_fds() for process in (own, *workers)),
        "spool files": sum(len(spool_files(process, spool)) for process in (own, *workers)),
        "jobs, uploads and bytes in the gauges": int(sum(server.metric(f"peakline_{name}") for name in GAUGES)),
    }


def soak(seconds, folder):
    """Returns the promises that were broken."""
    guards, spool = Guards(folder), folder / "spool"
    spool.mkdir()
    settings = {"tls_cert": guards.cert, "tls_key": guards.key, "tokens_file": guards.tokens}
    settings |= {"store": folder / "store", "spool_dir": spool, "connection_seconds": 30}
    with ExitStack() as stack:
        staying, leaving = servers = [stack.enter_context(running_server(**settings)) for _ in range(2)]
        inputs = [blobs(rows, rows) for rows in (90, 900, 3000, 6000, 90_000, 150_000)]
        inputs.append(blobs(21_000) @ np.random.default_rng(0).normal(size=(2, 16)))
        with guards.client(staying) as client:
            cases = [Case(points, client.cluster(points)) for points in inputs]
        arguments = servers, guards, cases[:4], cases[4:]

        with load(*arguments) as (_, early_faults):  # threads and allocators reach their working size
            time.sleep(WARM_UP_SECONDS)
        before, waits = levels(staying, guards, cases, spool), []
        with probed(staying, guards, waits), load(*arguments) as (calls, faults):
            with probed(leaving, guards, waits):
                kills = kill_workers(servers, seconds / 2)
            signalled = time.perf_counter()
            leaving.process.terminate()
            status, drain = leaving.process.wait(), time.perf_counter() - signalled
            successor = stack.enter_context(running_server(port=leaving.address.rpartition(":")[2], **settings))
            with probed(successor, guards, waits):
                kills += kill_workers([staying, successor], seconds / 2)
        after = levels(staying, guards, cases, spool)
        drained = leaving.log.read_text().partition("Stopping")[2]
        tracebacks = sum(server.log.read_text().count("Traceback") for server in (*servers, successor))

    faults += early_faults
    print_header("Kind of call", "Calls", "Wrong, hung or failed")
    for name, count in calls.most_common():
        print_row(name.replace("_", " "), f"{count:,}", sum(failed == name for failed, _ in faults))
    print_header("At rest", "Before", "After")
    for name in before:
        print_row(name, before[name], after[name])
    print(f"\nWorkers killed: {kills}.")
    finished, ended = drained.count("outcome='OK'"), drained.count("Job ended")
    print(f"After SIGTERM: {finished} of {ended} jobs finished there, and exit status {status} in {duration(drain)}.")
    print(f"Health checks: {len(waits):,}, median {duration(np.median(waits))}, slowest {duration(max(waits))}.")

    broken = [f"{count} x {fault}" for fault, count in Counter(f"{name}: {error!r}" for name, error in faults).items()]
    broken += [f"{name} rose" for name in before if after[name] > before[name] * (MEMORY_SLACK if "MiB" in name else 1)]
    checks = {"health was slow or wrong": max(waits) > HEALTH_SECONDS, "unclean exit": status, "tracebacks": tracebacks}
    return broken + [name for name, failed in checks.items() if failed]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="how long the load lasts (default: 10)")
    with tempfile.TemporaryDirectory() as name:
        broken = soak(60 * parser.parse_args().minutes, Path(name).resolve())
    print("", *[f"BROKEN: {promise}" for promise in broken] or ["Every promise held."], sep="\n")
    sys.exit(bool(broken))
