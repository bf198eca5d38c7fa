"""Small data whose right answer is plain."""

import numpy as np


def blobs(centres, rows, spread=1.0, seed=0):
    points = np.repeat(np.asarray(centres, float), rows, axis=0)
    return points + spread * np.random.default_rng(seed).normal(size=points.shape)


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


BLOBS = blobs([[0, 0], [20, 0], [0, 20]], 300)
BLOB_LABELS = np.repeat(range(3), 300)
