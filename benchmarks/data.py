"""Generated benchmark data: float32 rows in random order, with their true labels (-1 for noise)."""

import numpy as np

CLUSTERS = 50


def blobs(rows, columns, seed=0):
    """Fifty equal clusters: unit blobs in few columns, and embedding-like ones in many."""
    random = np.random.default_rng(seed)
    labels = random.integers(CLUSTERS, size=rows)
    return _draw(random, labels, np.ones(CLUSTERS), columns, own_directions=False), labels


def uneven(rows, columns, seed=0):
    """Sizes that differ thirtyfold and spreads threefold, each wide cluster in its own directions, with 5% noise."""
    random = np.random.default_rng(seed)
    shares = 30 ** random.random(CLUSTERS)
    labels = random.choice(CLUSTERS, rows, p=shares / shares.sum())
    points = _draw(random, labels, 3 ** random.random(CLUSTERS) / 2, columns, own_directions=True)
    noise = random.random(rows) < 0.05
    points[noise] = random.uniform(points.min(axis=0), points.max(axis=0), (noise.sum(), columns))
    return (_to_length_one(points) if columns > 12 else points), np.where(noise, -1, labels)


def cloud(rows, columns, seed=0):
    """No clusters, in 32 latent dimensions: the hard case for an approximate search."""
    random = np.random.default_rng(seed)
    points = random.standard_normal((rows, 32), np.float32) @ random.standard_normal((32, columns), np.float32)
    return points / np.float32(32**0.5) + 0.3 * random.standard_normal((rows, columns), np.float32), np.zeros(rows, int)


def _draw(random, labels, spreads, columns, own_directions):
    if columns <= 12:
        centres = random.uniform(0, {2: 200, 3: 80}.get(columns, 30), (CLUSTERS, columns))
        return (centres[labels] + spreads[labels, None] * random.normal(size=(len(labels), columns))).astype("f4")
    points = 0.3 * random.standard_normal((len(labels), columns), np.float32)
    directions = random.normal(size=(16, columns)) / 4
    for cluster, spread in enumerate(spreads):
        members = np.flatnonzero(labels == cluster)
        if own_directions:
            directions = random.normal(size=(16, columns)) / 4
        points[members] += random.normal(size=columns) + spread * random.normal(size=(len(members), 16)) @ directions
    return _to_length_one(points)


def _to_length_one(points):
    points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return points
