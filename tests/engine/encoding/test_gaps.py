"""A row is placed by the cells that it has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from peakline_client import InvalidArgument
from peakline_engine import Peakline
from peakline_engine.methods import METHODS
from tests.service.refusals import refusal
from tests.shapes import same_partition


def with_gaps(rows, columns, share, seed=0):
    """Three blobs that every column tells apart."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=rows)
    points = 15.0 * random.permuted(np.tile(np.arange(3), (columns, 1)), axis=1).T[truth]
    points += random.normal(size=points.shape)
    points[random.random(points.shape) < share] = np.nan
    return points, truth


@settings(max_examples=12)
@given(st.sampled_from([600, 5000]), st.integers(2, 30), st.sampled_from([0.01, 0.1, 0.25]), st.integers(0, 99))
def test_gaps_form_no_clusters(client, rows, columns, share, seed):
    points, truth = with_gaps(rows, columns, share, seed)
    result, gaps = client.cluster(points), np.isnan(points)
    assert len(result.sizes) == 3 and adjusted_rand_score(truth[~result.noise], result.labels[~result.noise]) > 0.98
    assert result.noise[gaps.all(axis=1)].all() and result.noise[~gaps.all(axis=1)].mean() < 0.05
    assert result.incomplete_rows == gaps.any(axis=1).sum()
    assert [column.missing for column in result.columns] == gaps.sum(axis=0).tolist()
    np.testing.assert_array_equal(result.centres, points[result.centre_rows])


def test_many_rows_that_share_few_donors_form_no_sheets(client):
    points, truth = with_gaps(150_000, 3, 0.1)
    result = client.cluster(points)
    assert len(result.sizes) == 3 and adjusted_rand_score(truth, result.labels) > 0.99


def test_a_group_that_always_lacks_a_column_is_found(client):
    points, truth = with_gaps(900, 3, 0)
    points[truth == 1, 0] = np.nan
    assert adjusted_rand_score(truth, client.cluster(points).labels) > 0.99


def test_an_empty_column_changes_nothing(client):
    points, truth = with_gaps(900, 2, 0)
    result = client.cluster(np.column_stack([points, np.full(900, np.nan)]))
    assert same_partition(result.labels, truth) and result.columns[2].treatment == "ignored"
    assert result.unplaced_rows == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_row_with_too_little_to_go_on_is_noise(client, method):
    points, _ = with_gaps(600, 12, 0)
    points[0], points[1, 1:], points[2, 6:] = np.nan, np.nan, np.nan
    result = client.cluster(points, method=method, n_clusters=3, noise_sensitivity=0)
    assert np.flatnonzero(result.noise).tolist() == [0, 1] and not result.confidence[:2].any()
    assert (result.incomplete_rows, result.unplaced_rows) == (3, 2) and result.confidence[2] < 0.7


def test_a_place_without_a_coordinate_is_noise(client):
    places = with_gaps(600, 2, 0)[0] / 100 + [48, 11]
    places[3, 0] = places[7, 1] = np.nan
    result = client.cluster(places, metric="haversine", noise_sensitivity=0)
    assert np.flatnonzero(result.noise).tolist() == [3, 7] and len(result.sizes) == 3


def test_embeddings_take_gaps_and_absent_vectors(client):
    points, truth = with_gaps(600, 128, 0.02)
    points[5] = np.nan
    result = client.cluster((points - 15).astype("f4"), metric="cosine")
    assert result.noise[5] and result.unplaced_rows == 1
    assert same_partition(np.delete(result.labels, 5), np.delete(truth, 5))


def test_order_chunks_and_weights_change_no_label(client):
    points, _ = with_gaps(700, 5, 0.15)
    order, weights = np.random.default_rng(1).permutation(700), 1 + np.arange(700) % 3
    whole = client.cluster(points, sample_weight=weights)
    shuffled = client.cluster(np.array_split(points[order], 9), sample_weight=weights[order])
    copied = client.cluster(np.repeat(points, weights, axis=0))
    assert np.array_equal(whole.labels[order], shuffled.labels)
    assert np.array_equal(whole.labels.repeat(weights), copied.labels)


def test_new_rows_may_have_gaps_although_the_fit_had_none():
    points, _ = with_gaps(900, 4, 0)
    fitted, new = Peakline().fit(points), points + 0.01
    new[::2, :2], new[1] = np.nan, np.nan
    predicted = fitted.predict(new)
    assert predicted[1] == -1 and np.mean(predicted == fitted.labels_) > 0.97


def test_fitted_rows_with_gaps_keep_their_answer():
    points, _ = with_gaps(900, 3, 0.3)
    fitted = Peakline().fit(points)
    for model in fitted, fitted.recut(n_clusters=2):
        labels, noise, confidence = model.assign(points)
        assert np.array_equal(labels, model.result_.labels) and np.array_equal(noise, model.result_.noise)
        assert np.array_equal(confidence, model.confidence_)


def test_gaps_can_be_refused_and_infinity_always_is(client):
    points, _ = with_gaps(60, 2, 0)
    points[4, 1] = np.nan
    error = refusal(InvalidArgument, client.cluster, points, missing="refuse")
    assert error.reason == "NOT_FINITE" and "row 4, column 1" in error.message
    points[9, 0] = np.inf
    assert "row 9, column 0 is infinity" in refusal(InvalidArgument, client.cluster, points).message
    assert refusal(InvalidArgument, client.cluster, np.full((20, 2), np.nan)).reason == "NO_ROWS"


@pytest.mark.parametrize("rows", [600, 40_000])
@pytest.mark.parametrize("share", [0.01, 0.1, 0.35, 0.6])
def test_a_mostly_empty_column_makes_no_clusters(client, rows, share):
    (points, truth), random = with_gaps(rows, 2, 0), np.random.default_rng(1)
    seldom = np.where(random.random(rows) < share, random.normal(0, 3, rows), np.nan)
    assert adjusted_rand_score(truth, client.cluster(np.column_stack([points, seldom])).labels) > 0.98


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from(["standard", "minmax", "auto", "cosine"]))
def test_values_of_any_size_among_gaps_get_a_valid_result(seed, option):
    random = np.random.default_rng(seed)
    sizes = random.choice([-1, 1], 8) * 10.0 ** random.choice([-300, -30, 0, 0, 30, 300], 8)
    points = random.choice(sizes, (50, 3)) * random.random((50, 3)) ** random.choice([0, 1, 9], 3)
    points[random.random(points.shape) < 0.1] = np.nan
    result = Peakline(**{"metric" if option == "cosine" else "scale": option}).fit(points).result_
    assert np.isfinite(result.confidence).all() and sum(column.weight for column in result.columns) == pytest.approx(1)
    assert np.array_equal(result.labels[result.centre_rows], range(len(result.sizes)))
    assert option != "cosine" or (result.radii <= 2.001).all()
