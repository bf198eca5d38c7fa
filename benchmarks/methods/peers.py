"""Two methods through gRPC, beside well-known implementations: python -m benchmarks.methods.peers [--scale 0.1]"""

import argparse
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
    (theirs,), (labels,) = race(lambda: peer(points), rounds=1)
    (ours,), (result,) = race(lambda: client.cluster(points, **options))
    times = duration(ours), name, duration(theirs), f"{theirs / ours:.0f}x"
    print_row(
        options["method"], f"{rows:,} x 2", *times, *(f"{ari(truth, one):.3f}" for one in (result.labels, labels))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    rows = int(100_000 * parser.parse_args().scale)
    warnings.simplefilter("ignore")
    with served() as (_, client):
        print_header("Method", "Rows", "Time", "Peer", "Peer's time", "Ratio", "ARI", "Peer's ARI")
        spectral = {"method": "self_tuning_spectral", "n_clusters": data.CLUSTERS}
        compare(client, rows, "scikit-learn", spectral_clustering, **spectral)
        compare(client, rows // 5, "pydpc", density_peaks, method="density_peaks")
