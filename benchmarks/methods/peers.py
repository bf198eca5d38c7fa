"""Two methods through gRPC, beside their best-known implementations: python -m benchmarks.methods.peers"""

import time
import warnings

import pydpc
from sklearn.cluster import SpectralClustering

from benchmarks import data
from benchmarks.timing import ari, duration, print_header, print_row, race, served


def spectral_clustering(points):
    return SpectralClustering(data.CLUSTERS, affinity="nearest_neighbors", random_state=0).fit_predict(points)


def density_peaks(points):
    """pydpc leaves the choice of centres to the caller, so it gets limits that suit these blobs."""
    peaks = pydpc.Cluster(points.astype(float), autoplot=False)
    peaks.assign(min_density=peaks.density.mean() / 2, min_delta=2)
    return peaks.membership


def compare(client, rows, name, peer, **options):
    points, truth = data.blobs(rows, 2)
    peer(points[:2000])
    started = time.process_time()
    (theirs,), (labels,) = race(lambda: peer(points), rounds=1)
    cpu = time.process_time() - started
    (ours,), (result,) = race(lambda: client.cluster(points, **options))
    times = duration(ours), name, duration(theirs), duration(cpu), f"{theirs / ours:.0f}x"
    print_row(
        options["method"], f"{rows:,} x 2", *times, *(f"{ari(truth, one):.3f}" for one in (result.labels, labels))
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with served() as (_, client):
        print_header("Method", "Rows", "Time", "Peer", "Peer's time", "Peer's CPU time", "Ratio", "ARI", "Peer's ARI")
        compare(
            client,
            100_000,
            "scikit-learn",
            spectral_clustering,
            method="self_tuning_spectral",
            n_clusters=data.CLUSTERS,
        )
        compare(client, 20_000, "pydpc", density_peaks, method="density_peaks")
