"""Searches shard by shard, so that no task needs more than a bounded share of the rows.

Each point first searches its own shard, and learns which other regions may hold nearer points. Then it visits those.
Shards and tasks depend on the points alone, so the result is the same wherever the tasks run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.neighbours.brute_force import scan
from peakline_engine.neighbours.index import Found, Index, Neighbours, take_roots
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner, block_ranges

_SHARD_BYTES = 32 << 20
_SENT_PER_QUERY = 16  # sending so many points costs about as much as one search


@dataclass(frozen=True)
class Visit:
    """Some queries, and the part of the index that they search."""

    part: Index
    points: np.ndarray  # of the part, as the whole index numbers them
    queries: Space
    rows: np.ndarray  # of the queries, likewise
    k: int
    hints: np.ndarray | None = None  # None in the queries' own shard
    packed: bool = True  # if not, `queries` and `hints` are every point's, which all visits share

    def __getstate__(self) -> dict[str, Any]:
        """A pickled visit carries only its own queries."""
        if self.packed or self.hints is None:
            return vars(self)
        return vars(self) | {"queries": self.queries.subset(self.rows), "hints": self.hints[self.rows], "packed": True}

    @property
    def worth_sending(self) -> bool:
        return len(self.points) <= _SENT_PER_QUERY * len(self.rows)

    def blocks(self) -> list[partial[tuple[np.ndarray, Found]]]:
        return [partial(self._block, slice(*bounds)) for bounds in block_ranges(len(self.rows), self.part.block_rows)]

    def _block(self, block: slice) -> tuple[np.ndarray, Found]:
        rows = self.rows[block]
        chosen = block if self.packed else rows
        hints = None if self.hints is None else self.hints[chosen]
        own = rows - self.points[0] if hints is None else np.full(len(rows), -1)
        found = self.part.search_block(self.queries.subset(chosen), own, self.k, hints)
        # Most visitors find little, and most wanted regions are at home: neither need travel back.
        kept = slice(None) if hints is None else np.isfinite(found.squares[:, 0])
        points = self.points.take(found.points[kept], mode="clip")
        return rows[kept], found._replace(points=points, squares=found.squares[kept])


def find_neighbours(index: Index, k: int, runner: Runner) -> Neighbours:
    """Each point's nearest others. An approximate search goes by shards here too, so that it finds the same ones."""
    shard_rows = max(_SHARD_BYTES // (4 * index.space.columns + 12 * k), 4 * k, 1024)
    if k and (runner.remote or index.recall is not None) and (shard_of := _shards(index, shard_rows)).any():
        return _search_shards(index, k, shard_of, shard_rows, runner)
    with runner.until(1.0):
        return index.search(k, runner)


def _shards(index: Index, shard_rows: int) -> np.ndarray:
    """Each region's shard. Even shards end at the widest gap nearby, so that few points must visit another."""
    starts, count = index.starts[:-1], len(index.space)
    shards = -(-count // shard_rows)
    position = starts * shards / count
    begins = np.diff(position // 1, prepend=0) > 0
    if index.gaps is not None:
        for even in np.flatnonzero(begins):
            near = np.flatnonzero((np.abs(position - position[even]) < 1 / 3) & (starts > 0))
            begins[even], begins[near[index.gaps[near].argmax()]] = False, True
    return np.cumsum(begins)


def _search_shards(index: Index, k: int, shard_of: np.ndarray, shard_rows: int, runner: Runner) -> Neighbours:
    """`shard_of` has each region's shard."""
    space, count = index.space, len(index.space)
    home = np.repeat(shard_of.astype(np.int32), np.diff(index.starts))
    neighbours, squares = np.empty((count, k), np.int32), np.empty((count, k))

    def restricted(regions: np.ndarray) -> tuple[Index, np.ndarray]:
        points = np.concatenate([np.arange(*index.starts[region : region + 2], dtype=np.int32) for region in regions])
        return index.restricted(regions, points), points

    def at_home() -> Iterator[Visit]:
        for shard in range(shard_of[-1] + 1):
            own_part, points = restricted(np.flatnonzero(shard_of == shard))
            yield Visit(own_part, points, own_part.space, points.astype(np.int64), k)

    hints, wanted_regions = None, np.zeros(len(shard_of), bool)
    visitors: list[list[np.ndarray]] = [[] for _ in range(shard_of[-1] + 1)]
    with runner.until(0.6):
        for rows, found in runner.spread(list(at_home())):
            hints = np.empty((count, found.hints.shape[1])) if hints is None else hints
            neighbours[rows], squares[rows], hints[rows] = found.points, found.squares, found.hints
            queries, regions = found.wanted[:, shard_of[found.wanted[1]] != home[rows[0]]]
            wanted_regions[regions] = True
            visits = np.zeros((len(visitors), len(rows)), bool)
            visits[shard_of[regions], queries] = True
            for shard in np.flatnonzero(visits.any(axis=1)):
                visitors[shard].append(rows[visits[shard]].astype(np.int32))

    def away(hints: np.ndarray) -> Iterator[Visit]:
        for shard, groups in enumerate(visitors):
            if groups:
                rows = np.sort(np.concatenate(groups))
                groups.clear()
                wanted = restricted(np.flatnonzero(wanted_regions & (shard_of == shard)))
                for batch in np.array_split(rows, -(-len(rows) // shard_rows)):
                    yield Visit(*wanted, space, batch, k, hints, packed=False)

    assert hints is not None
    with runner.until(1.0):
        for rows, found in runner.spread(list(away(hints))):
            merge_nearer(rows, found.points, found.squares, neighbours, squares)
    scan(space, space, np.arange(count), np.flatnonzero(np.isinf(squares[:, -1])), neighbours, squares)
    distances = np.empty((count, k), np.float32)
    runner.blocks(take_roots, count, squares, distances, size=32768)
    return neighbours, distances


@kernel
def merge_nearer(
    rows: np.ndarray, points: np.ndarray, squares: np.ndarray, best: np.ndarray, least: np.ndarray
) -> None:
    k = best.shape[1]
    for i in range(len(rows)):
        row = rows[i]
        for j in range(k):
            point, square, slot = points[i, j], squares[i, j], k
            while slot and square < np.inf and (square, point) < (least[row, slot - 1], best[row, slot - 1]):
                slot -= 1
                if slot + 1 < k:
                    best[row, slot + 1], least[row, slot + 1] = best[row, slot], least[row, slot]
            if slot == k:
                break
            best[row, slot], least[row, slot] = point, square
