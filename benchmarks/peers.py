"""Client call to labels, beside warm peers in this process: python -m benchmarks.peers [blobs:1000000:2 ...]"""

import sys
import warnings
from functools import partial

import evoc
import fast_hdbscan
import hdbscan
import numpy as np

from benchmarks import data
from benchmarks.timing import ari, duration, print_header, print_row, race, served

USUAL = ["blobs:1000000:2", "blobs:200000:8", "blobs:100000:384", "blobs:10000:2", "blobs:1000:2"]


def peers(rows, columns):
    if columns > 12:
        return {"EVoC": evoc.EVoC()}
    size = 50 if rows >= 100_000 else 15
    return {
        "hdbscan": hdbscan.HDBSCAN(min_cluster_size=size),
        "fast_hdbscan": fast_hdbscan.HDBSCAN(min_cluster_size=size),
    }


def compare(client, work):
    kind, rows, columns = work.split(":")
    points, truth = getattr(data, kind)(int(rows), int(columns))
    rivals = peers(*points.shape)
    for rival in rivals.values():
        rival.fit_predict(points[:3000])
    calls = [partial(client.cluster, points)] + [partial(rival.fit_predict, points) for rival in rivals.values()]
    (ours, *theirs), (result, *found) = race(*calls, rounds=3 if len(points) > 20_000 else 30)
    our_ari = ari(truth, np.where(result.noise, -1, result.labels))
    for name, seconds, labels in zip(rivals, theirs, found, strict=True):
        times = duration(ours), name, duration(seconds), f"{seconds / ours:.1f}x"
        print_row(f"{kind} {len(points):,} x {columns}", *times, f"{our_ari:.3f}", f"{ari(truth, labels):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with served() as (_, client):
        print_header("Work", "Peakline", "Peer", "Peer's time", "Ratio", "ARI", "Peer's ARI")
        for work in sys.argv[1:] or USUAL:
            compare(client, work)
