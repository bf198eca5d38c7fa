"""Every way in, on a small and a large input: python -m benchmarks.interfaces"""

import asyncio
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.data import blobs
from benchmarks.timing import duration, print_header, print_row, race, served
from peakline_client import AsyncClient
from peakline_engine import Peakline
from tests.servers import PEAKLINE

SIZES = (5_000, 1_000_000, 10_000_000)


def ways_in(server, client, points, folder):
    """Whole jobs with `auto`. A client sends a small table in a unary call, and streams anything else."""
    dataset, file = client.create_dataset(), folder / "points.npy"
    client.append(dataset, points)
    np.save(file, points)

    async def awaited():
        async with AsyncClient(server.address) as other:
            await other.cluster(points)

    command = [*PEAKLINE, "cluster", file, "--address", server.address]
    return {
        "Estimator": lambda: Peakline().fit(points),
        "`Client`: unary when small, else a stream": lambda: client.cluster(points),
        "`Client`, a stream of 10 chunks": lambda: client.cluster(iter(np.array_split(points, 10))),
        "`AsyncClient`, connecting too": lambda: asyncio.run(awaited()),
        "Stored job, from start to result": lambda: client.result(client.start_job(dataset)),
        "`peakline cluster --address`": partial(subprocess.run, command, check=True, capture_output=True),
    }


def other_calls(client, points):
    dataset = client.create_dataset()
    client.append(dataset, points)
    client.result(job := client.start_job(dataset))
    return {
        "`append`": lambda: client.append(dataset, points),
        "`assign`, 1,000 new rows": lambda: client.assign(job, points[:1000] + 0.01),
        "`recut`": lambda: client.recut(job, n_clusters=12),
    }


def timed(server, client, rows):
    """On the largest input, only the ways in."""
    points, _ = blobs(rows, 2)
    with tempfile.TemporaryDirectory() as folder:
        whole = ways_in(server, client, points, Path(folder))
        others = other_calls(client, points) if rows < SIZES[-1] else {}
        seconds = race(*whole.values(), rounds=5 if others else 2)[0] + race(*others.values(), rounds=2)[0]
    return dict(zip(whole | others, seconds, strict=True))


def against_estimator(table, name):
    return f"{table[name] / table['Estimator']:.2f}" if name in table else ""


if __name__ == "__main__":
    with served() as running:
        small, *large = (timed(*running, rows) for rows in SIZES)
    print_header("Call", *(f"{rows:,} x 2" for rows in SIZES))
    for name in small:
        print_row(name, duration(small[name]), *(against_estimator(table, name) for table in large))
