"""Finds the clusters of an earlier model that persist in a later one, and what became of the others."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from peakline_engine.methods.base import Earlier
from peakline_engine.model.assign import Assigner
from peakline_engine.model.fitted import Clusters, Model, Points
from peakline_engine.model.result import Change, Succession
from peakline_engine.runtime.runner import Runner, block_ranges

FAMILIAR_SHARE = 0.25
"""A cluster with less of itself inside earlier ones is new. Under a half, so that one may drift or grow and persist."""

_RECALLED_AT_ONCE = 65536


def recall(previous: Model, points: Points, runner: Runner) -> Earlier:
    """What the `previous` model makes of each of the points."""
    # With noise switched off, rows far from everything would still count as inside some cluster.
    wary = Assigner(replace(previous, method=previous.method.model_copy(update={"noise_sensitivity": 1.0})), runner)
    blocks = [
        wary.recognise(points.input[points.rows[start:stop]], runner)
        for start, stop in block_ranges(len(points.rows), _RECALLED_AT_ONCE)
    ]
    labels, noise, kept = map(np.concatenate, zip(*((*answer[:2], kept) for answer, kept in blocks), strict=True))
    return Earlier(previous.method, len(previous.clusters.radii), labels, noise, kept)


def match_clusters(earlier: Earlier, later: Clusters, weights: np.ndarray) -> Succession:
    """Pairs are taken in order of the weight that they share, so the heaviest piece of a split continues the whole, and
    a merger continues its heaviest part. No earlier cluster is continued twice.
    """
    count, inside = len(later.radii), ~(earlier.noise | later.noise)
    overlap = coo_array((weights[inside], (later.labels[inside], earlier.labels[inside])), (count, earlier.clusters))
    overlap.sum_duplicates()
    familiar = overlap.sum(axis=1) >= FAMILIAR_SHARE * np.bincount(
        later.labels[~later.noise], weights[~later.noise], count
    )
    largest = np.zeros(count)
    np.maximum.at(largest, overlap.row, overlap.data)
    eligible = familiar[overlap.row] & (overlap.data >= largest[overlap.row] / 2)
    matches, taken = np.full(count, -1), set()
    sources: dict[int, list[int]] = {}
    for pair in np.argsort(-overlap.data, kind="stable"):
        new, old = int(overlap.row[pair]), int(overlap.col[pair])
        if eligible[pair]:
            sources.setdefault(new, []).append(old)
            if matches[new] < 0 and old not in taken:
                matches[new] = old
                taken.add(old)
    changes = [
        Change("split", new, tuple(sources[new])) if new in sources else Change("born", new, ())
        for new in np.flatnonzero(matches < 0).tolist()
    ]
    heir = overlap.argmax(axis=0) if overlap.nnz else []
    absorbed: dict[int, list[int]] = {}
    for old in sorted(set(range(earlier.clusters)) - taken):
        if old in overlap.col:
            absorbed.setdefault(int(heir[old]), []).append(old)
        else:
            changes.append(Change("died", old, ()))
    return Succession(matches, changes + [Change("merged", new, tuple(olds)) for new, olds in absorbed.items()])
