"""Inputs that break clustering libraries, sent to a real server."""

import grpc
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances, haversine_distances

from peakline_client import PeaklineError
from peakline_engine import Peakline
from peakline_engine.methods import METHODS
from tests.shapes import BLOB_LABELS, BLOBS, blobs, same_partition


def seeded():
    return np.random.default_rng(0)


def on_the_globe():
    """One blob across longitude 180, and one around the pole."""
    across, offsets = blobs([[10, 180]], 400, 0.5), blobs([[0, 0]], 400, 0.5, seed=1)
    across[:, 1] = (across[:, 1] + 180) % 360 - 180
    return np.vstack([across, np.c_[90 - np.hypot(*offsets.T), np.degrees(np.arctan2(*offsets.T))]])


def half_zeroed_grid(side):
    grid = np.indices((side, side)).reshape(2, -1).T.astype(float)
    grid[: len(grid) // 2] = 0
    return grid


# Each with the sizes of its true clusters, in row order, where there are any.
INPUTS = {
    "duplicates": (np.repeat(BLOBS, 40, 0), [12000] * 3),
    "one row repeated": (np.ones((600, 3)), [600]),
    "pile": (np.vstack([BLOBS, np.full((200, 2), 60)]), [300, 300, 300, 200]),
    "rounded": (np.round(BLOBS), [300] * 3),
    "large offset": ((BLOBS * 10 + [5e5, 5e6]).astype("f4"), [300] * 3),
    "timestamps": (1.7e9 + blobs([[0], [30], [60], [86400]], 200, 0.5), [200] * 4),
    "tiny units": (BLOBS * 1e-20, [300] * 3),
    "huge units": (BLOBS * 1e20, [300] * 3),
    "tiniest units": (BLOBS * 1e-300, [300] * 3),
    "hugest units": (BLOBS * 1e300, [300] * 3),
    "constant column": (np.c_[BLOBS, np.full(900, 1e30)], [300] * 3),
    "one group": (np.vstack([blobs([[0, 0]], 1000), [[50, 50]]]), [1001]),
    "no structure": (seeded().random((5000, 2)), [5000]),
    "no structure, wide": (seeded().random((500, 20)), [500]),
    "many groups": (blobs([[100 * (i % 8), 100 * (i // 8)] for i in range(60)], 40), [40] * 60),
    "sparse beside dense": (np.vstack([blobs([[0, 0]], 3000, 0.1), blobs([[15, 0]], 150, 2, seed=1)]), [3000, 150]),
    "one column": (blobs([[0], [12]], 2000), [2000] * 2),
    "high dimension": (blobs(seeded().normal(size=(20, 384)), 200, seed=1), [200] * 20),
    "globe": (on_the_globe(), [400] * 2),
    "one row": (BLOBS[:1], [1]),
    "two rows": (BLOBS[:2], None),
    "five rows": (BLOBS[:5], None),
    "more columns than rows": (seeded().normal(size=(7, 50)), None),
    "half-zeroed grid": (half_zeroed_grid(70), None),
    "squares": ((np.arange(5e3) ** 2)[:, None], None),
}


def cluster(client, name, **options):
    return client.cluster(INPUTS[name][0], metric="haversine" if name == "globe" else "euclidean", **options)


def assert_valid(result, points):
    assert len(result.labels) == len(result.noise) == len(points)
    np.testing.assert_array_equal(np.bincount(result.labels), result.sizes)
    np.testing.assert_array_equal(np.bincount(result.labels, ~result.noise), result.members)
    assert (np.diff(result.members) <= 0).all() and result.members.min() > 0
    np.testing.assert_array_equal(result.labels[result.centre_rows], np.arange(len(result.sizes)))
    np.testing.assert_array_equal(result.centres, points[result.centre_rows])
    assert np.isfinite(result.radii).all()
    _, firsts, copy_of = np.unique(points + 0.0, axis=0, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(result.labels, result.labels[firsts[copy_of]])
    np.testing.assert_array_equal(result.noise, result.noise[firsts[copy_of]])


@pytest.mark.parametrize("name", [name for name, (_, sizes) in INPUTS.items() if sizes])
def test_auto_finds_the_true_clusters(client, name):
    sizes, result = INPUTS[name][1], cluster(client, name)
    truth = np.repeat(range(len(sizes)), sizes)
    assert same_partition(result.labels, truth)
    assert all(result.noise[truth == label].mean() < 0.1 for label in set(truth))
    assert result.noise.mean() < 0.05


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", INPUTS)
def test_every_method_gives_a_valid_repeatable_result(client, method, name):
    points = INPUTS[name][0]
    needs_count = METHODS[method].model_fields["n_clusters"].is_required()
    options = {"method": method, "n_clusters": min(2, len(np.unique(points, axis=0))) if needs_count else None}
    first, second = cluster(client, name, **options), cluster(client, name, **options)
    assert_valid(first, points)
    np.testing.assert_array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.noise, second.noise)


@settings(max_examples=60)
@given(
    points=arrays.arrays(
        st.sampled_from([np.float32, np.float64]),
        st.tuples(st.integers(1, 60), st.sampled_from([1, 2, 3, 14])),
        elements={"allow_nan": False, "allow_infinity": False},
    ),
    scale=st.sampled_from(["auto", "none", "standard", "minmax"]),
)
def test_any_finite_table_gets_a_valid_result(client, points, scale):
    points = np.clip(points, -np.finfo(points.dtype).max / 100, np.finfo(points.dtype).max / 100)  # radii stay finite
    assert_valid(client.cluster(points, scale=scale), points)


@pytest.mark.parametrize("far", [50, 1e6, 9.97e36])
def test_a_far_row_is_flagged_and_changes_nothing(client, far):
    result = client.cluster(np.vstack([BLOBS, [[far, far]]]))
    assert result.noise[-1]
    assert same_partition(result.labels[:-1], BLOB_LABELS)


def test_centres_on_the_globe_lie_inside_their_clusters(client):
    across, polar = sorted(cluster(client, "globe").centres.tolist())
    assert abs(across[0] - 10) < 0.5 and abs(across[1]) > 179.5
    assert polar[0] > 89.5


@pytest.mark.parametrize(
    ("metric", "distances"),
    [
        ("euclidean", euclidean_distances),
        ("cosine", cosine_distances),
        ("haversine", lambda a, b: 6_371_008.8 * haversine_distances(np.radians(a), np.radians(b))),
    ],
)
def test_radii_reach_the_farthest_row_that_is_not_noise(client, metric, distances):
    points = BLOBS + 20
    result = client.cluster(points, metric=metric)
    own = distances(points, result.centres)[np.arange(len(points)), result.labels]
    expected = [own[(result.labels == label) & ~result.noise].max() for label in range(len(result.radii))]
    np.testing.assert_allclose(result.radii, expected, rtol=1e-5)


def test_cosine_ignores_lengths(client):
    directions = blobs(10 * np.eye(3), 200)
    lengths = 10.0 ** seeded().integers(-200, 200, (600, 1))
    assert same_partition(client.cluster(directions * lengths, metric="cosine").labels, np.repeat(range(3), 200))


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_scaling_undoes_mixed_units(client, scale):
    result = client.cluster(BLOBS * [1e-6, 1e6], scale=scale)
    assert result.chosen["scale"] == scale
    assert same_partition(result.labels, BLOB_LABELS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("chunk_rows", "threads"), [(1, 1), (7, 2), (900, 5)])
def test_order_chunks_and_threads_change_nothing(client, method, chunk_rows, threads):
    shuffle = seeded().permutation(900)
    chunks = (BLOBS[shuffle[start : start + chunk_rows]] for start in range(0, 900, chunk_rows))
    streamed = client.cluster(chunks, method=method, n_clusters=3)
    local = Peakline(method=method, n_clusters=3, n_threads=threads).fit(BLOBS).result_
    np.testing.assert_array_equal(streamed.labels, local.labels[shuffle])
    np.testing.assert_array_equal(streamed.noise, local.noise[shuffle])
    np.testing.assert_array_equal(streamed.centres, local.centres)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda points: np.repeat(points, 2, axis=1)[:, ::2],
        lambda points: points.astype(">f8"),
        lambda points: np.frombuffer(points.tobytes()).reshape(points.shape),
        lambda points: points.astype(np.int16),
        lambda points: points.astype(np.float16),
        lambda points: points.astype(np.float32),
        pd.DataFrame,
    ],
)
def test_estimator_takes_any_layout_and_leaves_it_unchanged(layout):
    plain = np.round(BLOBS * 16)
    given = layout(plain.copy())
    np.testing.assert_array_equal(Peakline().fit_predict(given), Peakline().fit_predict(plain))
    np.testing.assert_array_equal(given, plain)


def with_cell(row, column, value):
    points = BLOBS.copy()
    points[row, column] = points[row + 5, column] = value
    return points


@pytest.mark.parametrize(
    ("points", "metric", "reason", "cause"),
    [
        (np.empty((0, 2)), "euclidean", "NO_ROWS", "no rows"),
        (with_cell(417, 1, np.inf), "euclidean", "NOT_FINITE", "row 417, column 1 is infinity"),
        (with_cell(800, 0, -np.inf), "cosine", "NOT_FINITE", "row 800, column 0 is infinity"),
        (with_cell(333, slice(None), 0), "cosine", "ZERO_VECTOR", "row 333"),
        (with_cell(12, 0, 120), "haversine", "NOT_ON_GLOBE", "row 12, column 0 is out of range.*swapped"),
        (np.ones((5, 3)), "haversine", "BAD_SHAPE", "2 columns"),
    ],
)
@pytest.mark.parametrize("chunked", [False, True])
def test_bad_rows_are_refused_by_name(client, points, metric, reason, cause, chunked):
    with pytest.raises(PeaklineError, match=cause) as refusal:
        client.cluster(iter(np.array_split(points, 4)) if chunked else points, metric=metric)
    assert (refusal.value.code, refusal.value.reason) == (grpc.StatusCode.INVALID_ARGUMENT, reason)
