"""Chooses the cheapest approximate search that finds nearly all of a sample's true neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from peakline_engine.neighbours.brute_force import middle
from peakline_engine.neighbours.centroids import SAMPLE_PER_CELL, nearest_cells, place_centroids, squares_to
from peakline_engine.neighbours.sketch import Sketch, main_directions
from peakline_engine.neighbours.tiles import scoring_cost
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

WIDEST_SKETCH = 192
_RANKS = np.array([16, 32, 48, 64, 96, 128, WIDEST_SKETCH])
_SHORTLISTS = (1.15, 1.4, 2.0)
_PLANNED_RECALL = 0.975
_CLEAR_SAVING = 0.8


@dataclass(frozen=True)
class Plan:
    sketch: Sketch
    centroids: np.ndarray
    reach: float  # a point probes the cells up to this many times as far as its nearest, in squares
    probes: int  # but no more than this many
    shortlist: float  # as a multiple of k
    # For one query, in multiply-adds of a matrix product: scoring the cells, and all the rest.
    scoring: float
    overhead: float

    @property
    def cost(self) -> float:
        return self.scoring + self.overhead

    def harder(self, shortfall: float) -> Self:
        """A costlier plan that should gain this much recall. A whole step gains about 0.02."""
        step = min(max(shortfall / 0.02 + 0.2, 0.4), 1)
        reach, probes = self.reach + step * (self.reach * 0.15 - 0.14), self.probes + 1 + int(step * self.probes / 4)
        costs = (self.scoring * 1.2**step, self.overhead * 1.3**step)
        return type(self)(self.sketch, self.centroids, reach, probes, self.shortlist * 1.3**step, *costs)


class _Routes(NamedTuple):
    """The cells in a sketch, as some sample queries see them."""

    centroids: np.ndarray
    sizes: np.ndarray
    ratios: np.ndarray  # queries x cells: the squared distance, over that to the query's nearest cell
    turns: np.ndarray  # queries x cells: the cell's rank by that distance
    homes: np.ndarray  # the cell of each true neighbour


def widest_sketch(space: Space) -> Sketch:
    centre = middle(space)
    return Sketch(centre, main_directions(space, centre, _ranks(space).max(initial=1)))


def make_plan(space: Space, widest: Sketch, nearest: np.ndarray, k: int, runner: Runner) -> Plan:
    """`nearest` lists true neighbours of the space's first points: several times `k`, to hold the likely intruders."""
    *narrower, (sketch, places) = _sketches(space, widest, nearest, k, runner)
    routes = _routes(space, nearest[:, :k], sketch, runner)
    best = _cheapest(routes, sketch, places)
    # A narrower sketch gets cells of its own only if it would pay well with those of the widest.
    for sketch, places in narrower:
        if _cheapest(routes, sketch, places).cost < _CLEAR_SAVING * best.cost:
            plan = _cheapest(_routes(space, nearest[:, :k], sketch, runner), sketch, places)
            best = plan if plan.cost < _CLEAR_SAVING * best.cost else best
    return best


def _ranks(space: Space) -> np.ndarray:
    return _RANKS[space.columns >= 2 * _RANKS]


def _sketches(
    space: Space, widest: Sketch, nearest: np.ndarray, k: int, runner: Runner
) -> Iterator[tuple[Sketch, np.ndarray]]:
    """The sketches that can reach the recall, each with the ranks that it gives the true neighbours.

    They widen until the shortest shortlist is enough.
    """
    ranks = _ranks(space)
    by_block = runner.blocks(
        lambda start, stop: widest.places(space, slice(start, stop), nearest[start:stop], ranks), len(nearest), size=16
    )
    for rank, places in zip(ranks, np.concatenate(by_block, axis=1)[:, :, :k], strict=True):
        enough = [np.mean(places < shortlist * k) > (1 + 2 * _PLANNED_RECALL) / 3 for shortlist in _SHORTLISTS]
        if any(enough):
            yield widest.narrowed(rank), places
        if all(enough):
            return
    yield Sketch(widest.centre), np.arange(k)[None]


def _routes(space: Space, nearest: np.ndarray, sketch: Sketch, runner: Runner) -> _Routes:
    def projected(points: np.ndarray) -> np.ndarray:
        blocks = runner.blocks(lambda start, stop: sketch.project(space, points[start:stop])[0], len(points), size=1024)
        return np.concatenate(blocks)

    sample_rows = min(len(space), SAMPLE_PER_CELL * int(np.sqrt(len(space))))
    # Points that shape a centroid lie nearer to it, so the first points get their fair share of those.
    centroids, shares = place_centroids(projected(np.arange(sample_rows) * len(space) // sample_rows), runner)
    squares = squares_to(projected(np.arange(len(nearest))), centroids)
    ratios = squares / np.maximum(squares.min(axis=1, keepdims=True), 1e-30)
    homes = nearest_cells(projected(nearest.ravel()), centroids).reshape(nearest.shape)
    return _Routes(centroids, shares * len(space), ratios, ratios.argsort(axis=1).argsort(axis=1), homes)


def _cheapest(routes: _Routes, sketch: Sketch, places: np.ndarray) -> Plan:
    centroids, sizes, ratios, turns, homes = routes
    home_ratios, home_turns = np.take_along_axis(ratios, homes, axis=1), np.take_along_axis(turns, homes, axis=1)
    plans, k, columns, wanted = [], homes.shape[1], len(sketch.centre), int(_PLANNED_RECALL * homes.size)
    rank = columns if sketch.basis is None else sketch.basis.shape[1]
    projecting = 0 if sketch.basis is None else 3 * rank * columns
    for shortlist, probes in product(_SHORTLISTS, np.unique(np.geomspace(1, len(centroids), 12).round().astype(int))):
        needed = np.where((places < shortlist * k) & (home_turns < probes), home_ratios, np.inf)
        reach = np.partition(needed.ravel(), wanted)[wanted]
        if reach < np.inf:
            met = ((ratios <= reach) & (turns < probes)).mean(axis=0) @ sizes
            # Measuring a candidate costs about 16 multiply-adds for each column.
            overhead = scoring_cost(2 * len(centroids), rank) + shortlist * k * 16 * columns + projecting
            settings = (max(float(reach), 1.001), int(probes), shortlist)
            plans.append(Plan(sketch, centroids, *settings, scoring_cost(met, rank), overhead))
    return min(plans, key=lambda plan: plan.cost)
