"""Chooses the cheapest approximate search that finds nearly all of a sample's true neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search.centroids import SAMPLE_PER_CELL, nearest_cells, place_centroids, squares_to
from peakline_engine.search.products import middle
from peakline_engine.search.sketch import Sketch, main_directions

WIDEST_SKETCH = 192
_RANKS = np.array([16, 32, 48, 64, 96, 128, WIDEST_SKETCH])
_SHORTLISTS = (1.15, 1.4, 2.0)
_PLANNED_RECALL = 0.98


@dataclass(frozen=True)
class Plan:
    sketch: Sketch
    centroids: np.ndarray
    reach: float  # a point probes the cells up to this many times as far as its nearest, in squares
    probes: int  # but no more than this many
    shortlist: float  # as a multiple of k
    cost: float  # for one query, in multiply-adds of a matrix product

    def harder(self) -> Self:
        reach, probes = self.reach * 1.15 - 0.14, self.probes + 1 + self.probes // 4
        return replace(self, reach=reach, probes=probes, shortlist=self.shortlist * 1.3)


def make_plan(space: Space, nearest: np.ndarray, k: int, runner: Runner) -> Plan:
    """`nearest` lists true neighbours of the space's first points: several times `k`, to hold the likely intruders."""
    best = None
    for sketch, places in _sketches(space, nearest, k, runner):
        plan = _cheapest(space, nearest[:, :k], sketch, places, runner)
        if best and plan.cost >= best.cost:
            break
        best = plan
    assert best, "the last sketch keeps every column"
    return best


def _sketches(space: Space, nearest: np.ndarray, k: int, runner: Runner) -> Iterator[tuple[Sketch, np.ndarray]]:
    """Those that can reach the recall, narrowest first, each with the places that it gives the true neighbours."""
    ranks = _RANKS[space.columns >= 2 * _RANKS]
    centre = middle(space)
    basis = main_directions(space, centre, ranks.max(initial=1))
    widest = Sketch(centre, basis)
    by_block = runner.blocks(
        lambda start, stop: widest.places(space, slice(start, stop), nearest[start:stop], ranks), len(nearest), size=16
    )
    last_rank = 0
    for rank, places in zip(ranks, np.concatenate(by_block, axis=1)[:, :, :k], strict=True):
        if rank >= 2 * last_rank and np.mean(places < _SHORTLISTS[-1] * k) > (1 + 2 * _PLANNED_RECALL) / 3:
            last_rank = rank
            yield Sketch(centre, np.ascontiguousarray(basis[:, :rank])), places
    yield Sketch(centre), np.arange(k)[None]


def _cheapest(space: Space, nearest: np.ndarray, sketch: Sketch, places: np.ndarray, runner: Runner) -> Plan:
    def projected(points: np.ndarray) -> np.ndarray:
        blocks = runner.blocks(lambda start, stop: sketch.project(space, points[start:stop])[0], len(points), size=1024)
        return np.concatenate(blocks)

    sample_rows = min(len(space), SAMPLE_PER_CELL * int(np.sqrt(len(space))))
    # Points that shape a centroid lie nearer to it, so the first points get their fair share of those.
    centroids, shares = place_centroids(projected(np.arange(sample_rows) * len(space) // sample_rows), runner)
    squares = squares_to(projected(np.arange(len(nearest))), centroids)
    ratios = squares / np.maximum(squares.min(axis=1, keepdims=True), 1e-30)
    turns = ratios.argsort(axis=1).argsort(axis=1)
    homes = nearest_cells(projected(nearest.ravel()), centroids).reshape(nearest.shape)
    home_ratios, home_turns = np.take_along_axis(ratios, homes, axis=1), np.take_along_axis(turns, homes, axis=1)

    plans, k, rank = [], nearest.shape[1], centroids.shape[1]
    for shortlist, probes in product(_SHORTLISTS, np.unique(np.geomspace(1, len(centroids), 12).round().astype(int))):
        needed = np.where((places < shortlist * k) & (home_turns < probes), home_ratios, np.inf)
        reach = np.quantile(needed, _PLANNED_RECALL, method="higher")
        if reach < np.inf:
            met = len(space) * np.mean(((ratios <= reach) & (turns < probes)) @ shares)
            # Scanning a score costs about 12 multiply-adds, and measuring a candidate about 8 for each column.
            cost = (met + 2 * len(centroids)) * (rank + 12) + (shortlist * k * 8 + 3 * rank) * space.columns
            plans.append(Plan(sketch, centroids, max(float(reach), 1.001), int(probes), shortlist, cost))
    return min(plans, key=lambda plan: plan.cost)
