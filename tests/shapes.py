"""Small data whose right answer is plain."""

import numpy as np


def blobs(centres, rows, spread=1.0, seed=0):
    points = np.repeat(np.asarray(centres, float), rows, axis=0)
    return points + spread * np.random.default_rng(seed).normal(size=points.shape)


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


BLOBS = blobs([[0, 0], [20, 0], [0, 20]], 300)
BLOB_LABELS = np.repeat(range(3), 300)


def embeddings(seed, rows=8000, columns=256, noise_share=0.0):
    """Unit vectors in 20 uneven clusters, each spread along 12 directions of its own. Noise has the label -1."""
    random = np.random.default_rng(seed)
    shares = 20 ** random.random(20)
    truth = np.where(random.random(rows) < noise_share, -1, random.choice(20, rows, p=shares / shares.sum()))
    points = 0.3 * random.normal(size=(rows, columns))
    for label in range(20):
        along = random.normal(size=((truth == label).sum(), 12)) @ random.normal(size=(12, columns))
        points[truth == label] += random.normal(size=columns) + random.uniform(0.15, 0.4) * along
    return points / np.linalg.norm(points, axis=1, keepdims=True), truth
