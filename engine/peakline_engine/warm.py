"""Compiles every kernel, or loads it from the cache, so that no job waits for it."""

import numpy as np

from peakline_engine.methods import METHODS, parse_options
from peakline_engine.pipeline import cluster


def warm_up() -> None:
    random = np.random.default_rng(0)
    blobs = random.normal(size=(300, 2)) + 8 * random.integers(3, size=(300, 1))
    for dtype in (np.float32, np.float64):
        narrow, wide = blobs.astype(dtype), (blobs @ random.normal(size=(2, 32))).astype(dtype)
        cluster(narrow, parse_options({}))
        cluster(wide, parse_options({"metric": "cosine", "search": "approximate"}))
        for method in METHODS:
            cluster(wide, parse_options({"method": method, "n_clusters": 4}))
