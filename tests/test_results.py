"""What a result tells beyond its labels."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

from peakline_engine.methods import METHODS
from tests.shapes import BLOBS, blobs, same_partition


def test_representatives_are_typical_distinct_members(client):
    result = client.cluster(np.vstack([BLOBS, np.full((200, 2), 90)]))
    np.testing.assert_array_equal(result.representatives[:, 0], result.centre_rows)
    np.testing.assert_array_equal(result.labels[result.representatives].T, [range(4)] * 5)
    assert [len(set(rows)) for rows in result.representatives] == [5, 5, 5, 1]
    assert np.linalg.norm(BLOBS[result.representatives[:3]] - result.centres[:3, None], axis=2).max() < 3


def test_linkage_joins_the_nearer_clusters_first(client):
    centres = np.array([[0, 0], [7, 0], [200, 0], [207, 0]])
    result = client.cluster(blobs(centres, [300, 500, 400, 200]))
    assert is_valid_linkage(result.linkage) and is_monotonic(result.linkage)
    assert same_partition(fcluster(result.linkage, 2, "maxclust"), result.centres[:, 0] > 100)


@pytest.mark.parametrize("method", METHODS)
def test_confidence_is_lower_between_clusters(client, method):
    points = blobs([[0, 0], [6, 0]], 1000)
    confidence = client.cluster(points, method=method, n_clusters=None if "natural" in method else 2).confidence
    assert 0 <= confidence.min() <= confidence.max() <= 1
    assert confidence[np.abs(points[:, 0] - 3) < 0.5].mean() < confidence[np.abs(points[:, 0]) < 0.5].mean()


def test_clusters_are_ordered_by_their_members(client):
    halo = np.random.default_rng(1).uniform([160, -40], [240, 40], (90, 2))
    result = client.cluster(np.vstack([blobs([[0, 0]], 330), blobs([[200, 0]], 300, seed=1), halo]))
    assert result.sizes.tolist() == [330, 390]
    assert result.members.tolist() == np.bincount(result.labels[~result.noise]).tolist()


@pytest.mark.parametrize("chunked", [False, True])
def test_rows_that_are_all_noise_make_no_cluster(client, chunked):
    result = client.cluster(iter(np.array_split(BLOBS, 3)) if chunked else BLOBS, max_link_distance=1e-6)
    assert result.noise.all() and set(result.labels) == {-1} and not result.confidence.any()
    assert (result.centres.shape, result.representatives.shape, result.linkage.shape) == ((0, 2), (0, 5), (0, 4))
    for name in ("centre_rows", "sizes", "members", "weights", "radii"):
        assert getattr(result, name).shape == (0,)
        assert getattr(result, name).dtype == getattr(client.cluster(BLOBS), name).dtype


def test_a_cluster_without_members_is_not_reported(client):
    grid = np.indices((20, 20)).reshape(2, -1).T + 100.0  # one density, so all of it is noise at once
    points = np.vstack([BLOBS, grid])
    assert len(client.cluster(points).sizes) == 4
    result = client.cluster(points, noise_sensitivity=4)
    assert result.noise[900:].all() and not result.confidence[900:].any()
    assert len(result.members) == 3 and result.members.min() > 0 and result.sizes.sum() == len(points)
    assert is_valid_linkage(result.linkage) and result.linkage[:, 3].tolist() == [2, 3]
    assert client.cluster(points, noise_sensitivity=4, n_clusters=4).members[3] == 0


@pytest.mark.parametrize("method", METHODS)
def test_noise_has_a_low_confidence(client, method):
    points = np.vstack([BLOBS, [[60, 60]]])
    result = client.cluster(points, method=method, n_clusters=3)
    assert result.noise[-1] and result.confidence[result.noise].max() <= 0.25


def test_noise_sensitivity_orders_the_flags(client):
    points = np.vstack([BLOBS, np.random.default_rng(1).uniform(-10, 30, (60, 2))])
    none, usual, keen = (client.cluster(points, noise_sensitivity=value).noise.sum() for value in (0, 1, 4))
    assert 0 == none < usual < keen


def test_auto_scale_notices_mixed_units(client):
    points, truth = load_wine(return_X_y=True)
    result = client.cluster(points)
    assert result.chosen["scale"] == "standard"
    assert adjusted_rand_score(truth, result.labels) > 0.75
    ages_and_incomes = blobs([[30, 40], [60, 40]], 200, 3) * [1, 1000]
    assert client.cluster(ages_and_incomes).sizes.tolist() == [200, 200]


@pytest.mark.parametrize(
    "points",
    [
        blobs([[100 * place, 0] for place in range(60)], 40),
        load_digits().data,
        blobs(np.eye(384)[:4], 100, 0.1) * np.r_[100, 50, np.ones(382)],
    ],
    ids=["coordinates along a line", "pixels", "embeddings with two wide columns"],
)
def test_auto_scale_leaves_one_unit_alone(client, points):
    assert client.cluster(points).chosen["scale"] == "none"
