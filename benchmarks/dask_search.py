"""The search on a Dask cluster on loopback: python -m benchmarks.dask_search [PART ...] [--scale 0.1] [--rounds 3]"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks import data
from benchmarks.timing import duration, print_header, print_row, served
from peakline_client import Client
from peakline_engine import Runner, estimate_memory, fit, parse_options
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.dask_remote import DaskRemote
from tests.dask_cluster import dask_cluster
from tests.servers import eventually

WORKER_LIMIT = 700 * 2**20


class Meter(Runner):
    """Keeps each stage's CPU seconds (here, on the scheduler, on the workers), and counts the search's blocks."""

    def __init__(self, cluster=None, threads=2):
        super().__init__(threads, remote=DaskRemote(cluster.client) if cluster else None)
        self._cluster, self.cpu, self.task_count, self.block_count = cluster, {}, 0, 0

    def _cpu_now(self):
        groups = ([self._cluster.scheduler], self._cluster.workers) if self._cluster else ([], [])
        others = (sum(sum(psutil.Process(one.pid).cpu_times()[:2]) for one in group) for group in groups)
        return np.array([time.process_time(), *others])

    @contextmanager
    def stage(self, name):
        before = self._cpu_now()
        with super().stage(name):
            yield
        self.cpu[name] = self._cpu_now() - before

    def spread(self, tasks):
        sent = [task for task in tasks if task.worth_sending]
        self.task_count += len(sent)
        self.block_count += sum(len(task.blocks()) for task in sent)
        return super().spread(tasks)


def neighbours(rows, columns):
    return parse_options({}).neighbour_count(rows, columns)


def indexed(make, rows, columns, search="auto"):
    runner = Runner()
    with one_blas_thread:
        return build_index(
            Space.of(make(rows, columns)[0], "euclidean", runner), neighbours(rows, columns), runner, search
        )


def searched(index, cluster=None):
    meter = Meter(cluster)
    with one_blas_thread, meter.stage("search"):
        find_neighbours(index, neighbours(len(index.space), index.space.columns), meter)
    assert not cluster or meter.remote.place == "dask", "too few rows for Dask, or the cluster failed"
    return meter


@contextmanager
def warm_cluster(workers):
    """Each worker has loaded the kernels."""

    def search_a_little():
        runner, random = Runner(1), np.random.default_rng(0)
        for columns in (2, 64):
            space = Space.of(random.random((3000, columns), np.float32), "euclidean", runner)
            build_index(space, 30, runner, "approximate").search(30, runner)

    with dask_cluster(workers) as cluster:
        cluster.client.run(search_a_little)
        yield cluster


def bytes_received(cluster):
    """By all workers, in messages of every kind, since the last call."""

    def since_last_call(dask_worker):
        from distributed.comm import tcp

        def counting(frames, *arguments, decode=tcp.from_frames, **options):
            dask_worker.received += sum(memoryview(frame).nbytes for frame in frames)
            return decode(frames, *arguments, **options)

        if not hasattr(dask_worker, "received"):
            tcp.from_frames, dask_worker.received = counting, 0
        received, dask_worker.received = dask_worker.received, 0
        return received

    return sum(cluster.client.run(since_last_call).values())


def cancel(scale, rounds):
    """From closing the call until no worker runs a task."""
    print_header("Cancelled search", "Workers are free after, at worst")
    with warm_cluster(2) as cluster, served(dask=cluster.address, dask_threshold=0) as (server, _):
        points = data.cloud(int(300_000 * scale), 384)[0]
        for search in ("exact", "approximate"):
            delays = []
            for _ in range(rounds):
                with ThreadPoolExecutor(1) as thread, Client(server.address) as client:
                    thread.submit(client.cluster, points, search=search)
                    eventually(lambda: all(cluster.tasks_running()), seconds=600)
                    started = time.perf_counter()
                eventually(lambda: not any(cluster.tasks_running()))
                delays.append(time.perf_counter() - started)
            print_row(f"{len(points):,} x 384, {search}", duration(max(delays)))


def memory(scale, rounds):
    """The service is the server and its worker processes together. Linux only."""

    def status(pid, name):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return next(1024 * int(line.split()[1]) for line in lines if line.startswith(name))

    print_header("Input", "Size", "Worker's limit", "Worker's peak", "Service, idle", "Service's anonymous peak", "On")
    rows = int(150_000 * scale)
    for columns in (1024, 4096):
        with (
            dask_cluster(2, memory_limit=str(WORKER_LIMIT)) as cluster,
            served(dask=cluster.address, dask_threshold=0) as (server, client),
            tempfile.TemporaryFile() as file,
            ThreadPoolExecutor(1) as thread,
        ):
            points, random = np.memmap(file, np.float32, "w+", shape=(rows, columns)), np.random.default_rng(0)
            widening = random.standard_normal((128, columns), np.float32)
            np.matmul(data.blobs(rows, 128)[0], widening, out=points)
            pids = [server.process.pid, *(worker.pid for worker in server.workers())]
            idle = peak = sum(status(pid, "RssAnon") for pid in pids)
            call = thread.submit(client.cluster, points)
            while wait([call], 0.02).not_done:
                peak = max(peak, sum(status(pid, "RssAnon") for pid in pids))
            worker_peak = max(status(worker.pid, "VmHWM") for worker in cluster.workers)
            sizes = (f"{size / 2**20:,.0f} MiB" for size in (points.nbytes, WORKER_LIMIT, worker_peak, idle, peak))
            print_row(f"{rows:,} x {columns}", *sizes, call.result().chosen["searched_on"])


def speed(scale, rounds):
    """The three take turns, and each keeps its best round."""
    index = indexed(data.blobs, int(300_000 * scale), 384)
    with warm_cluster(1) as one, warm_cluster(2) as two:
        places = {"2 local threads": None, "1 worker": one, "2 workers": two}
        turns = [[searched(index, cluster) for cluster in places.values()] for _ in range(rounds)]
    best = [min(meters, key=lambda meter: meter.seconds["search"]) for meters in zip(*turns, strict=True)]
    print_header(f"{len(index.space):,} x 384 on", "Search", "CPU here", "Scheduler", "Workers", "CPU against local")
    for name, meter in zip(places, best, strict=True):
        cpu = meter.cpu["search"]
        ratio = cpu.sum() / best[0].cpu["search"].sum()
        print_row(name, duration(meter.seconds["search"]), *map(duration, cpu), f"{ratio:.2f}")
    local, single, double = (meter.seconds["search"] for meter in best)
    print(f"\nTwo workers are {single / double:.2f} times as fast as one, and take {double / local:.2f} of local time.")


def traffic(scale, rounds):
    """The bytes that the workers receive, as a multiple of the input."""
    cases = [(data.blobs, 1_000_000, 2), (data.blobs, 300_000, 384), (data.cloud, 100_000, 384)]
    indexes = {
        f"{make.__name__} {int(rows * scale):,} x {columns}": indexed(make, int(rows * scale), columns)
        for make, rows, columns in cases
    }
    print_header("Workers", *indexes)
    with dask_cluster(0) as cluster:
        for workers in (2, 4, 8):
            cluster.add_workers(workers - len(cluster.workers))
            multiples = []
            for index in indexes.values():
                bytes_received(cluster)
                searched(index, cluster)
                sent = bytes_received(cluster)
                multiples.append(f"{sent / (4 * len(index.space) * index.space.columns):.2f}")
            print_row(workers, *multiples)


def threshold(scale, rounds):
    """No cluster can search faster than the service feeds it, nor use more threads than there are tasks."""
    print_header("Input", "Values", "Tasks", "Local CPU", "Service's CPU with Dask", "Local time", "Time on 2 workers")
    with warm_cluster(2) as cluster:
        for rows, columns in ((30_000, 384), (65_000, 384), (130_000, 384), (200_000, 64), (2_000_000, 2)):
            index = indexed(data.blobs, rows := int(rows * scale), columns)
            here, there = searched(index), searched(index, cluster)
            seconds = (here.cpu["search"][0], there.cpu["search"][0], here.seconds["search"], there.seconds["search"])
            print_row(f"{rows:,} x {columns}", f"{rows * columns:,}", there.task_count, *map(duration, seconds))


def cost(scale, rounds):
    """The CPU seconds of whole jobs at two sizes, carried on to a far larger job."""
    stages, method = ("prepare", "index", "search", "cluster"), parse_options({})

    def measured(rows, columns):
        points = data.blobs(rows, columns)[0]
        fit(points[:10_000], method, Runner())  # loads the kernels
        bytes_received(cluster)
        fit(points, method, meter := Meter(cluster))
        assert meter.remote.place == "dask", "too few rows for Dask, or the cluster failed"
        here = (meter.cpu[stage][0] for stage in stages)
        return np.array([bytes_received(cluster), meter.block_count, meter.cpu["search"][2], *here])

    def show(rows, columns, figures, note=""):
        sent, blocks, there, *here = figures
        traffic = f"{sent / 1e9:,.1f} GB", f"{blocks:,.0f}"
        seconds = (f"{value:,.1f} s" for value in (there, *here))
        memory = f"{estimate_memory(rows, columns, 4, method, 2) / 1e9:,.1f} GB"
        limit = f"{there / here[stages.index('search')]:.0f}", stages[np.argmax(here)]
        print_row(f"{rows:,} x {columns}{note}", *traffic, duration(there / blocks), *seconds, memory, *limit)

    ends = "Memory", "Useful threads", "Limit"
    print_header("Input", "Sent", "Blocks", "A block", "Workers", *(f"Server: {stage}" for stage in stages), *ends)
    with warm_cluster(2) as cluster:
        for rows, columns, goal in ((750_000, 2, 100_000_000), (75_000, 768, 20_000_000)):
            few, many = int(rows * scale), int(4 * rows * scale)
            show(few, columns, small := measured(few, columns))
            show(many, columns, large := measured(many, columns))
            growth = np.maximum(1, np.log(large / small) / np.log(many / few))
            show(goal, columns, large * (goal / many) ** growth, ", estimated")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cancel, memory, speed, traffic, threshold, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", type=str, help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    parser.add_argument("--rounds", type=int, default=3, help="repeats of cancel and speed")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    for name in given.parts or parts:
        parts[name](given.scale, given.rounds)
