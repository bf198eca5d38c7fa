"""Stability, confidence, and the noise flags of new rows."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from peakline_engine import Peakline
from tests.shapes import blobs
from tests.topics import directions, topics

TOPICS, TOPIC, _ = topics(np.random.default_rng(0))


def test_clusters_that_touch_are_less_stable_than_one_that_stands_apart(client):
    result = client.cluster(blobs([[0, 0], [3.6, 0], [40, 0]], 600), n_clusters=3)
    apart = result.labels[-1]
    assert result.stability[apart] > 0.95
    assert np.delete(result.stability, apart).max() < result.stability[apart] - 0.02
    assert result.has_structure


@pytest.mark.parametrize("columns", [2, 50])
def test_one_cloud_has_no_structure(client, columns):
    assert not client.cluster(np.random.default_rng(0).normal(size=(2000, columns))).has_structure


@pytest.mark.parametrize("options", [{}, {"n_clusters": 4}])
def test_plain_clusters_are_sure_even_where_another_is_cut_without_cause(client, options):
    result = client.cluster(blobs([[0, 0], [30, 0], [0, 30]], 1000), **options)
    whole = np.isin(result.labels, np.flatnonzero(result.sizes == 1000))
    assert np.median(result.confidence[whole]) > 0.9


def test_confidence_ranks_errors_among_fitted_and_new_rows():
    points = TOPICS + 1.2 * directions(np.random.default_rng(1), *TOPICS.shape)
    fitted = Peakline(metric="cosine").fit(points[::2])
    commonest = np.array(
        [np.bincount(TOPIC[::2][fitted.result_.labels == c]).argmax() for c in range(fitted.n_clusters_)]
    )
    for half in (0, 1):
        labels, _, confidence = fitted.assign(points[half::2])
        assert roc_auc_score(commonest[labels] == TOPIC[half::2], confidence) > 0.65


def test_rows_of_other_topics_are_flagged_and_more_of_the_same_are_not():
    known = TOPIC < 12
    fitted = Peakline(metric="cosine").fit(TOPICS[known][::2])
    assert fitted.assign(TOPICS[known][1::2]).noise.mean() < 0.06
    strangers = fitted.assign(topics(np.random.default_rng(1))[0])
    assert strangers.noise.mean() > 0.95
    assert strangers.confidence[strangers.noise].max() <= 0.25


def test_a_near_copy_of_a_lonely_member_is_not_flagged():
    fitted = Peakline(metric="cosine").fit(TOPICS)
    copies = TOPICS + 0.05 * directions(np.random.default_rng(1), *TOPICS.shape)
    np.testing.assert_array_equal(fitted.predict(copies), fitted.labels_)


@pytest.mark.parametrize("columns", [2, 5])
def test_the_rim_of_a_blob_in_few_columns_is_not_flagged(columns):
    centres = 20 * np.eye(columns)[:2]
    assert Peakline().fit(blobs(centres, 1500)).assign(blobs(centres, 1500, seed=1)).noise.mean() < 0.015
