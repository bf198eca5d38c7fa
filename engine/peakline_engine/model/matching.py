"""Finds the clusters of an earlier model that persist in a later clustering."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from peakline_engine.model.assign import Assigner
from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Clustering
from peakline_engine.runtime.runner import Runner

SAMPLE_ROWS = 200
"""Of each later cluster."""

FAMILIAR_SHARE = 0.25
"""A cluster with less of itself inside earlier ones is new. Under a half, so that one may drift or grow and persist."""


def match_clusters(earlier: Model, rows: np.ndarray, later: Clustering, runner: Runner) -> np.ndarray:
    """For each later cluster, the earlier one that it continues, or -1. No earlier cluster is continued twice.

    Pairs are taken in order of the weight that they share, so the heaviest piece of a split continues the whole, and a
    merger continues its heaviest part.
    """
    count = len(later.sizes)
    if not count or not len(earlier.clusters.radii):
        return np.full(count, -1)
    sample = _sample(later)
    labels = later.labels[sample]
    # With noise switched off, rows far from everything would still count as inside some cluster.
    wary = replace(earlier, method=earlier.method.model_copy(update={"noise_sensitivity": 1.0}))
    assigned = Assigner(wary, runner).assign(rows[sample], runner)
    inside = ~assigned.noise
    shares = 1 / np.bincount(labels, minlength=count)[labels[inside]]
    overlap = coo_array((shares, (labels[inside], assigned.labels[inside])), (count, len(earlier.clusters.radii)))
    overlap.sum_duplicates()

    # A few stray rows are no reason to take over the id of a cluster that has gone.
    familiar = np.bincount(overlap.row, overlap.data, count)
    largest = np.zeros(count)
    np.maximum.at(largest, overlap.row, overlap.data)
    eligible = (familiar[overlap.row] >= FAMILIAR_SHARE) & (overlap.data >= largest[overlap.row] / 2)

    matches, taken = np.full(count, -1), set()
    for pair in np.argsort(-overlap.data * later.weights[overlap.row], kind="stable"):
        new, old = overlap.row[pair], overlap.col[pair]
        if eligible[pair] and matches[new] < 0 and old not in taken:
            matches[new] = old
            taken.add(old)
    return matches


def _sample(clustering: Clustering) -> np.ndarray:
    """About `SAMPLE_ROWS` rows of each cluster that are not noise, and its centre."""
    members = clustering.members
    drawn = np.random.default_rng(0).random(len(clustering.labels)) * members[clustering.labels] < SAMPLE_ROWS
    drawn &= ~clustering.noise
    drawn[clustering.centre_rows] = True
    return np.flatnonzero(drawn)
