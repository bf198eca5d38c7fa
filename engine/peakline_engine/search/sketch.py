"""A projection onto few directions, in which candidates are shortlisted cheaply."""

from dataclasses import dataclass

import numpy as np

from peakline_engine.rows.space import Space
from peakline_engine.search.products import middle
from peakline_engine.search.shortlist import squared_lengths

_RANKS = np.array([16, 24, 32, 48, 64, 96, 128, 192])
_SHORTLISTS = (1.2, 1.5, 2.0)  # as multiples of k
_KEPT_NEIGHBOURS = 0.993
_FITTED_ROWS = 3072
# What the projection drops of two close points is partly alike, so only part of it counts as distance.
_DROPPED_SHARE = 0.5


@dataclass(frozen=True)
class Sketch:
    centre: np.ndarray
    basis: np.ndarray | None  # columns x rank; None keeps every column

    def project(self, space: Space, points: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """float32 coordinates, and what each point adds to squared distances beyond them."""
        offsets = space.centred(points, self.centre)
        if self.basis is None:
            return offsets, np.zeros(len(offsets))
        projected = offsets @ self.basis
        whole = squared_lengths(offsets)
        # Less than this is float32's rounding, which would swamp the distances between close points.
        return projected, _DROPPED_SHARE * np.maximum(whole * (1 - 1e-5) - squared_lengths(projected), 0)


def choose_sketch(space: Space, nearest: np.ndarray, k: int) -> tuple[Sketch, int]:
    """The smallest sketch, and a shortlist size, that keep the `k` nearest of the space's first points.

    `nearest` lists several times `k` true neighbours of each, so that it holds the likely intruders too.
    """
    centre, ranks = middle(space), _RANKS[space.columns >= 2 * _RANKS]
    if len(ranks):
        basis = _main_directions(space.centred(slice(-_FITTED_ROWS, None), centre), ranks[-1])
        widest = Sketch(centre, basis)
        queries, _ = widest.project(space, slice(len(nearest)))
        points, dropped = widest.project(space, nearest.ravel())
        points = points.reshape(*nearest.shape, -1)
        for rank in ranks:
            scores = ((points[..., :rank] - queries[:, None, :rank]) ** 2).sum(axis=2) + dropped.reshape(nearest.shape)
            scores += _DROPPED_SHARE * np.einsum("qpc,qpc->qp", points[..., rank:], points[..., rank:])
            places = scores.argsort(axis=1, kind="stable").argsort(axis=1)[:, :k]
            for size in (int(multiple * k) for multiple in _SHORTLISTS):
                if np.mean(places < size) >= _KEPT_NEIGHBOURS:
                    return Sketch(centre, np.ascontiguousarray(basis[:, :rank])), size + 2
    return Sketch(centre, None), k + 4


def _main_directions(sample: np.ndarray, count: int) -> np.ndarray:
    """By subspace iteration, whose cost grows only in step with the column count."""
    lengths = np.sqrt(squared_lengths(sample)) + 1e-30
    sample = sample / np.maximum(lengths, 2 * np.median(lengths))[:, None].astype(np.float32)  # tames outliers
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], count), np.float32)
    for _ in range(2):
        basis, _ = np.linalg.qr(sample.T @ (sample @ basis))
    inside = sample @ basis
    return (basis @ np.linalg.eigh((inside.T @ inside).astype(np.float64))[1][:, ::-1]).astype(np.float32)
