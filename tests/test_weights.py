import numpy as np
import pytest

from peakline_client import InvalidArgument
from peakline_engine import Peakline
from peakline_engine.methods import METHODS
from tests.shapes import BLOBS, blobs, same_partition

TOUCHING = blobs([[0, 0], [4, 0], [2, 4]], 200)
WEIGHTS = np.random.default_rng(0).integers(1, 5, len(TOUCHING))


def assert_same_rows(one, other, rows=slice(None)):
    for name in ("labels", "noise", "border"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name)[rows])
    np.testing.assert_allclose(one.confidence, other.confidence[rows], atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_equals_that_many_copies_at_any_scale(client, method):
    options = {"method": method, "n_clusters": 3} if "self_tuning" in method else {"method": method}
    copied = client.cluster(np.repeat(TOUCHING, WEIGHTS, axis=0), **options)
    for weighted in (
        client.cluster(TOUCHING, sample_weight=WEIGHTS, **options),
        client.cluster(iter(np.array_split(TOUCHING, 7)), sample_weight=WEIGHTS / 1024, **options),
        Peakline(**options).fit(TOUCHING, sample_weight=WEIGHTS * 1024).result_,
    ):
        assert_same_rows(weighted, copied, np.cumsum(WEIGHTS) - 1)
        np.testing.assert_allclose(weighted.weights / weighted.weights.sum(), copied.sizes / WEIGHTS.sum())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("piles", "groups"),
    [([[0.1, 0.2]], [0]), ([[100, 100]], [3]), ([[0.1, 0.2], [50, 0.3], [100, 100]], [0, 1, 3])],
    ids=["inside", "apart", "several"],
)
def test_a_great_many_copies_of_a_row_leave_the_other_clusters_alone(client, method, piles, groups):
    points = np.vstack([blobs([[0, 0], [50, 0], [0, 50]], 700), np.repeat(piles, 50_000, axis=0)])
    truth = np.r_[np.repeat(range(3), 700), np.repeat(groups, 50_000)]
    result = client.cluster(points, method=method, n_clusters=3 if "spectral" in method else None)
    rows = slice(2100 if "spectral" in method else None)  # a spectral cut cannot make a cluster of one distinct row
    assert same_partition(result.labels[rows], truth[rows])
    assert result.noise.sum() < 100


def test_clusters_of_equal_weight_keep_their_labels_at_any_scale():
    points, random = blobs([[0, 0], [50, 50]], 100), np.random.default_rng(0)
    for _ in range(4):
        half = random.integers(1, 4, 100)
        weights = np.r_[half, random.permutation(half)]
        fits = [Peakline(n_clusters=2).fit(points, sample_weight=weights * factor) for factor in (1, 0.1, 0.3, 1 / 3)]
        assert len({fit.result_.labels[0] for fit in fits}) == 1


def test_rows_of_weight_zero_are_labelled_but_change_nothing(client):
    extra = np.vstack([[[20, 0.1]], blobs([[500, 500]], 300)])
    result = client.cluster(np.vstack([BLOBS, extra]), sample_weight=np.r_[np.ones(900), np.zeros(301)], scale="minmax")
    assert_same_rows(client.cluster(BLOBS, scale="minmax"), result, slice(900))
    assert result.labels[900] == result.labels[300] and not result.noise[900]
    assert result.noise[901:].all()


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (np.where(np.arange(900) == 700, -1, 1), "row 700 has a weight out of range"),
        (np.where(np.arange(900) == 5, np.nan, 1), "row 5 has a weight out of range"),
        (np.zeros(900), "every weight is zero"),
        (np.ones(899), "899"),
        (np.ones(901), "901"),
        (np.ones((900, 1)), "one number a row"),
    ],
)
def test_bad_weights_are_refused(client, weights, cause, chunked):
    with pytest.raises(InvalidArgument, match=cause) as refusal:
        client.cluster(iter(np.array_split(BLOBS, 3)) if chunked else BLOBS, sample_weight=weights)
    assert refusal.value.reason == "INVALID_WEIGHT"
