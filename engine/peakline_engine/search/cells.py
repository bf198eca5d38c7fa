"""Approximate search for many rows and columns: each point meets only the points of its nearest cells."""

import numpy as np

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search.centroids import nearest_cells, remoteness, visitors
from peakline_engine.search.index import Index, Neighbours
from peakline_engine.search.plan import WIDEST_SKETCH, make_plan
from peakline_engine.search.products import Products, scan
from peakline_engine.search.shortlist import TILE_ROWS, Shortlist, squared_lengths, with_column

_PLANNING_ROWS = 160
_SAMPLE_ROWS = 512  # the others judge the plan
_LEAST_RECALL = 0.968  # the promised 0.95, plus the sample's error
_BLOCK_COST = 4e9  # about an eighth of a second


class Cells(Index):
    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        shuffle = np.random.default_rng(0).permutation(len(space))  # so that any run of points is a fair sample
        space = space.subset(shuffle)
        with runner.until(0.5):
            nearest, distances = _true_neighbours(space, min(4 * k, len(space) - 1), runner)
        self.plan = plan = make_plan(space, nearest[:_PLANNING_ROWS], k, runner)
        self.block_rows = int(np.clip(min(_BLOCK_COST / plan.cost, len(space) / 8), 256, 2048))

        def assign(start: int, stop: int) -> np.ndarray:
            return nearest_cells(plan.sketch.project(space, slice(start, stop))[0], plan.centroids)

        with runner.until(0.8):
            cells = np.concatenate(runner.blocks(assign, len(space), size=1024))
        by_cell = np.argsort(cells, kind="stable")
        self.order, self.space, self.cell_of = shuffle[by_cell].astype(np.int32), space.subset(by_cell), cells[by_cell]
        self.starts = np.searchsorted(self.cell_of, np.arange(len(plan.centroids) + 1))
        self.stored: np.ndarray | None = None
        if plan.centroids.shape[1] <= WIDEST_SKETCH:
            stored = np.empty((len(space), plan.centroids.shape[1] + 1), np.float32)
            runner.blocks(lambda start, stop: np.copyto(stored[start:stop], self._coded(start, stop)), len(space))
            self.stored = stored
        judges = np.flatnonzero((by_cell >= _PLANNING_ROWS) & (by_cell < _SAMPLE_ROWS))
        self._raise_recall(judges, k, distances[by_cell[judges], k - 1], runner)

    def search_block(self, queries: Space, own: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
        plan = self.plan
        points, _ = plan.sketch.project(queries, slice(None))
        probing, visits = visitors(remoteness(points, plan.centroids), plan.reach, plan.probes)
        shortlist = Shortlist(len(queries), int(plan.shortlist * neighbours.shape[1]) + 2)
        # The likeliest cells go first, so that the shortlists' bounds tighten early.
        for cell in np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)]:
            rows, (first, last) = probing[cell, : visits[cell]], self.starts[cell : cell + 2]
            for start in range(first, last, TILE_ROWS):
                shortlist.meet(
                    points, rows, plan.centroids[cell], self._coded(start, min(start + TILE_ROWS, last)), start
                )
        shortlist.finish(self.space, queries, own, neighbours, distances)
        scan(self.space, queries, own, np.flatnonzero(np.isinf(distances[:, -1])), neighbours, distances)

    def _coded(self, start: int, stop: int) -> np.ndarray:
        """Points as offsets from their own centroids, which float32 keeps precise however tight the cell."""
        if self.stored is not None:
            return self.stored[start:stop]
        offsets, dropped = self.plan.sketch.project(self.space, slice(start, stop))
        offsets -= self.plan.centroids[self.cell_of[start:stop]]
        return with_column(offsets, squared_lengths(offsets) + dropped)

    def _raise_recall(self, judges: np.ndarray, k: int, true_reach: np.ndarray, runner: Runner) -> None:
        while True:
            _, distances = self._search(self.space.subset(judges), judges, k, runner)
            self.recall = float(np.mean(distances <= true_reach[:, None]))
            if self.recall >= _LEAST_RECALL or self.plan.shortlist * k > len(self.space):
                return
            self.plan = self.plan.harder()


def _true_neighbours(space: Space, k: int, runner: Runner) -> Neighbours:
    """Of the space's first points. Each task takes a share of the space, so that it is read only once."""
    sample = space.subset(slice(_SAMPLE_ROWS))

    def among(start: int, stop: int) -> Neighbours:
        shape = (len(sample), min(k + 1, stop - start))
        found, distances = np.empty(shape, np.int32), np.empty(shape, np.float32)
        share = Products(space.subset(slice(start, stop)), k, runner)
        share.search_block(sample, np.full(len(sample), -1), found, distances)
        return found + start, distances

    parts = runner.blocks(among, len(space), size=-(-len(space) // (2 + len(space) // 131072 * 2)))
    found, distances = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    best = np.argsort(distances, axis=1, kind="stable")[:, 1 : k + 1]  # each finds itself first
    return np.take_along_axis(found, best, axis=1), np.take_along_axis(distances, best, axis=1)
