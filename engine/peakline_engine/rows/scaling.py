"""Scales the columns. Distances ignore offsets, so a scaling is one factor for each column."""

from dataclasses import replace

import numpy as np

from peakline_engine.jit import kernel
from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner, spans

_SAMPLE_ROWS = 256


def scaled(space: Space, weights: np.ndarray, scale: str, runner: Runner) -> tuple[Space, str]:
    """The space of distinct points with its columns scaled, and the name of the scaling."""
    if space.metric != "euclidean":
        return space, "none"
    lows, highs = zip(*runner.blocks(_extremes, len(space.source), space.source, size=16384), strict=True)
    half_ranges = np.max(highs, axis=0) / 2 - np.min(lows, axis=0) / 2  # a whole range may overflow
    if scale in ("auto", "none"):
        return _near_one(space, half_ranges), "none"
    space = replace(space, stretch=_inverse(half_ranges) / 2)
    if scale == "standard":
        space = replace(space, stretch=space.stretch * _inverse(_deviations(space, weights, runner)))
    return space, scale


def _inverse(spreads: np.ndarray) -> np.ndarray:
    """A constant column gets 0."""
    return (spreads > 0) / np.maximum(spreads, 1e-290)


def _near_one(space: Space, half_ranges: np.ndarray) -> Space:
    """Multiply by a power of two, which is exact, so that float32 holds the distances whatever their unit."""
    sample = space.take(slice(_SAMPLE_ROWS))
    usual_gap = np.sort(np.abs(sample / 2 - sample[::-1] / 2).max(axis=1))[len(sample) // 2]  # ignores far outliers
    _, exponent = np.frexp(max(usual_gap, half_ranges.max() * 1e-100, 1e-300))
    unit = 2.0 ** min(int(exponent), 1000)
    return replace(space, stretch=(half_ranges > 0) / unit, unit=unit)


def _deviations(space: Space, weights: np.ndarray, runner: Runner) -> np.ndarray:
    shares = weights / weights.sum()

    def moment(power: int, about: np.ndarray | float) -> np.ndarray:
        blocks = [slice(*span) for span in spans(len(space), 4096)]
        return np.sum(runner.map(lambda block: shares[block] @ (space.take(block) - about) ** power, blocks), axis=0)

    return np.sqrt(moment(2, moment(1, 0.0)))


@kernel
def _extremes(start: int, stop: int, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full(source.shape[1], np.inf), np.full(source.shape[1], -np.inf)
    for row in range(start, stop):
        for column in range(source.shape[1]):
            value = np.float64(source[row, column])
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    return low, high
