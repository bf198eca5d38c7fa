import numpy as np
import pytest
from sklearn.metrics.pairwise import haversine_distances

from peakline_engine import Peakline
from tests.shapes import BLOBS, blobs

CENTRES = np.random.default_rng(3).normal(size=(8, 64))
CASES = {
    "narrow": (lambda seed: blobs([[0, 0], [20, 0], [0, 20]], 300, seed=seed), {}),
    "mixed units": (lambda seed: blobs([[0, 0], [20, 0], [0, 20]], 300, seed=seed) * [1, 1e6], {}),
    "globe": (lambda seed: blobs([[10, 179], [50, 3]], 300, 0.1, seed), {"metric": "haversine"}),
    "wide": (lambda seed: blobs(CENTRES, 100, 0.4, seed), {}),
    "approximate": (lambda seed: blobs(CENTRES, 100, 0.4, seed), {"metric": "cosine", "search": "approximate"}),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    draw, options = CASES[request.param]
    return draw, Peakline(**options).fit(draw(0))


def test_a_fitted_row_gets_its_fitted_answer_in_any_batch(case):
    draw, fitted = case
    np.testing.assert_array_equal(fitted.predict(draw(0)), fitted.labels_)
    mixed = fitted.assign(np.vstack([draw(1)[:5], draw(0)[::-7]]))
    np.testing.assert_array_equal(mixed.labels[5:], fitted.result_.labels[::-7])
    np.testing.assert_array_equal(mixed.confidence[5:], fitted.confidence_[::-7])


def test_new_rows_join_their_clusters(case):
    draw, fitted = case
    labels, noise, confidence = fitted.assign(draw(1))
    np.testing.assert_array_equal(labels, fitted.result_.labels)
    assert noise.mean() < 0.05
    assert 0 <= confidence.min() <= confidence.max() <= 1


def test_a_row_far_from_all_clusters_is_noise(case):
    draw, fitted = case
    far = -draw(0)[[0, -1]].mean(axis=0, keepdims=True)
    assert fitted.predict(far).tolist() == [-1]
    assert fitted.assign(far).confidence[0] < np.median(fitted.confidence_)


def test_far_in_a_constant_column_or_beyond_float32_is_noise():
    fitted = Peakline().fit(np.c_[BLOBS, np.ones(900)])
    assert (fitted.predict([[0, 0, 1], [0, 0, 100], [1e300, 0, 1]]) == -1).tolist() == [False, True, True]


def test_changing_the_input_afterwards_changes_no_prediction():
    points = CASES["wide"][0](0)
    fitted, queries = Peakline().fit(points), points + 0.01
    points[:] = 0
    np.testing.assert_array_equal(fitted.assign(queries).labels, fitted.result_.labels)


@pytest.mark.parametrize("sensitivity", [0, 1])
def test_no_row_is_accepted_beyond_the_link_limit(sensitivity):
    places = blobs([[48, 2]], 300, 0.003)
    fitted = Peakline(metric="haversine", max_link_distance=200, noise_sensitivity=sensitivity).fit(places)
    queries = blobs([[48, 2]], 3000, 0.006, seed=1)
    labels = fitted.predict(queries)
    metres = 6_371_008.8 * haversine_distances(np.radians(queries), np.radians(places))
    to_own_members = np.where(fitted.labels_ == labels[:, None], metres, np.inf).min(axis=1)
    assert 150 < to_own_members[labels >= 0].max() <= 200.001


def test_without_clusters_every_row_is_noise():
    fitted = Peakline(max_link_distance=1e-6).fit(BLOBS, sample_weight=np.arange(900) > 0)
    assert fitted.n_clusters_ == 0 and set(fitted.result_.labels) == {-1}
    labels, noise, confidence = fitted.assign([BLOBS[1], [5, 5]])
    assert (labels.tolist(), noise.tolist(), confidence.tolist()) == ([-1, -1], [True, True], [0, 0])
