"""Rows for the tests of the service and the client."""

import numpy as np


def blobs(rows=900, seed=0):
    """Three clear blobs in two columns, a third of the rows each."""
    centres = np.repeat([[0, 0], [20, 0], [0, 20]], rows // 3, axis=0)
    return centres + np.random.default_rng(seed).normal(size=centres.shape)


def around(*centres, rows=300, seed=0):
    random = np.random.default_rng(seed)
    return np.concatenate([centre + random.normal(size=(rows, 2)) for centre in centres])


def photos(seed=0):
    """Rows for 8 near-copies of each of 15 photos of 4 people, with each row's person and photo."""
    random = np.random.default_rng(seed)
    photo = np.repeat(np.arange(60), 8)
    originals = np.repeat(random.normal(size=(4, 32)), 15, axis=0) + random.normal(0, 0.3, (60, 32))
    return originals[photo] + random.normal(0, 0.01, (len(photo), 32)), photo // 15, photo


def assert_same_groups(labels, groups):
    assert len(set(zip(labels, groups, strict=True))) == len(set(labels)) == len(set(groups))


def long_job(rows=400_000):
    """Arguments of `cluster` that keep a worker busy for far longer than any test waits."""
    return {"points": np.random.default_rng(0).random((rows, 24), np.float32), "search": "exact"}


def assert_same(result, expected):
    for name in ("labels", "noise", "centres", "centre_rows", "sizes", "radii"):
        np.testing.assert_array_equal(getattr(result, name), getattr(expected, name), err_msg=name, strict=True)
    assert result.chosen == expected.chosen
