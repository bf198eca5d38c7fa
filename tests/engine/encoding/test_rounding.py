"""Columns of whole numbers, whose steps are no valleys."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from peakline_engine import Peakline, Runner, fit, parse_options, recut
from tests.shapes import blobs

BELL = [100, 400, 900, 900, 400, 100]
KINDS = np.arange(30_000) % 3
PEOPLE = np.random.default_rng(0).normal([[25, 30_000], [45, 90_000], [68, 40_000]], [3, 6000], (10_000, 3, 2))
PEOPLE = PEOPLE.reshape(-1, 2)
AGES, INCOMES = PEOPLE[:, 0].round(), PEOPLE[:, 1]
TABLE = np.column_stack([AGES, INCOMES])


def lines(heights, rows):
    return np.column_stack([np.concatenate([np.linspace(0, 3, count) for count in rows]), np.repeat(heights, rows)])


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (TABLE, {}),
        (TABLE, {"scale": "minmax"}),
        (((TABLE - TABLE.mean(axis=0)) / TABLE.std(axis=0)).astype(np.float32), {}),
        (np.column_stack([np.log(AGES), INCOMES]), {}),
        (np.column_stack([np.where(np.arange(len(AGES)) % 300 == 1, 45.37, AGES), INCOMES]), {}),
        (np.column_stack([AGES, INCOMES.round(-2)]), {}),
    ],
    ids=["ages", "a named scale", "scaled already", "logarithms", "a filled-in mean", "both rounded"],
)
def test_a_rounded_column_does_not_split_clusters(client, points, options):
    result = client.cluster(points, **options)
    assert len(result.sizes) == 3 and result.chosen["unrounded"]
    assert adjusted_rand_score(KINDS, result.labels) > 0.99


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0.2, 1.5))
def test_any_step_keeps_the_clusters_whatever_the_order(client, seed, step):
    random = np.random.default_rng(seed)
    points = random.normal(size=(6000, 2)) + 12 * KINDS[:6000, None]
    points[:, 0] = np.round(points[:, 0] / step) * step
    order = random.permutation(len(points))
    result, shuffled = client.cluster(points), client.cluster(points[order])
    assert adjusted_rand_score(KINDS[:6000], result.labels) > 0.95
    np.testing.assert_array_equal(shuffled.labels, result.labels[order])
    np.testing.assert_array_equal(shuffled.confidence, result.confidence[order])


@pytest.mark.parametrize(
    ("heights", "rows", "options", "count"),
    [
        (range(6), BELL, {}, 1),
        (range(6), BELL, {"keep_steps": True}, 6),
        (range(6), BELL, {"max_link_distance": 0.5}, 6),
        (range(6), [600] * 6, {}, 6),
        ([10, 20, 35, 50, 75, 100], BELL, {}, 6),
        ([*range(6), *range(8, 14)], BELL * 2, {}, 2),
        ([*range(6), 99, 999, 9999], [*BELL, 300, 300, 300], {"scale": "none"}, 4),
    ],
    ids=["a quantity", "kept steps", "a longest link", "categories", "prices", "missing values", "far codes"],
)
def test_which_gaps_stay_open(client, heights, rows, options, count):
    assert len(client.cluster(lines(heights, rows), **options).sizes) == count


def test_whole_numbers_in_every_column_stay_on_their_grid(client):
    result = client.cluster(blobs([[0, 0], [5, 0], [2.5, 4.5]], 2000).round())
    assert len(result.sizes) == 3 and "unrounded" not in result.chosen


def test_centres_and_radii_are_those_of_the_rows_as_given():
    model = fit(TABLE, parse_options({}), Runner())
    np.testing.assert_equal(recut(model, {"resolution": 1}).clusters._asdict(), model.clusters._asdict())


def test_new_rows_are_assigned_on_the_steps_and_between_them():
    fitted = Peakline().fit(TABLE)
    for shift in ([0, 0.5], [0.5, 0]):
        assert np.mean(fitted.predict(TABLE + shift) == fitted.labels_) > 0.99
