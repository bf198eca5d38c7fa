"""With `previous`, borderline choices go as they went before, and real change comes through."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakline_engine import Peakline
from tests.shapes import blobs
from tests.topics import directions, topics

TOPICS, TOPIC, _ = topics(np.random.default_rng(0))
TOPICS += 0.9 * directions(np.random.default_rng(1), *TOPICS.shape)


def ids(fitted):
    return np.where(fitted.labels_ < 0, -1, fitted.cluster_ids_[fitted.labels_])


def kinds(fitted):
    return sorted(change.kind for change in fitted.changes_)


def test_ids_last_while_the_rows_grow():
    points = np.random.default_rng(0).permutation(TOPICS)
    earlier = Peakline(metric="cosine").fit(points[:1200])
    for rows in (1320, 1450, 1600, 1760):
        later = Peakline(metric="cosine").fit(points[:rows], previous=earlier)
        assert np.mean(ids(later)[: len(earlier.labels_)] != ids(earlier)) < 0.03
        assert "born" not in kinds(later)
        earlier = later


def test_a_borderline_split_goes_as_it_went_before():
    samples = [blobs([[0, 0], [3.0, 0], [30, 0]], 300, seed=seed) for seed in range(12)]
    fresh = [Peakline().fit(sample) for sample in samples]
    assert {fitted.n_clusters_ for fitted in fresh} == {2, 3}
    for sample, earlier in zip(samples, fresh, strict=True):
        moved = np.vstack([sample[::20] + 0.3, np.delete(sample, np.s_[::20], axis=0)])
        assert Peakline().fit(moved, previous=earlier).changes_ == []


@pytest.mark.parametrize("topic", [0, 7, 15])
def test_a_new_topic_is_born(topic):
    old, new = TOPICS[topic != TOPIC], TOPICS[topic == TOPIC][:60]
    later = Peakline(metric="cosine").fit(np.vstack([old, new]), previous=Peakline(metric="cosine").fit(old))
    (born,) = [change.cluster_id for change in later.changes_ if change.kind == "born"]
    assert np.mean(ids(later)[len(old) :] == born) > 0.8


def test_real_change_comes_through():
    ends, far = blobs([[0, 0], [9, 0]], 500), blobs([[0, 40], [40, 40]], 500, seed=1)
    bridge = np.random.default_rng(2).normal([4.5, 0], [2.5, 1], (6000, 2))
    apart, joined = np.vstack([ends, far[:500]]), np.vstack([ends, bridge, far[500:]])
    later = Peakline().fit(joined, previous=Peakline().fit(apart))
    assert kinds(later) == ["born", "died", "merged"]
    assert kinds(Peakline().fit(apart, previous=later)) == ["born", "died", "split"]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([2, 6, 40]))
def test_the_same_rows_change_nothing_and_keep_nested_levels(seed, columns):
    points = blobs(np.random.default_rng(seed).normal(0, 12 / columns**0.5, (6, columns)), 60, seed=seed)
    earlier = Peakline().fit(points)
    later = Peakline().fit(points, previous=earlier)
    assert later.changes_ == []
    assert np.mean(ids(later) != ids(earlier)) < 0.02
    coarsest, finest = (later.recut(level=level).result_.labels for level in (0, -1))
    assert len(np.unique([coarsest, finest], axis=1).T) == len(np.unique(finest))


@pytest.mark.parametrize("columns", [2, 8, 64])
def test_a_cluster_that_drifts_keeps_its_id(columns):
    centres = 30 * np.eye(columns)[:2]
    old = blobs(centres, 600)
    new = blobs(centres[:1] + 2 * np.eye(columns)[-1], 200, seed=1)
    assert Peakline().fit(np.vstack([old, new]), previous=Peakline().fit(old)).changes_ == []
