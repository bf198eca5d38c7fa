"""Undoes rounding where it matters: a column of ages or counts puts rows in sheets, which would pass for clusters."""

import numpy as np

from peakline_engine.encoding.encoder import Encoder, Treatment
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS
from peakline_engine.neighbours.index import Index
from peakline_engine.prepare.space import Space

_SAMPLE_ROWS = 256
_LEAST_TRAPPED = 0.02  # of the sample
_MOST_CATEGORIES = 12
_ALIKE = 1.8  # a missing value doubles a gap, and the logarithms of 1, 2 and 3 have gaps of 1.71 to 1


def unrounded(space: Space, encoder: Encoder, index: Index, k: int) -> tuple[Space, np.ndarray] | None:
    """The points, moved at random within the steps that outreach their neighbourhoods, and which columns have such."""
    numeric = (encoder.treatments != Treatment.ONE_HOT)[encoder.sources]
    if np.count_nonzero(numeric) > MOST_TREE_COLUMNS:
        return None
    sample, rounded = space.subset(slice(_SAMPLE_ROWS)), encoder.unrounded.copy()
    points, near = sample.take(slice(None)), 1 + min(k, max(6, k // 3))  # each finds itself too
    repeating = (np.diff(np.sort(points, axis=0), axis=0) == 0).any(axis=0) & (space.stretch > 0) & numeric
    if not repeating.any():
        return None
    found, moved = index.search_block(sample, np.full(len(sample), -1), near), None
    trapped = (index.space.take(found.points.ravel()).reshape(len(sample), near, -1) == points[:, None]).all(axis=1)
    for column in np.flatnonzero(repeating & (trapped.mean(axis=0) >= _LEAST_TRAPPED)):
        values, level, counts = np.unique(space.source[space.rows, column], return_inverse=True, return_counts=True)
        if len(values) <= _MOST_CATEGORIES and counts.max() < 4 * counts.min():
            continue  # such as floors or days: a measured quantity has rare values at its ends
        steps = _steps(values.astype(np.float64) * space.stretch[column])
        if np.mean(steps[level[: len(sample)]] > np.sqrt(found.squares[:, -1])) >= _LEAST_TRAPPED:
            moved = space.take(slice(None)) if moved is None else moved
            shares = np.random.default_rng(column).random(len(space))
            moved[:, column] += (shares * steps[level + 1] - (1 - shares) * steps[level]) / 2
            rounded[encoder.sources[column]] = True
    return None if moved is None else (space.holding(moved), rounded)


def _steps(values: np.ndarray) -> np.ndarray:
    """The step below each sorted value, and above the last. All are 0 unless the gaps are even or change steadily."""
    gaps = np.diff(values)
    changes = np.diff(np.log(np.maximum(gaps, 1e-300)))
    steady = 1 + np.flatnonzero((np.abs(np.diff(changes)) < 0.2) & (np.abs(changes[1:]) < np.log(_ALIKE)))
    if len(steady) < max(2, len(gaps) / 5):
        return np.zeros(len(values) + 1)
    after = np.searchsorted(steady, np.arange(len(gaps)))
    usual = gaps[steady].take([after - 1, after], mode="clip").min(axis=0)
    steps = np.where(gaps < _ALIKE * usual, np.maximum(gaps, usual), usual)  # a wider gap is real, and stays open
    return np.pad(steps, 1, mode="edge")
