"""Scaling, long tails, categories, flags, times and vectors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from peakline_client import InvalidArgument
from tests.customers import customers
from tests.service.refusals import refusal
from tests.shapes import same_partition

TRUTH = np.arange(900) % 3


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def treatments(result):
    return [column.treatment for column in result.columns]


@settings(max_examples=20)
@given(st.sampled_from([-9999, 1e6, 1e30]), st.integers(1, 40), st.sampled_from(["auto", "standard", "minmax"]))
def test_wild_cells_do_not_sway_the_scaling(client, wild, count, scale):
    points = np.column_stack([5 + TRUTH + normal(900) / 15, 3000 * normal(900, seed=1)])
    points[:count, 0] = wild
    assert same_partition(client.cluster(points, scale=scale).labels[count:], TRUTH[count:])


@settings(max_examples=20)
@given(st.sampled_from([40, 100, 1e4]), st.integers(1, 3), st.integers(0, 99))
def test_units_tens_of_times_apart_are_noticed(client, ratio, others, seed):
    points = np.column_stack([10 * TRUTH + normal(900, seed=seed), 8 * ratio * normal(900, others, seed=seed + 1)])
    result = client.cluster(points)
    assert adjusted_rand_score(TRUTH, result.labels) > 0.95 and set(treatments(result)) == {"scaled"}


def test_a_column_that_holds_groups_counts_among_related_ones_that_do_not(client):
    related = 1000 * normal(900, 2) @ normal(2, 5, seed=1) + 100 * normal(900, 5, seed=2)
    result = client.cluster(np.column_stack([related, 12 * TRUTH + normal(900, seed=3)]))
    assert adjusted_rand_score(TRUTH, result.labels) > 0.9


def test_a_score_does_not_split_groups_in_a_mixed_table(client):
    sizes = (10 * TRUTH[:, None] + normal(900, 3)) * [1, 50, 2000]
    stars = np.random.default_rng(1).choice([1, 3, 5], 900)
    assert same_partition(client.cluster(np.column_stack([sizes, stars])).labels, TRUTH)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_long_tails_are_tamed(client, columns):
    cloud = client.cluster(np.exp(4 + 1.5 * normal(2000, columns)))
    assert len(cloud.sizes) == 1 and set(treatments(cloud)) == {"logarithm"}
    groups = client.cluster(np.exp(2.5 * TRUTH[:, None] + 0.25 * normal(900, columns)))
    assert adjusted_rand_score(TRUTH, groups.labels) > 0.98


@pytest.mark.parametrize(
    "points",
    [
        normal(2400, 2) + np.arange(2400)[:, None] % 60 * [100, 0],
        normal(900, 2) + np.repeat([[5, 5], [90, 120], [3000, 2500]], [500, 300, 100], axis=0),
        (normal(900, 64) * np.geomspace(0.3, 6, 64)).round().clip(0, 16),
        normal(900, 384) * np.where(np.arange(384) < 3, 50, 1),
    ],
    ids=["along a road", "near and far", "pixels", "embedding"],
)
def test_coordinates_pixels_and_embeddings_stay_as_they_are(client, points):
    result = client.cluster(points)
    assert result.chosen["scale"] == "none" and set(treatments(result)) <= {"unchanged", "ignored"}
    assert np.array_equal(result.labels, client.cluster(points, scale="none").labels)


def test_a_stated_distance_keeps_its_units(client):
    points = np.column_stack([10 * TRUTH + normal(900), 200 * normal(900, seed=1)])
    assert client.cluster(points, max_link_distance=50).chosen["scale"] == "none"


def test_a_customer_table_needs_no_preparing(client):
    table, kind = customers()
    result = client.cluster(table)
    assert len(result.sizes) == 3 and adjusted_rand_score(kind, result.labels) > 0.97
    assert [column.name for column in result.columns] == list(table)
    assert [column.kind for column in result.columns] == ["number"] * 3 + ["category"] * 2 + ["time", "number"]
    assert treatments(result) == ["scaled"] * 3 + ["one_hot", "ignored", "scaled", "ignored"]
    assert sum(column.weight for column in result.columns) == pytest.approx(1)
    for centre, row in zip(result.centres, table.iloc[result.centre_rows].to_numpy(), strict=True):
        assert all(a == b or (pd.isna(a) and pd.isna(b)) for a, b in zip(centre, row, strict=True))


@pytest.mark.parametrize("rows", [600, 40_000])
@pytest.mark.parametrize("values", [2, 5, 60])
def test_categories_do_not_split_groups_by_themselves(client, rows, values):
    random, truth = np.random.default_rng(values), np.arange(rows) % 3
    table = pd.DataFrame(normal(rows, 2) + 12 * truth[:, None], columns=["x", "y"])
    city = random.integers(values, size=rows)
    table["city"], table["state"] = city.astype(str), (city // 2).astype(str)
    table["flag"] = (truth == 0) & (random.random(rows) < 0.5)
    assert adjusted_rand_score(truth, client.cluster(table).labels) > 0.98


def test_categories_add_evidence(client):
    random, truth = np.random.default_rng(0), np.arange(1200) % 4
    table = pd.DataFrame(normal(1200, 6) + 2.2 * np.eye(4, 6)[truth], columns=list("abcdef"))
    alone = adjusted_rand_score(truth, client.cluster(table).labels)
    for name in "ghij":
        table[name] = np.where(random.random(1200) < 0.85, truth, random.integers(4, size=1200)).astype(str)
    assert adjusted_rand_score(truth, client.cluster(table).labels) > max(alone + 0.1, 0.75)


@pytest.mark.parametrize("with_age", [False, True])
def test_a_table_of_answers_works(client, with_age):
    random = np.random.default_rng(0)
    usual = random.integers(4, size=(3, 14))[TRUTH]
    answers = np.where(random.random(usual.shape) < 0.8, usual, random.integers(4, size=usual.shape))
    table = pd.DataFrame(np.array(list("abcd"))[answers]).add_prefix("q").mask(random.random(usual.shape) < 0.05)
    table = table.assign(age=random.normal(40, 10, 900)) if with_age else table
    assert adjusted_rand_score(TRUTH, client.cluster(table).labels) > 0.95


@pytest.mark.parametrize("texts", [[f"C{row}" for row in range(900)], ["x" * 2000, "y", "z"] * 300])
def test_ids_and_free_text_are_refused_by_name(client, texts):
    error = refusal(InvalidArgument, client.cluster, customers()[0].assign(remark=texts))
    assert error.reason == "FREE_TEXT" and "'remark'" in error.message


@pytest.mark.parametrize("metric", ["cosine", "haversine"])
def test_other_metrics_name_the_column_that_they_cannot_compare(client, metric):
    error = refusal(InvalidArgument, client.cluster, customers()[0][["age", "plan"]], metric=metric)
    assert "'plan'" in error.message and metric in error.message


def test_timestamps_are_times_in_any_unit_or_zone(client):
    times = pd.Series(pd.to_datetime(1_700_000_000 + 86400 * TRUTH + (60 * normal(900)).astype(int), unit="s"))
    result = client.cluster(times.to_frame("at"), max_link_distance=600)
    assert same_partition(result.labels, TRUTH) and 60 < result.radii.max() < 600
    for same in times.dt.as_unit("ns"), times.dt.tz_localize("UTC").dt.tz_convert("+09:00"):
        assert np.array_equal(client.cluster(same.to_frame("at"), max_link_distance=600).centres, result.centres)


def test_a_vector_is_scaled_as_a_whole_beside_other_columns(client):
    vectors = (normal(900, 200) + normal(3, 200, seed=1)[TRUTH]) / 20
    result = client.cluster(pd.DataFrame({"embedding": list(vectors), "price": 500 + 100 * normal(900, seed=2)}))
    assert same_partition(result.labels, TRUTH) and result.centres.shape == (3, 201)
    assert result.columns[1][:2] == ("embedding[1]", "vector")


@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_a_sentinel_among_few_values_is_wild(client, scale):
    points = np.column_stack([1.0 + 2 * TRUTH, 5000 + 1000 * normal(900)])
    points[:2, 0] = -9999
    assert adjusted_rand_score(TRUTH[2:], client.cluster(points, scale=scale).labels[2:]) > 0.98


def test_whole_numbers_can_hold_groups_too(client):
    age, spend = (25 + 20 * TRUTH + 2 * normal(900)).round(), 1000 + 4000 * (TRUTH > 0) + 200 * normal(900, seed=1)
    assert same_partition(client.cluster(np.column_stack([age, spend])).labels, TRUTH)


@pytest.mark.parametrize("rows", [600, 40_000])
@pytest.mark.parametrize("values", [[1, 2], pd.to_datetime(["2024-01-01", "2024-01-02"])], ids=["codes", "days"])
def test_two_unrelated_values_do_not_split_a_mixed_table(client, rows, values):
    truth = np.arange(rows) % 3
    table = pd.DataFrame((normal(rows, 2) + 12 * truth[:, None]) * [1, 1000], columns=["x", "y"])
    table["either"] = np.random.default_rng(1).choice(values, rows)
    assert adjusted_rand_score(truth, client.cluster(table).labels) > 0.98


def test_one_column_of_categories_is_a_sure_structure(client):
    result = client.cluster(pd.DataFrame({"drink": ["tea", "caf\u00e9", "cafe\u0301", "tea"] * 50}))
    assert result.members.tolist() == [100, 100] and result.has_structure and result.confidence.min() == 1


def test_a_method_that_scales_nothing_still_scales_a_time_beside_numbers(client):
    assert client.cluster(customers()[0], method="natural_peaks").chosen["scale"] == "standard"
