"""The centres of the approximate search's cells, and which cells a point probes."""

import numpy as np
import scipy.sparse as sp

from peakline_engine.jit import kernel
from peakline_engine.runner import Runner, spans
from peakline_engine.search.shortlist import squared_lengths, with_column
from peakline_engine.selection import select, uint

SAMPLE_PER_CELL = 20
_ROUNDS = 3


def place_centroids(sample: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """A few rounds of k-means. Also gives each cell's share of the sample."""
    centroids = sample[::SAMPLE_PER_CELL]
    for _ in range(_ROUNDS):
        blocks = [(sample[start:stop], centroids) for start, stop in spans(len(sample), 1024)]
        cells = np.concatenate(runner.map(lambda block: nearest_cells(*block), blocks))
        _, cells, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        means = sp.csr_array((1 / sizes[cells].astype(np.float32), (cells, np.arange(len(cells))))) @ sample
        kept = sizes >= min(3, sizes.max())  # a stray point would keep a cell to itself
        centroids = means[kept]
    return centroids, sizes[kept] / sizes[kept].sum()


def nearest_cells(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return _scores(points, centroids).argmin(axis=1).astype(np.uint16)


def remoteness(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Each point's squared distance to each centroid, over that to its nearest: 1 for its own cell."""
    scores = _scores(points, centroids)
    _to_ratios(scores, squared_lengths(points))
    return scores


def _scores(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return with_column(points, 1) @ with_column(-2 * centroids, squared_lengths(centroids)).T


@kernel
def _to_ratios(scores: np.ndarray, lengths: np.ndarray) -> None:
    for row in range(len(scores)):
        least = scores[row, 0]
        for cell in range(scores.shape[1]):
            least = scores[row, cell] if scores[row, cell] < least else least
        # Cells that float32 cannot tell apart come out near 1, so they are all probed.
        unit = np.float32(1 / max(least + lengths[row], 1e-5 * lengths[row], 1e-30))
        for cell in range(scores.shape[1]):
            scores[row, cell] = 1 + (scores[row, cell] - least) * unit


@kernel
def visitors(ratios: np.ndarray, reach: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the rows that probe it and their count. A row probes the `most` nearest cells within `reach`."""
    count = ratios.shape[1]
    rows, visits = np.empty((count, len(ratios)), np.int32), np.zeros(count, np.int64)
    keys, cells = np.empty(count + 1), np.empty(count + 1, np.int32)
    for row in range(len(ratios)):
        found = uint(0)
        for cell in range(count):
            keys[found], cells[found] = ratios[row, cell], cell
            found += uint(ratios[row, cell] <= reach)
        select(keys, cells, 0, np.int64(found), most)
        for cell in cells[: min(np.int64(found), most)]:
            rows[cell, visits[cell]] = row
            visits[cell] += 1
    return rows, visits
