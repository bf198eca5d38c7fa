"""Undoes rounding where it matters: a column of ages or counts puts rows in sheets, which would pass for clusters."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from peakline_engine.rows.space import Space
from peakline_engine.search.index import Index

_SAMPLE_ROWS = 256
_LEAST_TRAPPED = 0.02  # of the sample
_ALIKE = 1.8  # a missing value doubles a gap, and the logarithms of 1, 2 and 3 have gaps 1.71 to 1
_FEWEST_ALIKE = 3  # pairs of gaps, as among five even values. Fewer values may well be categories.


def unrounded(space: Space, weights: np.ndarray, index: Index, k: int) -> Space | None:
    """The points, moved at random within the steps that outreach their neighbourhoods, or None if no step does."""
    sample = space.subset(slice(_SAMPLE_ROWS))
    points, near = sample.take(slice(None)), min(k, max(6, k // 3))
    repeating = (np.diff(np.sort(points, axis=0), axis=0) == 0).any(axis=0) & (space.stretch > 0)
    if not repeating.any():
        return None
    found = index.search_block(sample, np.full(len(sample), -1), 1 + near)  # each finds itself first
    crowded = weights[: len(sample)] > near * weights.min()  # its own copies fill its neighbourhood
    radii = np.sqrt(np.where(crowded, 0.99 * found.squares[:, 1], found.squares[:, -1]))
    shared = (index.space.take(found.points.ravel()).reshape(len(sample), 1 + near, -1) == points[:, None]).all(axis=1)
    moved = None
    for column in np.flatnonzero(repeating & (np.mean(shared | crowded[:, None], axis=0) >= _LEAST_TRAPPED)):
        values, level = np.unique(space.source[space.rows, column], return_inverse=True)
        steps = _steps(values.astype(np.float64) * space.stretch[column])
        if np.mean(steps[level[: len(sample)]] >= radii) >= _LEAST_TRAPPED:
            moved = space.take(slice(None)) if moved is None else moved
            shares = np.random.default_rng(column).random(len(space))
            moved[:, column] += (shares * steps[level + 1] - (1 - shares) * steps[level]) / 2
    return None if moved is None else space.holding(moved)


def _steps(values: np.ndarray) -> np.ndarray:
    """The step below each sorted value, and above the last. All are 0 unless they are spaced like a quantity."""
    gaps = np.diff(values)
    if np.count_nonzero(np.maximum(gaps[1:], gaps[:-1]) < _ALIKE * np.minimum(gaps[1:], gaps[:-1])) < _FEWEST_ALIKE:
        return np.zeros(len(values) + 1)
    usual = np.median(sliding_window_view(np.pad(gaps, 2, mode="reflect"), 5), axis=1)
    steps = np.where(gaps < _ALIKE * usual, np.maximum(gaps, usual), usual)  # a wider gap is real, and stays open
    return np.pad(steps, 1, mode="edge")
