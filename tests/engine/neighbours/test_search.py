import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from peakline_engine import Cancelled, Runner, cluster, parse_options
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.prepare.space import Space
from tests.shapes import embeddings


def indexed(points, k, search="exact", metric="euclidean", threads=2):
    runner = Runner(threads)
    index = build_index(Space.of(points, metric, runner), k, runner, search)
    return index, *find_neighbours(index, k, runner)


def brute_force(queries, points, k, skip_self):
    squares = cdist(queries, points, "sqeuclidean")
    if skip_self:
        np.fill_diagonal(squares, np.inf)
    nearest = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return nearest, np.sqrt(np.take_along_axis(squares, nearest, axis=1))


def drawn(kind, random, shape):
    """Whole numbers make many exact ties."""
    return {
        "bits": lambda: random.integers(2, size=shape),
        "grid": lambda: random.integers(9, size=shape),
        "far groups": lambda: random.integers(5, size=shape) + 2.0**22 * random.integers(2, size=(shape[0], 1)),
        "normal": lambda: random.normal(size=shape),
        "heavy tails": lambda: random.standard_cauchy(size=shape) ** 2,
    }[kind]().astype(float)


@settings(max_examples=150)
@given(
    kind=st.sampled_from(["bits", "grid", "far groups", "normal", "heavy tails"]),
    rows=st.integers(2, 40) | st.integers(200, 700),
    columns=st.sampled_from([1, 2, 3, 8, 12, 13, 40]),
    k=st.integers(1, 70),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 10**6),
)
def test_exact_search_equals_brute_force_with_ties(kind, rows, columns, k, dtype, seed):
    random, k = np.random.default_rng(seed), min(k, rows - 1)
    points, queries = (drawn(kind, random, (count, columns)).astype(dtype) for count in (rows, 20))
    index, *found = indexed(points, k)
    ordered = points[index.order]
    for (neighbours, distances), (true_neighbours, true_distances) in [
        (found, brute_force(ordered, ordered, k, skip_self=True)),
        (index.search(k, Runner(), Space.of(queries, "euclidean", Runner())), brute_force(queries, ordered, k, False)),
    ]:
        np.testing.assert_array_equal(neighbours, true_neighbours)
        np.testing.assert_allclose(distances, true_distances, rtol=1e-6, atol=1e-17)


def test_deep_tree_equals_brute_force():
    points = np.random.default_rng(0).integers(400, size=(70_000, 2)).astype(float)
    index, neighbours, _ = indexed(points, 10)
    squares = cdist(points[index.order[::700]], points[index.order], "sqeuclidean")
    squares[np.arange(100), np.arange(0, 70_000, 700)] = np.inf
    np.testing.assert_array_equal(neighbours[::700], np.argsort(squares, axis=1, kind="stable")[:, :10])


def wide(kind, rows=6000, columns=96):
    random = np.random.default_rng(1)
    centres = random.normal(size=(30, columns))[random.integers(30, size=rows)]
    return {
        "blobs": lambda: 3 * centres + random.normal(size=(rows, columns)),
        "cloud": lambda: random.normal(size=(rows, 16)) @ random.normal(size=(16, columns)),
        "tight and far": lambda: 1e5 * centres + random.normal(size=(rows, columns)),
        "mixed units": lambda: random.normal(size=(rows, columns)) * 0.1 ** np.arange(columns),
    }[kind]()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["blobs", "cloud", "tight and far", "mixed units"])
def test_approximate_search_keeps_its_recall_and_knows_it(kind, metric):
    points = wide(kind)
    index, neighbours, distances = indexed(points, 15, "approximate", metric)
    ordered = points[index.order]
    if metric == "cosine":
        ordered /= np.linalg.norm(ordered, axis=1, keepdims=True)
    true_neighbours = brute_force(ordered[::6], ordered, 16, skip_self=False)[0][:, 1:]
    recall = np.mean((neighbours[::6, :, None] == true_neighbours[:, None, :]).any(axis=2))
    assert recall >= 0.95
    assert abs(index.recall - recall) <= 0.02
    np.testing.assert_allclose(distances[:, 0], np.linalg.norm(ordered - ordered[neighbours[:, 0]], axis=1), rtol=1e-5)


def test_approximate_search_keeps_its_recall_across_shards():
    points = wide("cloud", rows=9000, columns=2048).astype(np.float32)
    index, neighbours, _ = indexed(points, 15, "approximate")
    ordered = points[index.order]
    true_neighbours = brute_force(ordered[::30], ordered, 16, skip_self=False)[0][:, 1:]
    assert np.mean((neighbours[::30, :, None] == true_neighbours[:, None, :]).any(axis=2)) >= 0.95
    assert (np.diff(np.sort(neighbours)) > 0).all()


@pytest.mark.parametrize("noise_share", [0, 0.05])
def test_approximate_search_keeps_its_recall_where_each_cluster_has_its_own_directions(noise_share):
    points = embeddings(0, rows=30_000, noise_share=noise_share)[0].astype(np.float32)
    index, neighbours, _ = indexed(points, 15, "approximate")
    ordered = points[index.order]
    true_neighbours = brute_force(ordered[::60], ordered, 16, skip_self=False)[0][:, 1:]
    assert np.mean((neighbours[::60, :, None] == true_neighbours[:, None, :]).any(axis=2)) >= 0.95


def test_approximate_result_ignores_row_order_and_threads():
    points, method = wide("blobs"), parse_options({"search": "approximate"})
    shuffle = np.random.default_rng(2).permutation(len(points))
    plain, shuffled = cluster(points, method, Runner(1)), cluster(points[shuffle], method, Runner(3))
    assert plain.chosen == shuffled.chosen
    assert plain.chosen["search"] == "approximate"
    np.testing.assert_array_equal(plain.labels[shuffle], shuffled.labels)
    np.testing.assert_array_equal(plain.centres, shuffled.centres)


@pytest.mark.parametrize(("columns", "search"), [(2, "auto"), (32, "exact"), (32, "approximate")])
def test_searches_report_progress_and_stop_when_cancelled(columns, search):
    points, shares, stop = np.random.default_rng(0).normal(size=(9000, columns)), [], threading.Event()

    def on_progress(stage, share):
        if stage == "search" and share > 0:
            shares.append(share)
            stop.set()

    with pytest.raises(Cancelled):
        cluster(points, parse_options({"search": search}), Runner(2, on_progress, stop.is_set))
    assert len(shares) == 1
    assert shares[0] < 0.5
