"""Finds the clusters of an earlier model that persist in a later one, and what became of the others."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from peakline_engine.encoding.schema import Schema, Table
from peakline_engine.methods.base import Earlier
from peakline_engine.model.assign import Assigner
from peakline_engine.model.fitted import Clusters, Model, Points
from peakline_engine.model.result import Change, Succession
from peakline_engine.runtime.runner import Runner, block_ranges

FAMILIAR_SHARE = 0.25
"""A cluster with less of itself inside earlier ones is new. Under a half, so that one may drift or grow and persist."""

_NEW_ROW_EVIDENCE = 0.1  # beside a kept row, since it only lies near the earlier cluster that it is counted to
_LEAST_LEGACY = 0.1
_RECALLED_AT_ONCE = 65536


def recall(previous: Model, points: Points, schema: Schema, runner: Runner) -> Earlier:
    """What the `previous` model makes of each of the points."""
    # With noise switched off, rows far from everything would still count as inside some cluster.
    method = previous.method.model_copy(update={"noise_sensitivity": 1.0, "missing": "place"})
    wary = Assigner(replace(previous, method=method), runner)
    blocks = [
        wary.recognise(Table(points.input[points.rows[start:stop]], schema), runner)
        for start, stop in block_ranges(len(points.rows), _RECALLED_AT_ONCE)
    ]
    labels, noise, kept = map(np.concatenate, zip(*((*answer[:2], kept) for answer, kept in blocks), strict=True))
    clusters, weights = previous.clusters, previous.points.weights
    masses = np.bincount(clusters.labels[~clusters.noise], weights[~clusters.noise], len(clusters.radii))
    return Earlier(previous.method, masses / weights.sum(), labels, noise, kept)


def match_clusters(earlier: Earlier, later: Clusters, weights: np.ndarray) -> Succession:
    """Pairs are taken in order of the weight that they share, so the heaviest piece of a split continues the whole, and
    a merger continues its heaviest part. No earlier cluster is continued twice.
    """
    count, members = len(later.radii), ~later.noise
    inside, evidence = members & ~earlier.noise, weights * np.where(earlier.kept, 1, _NEW_ROW_EVIDENCE)
    shared = coo_array((evidence[inside], (later.labels[inside], earlier.labels[inside])), (count, earlier.clusters))
    shared.sum_duplicates()
    masses = np.bincount(later.labels[members], weights[members], count)
    familiar = np.bincount(later.labels[inside], weights[inside], count) >= FAMILIAR_SHARE * masses
    inherited = shared.sum(axis=1) >= FAMILIAR_SHARE * masses * evidence.sum() / weights.sum()
    # A few stray rows are no reason to take over the id of a cluster that has gone.
    largest = np.zeros(count)
    np.maximum.at(largest, shared.row, shared.data)
    eligible = familiar[shared.row] & (shared.data >= largest[shared.row] / 2)

    # A cluster that has gone was merged if another holds a fair share of what it had, on the scale of all rows now.
    legacy = _LEAST_LEGACY * earlier.shares * evidence.sum()
    matches, taken = np.full(count, -1), set()
    sources: dict[int, list[int]] = {}
    heirs: dict[int, int] = {}
    for pair in np.argsort(-shared.data, kind="stable"):
        new, old = int(shared.row[pair]), int(shared.col[pair])
        if shared.data[pair] >= legacy[old]:
            heirs.setdefault(old, new)
        if eligible[pair]:
            sources.setdefault(new, []).append(old)
            if matches[new] < 0 and old not in taken:
                matches[new] = old
                taken.add(old)
    arrivals = [
        Change("split", new, tuple(sources[new])) if inherited[new] and new in sources else Change("born", new, ())
        for new in np.flatnonzero(matches < 0).tolist()
    ]
    return Succession(matches, arrivals + _departures(sorted(set(range(earlier.clusters)) - taken), heirs))


def _departures(gone: list[int], heirs: dict[int, int]) -> list[Change]:
    absorbed: dict[int, list[int]] = {}
    for old in gone:
        if old in heirs:
            absorbed.setdefault(heirs[old], []).append(old)
    mergers = [Change("merged", new, tuple(olds)) for new, olds in absorbed.items()]
    return mergers + [Change("died", old, ()) for old in gone if old not in heirs]
