"""Each method agrees with its formulas worked out on the full distance matrix."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from peakline_engine import Runner, parse_options
from peakline_engine.pipeline import fit
from tests.engine.methods import dense
from tests.shapes import blobs, same_partition

seeds = st.integers(0, 10**6)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Threads only slow down matrices this small."""
    with threadpool_limits(1):
        yield


def in_graph_order(points):
    """So that both sides break ties alike."""
    return points[fit(points, parse_options({"method": "density_peaks", "scale": "none"}), Runner(1)).points.rows]


def mixture(seed, most_rows=60):
    """Four blobs that often touch."""
    random = np.random.default_rng(seed)
    columns = random.choice([2, 3, 5])
    centres = random.normal(size=(4, columns)) * 6 / columns**0.5
    return in_graph_order(blobs(centres, random.integers(most_rows // 2, most_rows, 4), seed=seed))


def assert_same_peaks(result, expected):
    assert same_partition(result.labels, expected["labels"])
    assert set(result.centre_rows) == set(expected["centres"])
    np.testing.assert_allclose(result.density, expected["density"], atol=1e-9)
    np.testing.assert_allclose(result.separation, expected["separation"], rtol=1e-6)


@settings(max_examples=20)
@given(seed=seeds, kernel=st.sampled_from(["gaussian", "cutoff"]), most_copies=st.sampled_from([1, 3]))
def test_density_peaks(client, seed, kernel, most_copies):
    points = mixture(seed)
    weights = np.random.default_rng(seed).integers(1, most_copies + 1, len(points))
    options = {"kernel": kernel, "scale": "none", "decision_graph": True, "sample_weight": 0.3 * weights}
    result = client.cluster(points, method="density_peaks", **options)
    expected = dense.density_peaks(dense.Rows(points), kernel, weights)
    assert_same_peaks(result, expected)
    np.testing.assert_array_equal(result.border, expected["border"])


@settings(max_examples=20)
@given(seed=seeds)
def test_natural_peaks(client, seed):
    rows = dense.Rows(mixture(seed))
    result = client.cluster(rows.points, method="natural_peaks", decision_graph=True)
    assert_same_peaks(result, dense.natural_peaks(rows))
    assert result.chosen["natural_eigenvalue"] == rows.natural_eigenvalue()
    assert result.chosen["cutoff_distance"] == rows.radius(0.02)


@pytest.mark.parametrize("seed", range(10))
def test_natural_graph(client, seed):
    points = mixture(seed)
    result = client.cluster(points, method="natural_graph", scale="none")
    expected = dense.natural_graph(dense.Rows(points))
    assert same_partition(result.labels, expected["labels"])
    assert np.mean(result.border == expected["border"]) > 0.97  # two runs of k-means may settle a few rows apart


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("most_rows", [50, 160], ids=["direct solver", "iterative solver"])
def test_self_tuning_spectral(client, seed, most_rows):
    points = mixture(seed, most_rows)
    result = client.cluster(points, method="self_tuning_spectral", n_clusters=4, scale="none")
    expected = dense.self_tuning_spectral(dense.Rows(points), 4)
    assert adjusted_rand_score(result.labels, expected["labels"]) > 0.98
    assert result.chosen["fitness"] == pytest.approx(expected["fitness"], rel=0.01)


@pytest.mark.parametrize(("seed", "most_rows"), [*((seed, 50) for seed in range(8)), (8, 160), (9, 160)])
def test_adaptive_spectral(client, seed, most_rows):
    points = mixture(seed, most_rows)
    result = client.cluster(points, method="adaptive_spectral", scale="none")
    expected = dense.adaptive_spectral(dense.Rows(points))
    assert same_partition(result.labels, expected["labels"])
    assert result.chosen["neighbours"] == expected["neighbours"]
    assert result.chosen["fitness"] == pytest.approx(expected["fitness"], rel=0.01)


@pytest.mark.parametrize("method", ["auto", "density_peaks"])
@pytest.mark.parametrize("columns", [2, 20])
def test_separation_is_exact_where_no_listed_neighbour_is_denser(client, method, columns):
    points = in_graph_order(blobs(100 * np.random.default_rng(1).normal(size=(16, columns)), 260))
    result = client.cluster(points, method=method, decision_graph=True)
    _, _, separation = dense.Rows(points).peaks(result.density)
    np.testing.assert_allclose(result.separation, separation, rtol=1e-5)


def test_self_tuning_spectral_caps_its_cut_off(client):
    points = blobs([[0, 0], [20, 0]], 4000)
    options = {"method": "self_tuning_spectral", "n_clusters": 2, "scale": "none"}
    for share, expected in ((0.002, 16), (0.025, 62.5)):  # half of the 125 listed neighbours
        radius = client.cluster(points, pair_share=share, **options).chosen["cutoff_distance"]
        within = KDTree(points).query_ball_point(points, radius, return_length=True) - 1
        assert within.mean() == pytest.approx(expected, rel=0.25)
