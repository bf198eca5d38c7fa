"""Scales the columns. Distances ignore offsets, so a scaling is one factor for each column."""

from dataclasses import replace

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import select
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner, block_ranges

_SAMPLE_ROWS = 256


def scaled(space: Space, weights: np.ndarray, scale: str, runner: Runner) -> tuple[Space, str]:
    """The space of distinct points with its columns scaled, and the name of the scaling."""
    if space.metric != "euclidean":
        return space, "none"
    extremes = np.array(runner.blocks(_extremes, len(space), space.source, space.rows, size=16384))
    half_ranges = extremes[:, 1].max(axis=0) / 2 - extremes[:, 0].min(axis=0) / 2  # a whole range may overflow
    halves = space.take(slice(_SAMPLE_ROWS)) / 2
    if scale == "auto":
        scale = "standard" if _in_mixed_units(halves) else "none"
    if scale == "none":
        return _near_one(space, halves, half_ranges), scale
    space = replace(space, stretch=_inverse(half_ranges) / 2)
    if scale == "standard":
        space = replace(space, stretch=space.stretch * _inverse(_deviations(space, weights, runner)))
    return space, scale


def _inverse(spreads: np.ndarray) -> np.ndarray:
    """A constant column gets 0."""
    return (spreads > 0) / np.maximum(spreads, 1e-290)


def _in_mixed_units(sample: np.ndarray) -> bool:
    """Whether the widest columns would drown a quarter of the others.

    Up to three columns are often coordinates of something long and thin, so they must differ more. Embeddings have
    a few wide columns among hundreds, which are passed over.
    """
    spreads = np.sort(_spreads(np.ascontiguousarray(np.sort(sample, axis=0).T)))
    spreads = spreads[spreads > 0]
    if len(sample) < 16 or len(spreads) < 2:
        return False
    return spreads[-1 - len(spreads) // 64] / (200 if len(spreads) <= 3 else 20) > spreads[len(spreads) // 4]


@kernel
def _spreads(sorted_columns: np.ndarray) -> np.ndarray:
    """The length that each column's distinct values fill, less the widest quarter of the gaps between them.

    Outliers and the space between clusters then say nothing about the unit.
    """
    spreads = np.zeros(len(sorted_columns))
    for column in range(len(sorted_columns)):
        values = sorted_columns[column]
        gaps, places, count = np.empty(len(values)), np.empty(len(values), np.int32), 0
        for i in range(1, len(values)):
            gaps[count] = values[i] - values[i - 1]
            count += gaps[count] > 0
        kept = count - count // 4
        select(gaps, places, 0, count, kept)
        for i in range(kept):
            spreads[column] += gaps[i]
    return spreads


def _near_one(space: Space, halves: np.ndarray, half_ranges: np.ndarray) -> Space:
    """Multiply by a power of two, which is exact, so that float32 holds the distances whatever their unit."""
    usual_gap = np.sort(np.abs(halves - halves[::-1]).max(axis=1))[len(halves) // 2]  # ignores far outliers
    _, exponent = np.frexp(max(usual_gap, half_ranges.max() * 1e-100, 1e-300))
    unit = 2.0 ** min(int(exponent), 1000)
    # The rounding of a huge constant would swamp the other columns.
    counted = (half_ranges > 0) | (np.abs(halves[0]) * 1e-6 < unit)
    return replace(space, stretch=counted / unit, unit=unit)


def _deviations(space: Space, weights: np.ndarray, runner: Runner) -> np.ndarray:
    shares = weights / weights.sum()

    def moment(power: int, about: np.ndarray | float) -> np.ndarray:
        blocks = [slice(*bounds) for bounds in block_ranges(len(space), 4096)]
        return np.sum(runner.map(lambda block: shares[block] @ (space.take(block) - about) ** power, blocks), axis=0)

    return np.sqrt(moment(2, moment(1, 0.0)))


@kernel
def _extremes(start: int, stop: int, source: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full(source.shape[1], np.inf), np.full(source.shape[1], -np.inf)
    for row in rows[start:stop]:
        for column in range(source.shape[1]):
            value = np.float64(source[row, column])
            low[column], high[column] = np.minimum(value, low[column]), np.maximum(value, high[column])
    return low, high
