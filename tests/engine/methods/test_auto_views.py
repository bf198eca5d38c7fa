"""Kinds of rows that valleys of density alone get wrong: small groups, repeats, backgrounds and topics."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tests.shapes import blobs, same_partition
from tests.topics import directions, near_copies, topics


def found(result):
    """Each noise row gets a label of its own."""
    return np.where(result.noise, -1 - np.arange(len(result.noise)), result.labels)


@settings(max_examples=20)
@given(st.lists(st.integers(3, 14), min_size=3, max_size=60), st.integers(1, 6), st.sampled_from([1e-6, 1, 1e6]))
def test_far_groups_are_found_however_small(client, sizes, columns, unit):
    random, truth = np.random.default_rng(len(sizes)), np.repeat(range(len(sizes)), sizes)
    centres = random.permuted(np.tile(500.0 * np.arange(len(sizes)), (columns, 1)), axis=1).T
    result = client.cluster(unit * (centres[truth] + random.random((len(truth), columns))))
    assert adjusted_rand_score(truth, found(result)) > 0.9


def test_a_few_places_that_each_come_often_are_clusters(client):
    places = [[52.52, 13.40], [52.23, 21.01], [-33.87, 151.21], [19.43, -99.13], [50.08, 14.44]]
    result = client.cluster(np.repeat(places, [200, 150, 120, 90, 60], axis=0), metric="haversine")
    assert result.members.tolist() == [200, 150, 120, 90, 60]


def test_close_addresses_that_each_come_often_make_towns(client):
    addresses = blobs([[48.14, 11.58], [47.37, 8.54], [45.46, 9.19]], 4, 1e-4)
    assert client.cluster(np.repeat(addresses, 100, axis=0), metric="haversine").members.tolist() == [400] * 3


def test_categories_that_each_come_often_are_clusters(client):
    kind = np.random.default_rng(0).integers(150, size=4000)
    assert same_partition(client.cluster(np.eye(150)[kind]).labels, kind)


def test_heavy_weights_do_not_part_clear_groups(client):
    shops = blobs([[0, 0], [12, 0], [0, 12]], 25)
    takings = np.random.default_rng(0).uniform(1e4, 2e4, 75)
    assert same_partition(client.cluster(shops, sample_weight=takings).labels, np.repeat(range(3), 25))


def test_cells_of_a_rounded_cloud_are_no_patterns(client):
    assert len(client.cluster(np.random.default_rng(0).integers(8, size=(30_000, 2)) * 1.0).sizes) == 1


@pytest.mark.parametrize("singles", [300, 2500])
def test_near_copies_are_clusters_and_other_rows_are_noise(client, singles):
    random = np.random.default_rng(1)
    copies, truth = near_copies(directions(random, 80, 96), random.integers(2, 5, 80), random)
    result = client.cluster(np.vstack([copies, directions(random, singles, 96)]), metric="cosine")
    assert same_partition(result.labels[: len(truth)], truth)
    assert result.noise.tolist() == [False] * len(truth) + [True] * singles


@pytest.mark.parametrize(("columns", "ground"), [(2, 1000), (2, 5000), (3, 12_000), (8, 3000), (30, 1500), (20, 8000)])
def test_a_large_background_is_noise(client, columns, ground):
    random = np.random.default_rng(columns)
    clumps = blobs(random.permuted(np.tile([20.0, 60, 100, 140], (columns, 1)), axis=1).T, 400)
    result = client.cluster(np.vstack([clumps, random.uniform(0, 160, (ground, columns))]))
    assert len(result.sizes) == 4
    assert adjusted_rand_score(np.r_[np.repeat(range(4), 400), 4 + np.arange(ground)], found(result)) > 0.93


def test_a_sparse_shell_with_a_gap_is_no_background(client):
    random = np.random.default_rng(2)
    result = client.cluster(np.vstack([random.normal(size=(500, 3)), 25 * directions(random, 500, 3)]))
    assert len(result.sizes) == 2 and result.noise.mean() < 0.02


def test_loose_topics_are_found_and_random_rows_among_them_are_noise(client):
    random = np.random.default_rng(3)
    points, truth, _ = topics(random)
    result = client.cluster(np.vstack([points, directions(random, 60, points.shape[1])]), metric="cosine")
    assert adjusted_rand_score(truth, found(result)[:-60]) > 0.85
    assert result.noise[-60:].mean() > 0.9


@pytest.mark.parametrize("rows", [150, 4000])
@pytest.mark.parametrize("decay", [0, 0.6])
def test_one_wide_cloud_has_no_communities(client, rows, decay):
    cloud = np.random.default_rng(4).normal(size=(rows, 60)) / np.arange(1, 61) ** decay
    assert client.cluster(cloud).levels == [1]


def test_evenly_spaced_rows_on_a_curve_are_one_cluster(client):
    turn = np.exp(2j * np.pi * np.arange(3333) / 3333)
    assert len(client.cluster(np.c_[turn.real, turn.imag]).sizes) == 1


def test_the_lines_of_a_scanned_surface_are_not_clusters(client):
    lines = np.stack(np.meshgrid(np.arange(0, 5, 0.03), np.arange(0, 3, 0.3)), axis=-1).reshape(-1, 2)
    points = np.vstack([lines + corner for corner in ([0, 0], [25, 0], [0, 25])])
    result = client.cluster(points + np.random.default_rng(5).normal(0, 0.005, points.shape))
    assert same_partition(result.labels, np.repeat(range(3), len(lines)))


def test_a_few_far_rows_do_not_make_one_cluster_of_the_rest(client):
    stripes = np.stack(np.meshgrid(np.arange(0, 5, 0.02), np.arange(8.0) / 2), axis=-1).reshape(-1, 2)
    points = np.vstack([stripes + np.random.default_rng(6).normal(0, 0.02, stripes.shape), blobs([[900, 900]], 40)])
    assert len(client.cluster(points).sizes) == 9


def test_rare_groups_are_not_swallowed_by_large_communities(client):
    draw, sizes = np.random.default_rng(3).standard_normal, [40] * 30 + [30_000 // rank for rank in range(2, 22)]
    groups = [draw(48) + draw((size, 10)) @ draw((10, 48)) / 3.5 + 0.3 * draw((size, 48)) for size in sizes]
    result = client.cluster(np.vstack(groups).astype("f4"))
    assert np.mean(result.members[np.median(result.labels[:1200].reshape(30, 40), axis=1).astype(int)] <= 50) > 0.8
