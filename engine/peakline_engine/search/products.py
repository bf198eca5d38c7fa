"""Exact search for many columns: every block of queries meets every block of points in a matrix product."""

import numpy as np

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner, spans
from peakline_engine.search.index import Index
from peakline_engine.search.shortlist import TILE_ROWS, Shortlist, rank, squared_lengths, with_column


def middle(space: Space) -> np.ndarray:
    """A centre that keeps float32 products precise, and that no outlier moves."""
    sample = space.take(slice(None, None, 1 + len(space) // 32))
    return np.sort(sample, axis=0)[len(sample) // 2]


class Products(Index):
    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        self.space, self.order = space, np.arange(len(space), dtype=np.int32)
        self.centre = middle(space)
        self.block_rows = int(np.clip(2**32 // (len(space) * space.columns), 64, 384))

    def search_block(self, queries: Space, own: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
        # Shrinking the lengths by float32's worst rounding makes each score a lower bound.
        rounding = (self.space.columns + 8) * 2.0**-22
        offsets, origin = queries.centred(slice(None), self.centre), np.zeros(self.space.columns, np.float32)
        shortlist, rows = Shortlist(len(queries), neighbours.shape[1] + 9), np.arange(len(queries), dtype=np.int32)
        for start, stop in spans(len(self.space), TILE_ROWS):
            tile = self.space.centred(slice(start, stop), self.centre)
            shortlist.meet(offsets, rows, origin, with_column(tile, (1 - rounding) * squared_lengths(tile)), start)
        shortlist.finish(self.space, queries, own, neighbours, distances)
        least_left_out = shortlist.bounds - rounding * squared_lengths(offsets)
        in_doubt = least_left_out <= distances[:, -1].astype(np.float64) ** 2 * (1 + 1e-6)
        scan(self.space, queries, own, np.flatnonzero(in_doubt), neighbours, distances)


def scan(
    space: Space, queries: Space, own: np.ndarray, rows: np.ndarray, neighbours: np.ndarray, distances: np.ndarray
) -> None:
    """Measure every point for these few queries, which a shortlist could not settle."""
    for row in rows:
        one, everyone = slice(row, row + 1), np.arange(len(space), dtype=np.int32)[None]
        count = np.array([len(space)])
        rank(space.arrays, queries.subset(one).arrays, own[one], everyone, count, neighbours[one], distances[one])
