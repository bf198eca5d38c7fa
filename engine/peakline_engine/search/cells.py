"""Approximate search for many rows and columns: each point meets only the points of its nearest cells.

A sample's true neighbours decide the sketch, the shortlist size and the number of cells to probe.
"""

import numpy as np
import scipy.sparse as sp

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner, spans
from peakline_engine.search.index import Index, Neighbours
from peakline_engine.search.products import Products, scan
from peakline_engine.search.shortlist import TILE_ROWS, Shortlist, squared_lengths, with_column
from peakline_engine.search.sketch import choose_sketch

_SAMPLE_ROWS = 256
_WANTED_RECALL = 0.97  # a sample's error above the promised 0.95
_PROBED_NEIGHBOURS = 0.985
_WIDEST_STORED_SKETCH = 192


class Cells(Index):
    block_rows = 512

    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        shuffle = np.random.default_rng(0).permutation(len(space))  # so that any run of points is a fair sample
        space = space.subset(shuffle)
        with runner.until(0.4):
            nearest, distances = _true_neighbours(space, min(4 * k, len(space) - 1), runner)
        self.sketch, shortlist_size = choose_sketch(space, nearest[: _SAMPLE_ROWS // 4], k)
        self.shortlist_share = shortlist_size / k
        self.centroids = self._place_centroids(space, runner)
        with runner.until(0.7):
            cells = self._assign(space, runner)
        by_cell = np.argsort(cells, kind="stable")
        self.order, self.space, self.cell_of = shuffle[by_cell].astype(np.int32), space.subset(by_cell), cells[by_cell]
        self.starts = np.searchsorted(self.cell_of, np.arange(len(self.centroids) + 1))
        self.stored = None
        if self.centroids.shape[1] <= _WIDEST_STORED_SKETCH:
            stored = np.empty((len(space), self.centroids.shape[1] + 1), np.float32)
            runner.blocks(lambda start, stop: np.copyto(stored[start:stop], self._coded(start, stop)), len(space))
            self.stored = stored
        self._calibrate(space.subset(slice(len(nearest))), cells[nearest[:, :k]], distances[:, k - 1], runner)

    def search_block(self, queries: Space, own: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
        points, _ = self.sketch.project(queries, slice(None))
        probed = np.argpartition(_cell_scores(points, self.centroids), self.probes - 1, axis=1)[:, : self.probes]
        by_cell = np.argsort(probed, axis=None, kind="stable")
        cells, firsts, visits = np.unique(probed.ravel()[by_cell], return_index=True, return_counts=True)
        shortlist = Shortlist(len(queries), int(self.shortlist_share * neighbours.shape[1]) + 1)
        for i in np.argsort(-visits, kind="stable"):  # the likeliest cells first, so that the bounds tighten early
            rows = by_cell[firsts[i] : firsts[i] + visits[i]] // self.probes
            offsets = points[rows] - self.centroids[cells[i]]
            left, shifts = with_column(-2 * offsets, 1), squared_lengths(offsets)
            first, last = self.starts[cells[i] : cells[i] + 2]
            for start in range(first, last, TILE_ROWS):
                shortlist.offer(rows, left @ self._coded(start, min(start + TILE_ROWS, last)).T, shifts, start)
        shortlist.finish(self.space, queries, own, neighbours, distances)
        scan(self.space, queries, own, np.flatnonzero(np.isinf(distances[:, -1])), neighbours, distances)

    def _coded(self, start: int, stop: int) -> np.ndarray:
        """Points as offsets from their own centroids, which float32 keeps precise however tight the cell."""
        if self.stored is not None:
            return self.stored[start:stop]
        offsets, dropped = self.sketch.project(self.space, slice(start, stop))
        offsets -= self.centroids[self.cell_of[start:stop]]
        return with_column(offsets, squared_lengths(offsets) + dropped)

    def _place_centroids(self, space: Space, runner: Runner) -> np.ndarray:
        """A few rounds of k-means on a sample."""
        count = int(np.sqrt(len(space)))
        sample, _ = self.sketch.project(space, slice(-24 * count, None))
        centroids = sample[:count]
        for _ in range(4):
            blocks = [(sample[start:stop], centroids) for start, stop in spans(len(sample), 1024)]
            cells = np.concatenate(runner.map(lambda block: _cell_scores(*block).argmin(axis=1), blocks))
            _, cells, sizes = np.unique(cells, return_inverse=True, return_counts=True)
            centroids = (sp.csr_array((1 / sizes[cells], (cells, np.arange(len(cells))))) @ sample).astype(np.float32)
            centroids = centroids[sizes >= min(4, sizes.max())]  # a stray point would keep an empty cell
        return centroids

    def _assign(self, space: Space, runner: Runner) -> np.ndarray:
        def nearest_cells(start: int, stop: int) -> np.ndarray:
            points, _ = self.sketch.project(space, slice(start, stop))
            return _cell_scores(points, self.centroids).argmin(axis=1).astype(np.uint16)

        return np.concatenate(runner.blocks(nearest_cells, len(space), size=1024))

    def _calibrate(self, sample: Space, true_cells: np.ndarray, reach: np.ndarray, runner: Runner) -> None:
        """Probe enough cells to meet nearly all of the sample's neighbours, and try harder while recall is short."""
        scores = _cell_scores(self.sketch.project(sample, slice(None))[0], self.centroids)
        places = np.take_along_axis(scores.argsort(axis=1).argsort(axis=1), true_cells, axis=1)
        self.probes = min(len(self.centroids), max(3, 1 + int(np.quantile(places, _PROBED_NEIGHBOURS))))
        k = true_cells.shape[1]
        while True:
            distances = self.search(k + 1, runner, sample)[1][:, 1:]  # each finds itself first
            self.recall = float(np.mean(distances <= reach[:, None]))
            if self.recall >= _WANTED_RECALL or self.shortlist_share * k > len(self.space):
                return
            self.probes = min(len(self.centroids), self.probes + 1 + self.probes // 4)
            self.shortlist_share *= 1.5


def _cell_scores(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return with_column(points, 1) @ with_column(-2 * centroids, squared_lengths(centroids)).T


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
