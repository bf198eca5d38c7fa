"""What a sample shows of each column's values, in measures that neither a gap nor a wild cell sways."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import select

_TRIMMED = 0.03  # of the distinct values at either end, so that a repeated -9999 counts once
_WILD = 6.0  # how many times the range of the other values a wild cell lies beyond them
_FEWEST_VALUES, _FEWEST_STEPS = 32, 7  # for telling the shape of a column
_FINE_STEP = 4
_COMMON, _NEARLY_ALL, _MOST_SCORES = 0.02, 0.8, 12
_TAIL_GROWTH = 10.0  # of both the values and their spacing, from the lowest quarter to the highest


class Profiles(NamedTuple):
    """Each has a value for every column."""

    low: np.ndarray  # cells outside these two are wild
    high: np.ndarray
    deviation: np.ndarray
    known: np.ndarray  # the share of the cells
    extent: np.ndarray  # the length that the values fill
    clumpiness: np.ndarray  # from 0 for one smooth cloud to 1 for tight groups
    knee: np.ndarray  # where a long tail begins, or 0
    step: np.ndarray  # the widest between a few values that nearly all cells have, such as scores; or 0
    is_flag: np.ndarray  # whether it has no other value than 0 and 1


def profiles_of(sample: np.ndarray, shapes: bool = True) -> Profiles:
    """Without `shapes`, there is no clumpiness, knee or step."""
    ascending = np.array(sample.T, np.float64, order="C")
    ascending.sort()
    *measures, is_flag = _profiles(ascending, shapes)
    return Profiles(*measures, is_flag > 0)  # type: ignore[call-arg]


@kernel
def _profiles(ascending: np.ndarray, shapes: bool) -> np.ndarray:
    measures, room = np.zeros((9, len(ascending))), np.empty(ascending.shape[1])
    gaps, places = np.empty(ascending.shape[1]), np.empty(ascending.shape[1], np.int32)
    for column in range(len(ascending)):
        cells = ascending[column, : np.searchsorted(ascending[column], np.inf)]  # gaps come last
        values = _distinct_quarters(cells, room)
        count, (low, high), deviation, extent, clumpiness, knee = len(values), _fences(values), 0.0, 0.0, 0.0, 0.0
        tame = cells[np.searchsorted(cells, low) : np.searchsorted(cells, high, side="right")]
        if count > 1:
            deviation, extent = (
                _deviation(tame),
                _extent(values[(values >= low / 4) & (values <= high / 4)], gaps, places),
            )
        if shapes and count >= _FEWEST_STEPS and len(tame) >= _FEWEST_VALUES:
            clumpiness = _clumpiness(_untied_quarters(tame))
        if shapes and count >= _FEWEST_VALUES:
            knee = _knee(cells)
        is_flag = 1.0 if count <= 2 and not (values * (values - 1 / 4)).any() else 0.0
        step = _step(cells) if shapes else 0.0
        measures[:, column] = low, high, deviation, len(cells) / len(room), extent, clumpiness, knee, step, is_flag
    return measures


@kernel
def _distinct_quarters(ascending: np.ndarray, room: np.ndarray) -> np.ndarray:
    """A quarter of each value, as the range of whole ones might overflow."""
    count, last = 0, -np.inf
    for value in ascending:
        room[count] = value / 4
        count, last = count + (value / 4 > last), value / 4
    return room[:count]


@kernel
def _fences(quarters: np.ndarray) -> tuple[float, float]:
    count = len(quarters)
    if count < 3:
        return -np.inf, np.inf
    trimmed = max(int(_TRIMMED * count), min(2, count // 6))
    if not trimmed:  # of so few values, each end is judged by all the others
        low, high = quarters[1], quarters[-2]
        return 4 * (low - _WILD * (quarters[-1] - low)), 4 * (high + _WILD * (high - quarters[0]))
    low, high = quarters[trimmed], quarters[-1 - trimmed]
    return 4 * (low - _WILD * (high - low)), 4 * (high + _WILD * (high - low))


@kernel
def _untied_quarters(ascending: np.ndarray) -> np.ndarray:
    """Equal values are spread over the finest step. One that is far commoner than the others counts for less."""
    ends = np.append(np.flatnonzero(ascending[1:] / 4 > ascending[:-1] / 4), len(ascending) - 1)
    values, counts = ascending[ends] / 4, np.diff(np.append(-1, ends))
    counts, step = np.minimum(counts, 2 * int(np.median(counts)) - 1), np.diff(values).min()
    untied, size = np.empty(counts.sum()), 0
    for value, count in zip(values, counts):  # noqa: B905 (numba has no strict)
        for copy in range(count):
            untied[size], size = value + step * copy / count, size + 1
    return untied[size // 32 : size - size // 32]


@kernel
def _deviation(tame: np.ndarray) -> float:
    half_range, total, squares = max(tame[-1] / 2 - tame[0] / 2, 1e-300), 0.0, 0.0
    for value in tame:
        share = (value / 2 - tame[0] / 2) * (1 / half_range)
        total, squares = total + share, squares + share * share
    return half_range * (2 * np.sqrt(max(squares / len(tame) - (total / len(tame)) ** 2, 0)))


@kernel
def _extent(values: np.ndarray, gaps: np.ndarray, places: np.ndarray) -> float:
    """Less the widest quarter of the gaps, so that outliers and the space between clusters say nothing of the unit."""
    count = len(values) - 1
    for i in range(count):
        gaps[i] = values[i + 1] - values[i]
    select(gaps, places, 0, count, count - count // 4)
    return gaps[: count - count // 4].sum()


@kernel
def _clumpiness(values: np.ndarray) -> float:
    """How much closer the values lie to their next few than their spread at large would have it."""
    if len(values) <= 3 * _FINE_STEP:
        return 0.0
    fine, coarse = _log_spacing(values, _FINE_STEP), _log_spacing(values, len(values) // 3)
    return max(0.0, 1 - np.exp(2 * (fine - coarse)))


@kernel
def _log_spacing(values: np.ndarray, step: int) -> float:
    """Vasicek's estimate of entropy, up to a constant."""
    total, starts = 0.0, range(0, len(values) - step, 1 + len(values) // 256)
    for start in starts:
        total += np.log((values[start + step] - values[start]) / step + 1e-320)
    return total / len(starts) + 1 / (2 * step)


@kernel
def _step(ascending: np.ndarray) -> float:
    start, common, covered, last, widest = 0, 0, 0, 0.0, 0.0
    for stop in range(1, len(ascending) + 1):
        if stop < len(ascending) and ascending[stop] == ascending[start]:
            continue
        if stop - start >= _COMMON * len(ascending):
            widest = max(widest, ascending[start] - last) if common else 0.0
            common, covered, last = common + 1, covered + stop - start, ascending[start]
        start = stop
    return widest if common <= _MOST_SCORES and covered > _NEARLY_ALL * len(ascending) else 0.0


@kernel
def _knee(ascending: np.ndarray) -> float:
    """In a long tail, the values spread out as they grow. Far clusters of coordinates are as tight as near ones."""
    positive = ascending[np.searchsorted(ascending, 0, side="right") :]
    count = len(positive)
    if count < _FEWEST_VALUES or np.searchsorted(ascending, 0) > len(ascending) / 20:
        return 0.0
    if positive[count * 7 // 8] <= _TAIL_GROWTH * positive[count // 8]:
        return 0.0
    steps = np.diff(positive[np.arange(29) * (count - 1) // 28])
    lowest, middle, highest = np.median(steps[:7]), np.median(steps[7:21]), np.median(steps[21:])
    is_long = highest > _TAIL_GROWTH * lowest and highest > 2 * middle > 2 * lowest
    return positive[count // 20] if is_long else 0.0
