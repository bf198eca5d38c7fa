"""Matrix products shortlist each query's candidates; one kernel then gives their final distances."""

import numpy as np

from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.kernels.selection import keep_least, sort_into, sorting_room, uint
from peakline_engine.kernels.simd import SIMD_WIDTH, lowest_bit, mask_below, prefetch
from peakline_engine.neighbours.index import Found
from peakline_engine.neighbours.tiles import Tile
from peakline_engine.prepare.space import Arrays, Space, locate, squared_distance

TILE_ROWS = 512
_QUERIES_AT_ONCE = 384  # so that the scores stay in the cache


class Shortlist:
    """For each query, the `size` lowest-scoring points offered so far."""

    def __init__(self, queries: int, size: int) -> None:
        self.size = size
        self.scores = np.empty((queries, 2 * size + SIMD_WIDTH))
        self.points = np.empty(self.scores.shape, np.int32)
        self.counts = np.zeros(queries, np.int64)
        self.bounds = np.full(queries, np.inf)  # no point that was turned away scored less

    def offer(self, queries: np.ndarray, rows: np.ndarray, origin: np.ndarray, tile: Tile, first: int) -> None:
        """Offer these queries the tile's points, which are numbered from `first` and measured from `origin`."""
        lists = (self.size, self.scores, self.points, self.counts, self.bounds)
        for start in range(0, len(rows), _QUERIES_AT_ONCE):
            part = rows[start : start + _QUERIES_AT_ONCE]
            left, shifts = _left_side(queries, part, origin)
            left = left if tile.basis is None else left @ tile.basis
            for point in range(0, len(tile.points), TILE_ROWS):
                _offer(part, left @ tile.points[point : point + TILE_ROWS].T, shifts, first + point, *lists)

    def finish(self, space: Space, queries: Space, own: np.ndarray, k: int) -> Found:
        """The nearest of each shortlist."""
        _trim_all(self.size, self.scores, self.points, self.counts, self.bounds)
        found = Found.empty(len(queries), k)
        rank(space.arrays, queries.arrays, own, self.points, self.counts, found.points, found.squares)
        return found


@summing_kernel
def _left_side(queries: np.ndarray, rows: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    left, shifts = np.empty((len(rows), len(origin) + 1), np.float32), np.empty(len(rows))
    for i in range(len(rows)):
        query, total = queries[rows[i]], 0.0
        for column in range(len(origin)):
            offset = query[column] - origin[column]
            left[i, column] = np.float32(-2) * offset
            total += np.float64(offset) ** 2
        left[i, len(origin)], shifts[i] = 1, total
    return left, shifts


@kernel
def _trim_all(size: int, scores: np.ndarray, points: np.ndarray, counts: np.ndarray, bounds: np.ndarray) -> None:
    for row in range(len(counts)):
        if counts[row] >= size:
            bounds[row], counts[row] = keep_least(scores[row], points[row], counts[row], size), size


@kernel
def _offer(
    rows: np.ndarray,
    offered: np.ndarray,
    shifts: np.ndarray,
    first_point: int,
    size: int,
    scores: np.ndarray,
    points: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
) -> None:
    width = offered.shape[1]
    for i in range(len(rows)):
        row, shift = uint(rows[i]), shifts[i]
        count, bound = uint(counts[row]), np.float32(bounds[row] - shift)
        for start in range(0, width, SIMD_WIDTH):
            if start + SIMD_WIDTH <= width:
                mask = mask_below(offered, i, start, bound)
            else:
                mask = 0
                for tail in range(width - start):
                    mask |= np.int64(offered[i, start + tail] < bound) << tail
            while mask:
                column = uint(start) + lowest_bit(mask)
                mask &= mask - 1
                scores[row, count], points[row, count] = offered[i, column] + shift, first_point + np.int64(column)
                count += uint(1)
            if count >= uint(2 * size):
                bounds[row] = keep_least(scores[row], points[row], np.int64(count), size)
                count, bound = uint(size), np.float32(bounds[row] - shift)
        counts[row] = count


@summing_kernel
def rank(
    space: Arrays,
    queries: Arrays,
    own: np.ndarray,
    candidates: np.ndarray,
    counts: np.ndarray,
    neighbours: np.ndarray,
    nearest_squares: np.ndarray,
) -> None:
    """Write the nearest of each query's first `counts` candidates."""
    k = neighbours.shape[1]
    most = 3 * k + SIMD_WIDTH
    squares, found, room = np.empty(most), np.empty(most, np.int32), sorting_room(most)
    best_squares, best, query = np.empty(most), np.empty(most, np.int32), np.empty(len(space[3]))
    for row in range(len(counts)):
        count, bound = 0, np.inf
        locate(queries, row, query)
        for i in range(counts[row]):
            point = np.int64(candidates[row, i])
            prefetch(space[0], space[1][candidates[row, min(i + 2, counts[row] - 1)]])
            squares[count], found[count] = min(squared_distance(space, point, query), 1e300), point
            count += point != own[row] and squares[count] <= bound
            if count == most or i == counts[row] - 1:
                sort_into(squares, found, count, room, best_squares, best)
                count = min(count, k)
                for place in range(count):
                    squares[place], found[place] = best_squares[place], best[place]
                bound = squares[k - 1]
        for i in range(k):
            neighbours[row, i], nearest_squares[row, i] = found[i], squares[i] if i < count else np.inf
