"""Scales the columns. Distances ignore offsets, so a scaling is one factor for each column."""

from dataclasses import replace

import numpy as np

from peakline_engine.encoding.profiles import Profiles
from peakline_engine.kernels.jit import kernel
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

_DROWNING = 20  # how many times as wide as another a column is when it drowns it
_SURELY_DROWNING = 200
_DROWNING_IN_A_TABLE = 10  # of more columns than coordinates have, and fewer than features
_CLUMPY = 0.3
MOST_COORDINATES = 3
_MOST_SINGLED_OUT = 32  # among more columns, one narrow one says nothing of units


def in_mixed_units(extents: np.ndarray, clumpiness: np.ndarray, *, likely_coordinates: bool) -> bool:
    """Whether the widest columns would drown a quarter of the others, or one that holds groups.

    Embeddings have a few wide columns among hundreds, which are passed over.
    """
    if (count := len(extents)) < 2:
        return False
    order = np.argsort(extents)
    extents, clumpy = extents[order], clumpiness[order] > _CLUMPY
    widest, narrow = extents[-1 - count // 64], extents[count // 4]
    if count <= MOST_COORDINATES and (likely_coordinates or (clumpy[-1] and not clumpy[0])):
        return widest / _SURELY_DROWNING > narrow  # such as clusters along a road
    singled_out = extents[clumpy].min(initial=narrow) if count <= _MOST_SINGLED_OUT else narrow
    is_table = MOST_COORDINATES < count <= _MOST_SINGLED_OUT and not likely_coordinates
    return widest / (_DROWNING_IN_A_TABLE if is_table else _DROWNING) > singled_out


def ranges(space: Space, runner: Runner, fences: Profiles | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least value and half its range, as a whole one may overflow. Fences leave out the wild cells."""
    bounds = (fences.low, fences.high) if fences else (np.full(space.columns, -np.inf), np.full(space.columns, np.inf))
    extremes = np.array(runner.blocks(_extremes, len(space), space.source, space.rows, *bounds, size=16384))
    low, high = extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0)
    return low, np.maximum(high / 2 - low / 2, 0)


def rescaled(space: Space, weights: np.ndarray, scale: str, fences: Profiles, runner: Runner) -> Space:
    """Each column divided by its range or its standard deviation, both without its wild cells."""
    low, half_ranges = ranges(space, runner, fences)
    stretch = _inverse(half_ranges) / 2
    if scale == "standard":
        arguments = space.source, space.rows, weights / weights.sum(), fences.low, fences.high, low, stretch
        mass, total, squares = np.sum(runner.blocks(_moments, len(space), *arguments, size=4096), axis=0)
        mass = np.maximum(mass, 1e-300)
        stretch = stretch / np.sqrt(np.maximum(squares / mass - (total / mass) ** 2, 1e-14))
    return replace(space, stretch=stretch)


def near_one(space: Space, sample: np.ndarray, low: np.ndarray, half_ranges: np.ndarray) -> Space:
    """Multiply by a power of two, which is exact, so that float32 holds the distances whatever their unit."""
    halves = sample[:256].astype(np.float64) / 2
    gaps = np.fmax.reduce(np.abs(halves - halves[::-1]), axis=1, initial=0)
    usual_gap = np.sort(gaps)[len(gaps) // 2]  # ignores far outliers
    _, exponent = np.frexp(max(usual_gap, half_ranges.max() * 1e-100, 1e-300))
    unit = 2.0 ** min(int(exponent), 1000)
    # The rounding of a huge constant would swamp the other columns.
    counted = (half_ranges > 0) | (np.abs(low) * 5e-7 < unit)
    return replace(space, stretch=counted / unit, unit=unit)


def _inverse(spreads: np.ndarray) -> np.ndarray:
    """A constant column gets 0."""
    return (spreads > 0) / np.maximum(spreads, 1e-290)


@kernel
def _extremes(
    start: int, stop: int, source: np.ndarray, rows: np.ndarray, lowest: np.ndarray, highest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full(source.shape[1], np.inf), np.full(source.shape[1], -np.inf)
    for row in rows[start:stop]:
        for column in range(source.shape[1]):
            value = np.float64(source[row, column])
            low[column] = value if (value < low[column]) & (value >= lowest[column]) else low[column]
            high[column] = value if (value > high[column]) & (value <= highest[column]) else high[column]
    return low, high


@kernel
def _moments(
    start: int,
    stop: int,
    source: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    origin: np.ndarray,
    stretch: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((3, source.shape[1]))
    for point in range(start, stop):
        for column in range(source.shape[1]):
            value = np.float64(source[rows[point], column])
            if lowest[column] <= value <= highest[column]:
                offset, share = (value / 2 - origin[column] / 2) * (2 * stretch[column]), shares[point]
                sums[0, column] += share
                sums[1, column] += share * offset
                sums[2, column] += share * offset * offset
    return sums
