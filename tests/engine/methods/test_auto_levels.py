"""The one hierarchy behind levels, counts, resolutions and the linkage."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, is_valid_linkage
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from peakline_client import InvalidArgument
from peakline_engine import Peakline
from tests.shapes import BLOBS, blobs, same_partition
from tests.topics import directions, near_copies, topics

TOPICS, TOPIC, THEME = topics(np.random.default_rng(0))


def assert_nested(coarse, fine):
    members = ~(coarse.noise | fine.noise)
    pairs = set(zip(coarse.labels[members], fine.labels[members], strict=True))
    assert len(pairs) == len(set(fine.labels[members]))


@pytest.mark.parametrize("columns", [64, 400])
def test_near_copies_inside_larger_groups_are_two_levels(client, columns):
    random, person = np.random.default_rng(columns), np.repeat(range(5), 12)
    photos = directions(random, 5, columns)[person] + 0.7 * directions(random, 60, columns)
    points, photo = near_copies(photos, random.integers(4, 11, 60), random)
    levels = client.cluster(points, metric="cosine").levels
    for count, truth in ((5, person[photo]), (60, photo)):
        assert same_partition(client.cluster(points, metric="cosine", level=levels.index(count)).labels, truth)


def test_a_few_near_copies_among_topics_are_the_last_level(client):
    random = np.random.default_rng(1)
    copies, original = near_copies(TOPICS[::30], 2, random)
    points = np.vstack([TOPICS, copies])
    assert adjusted_rand_score(TOPIC, client.cluster(points).labels[: len(TOPIC)]) > 0.85
    finest = client.cluster(points, level=-1)
    assert finest.members[finest.labels[len(TOPIC) :]].tolist() == [3] * len(copies)
    assert finest.noise.mean() > 0.8
    assert same_partition(finest.labels[len(TOPIC) :], original)


def test_a_smaller_count_gives_broader_themes(client):
    assert adjusted_rand_score(THEME, client.cluster(TOPICS, n_clusters=4).labels) > 0.9


def test_a_smaller_count_does_more_than_peel_off_the_clearest_topics(client):
    random, topic = np.random.default_rng(3), np.repeat(range(16), 120)
    clearness = np.where(topic < 4, 0.62, 0.48)[:, None]
    points = clearness * directions(random, 16, 128)[topic] + directions(random, len(topic), 128)
    assert client.cluster(points, metric="cosine", n_clusters=4).sizes.max() < len(points) / 2


def test_a_smaller_count_shares_out_far_groups_evenly(client):
    points = blobs(20 * directions(np.random.default_rng(2), 24, 50), 60)
    assert client.cluster(points, n_clusters=4).sizes.max() <= len(points) / 2


def rows_of(kind, random):
    if kind == "topics":
        return topics(random, 3, 3, 40, 48)[0]
    if kind == "copies":
        return near_copies(topics(random, 2, 3, 25, 48)[0], random.integers(1, 4, 150), random)[0]
    columns = random.integers(1, 7)
    points = blobs(random.uniform(0, 30, (random.integers(1, 15), columns)), random.integers(3, 80))
    return np.vstack([points, random.uniform(0, 30, (len(points) * (kind == "ground"), columns))])


@settings(max_examples=40)
@given(st.sampled_from(["topics", "copies", "blobs", "ground"]), st.integers(0, 10_000))
def test_levels_are_nested_and_match_their_counts(kind, seed):
    points = rows_of(kind, np.random.default_rng(seed))
    fitted = Peakline().fit(points)
    levels = fitted.result_.levels
    assert 1 <= len(levels) <= 5 and levels == sorted(set(levels))
    results = [fitted.recut(level=level).result_ for level in range(len(levels))]
    assert [(len(result.sizes), result.level) for result in results] == list(zip(levels, range(5), strict=False))
    np.testing.assert_array_equal(results[fitted.result_.level].labels, fitted.result_.labels)
    np.testing.assert_array_equal(Peakline(level=-1).fit(points).result_.labels, results[-1].labels)
    for coarse, fine in pairwise(results):
        assert_nested(coarse, fine)
    for count, result in zip(levels, results, strict=True):
        np.testing.assert_array_equal(fitted.recut(n_clusters=count).result_.labels, result.labels)


@pytest.mark.parametrize("points", [TOPICS, blobs(6 * np.indices((4, 4)).reshape(2, -1).T, 80)], ids=["wide", "narrow"])
def test_the_linkage_has_no_ties_and_agrees_with_every_count(points):
    fitted = Peakline(noise_sensitivity=0).fit(points)
    result = fitted.result_
    assert is_valid_linkage(result.linkage) and (np.diff(result.linkage[:, 2]) > 0).all()
    for count in range(2, fitted.n_clusters_):
        merged = fcluster(result.linkage, count, "maxclust")[result.labels]
        assert same_partition(fitted.recut(n_clusters=count).labels_, merged)


def test_confidence_ranks_errors_at_a_cut_finer_than_the_default():
    points, truth = blobs([[0, 0], [2.4, 0], [30, 0]], 1500), np.repeat(range(3), 1500)
    fitted = Peakline(resolution=0.001).fit(points)
    assert fitted.n_clusters_ == 2
    finer = fitted.recut(n_clusters=3).result_
    usual = np.array([np.bincount(finer.labels[truth == group]).argmax() for group in range(3)])
    assert roc_auc_score(finer.labels == usual[truth], finer.confidence) > 0.6


def test_a_recut_is_a_fitted_estimator_and_leaves_the_first_alone():
    fitted = Peakline(n_clusters=16).fit(TOPICS)
    themes = fitted.recut(level=0)
    assert (themes.level, themes.n_clusters, fitted.level, fitted.n_clusters_) == (0, None, None, 16)
    np.testing.assert_array_equal(themes.predict(TOPICS), themes.labels_)


def test_a_cut_between_levels_has_no_position(client):
    assert client.cluster(BLOBS, n_clusters=7).level is None


def test_a_missing_level_is_refused_with_those_that_exist(client):
    with pytest.raises(InvalidArgument, match=r"level is 4, but the levels here have \[.*3\] clusters"):
        client.cluster(BLOBS, level=4)


@pytest.mark.parametrize("other", ["n_clusters", "resolution"])
def test_a_level_conflicts_with_other_counts(client, other):
    with pytest.raises(InvalidArgument, match=f"level conflicts with {other}"):
        client.cluster(BLOBS, level=0, **{other: 2})
