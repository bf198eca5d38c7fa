"""Points in the form in which one matrix product scores them for many queries."""

from typing import NamedTuple, Self

import numpy as np

from peakline_engine.kernels.jit import summing_kernel

FLAT_RANK = 31
_SCAN_COST = 30  # of a score, in multiply-adds
_LEAST_KEPT = 0.7  # of the points' spread, for them to count as flat


@summing_kernel
def squared_lengths(offsets: np.ndarray) -> np.ndarray:
    lengths = np.empty(len(offsets))
    for row in range(len(offsets)):
        total = 0.0
        for column in range(offsets.shape[1]):
            total += np.float64(offsets[row, column]) ** 2
        lengths[row] = total
    return lengths


def with_column(offsets: np.ndarray, last: np.ndarray | float) -> np.ndarray:
    """`with_column(-2 * q, 1) @ with_column(x, |x|^2).T` is the squared distance less |q|^2, in one product."""
    joined = np.empty((len(offsets), offsets.shape[1] + 1), np.float32)
    joined[:, :-1], joined[:, -1] = offsets, last
    return joined


def scoring_cost(rows: float, columns: int, rank: int | None = None) -> float:
    """The multiply-adds that score so many points for one query. A flattened tile has a `rank`."""
    return rows * (columns + _SCAN_COST) if rank is None else rows * (rank + _SCAN_COST) + rank * columns


class Tile(NamedTuple):
    points: np.ndarray  # offsets from an origin, then their squares
    basis: np.ndarray | None = None  # takes a query to the same columns, if they are the tile's own

    def cost(self, columns: int) -> float:
        return scoring_cost(len(self.points), columns, None if self.basis is None else self.points.shape[1] - 1)

    def flattened(self) -> Self:
        """The tile in its own main directions, if those hold most of its spread, as they often do for close points."""
        offsets, squares = self.points[:, :-1], self.points[:, -1]
        rows, columns = offsets.shape
        if scoring_cost(rows, columns, FLAT_RANK) >= scoring_cost(rows, columns):
            return self
        scale = np.float32(np.sqrt(squares.max()) + 1e-30)  # or the powers would leave float32's range
        sample = offsets[:: 1 + rows // 512] / scale
        basis = (sample.T @ (sample @ sample[:FLAT_RANK].T)).astype(np.float64)
        strengths, turn = np.linalg.eigh(basis.T @ basis)
        sound = strengths > 1e-6 * strengths[-1]  # a hundredth of the variance along the first direction
        basis = (basis @ (turn[:, sound] / np.sqrt(strengths[sound]))).astype(np.float32)
        inside = offsets @ basis
        if squared_lengths(inside).sum() <= _LEAST_KEPT * squared_lengths(offsets).sum():
            return self
        padded = np.zeros((columns + 1, basis.shape[1] + 1), np.float32)
        padded[:-1, :-1], padded[-1, -1] = basis, 1
        return type(self)(with_column(inside, squares), padded)
