"""Compiles every kernel, or loads it from the cache, so that no job waits for it."""

import numpy as np
import scipy.sparse as sp

from peakline_engine.methods import METHODS, parse_options
from peakline_engine.methods.shared.coarsening import coarsen
from peakline_engine.neighbours.index import Found
from peakline_engine.neighbours.shards import merge_nearer
from peakline_engine.pipeline import cluster, fit
from peakline_engine.runtime.runner import Runner


def warm_up() -> None:
    random, auto = np.random.default_rng(0), parse_options({})
    blobs = random.normal(size=(300, 2)) + 8 * random.integers(3, size=(300, 1))
    copies = random.normal(size=(150, 32))[random.integers(150, size=200)] + random.normal(0, 0.01, (200, 32))
    for dtype in (np.float32, np.float64):
        narrow, wide = blobs.astype(dtype), (blobs @ random.normal(size=(2, 32))).astype(dtype)
        cluster(narrow, parse_options({"decision_graph": True}), weights=np.arange(300.0))  # row 0 is only assigned
        cluster(wide, parse_options({"n_clusters": 4}))
        cluster(wide, parse_options({"metric": "cosine", "search": "approximate"}))
        cluster(np.vstack([narrow, random.uniform(-40, 60, (900, 2)).astype(dtype)]), auto)
        cluster(copies.astype(dtype), auto)
        cluster(copies[:, :2].astype(dtype), auto)
        mixed = np.column_stack([blobs, 100 * blobs**2, blobs[:, 0] > 4]).astype(dtype)
        mixed[::7, 1] = np.nan
        cluster(mixed, auto)
        for method in METHODS:
            cluster(wide[:40], parse_options({"method": method, "n_clusters": 1}))
    topics = random.normal(size=(600, 32)) + random.normal(0, 0.9, (6, 32)).repeat(100, axis=0)
    fit(topics, auto, Runner(), previous=fit(topics[:500], auto, Runner()))
    # Only thousands of rows would reach these.
    coarsen(sp.csr_array(np.ones((2, 2), np.float32)), 1, Runner(1))
    found = Found.empty(0, 1)
    merge_nearer(np.empty(0, np.int32), found.points, found.squares, found.points, found.squares)
