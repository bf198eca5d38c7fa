"""Client call to labels, beside warm peers in this process: python -m benchmarks.peers"""

import argparse
import warnings
from functools import partial

import evoc
import fast_hdbscan
import hdbscan
import numpy as np
from matplotlib.figure import Figure

from benchmarks import data
from benchmarks.timing import ari, duration, print_header, print_row, race, served

USUAL = ["blobs:1000000:2", "blobs:200000:8", "blobs:100000:384", "blobs:10000:2", "blobs:1000:2"]
OTHERS = ["uneven:300000:2", "uneven:200000:3", "uneven:100000:8"]
OTHERS += ["uneven:100000:20", "uneven:100000:64", "uneven:100000:384", "uneven:50000:768"]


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
    rounds, ask = 3 if len(points) > 20_000 else 30, partial(client.cluster, points)
    # The first third of the rounds also picks the faster peer.
    first, _ = race(ask, *(partial(rival.fit_predict, points) for rival in rivals.values()), rounds=rounds // 3)
    name = list(rivals)[np.argmin(first[1:])]
    later, (result, labels) = race(ask, partial(rivals[name].fit_predict, points), rounds=rounds - rounds // 3)
    ours, seconds = min(first[0], later[0]), min(*first[1:], later[1])
    our_ari = ari(truth, np.where(result.noise, -1, result.labels))
    work, times = f"{kind} {len(points):,} x {columns}", (duration(ours), name, duration(seconds))
    print_row(work, *times, f"{seconds / ours:.1f}x", f"{our_ari:.3f}", f"{ari(truth, labels):.3f}")
    return f"{work}, {name}", seconds / ours


def plot(ratios, path):
    figure = Figure(figsize=(8, 0.8 + 0.3 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(ratios), ratios.values()), fmt=" %.1fx")
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xlabel="Times as fast as the fastest peer, through gRPC", yinverted=True, xmargin=0.1)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=USUAL + OTHERS, help="such as blobs:1000000:2")
    parser.add_argument("--plot", help="where to save a picture of the ratios")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with served() as (_, client):
        print_header("Work", "Peakline", "Fastest peer", "Its time", "Ratio", "ARI", "Peer's ARI")
        ratios = dict(compare(client, work) for work in arguments.works)
    if arguments.plot:
        plot(ratios, arguments.plot)
