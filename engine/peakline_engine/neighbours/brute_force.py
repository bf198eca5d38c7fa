"""Exact search for many columns: a matrix product scores every block of points for every block of queries."""

from typing import Self

import numpy as np

from peakline_engine.neighbours.index import Found, Index
from peakline_engine.neighbours.shortlist import TILE_ROWS, Shortlist, rank
from peakline_engine.neighbours.tiles import Tile, squared_lengths, with_column
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner, block_ranges

_REGION_POINTS = 4096


def middle(space: Space) -> np.ndarray:
    """A centre that keeps float32 products precise, and that no outlier moves."""
    sample = space.take(slice(None, None, 1 + len(space) // 32))
    return np.sort(sample, axis=0)[len(sample) // 2]


class BruteForce(Index):
    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        self.space, self.order = space, np.arange(len(space), dtype=np.int32)
        self.starts = np.append(np.arange(0, len(space), _REGION_POINTS), len(space))
        self.centre = middle(space)
        self._others = np.empty(0, np.int64)  # the regions that a restricted index lacks

    @property
    def block_rows(self) -> int:  # type: ignore[override]
        return int(np.clip(2**32 // (len(self.space) * self.space.columns), 64, 384))

    def restricted(self, regions: np.ndarray, points: np.ndarray) -> Self:
        part = object.__new__(type(self))
        part.space, part.centre = self.space.subset(points), self.centre
        part._others = np.setdiff1d(np.arange(len(self.starts) - 1), regions)
        return part

    def search_block(self, queries: Space, own: np.ndarray, k: int, hints: np.ndarray | None = None) -> Found:
        # Shrinking the lengths by float32's worst rounding makes each score a lower bound.
        rounding = (self.space.columns + 8) * 2.0**-22
        offsets, origin = queries.centred(slice(None), self.centre), np.zeros(self.space.columns, np.float32)
        shortlist, rows = Shortlist(len(queries), k + 8 + k // 4), np.arange(len(queries), dtype=np.int32)
        for start, stop in block_ranges(len(self.space), TILE_ROWS):
            points = self.space.centred(slice(start, stop), self.centre)
            tile = Tile(with_column(points, (1 - rounding) * squared_lengths(points)))
            shortlist.offer(offsets, rows, origin, tile, start)
        found = shortlist.finish(self.space, queries, own, k)
        in_doubt = shortlist.bounds - rounding * squared_lengths(offsets) <= found.squares[:, -1] * (1 + 1e-6)
        scan(self.space, queries, own, np.flatnonzero(in_doubt), found.points, found.squares)
        others = self._others if hints is None else self._others[:0]
        return found._replace(wanted=np.array([rows.repeat(len(others)), np.tile(others, len(rows))]))


def scan(
    space: Space, queries: Space, own: np.ndarray, rows: np.ndarray, neighbours: np.ndarray, squares: np.ndarray
) -> None:
    """Measure every point for these few queries, which a shortlist could not settle."""
    for row in rows:
        one, everyone = slice(row, row + 1), np.arange(len(space), dtype=np.int32)[None]
        count = np.array([len(space)])
        rank(space.arrays, queries.subset(one).arrays, own[one], everyone, count, neighbours[one], squares[one])
