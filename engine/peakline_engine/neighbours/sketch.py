"""A projection onto few directions, in which candidates are shortlisted cheaply."""

from dataclasses import dataclass

import numpy as np

from peakline_engine.kernels.jit import summing_kernel
from peakline_engine.neighbours.tiles import squared_lengths
from peakline_engine.prepare.space import Space

_FITTED_ROWS = 2048
# What the projection drops of two close points is partly alike, so only part of it counts as distance.
_DROPPED_SHARE = 0.5


@dataclass(frozen=True)
class Sketch:
    centre: np.ndarray
    basis: np.ndarray | None = None  # columns x rank; None keeps every column

    def project(self, space: Space, points: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """float32 coordinates, and what each point adds to squared distances beyond them."""
        offsets = space.centred(points, self.centre)
        if self.basis is None:
            return offsets, np.zeros(len(offsets))
        projected = offsets @ self.basis
        whole = squared_lengths(offsets)
        # Less than this is float32's rounding, which would swamp the distances between close points.
        return projected, _DROPPED_SHARE * np.maximum(whole * (1 - 1e-5) - squared_lengths(projected), 0)

    def narrowed(self, rank: int) -> "Sketch":
        return Sketch(self.centre, None if self.basis is None else self.basis[:, :rank].copy())

    def places(self, space: Space, queries: slice, nearest: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Where each query's listed points come in its list when sorted in the sketch, as (rank, query, point)."""
        scores = _scores(self.project(space, queries)[0], *self.project(space, nearest.ravel()), ranks)
        return scores.argsort(axis=2).argsort(axis=2)


def main_directions(space: Space, centre: np.ndarray, rank: int) -> np.ndarray:
    """The principal directions of the last points, by subspace iteration, which is linear in the columns."""
    sample = space.centred(slice(-_FITTED_ROWS, None), centre)
    lengths = np.sqrt(squared_lengths(sample)) + 1e-30
    sample /= np.maximum(lengths, 2 * np.median(lengths))[:, None].astype(np.float32)  # tames outliers
    basis = np.random.default_rng(0).standard_normal((space.columns, rank), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    inside = sample @ basis
    return basis @ np.linalg.eigh(inside.T @ inside)[1][:, ::-1]


@summing_kernel
def _scores(queries: np.ndarray, points: np.ndarray, dropped: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    listed = len(points) // len(queries)
    scores = np.empty((len(ranks), len(queries), listed))
    for i in range(len(points)):
        query, point = queries[i // listed], points[i]
        score, start = dropped[i], 0
        for column in range(len(point)):
            score += _DROPPED_SHARE * point[column] ** 2
        for step in range(len(ranks)):
            for column in range(np.uint64(start), np.uint64(ranks[step])):
                score += (point[column] - query[column]) ** 2 - _DROPPED_SHARE * point[column] ** 2
            scores[step, i // listed, i % listed], start = score, ranks[step]
    return scores
