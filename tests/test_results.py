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
