"""Growth with rows and cores, memory, and start-up: python -m benchmarks.growth [rows] [memory] [cores] [start]"""

import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

from benchmarks.data import blobs
from benchmarks.methods.scores import options_for
from benchmarks.timing import duration, print_header, print_row, race, resident, served, watched
from peakline_engine import estimate_memory, parse_options
from peakline_engine.methods import METHODS
from peakline_engine.runtime.cores import granted_cores
from tests.servers import PEAKLINE


def measured(points, **options):
    """The best seconds of two calls, and the peak bytes above idle, on a new server."""
    with served() as (server, client):
        idle = resident(server)
        runs = [watched(server, partial(client.cluster, points, **options))[1:] for _ in range(2)]
    return min(seconds for seconds, _ in runs), max(peak for _, peak in runs) - idle


def estimate(points, **options):
    return estimate_memory(*points.shape, points.itemsize, parse_options(options), granted_cores())


def rows():
    print_header(
        "Work", "Time", "Against a tenth", "Peak above idle", "Bytes a row beyond the input", "Estimate / peak"
    )
    for columns, counts in ((2, (10**6, 10**7)), (384, (10**5, 10**6))):
        before = None
        for count in counts:
            points, _ = blobs(count, columns)
            seconds, peak = measured(points)
            memory = f"{peak / 1e9:.2f} GB", f"{(peak - points.nbytes) / count:.0f}", f"{estimate(points) / peak:.2f}"
            times = (duration(seconds), f"{seconds / before:.1f}x") if before else ("", "")
            print_row(f"{count:,} x {columns}", *times, *memory)
            before = seconds


def memory():
    shapes = [blobs(300_000, 2), blobs(100_000, 8), blobs(30_000, 384)]
    print_header("Estimate / peak", *(f"{len(points):,} x {points.shape[1]}" for points, _ in shapes))
    for name in METHODS:
        jobs = [(points, options_for(name, truth)) for points, truth in shapes]
        print_row(f"`{name}`", *(f"{estimate(x, **given) / measured(x, **given)[1]:.2f}" for x, given in jobs))


def cores():
    points, _ = blobs(10**6, 2)
    with served(threads=1) as (_, one), served(threads=2) as (_, two):
        seconds, _ = race(partial(one.cluster, points), partial(two.cluster, points), rounds=4)
    print_header("Work", "Gain from a second thread")
    print_row("1,000,000 x 2", f"{seconds[0] / seconds[1]:.2f}x")


def start():
    def ready():
        started = time.perf_counter()
        with served():
            return time.perf_counter() - started

    print_header("With a warm compile cache", "Time")
    print_row("`peakline serve`, until ready", duration(min(ready() for _ in range(3))))
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, blobs(10_000, 2)[0], delimiter=",", header="x,y", comments="")
        (seconds,), _ = race(
            partial(subprocess.run, [*PEAKLINE, "cluster", file.name], check=True, capture_output=True)
        )
    print_row("`peakline cluster` on 10,000 rows, with its private server", duration(seconds))


if __name__ == "__main__":
    for part in (rows, memory, cores, start):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
