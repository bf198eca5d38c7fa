"""The options of the five published methods, and their behaviour on many rows."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from peakline_client import InvalidArgument
from peakline_engine import Cancelled, Runner, cluster, estimate_memory, option_fields, parse_options
from tests.shapes import BLOB_LABELS, BLOBS, blobs, same_partition

SPECTRAL = ["adaptive_spectral", "self_tuning_spectral"]
NATURAL = ["natural_peaks", "natural_graph"]
PUBLISHED = [*SPECTRAL, *NATURAL, "density_peaks"]
MANY = blobs([[8 * (place % 3), 8 * (place // 3)] for place in range(9)], 7000)


def with_count(method, count):
    return {"method": method, "n_clusters": count if method in SPECTRAL else None}


@pytest.mark.parametrize("method", PUBLISHED)
def test_clear_blobs_are_found_with_little_noise(client, method):
    result = client.cluster(BLOBS, method=method, n_clusters=3 if method == "self_tuning_spectral" else None)
    assert same_partition(result.labels, BLOB_LABELS)
    assert result.noise.mean() < 0.05


@pytest.mark.parametrize("method", PUBLISHED)
def test_a_lower_count_keeps_groups_whole(client, method):
    points = blobs([[0, 0], [100, 0], [0, 30]], [400, 300, 200])
    assert client.cluster(points, method=method, n_clusters=2).sizes.tolist() == [600, 300]
    assert client.cluster(points, method=method, n_clusters=1).sizes.tolist() == [900]


@pytest.mark.parametrize("method", [*SPECTRAL, "density_peaks"])
@pytest.mark.parametrize(("rows", "count"), [(900, 7), (12, 11)])
def test_a_higher_count_is_met(client, method, rows, count):
    assert len(client.cluster(BLOBS[:rows], method=method, n_clusters=count).sizes) == count


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "natural_peaks", "n_clusters": 7}, "finds only 3 and cannot split"),
        ({"method": "natural_graph", "n_clusters": 7}, "finds only 3 and cannot split"),
        ({"method": "self_tuning_spectral"}, "needs n_clusters"),
        ({"method": "self_tuning_spectral", "n_clusters": 501}, "n_clusters should be less than or equal to 500"),
        ({"method": "natural_graph", "kernel": "cutoff"}, "not an option of natural_graph, but of density_peaks"),
        ({"relay_share": 0.5}, "not an option of auto, but of natural_peaks"),
        ({"method": "natural_peaks", "neighbours": 0}, "neighbours should be greater"),
        ({"method": "density_peaks", "pair_share": 2}, "pair_share should be less"),
        ({"method": "density_peaks", "pair_share": 0.1, "cutoff_distance": 1}, "give one"),
        ({"method": "adaptive_spectral", "n_clusters": 2, "max_clusters": 5}, "n_clusters gives it"),
    ],
)
def test_impossible_options_are_refused_with_the_cause(client, options, cause):
    with pytest.raises(InvalidArgument, match=cause):
        client.cluster(BLOBS, **options)


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        ("adaptive_spectral", "neighbours", 40),
        ("adaptive_spectral", "pair_share", 0.1),
        ("adaptive_spectral", "peak_threshold", 0),
        ("adaptive_spectral", "max_clusters", 2),
        ("self_tuning_spectral", "neighbours", 40),
        ("self_tuning_spectral", "pair_share", 0.1),
        ("self_tuning_spectral", "scale_neighbour", 7),
        ("natural_peaks", "neighbours", 5),
        ("natural_peaks", "pair_share", 0.1),
        ("natural_peaks", "relay_share", 1),
        ("natural_peaks", "min_cluster_size", 1),
        ("natural_graph", "neighbours", 4),
        ("natural_graph", "min_cluster_size", 1000),
        ("density_peaks", "pair_share", 0.1),
        ("density_peaks", "cutoff_distance", 0.05),
        ("density_peaks", "kernel", "cutoff"),
    ],
)
def test_each_option_has_an_effect(client, method, option, value):
    points = blobs([[4 * (place % 4), 4 * (place // 4)] for place in range(8)], 45)
    options = {"method": method, "n_clusters": 6 if method == "self_tuning_spectral" else None}
    usual, changed = client.cluster(points, **options), client.cluster(points, **options, **{option: value})
    assert set(usual.centre_rows) != set(changed.centre_rows) or not same_partition(usual.labels, changed.labels)
    assert method in option_fields()[option].description


@pytest.mark.parametrize("method", NATURAL)
def test_min_cluster_size_counts_whole_clusters(client, method):
    points = blobs([[0, 0], [100, 0], [0, 30]], [400, 300, 200])
    assert client.cluster(points, method=method, min_cluster_size=200).sizes.tolist() == [400, 300, 200]
    assert client.cluster(points, method=method, min_cluster_size=201).sizes.tolist() == [600, 300]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", PUBLISHED)
@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(2, 60),
    columns=st.sampled_from([1, 2, 14]),
    decades=st.sampled_from([0, 3, 30, 300]),
)
def test_values_and_weights_of_any_size_get_a_valid_result(method, seed, rows, columns, decades):
    random = np.random.default_rng(seed)
    points = random.integers(-3, 4, (rows, columns)) * 10.0 ** random.integers(-decades, decades + 1, (rows, 1))
    count = random.integers(len(np.unique(points, axis=0))) + 1 if method == "self_tuning_spectral" else None
    options = parse_options({"method": method, "n_clusters": count, "decision_graph": True})
    result = cluster(points, options, weights=10 ** (random.uniform(-decades, decades, rows) / 11))
    np.testing.assert_array_equal(result.labels[result.centre_rows], range(len(result.sizes)))
    assert len(result.sizes) == (count or len(result.sizes))
    assert np.isfinite([result.density, result.separation]).all() and np.isfinite(result.chosen.get("fitness", 0))


def test_eigenvalues_pick_the_vectors_when_the_count_is_given(client):
    """The two orders part only where the rows' degrees differ widely."""
    points = np.random.default_rng(1).lognormal(size=(300, 2))
    usual, by_value, by_score = (
        client.cluster(points, method="adaptive_spectral", n_clusters=9, neighbours=6, eigenvectors=choice).labels
        for choice in (None, "eigenvalue", "laplacian_score")
    )
    assert same_partition(usual, by_value) and not same_partition(usual, by_score)


def test_a_reported_cutoff_distance_can_be_given_back(client):
    options = {"method": "density_peaks", "metric": "haversine", "decision_graph": True}
    found = client.cluster(BLOBS, **options)
    again = client.cluster(BLOBS, cutoff_distance=found.chosen["cutoff_distance"], **options)
    assert 10_000 < found.chosen["cutoff_distance"] < 200_000  # metres
    np.testing.assert_allclose(again.density, found.density)


def test_the_border_is_not_noise(client):
    result = client.cluster(BLOBS, method="natural_graph")
    assert result.noise.mean() < 0.05 < 0.1 < result.border.mean() < 0.6


def test_equal_eigenvalues_are_all_found(client):
    """Copies of one shape repeat every eigenvalue."""
    pair = blobs([[0, 0], [6, 0]], 100)
    points = np.vstack([pair + np.array([0, 64 * place]) for place in range(6)])
    result = client.cluster(points, method="self_tuning_spectral", n_clusters=12, scale="none")
    assert adjusted_rand_score(np.repeat(range(12), 100), result.labels) > 0.97


@pytest.mark.parametrize("method", SPECTRAL)
def test_coarsening_keeps_rings_and_a_small_cluster(client, method):
    rings, truth = make_circles(40_000, noise=0.04, factor=0.5, random_state=0)
    result = client.cluster(np.vstack([rings, blobs([[0, 0]], 400, 0.04)]), method=method, n_clusters=3)
    assert adjusted_rand_score(np.r_[truth, [2] * 400], result.labels) > 0.999


@pytest.mark.parametrize("method", PUBLISHED)
def test_many_rows_fit_the_estimate_whatever_the_threads(method):
    options, shares = parse_options(with_count(method, 9)), []
    threaded = cluster(MANY, options, Runner(3))
    tracemalloc.start()
    try:
        result = cluster(MANY, options, Runner(1, lambda stage, share: stage == "cluster" and shares.append(share)))
        peak = tracemalloc.get_traced_memory()[1] + MANY.nbytes
    finally:
        tracemalloc.stop()
    assert peak <= estimate_memory(*MANY.shape, 8, options, 1) <= 2 * peak
    assert adjusted_rand_score(np.repeat(range(9), 7000), result.labels) > 0.99
    np.testing.assert_array_equal(result.labels, threaded.labels)
    assert len(set(shares)) > 4


@pytest.mark.parametrize("method", PUBLISHED)
def test_a_method_stops_when_cancelled(method):
    shares = [0.0]

    def note(stage, share):
        shares.append(share if stage == "cluster" else 0)

    with pytest.raises(Cancelled):
        cluster(BLOBS, parse_options(with_count(method, 5)), Runner(1, note, lambda: shares[-1] > 0))
    assert 0 < shares[-1] < 1


def test_no_job_compiles_after_the_warm_up():
    script = """
import numpy as np
from numba.core.dispatcher import Dispatcher
from peakline_engine import Peakline, cluster, parse_options, warm_up
from peakline_engine.methods import METHODS
from tests.topics import topics

warm_up()
Dispatcher.compile = lambda kernel, signature: exit(f"{kernel} was not warm for {signature}")
points = np.random.default_rng(0).normal(size=(4500, 2)) + 9 * (np.arange(4500) % 15)[:, None]
for rows in (points, np.tile(points[:600], 8).astype(np.float32)):
    for method in METHODS:
        count = 16 if "spectral" in method else None
        cluster(rows, parse_options({"method": method, "n_clusters": count, "decision_graph": True}))
texts = topics(np.random.default_rng(0))[0]
for rows in (points, texts):
    Peakline().fit(rows, previous=Peakline().fit(rows[:-100])).recut(level=-1).assign(rows[:9] + 0.1)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
