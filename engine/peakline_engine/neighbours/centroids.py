"""The centres of the approximate search's cells, and which cells a point probes."""

import numpy as np

from peakline_engine.kernels.grouping import cluster_means
from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import keep_least, uint
from peakline_engine.neighbours.tiles import squared_lengths, with_column
from peakline_engine.runtime.runner import Runner, block_ranges

SAMPLE_PER_CELL = 20
_ROUNDS = 3


def place_centroids(sample: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """A few rounds of k-means. Also gives each cell's share of the sample."""
    centroids = sample[::SAMPLE_PER_CELL]
    for _ in range(_ROUNDS):
        blocks = [(sample[start:stop], centroids) for start, stop in block_ranges(len(sample), 1024)]
        cells = np.concatenate(runner.map(lambda block: nearest_cells(*block), blocks))
        _, cells, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        means = cluster_means(sample, np.ones(len(cells)), cells)
        kept = sizes >= min(3, sizes.max())  # a stray point would keep a cell to itself
        centroids = means[kept]
    return centroids, sizes[kept] / sizes[kept].sum()


def nearest_cells(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return (with_column(points, 1) @ _right_side(centroids).T).argmin(axis=1).astype(np.uint16)


def squares_to(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Each point's squared distance to each centroid, plus a little, so that cells that float32 cannot tell apart
    come out about equally near."""
    lengths = squared_lengths(points) * (1 + 1e-5) + 1e-30
    return with_column(with_column(points, 1), lengths) @ with_column(_right_side(centroids), 1).T


def in_spatial_order(centroids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In the order in which Prim's spanning tree reaches them, which keeps each cluster's cells together.

    Also each one's squared distance from the nearest before it.
    """
    gaps, order, reached_at = np.full(len(centroids), np.inf, np.float32), [0], [np.inf]
    right, reached = _right_side(centroids), np.zeros(len(centroids), bool)
    while len(order) < len(centroids):
        last = order[-1]
        reached[last] = True
        np.minimum(gaps, right @ np.append(centroids[last], np.float32(1)) + right[last, -1], out=gaps)
        order.append(int(np.where(reached, np.inf, gaps).argmin()))
        reached_at.append(gaps[order[-1]])
    return centroids[order], np.array(reached_at)


def _right_side(centroids: np.ndarray) -> np.ndarray:
    return with_column(-2 * centroids, squared_lengths(centroids))


@kernel
def probe_limits(squares: np.ndarray, reach: float, most: int) -> np.ndarray:
    """How far each row probes: `reach` times as far as its nearest cell, in squares, but to `most` cells at most."""
    count = squares.shape[1]
    limits, keys, cells = np.empty(len(squares)), np.empty(count + 1), np.empty(count + 1, np.int32)
    for row in range(len(squares)):
        least = squares[row, 0]
        for cell in range(count):
            least = squares[row, cell] if squares[row, cell] < least else least
        limit, found = least + abs(least) * (reach - 1), uint(0)
        for cell in range(count):
            keys[found] = squares[row, cell]
            found += uint(squares[row, cell] <= limit)
        limits[row] = limit if found <= uint(most) else keep_least(keys, cells, np.int64(found), most)
    return limits


@kernel
def visitors(squares: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the rows that probe it and their count."""
    count = squares.shape[1]
    rows, visits = np.empty((count, len(squares)), np.int32), np.zeros(count, np.int64)
    for row in range(len(squares)):
        for cell in range(count):
            if squares[row, cell] <= limits[row]:
                rows[cell, visits[cell]] = row
                visits[cell] += 1
    return rows, visits
