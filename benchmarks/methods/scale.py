"""Time and memory through gRPC as rows grow: python -m benchmarks.methods.scale [METHOD ...] [--scale 0.1]"""

import argparse

from benchmarks import data
from benchmarks.methods.scores import options_for
from benchmarks.timing import ari, duration, print_header, print_row, served, watched
from peakline_engine.methods import METHODS


def measure(server, client, method, rows, columns):
    points, truth = data.blobs(rows, columns)
    result, seconds, size = watched(server, lambda: client.cluster(points, **options_for(method, truth)))
    return seconds, size, f"{duration(seconds)}, ARI {ari(truth, result.labels):.2f}"


def main(methods, rows):
    shapes = [(rows // 10, 2), (rows, 2), (rows // 10, 384)]
    names = [f"{rows:,} x {columns}" for rows, columns in shapes]
    print_header("Method", *names, "Time for ten times the rows", f"Server's memory at {names[1]}")
    with served() as (server, client):
        for method in methods:
            seconds, sizes, cells = zip(*(measure(server, client, method, *shape) for shape in shapes), strict=True)
            print_row(f"`{method}`", *cells, f"{seconds[1] / seconds[0]:.1f}x", f"{sizes[1] / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=[name for name in METHODS if name != "auto"])
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    given = parser.parse_args()
    main(given.methods, int(1_000_000 * given.scale))
