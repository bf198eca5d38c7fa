"""What `auto` finds by itself, and its controls."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, f1_score

from peakline_client import InvalidArgument
from peakline_engine import Runner, fit, parse_options
from peakline_engine.methods.auto.density import measures
from peakline_engine.methods.shared import spread
from peakline_engine.methods.shared.rule import fitted_rule
from tests.shapes import BLOB_LABELS, BLOBS, blobs, embeddings, same_partition

RANDOM = np.random.default_rng(5)
PAIRS = blobs([[0, 0], [3.2, 0], [30, 0], [35, 0], [0, 30], [8, 30]], 300)


@pytest.mark.parametrize(
    ("points", "truth"),
    [
        make_moons(1500, noise=0.06, random_state=1),
        make_circles(1500, noise=0.04, factor=0.5, random_state=1),
        (blobs([[0, 0], [5, 0], [2.5, 4.5]], 500), np.repeat(range(3), 500)),
        (blobs(12 * np.indices((6, 6)).reshape(2, -1).T, 14), np.repeat(range(36), 14)),
        (blobs(RANDOM.normal(size=(20, 96)), 60, 0.6), np.repeat(range(20), 60)),
    ],
    ids=["moons", "rings", "touching blobs", "many tiny clusters", "wide rows"],
)
def test_it_finds_the_count_and_the_clusters(client, points, truth):
    result = client.cluster(points)
    assert len(result.sizes) == truth.max() + 1
    assert adjusted_rand_score(truth, result.labels) > 0.93


@pytest.mark.parametrize("shape", [(3000, 1), (3000, 2), (3000, 10)])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_one_cloud_is_one_cluster(client, draw, shape):
    result = client.cluster(getattr(np.random.default_rng(3), draw)(shape))
    assert len(result.sizes) == 1 and result.noise.mean() < 0.02


def test_background_is_noise(client):
    moons, _ = make_moons(3000, noise=0.04, random_state=2)
    noise = client.cluster(np.vstack([moons, np.random.default_rng(2).uniform(-2, 3, (300, 2))])).noise
    assert f1_score(np.arange(3300) >= 3000, noise) > 0.85


def test_the_tails_of_large_clean_blobs_are_not_noise(client):
    assert client.cluster(blobs(20 * np.indices((3, 3)).reshape(2, -1).T, 20_000)).noise.mean() < 0.001


@pytest.mark.parametrize("seed", range(3))
def test_wide_clusters_survive_the_noise_that_is_nearest_to_them(client, seed):
    points, truth = embeddings(seed, noise_share=0.15)
    noise = client.cluster(points).noise
    assert noise[truth < 0].mean() > 0.9
    assert max(noise[truth == label].mean() for label in range(truth.max() + 1)) < 0.1


def test_the_fitted_rules_read_the_measures_in_their_order():
    assert fitted_rule("evidence").names == list(measures.NAMES)
    assert fitted_rule("noise").names == list(spread.NAMES)


def test_a_higher_resolution_only_divides_clusters(client):
    results = [client.cluster(PAIRS, resolution=value) for value in (0.01, 1, 100)]
    assert len(results[0].sizes) < len(results[1].sizes) < len(results[2].sizes)
    for coarse, fine in pairwise(results):
        assert len(set(zip(coarse.labels, fine.labels, strict=True))) == len(fine.sizes)


@settings(max_examples=15)
@given(st.integers(1, 60))
def test_a_given_count_is_met_on_a_disconnected_graph(client, count):
    assert len(client.cluster(BLOBS[::10], n_clusters=count).sizes) == count


def test_groups_under_the_least_size_are_noise(client):
    points = np.vstack([BLOBS, blobs([[60, 60]], 40)])
    assert client.cluster(points).sizes.tolist() == [300, 300, 300, 40]
    result = client.cluster(points, min_cluster_size=41)
    assert len(result.sizes) == 3 and result.noise[900:].all()
    assert same_partition(result.labels[:900], BLOB_LABELS)


def test_rows_farther_apart_than_the_limit_are_not_linked(client):
    line = np.r_[np.arange(100), np.arange(100) + 100.2][:, None]
    assert len(client.cluster(line).sizes) == 1
    assert same_partition(client.cluster(line, max_link_distance=1.1).labels, line[:, 0] > 100)


def test_small_groups_beyond_the_link_limit_join_no_cluster(client):
    line, options = np.array([0, 1, 2, 500, 501, 502, 1000, 1001])[:, None], {"max_link_distance": 5}
    result = client.cluster(line, noise_sensitivity=0, **options)
    assert same_partition(result.labels, line[:, 0] // 500) and not result.noise.any()
    result = client.cluster(line, noise_sensitivity=0, min_cluster_size=3, **options)
    assert result.members.tolist() == [3, 3] and result.noise.tolist() == [False] * 6 + [True] * 2
    piled = client.cluster(np.vstack([line, [[2000]] * 50]), noise_sensitivity=0, **options)
    assert piled.members.tolist() == [50, 3, 3, 2] and len(piled.linkage) == 3


def test_a_link_limit_suits_neighbours_that_are_found_one_way_only():
    points = blobs(8 * np.random.default_rng(1).normal(size=(20, 40)), 250)
    model = fit(points, parse_options({"max_link_distance": 6, "search": "approximate"}), Runner())
    assert np.isfinite(model.hierarchy["strengths"]).all()


@pytest.mark.parametrize("other", ["resolution", "max_link_distance"])
def test_options_that_set_the_count_conflict(client, other):
    with pytest.raises(InvalidArgument, match=f"n_clusters conflicts with {other}"):
        client.cluster(BLOBS, n_clusters=3, **{other: 2})
