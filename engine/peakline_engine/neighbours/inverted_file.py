"""Approximate search for many rows and columns: each point is compared only with those of its nearest cells."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from peakline_engine.neighbours.brute_force import BruteForce, scan
from peakline_engine.neighbours.centroids import in_spatial_order, nearest_cells, probe_limits, squares_to, visitors
from peakline_engine.neighbours.index import Found, Index, Neighbours, take_roots
from peakline_engine.neighbours.plan import WIDEST_SKETCH, make_plan, widest_sketch
from peakline_engine.neighbours.shortlist import TILE_ROWS, Shortlist
from peakline_engine.neighbours.tiles import FLAT_RANK, Tile, scoring_cost, squared_lengths, with_column
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

_PLANNING_ROWS = 160
_SAMPLE_ROWS = 512  # those that did not shape the plan measure its recall
_LEAST_RECALL = 0.968  # the promised 0.95, plus the sample's error
_MOST_TILE_ROWS = 4 * TILE_ROWS
_BLOCK_COST = 4e9  # about an eighth of a second


class InvertedFile(Index):
    """Points are grouped by their nearest centroid. Each group is a cell, and a region of the index."""

    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        shuffle = np.random.default_rng(0).permutation(len(space))  # so that any run of points is a fair sample
        space = space.subset(shuffle)
        widest = runner.meanwhile(len(space), widest_sketch, space)
        with runner.until(0.5):
            nearest, distances = _true_neighbours(space, min(4 * k, len(space) - 1), runner)
        plan = make_plan(space, widest(), nearest[:_PLANNING_ROWS], k, runner)
        centroids, gaps = in_spatial_order(plan.centroids)

        def assign(start: int, stop: int) -> np.ndarray:
            return nearest_cells(plan.sketch.project(space, slice(start, stop))[0], centroids)

        with runner.until(0.8):
            cells = np.concatenate(runner.blocks(assign, len(space), size=1024))
        by_cell, sizes = np.argsort(cells, kind="stable"), np.bincount(cells, minlength=len(centroids))
        self.plan = replace(plan, centroids=centroids[sizes > 0])
        self.block_rows = 256
        self.order, self.space = shuffle[by_cell].astype(np.int32), space.subset(by_cell)
        self.starts, self.gaps = np.append(0, np.cumsum(sizes[sizes > 0])), gaps[sizes > 0]
        self._cells = np.arange(len(self.plan.centroids))  # a restricted index has only some
        judges = np.flatnonzero((by_cell >= _PLANNING_ROWS) & (by_cell < _SAMPLE_ROWS))

        def shortfall() -> float:
            _, found = self._search(self.space.subset(judges), judges, k, runner)
            self.recall = float(np.mean(found <= distances[by_cell[judges], k - 1, None]))
            return _LEAST_RECALL - self.recall

        self._reach_recall(shortfall, k, runner)
        self.block_rows = int(np.clip(min(_BLOCK_COST / self.plan.cost, len(space) / 8), 256, 2048))

    def restricted(self, regions: np.ndarray, points: np.ndarray) -> Self:
        part = object.__new__(type(self))
        part.space, part.plan, part.block_rows = self.space.subset(points), self.plan, self.block_rows
        part.starts, part._cells = np.append(0, np.cumsum(np.diff(self.starts)[regions])), regions
        part._tiles = {place: self._tiles[cell] for place, cell in enumerate(regions) if cell in self._tiles}
        return part

    def search_block(self, queries: Space, own: np.ndarray, k: int, hints: np.ndarray | None = None) -> Found:
        """A query's hints are how far it probes, and the score that a candidate must beat."""
        plan, whole = self.plan, len(self._cells) == len(self.plan.centroids)
        points, _ = plan.sketch.project(queries, slice(None))
        shortlist = Shortlist(len(queries), int(plan.shortlist * k) + 2)
        if hints is None:
            squares = squares_to(points, plan.centroids)
            limits = probe_limits(squares, plan.reach, plan.probes)
            self._probe(points, squares if whole else squares.take(self._cells, axis=1), limits, shortlist)
        else:
            limits, shortlist.bounds = hints.T.copy()
            self._probe(points, squares_to(points, plan.centroids[self._cells]), limits, shortlist)
        found = shortlist.finish(self.space, queries, own, k)
        if whole:
            scan(self.space, queries, own, np.flatnonzero(np.isinf(found.squares[:, -1])), found.points, found.squares)
        elif hints is None:
            squares[:, self._cells] = np.inf
            wanted = np.array(np.divmod(np.flatnonzero(squares <= limits[:, None].astype("f4")), squares.shape[1]))
            return found._replace(wanted=wanted, hints=np.column_stack([limits, shortlist.bounds]))
        return found

    def _probe(self, points: np.ndarray, squares: np.ndarray, limits: np.ndarray, shortlist: Shortlist) -> None:
        probing, visits = visitors(squares, limits)
        # The likeliest cells go first, so that the shortlists' bounds tighten early.
        for place in np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)].tolist():
            rows, centroid = probing[place, : visits[place]], self.plan.centroids[self._cells[place]]
            first = self.starts[place]
            for tile in self._tiles.get(place) or self._make_tiles(place):
                shortlist.offer(points, rows, centroid, tile, first)
                first += len(tile.points)

    def _make_tiles(self, place: int) -> Iterator[Tile]:
        """A cell's points as offsets from its centroid, which float32 keeps precise however tight the cell."""
        first, last = self.starts[place : place + 2]
        for start in range(first, last, _MOST_TILE_ROWS):
            offsets, dropped = self.plan.sketch.project(self.space, slice(start, min(start + _MOST_TILE_ROWS, last)))
            offsets -= self.plan.centroids[self._cells[place]]
            yield Tile(with_column(offsets, squared_lengths(offsets) + dropped))

    def _keep_tiles(self, flatten: bool, runner: Runner) -> None:
        """Keep the narrow tiles. Wide ones would be a copy of the input, so they are made anew for each block."""

        def narrow_tiles(place: int) -> list[Tile]:
            tiles = [tile.flattened() if flatten else tile for tile in self._make_tiles(place)]
            return tiles if all(tile.points.shape[1] <= WIDEST_SKETCH + 1 for tile in tiles) else []

        self._tiles: dict[int, list[Tile]] = {}
        wanted = flatten or self.plan.centroids.shape[1] <= WIDEST_SKETCH
        self._tiles = dict(enumerate(runner.map(narrow_tiles, range(len(self._cells) * wanted))))

    def _reach_recall(self, shortfall: Callable[[], float], k: int, runner: Runner) -> None:
        """Widen the plan until the recall is reached: with flattened tiles while those cost less, then without."""
        plain, rows, rank = self.plan, len(self.space) / len(self._cells), self.plan.centroids.shape[1]
        saving = 1 - scoring_cost(rows, rank, FLAT_RANK) / scoring_cost(rows, rank)
        if saving * plain.scoring > 0.1 * plain.cost:
            self._keep_tiles(True, runner)
            kept = [tile for tiles in self._tiles.values() for tile in tiles]
            saved = sum(scoring_cost(len(tile.points), rank) - tile.cost(rank) for tile in kept)
            self.plan = replace(plain, scoring=plain.scoring * (1 - saved / scoring_cost(len(self.space), rank)))
            while self.plan.cost < plain.cost:
                if (missing := shortfall()) <= 0:
                    return
                self.plan = self.plan.harder(missing)
        self.plan = plain
        self._keep_tiles(False, runner)
        while (missing := shortfall()) > 0 and self.plan.shortlist * k <= len(self.space):
            self.plan = self.plan.harder(missing)


def _true_neighbours(space: Space, k: int, runner: Runner) -> Neighbours:
    """The exact neighbours of the first points. Each task searches a share of the space, so it is read only once."""
    sample = space.subset(slice(_SAMPLE_ROWS))

    def among(start: int, stop: int) -> Neighbours:
        share = BruteForce(space.subset(slice(start, stop)), k, runner)
        found = share.search_block(sample, np.full(len(sample), -1), k + 1)
        return found.points + start, found.squares

    parts = runner.blocks(among, len(space), size=-(-len(space) // (4 + len(space) // 131072 * 2)))
    found, squares = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    best = np.argsort(squares, axis=1, kind="stable")[:, 1 : k + 1]  # each finds itself first
    distances = np.empty(best.shape, np.float32)
    take_roots(0, len(best), np.take_along_axis(squares, best, axis=1), distances)
    return np.take_along_axis(found, best, axis=1), distances
