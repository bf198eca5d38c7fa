"""How the log density spreads within each cluster and over all rows: what the rule of noise reads."""

from typing import NamedTuple

import numpy as np

from peakline_engine.jit import inlined, kernel
from peakline_engine.parts.grouping import group_rows
from peakline_engine.selection import keep_least

_SAMPLE_ROWS, _ALL_SAMPLE_ROWS = 1024, 32768
PERCENTILES = (4, 17, 50, 83, 96)
_OF_ALL, _OF_DROPS = (1, 4, 10, 20, 50), (5, 20, 85, 94, 98)
NAMES = (  # a number is a percentile
    *(f"own {at}" for at in PERCENTILES if at != 50),
    *(f"all {at}" for at in _OF_ALL),
    *(f"drop {at}" for at in _OF_DROPS),
    *("rows", "share", "flatness", "all rows"),
    *(f"suspects{name}" for name in ("", " share", " level", " distance", " below", " above")),
)


class Spread(NamedTuple):
    usual: float  # the median of all rows
    # Each cluster's rows, and its `PERCENTILES`.
    sizes: np.ndarray
    lowest: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray
    highest: np.ndarray


def spread_of(density: np.ndarray, labels: np.ndarray) -> Spread:
    sample = np.sort(_sampled(density))
    sizes, percentiles = _cluster_percentiles(density, labels.astype(np.int32, copy=False))
    return Spread(float(sample[len(sample) // 2]), sizes, *percentiles)


def measure_clusters(
    density: np.ndarray, dimension: float, labels: np.ndarray, own: Spread
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's drop under its cluster's median, and a row of measures for each cluster."""
    drops, sample = own.median.take(labels) - density, _sampled(density)
    suspects = sample[sample < (3 * own.high - 2 * own.highest - 1.5).take(_sampled(labels))]
    return drops, _measures(own, np.sort(sample), np.sort(_sampled(drops)), np.sort(suspects), len(density), dimension)


def _sampled(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _ALL_SAMPLE_ROWS]


@kernel
def _measures(
    own: Spread, sample: np.ndarray, drops: np.ndarray, suspects: np.ndarray, rows: int, dimension: float
) -> np.ndarray:
    """From sorted samples. Suspects are the rows that lie far under their cluster's upper half."""
    table, count = np.empty((len(own.sizes), len(NAMES)), np.float32), len(suspects)
    low = middle = high = _percentile(sample, 1) - 1
    if count:
        low, middle, high = _percentile(suspects, 10), _percentile(suspects, 50), _percentile(suspects, 75)
    for cluster, size in enumerate(own.sizes):
        median, seen = own.median[cluster], table[cluster]
        for place, level in enumerate((own.lowest, own.low, own.high, own.highest)):
            seen[place] = _logged(level[cluster] - median)
        for place in range(5):
            seen[4 + place] = np.arcsinh(_percentile(sample, _OF_ALL[place]) - median)
            seen[9 + place] = _logged(_percentile(drops, _OF_DROPS[place]))
        seen[14], seen[15], seen[16], seen[17] = np.log(max(size, 1)), np.sqrt(size / rows), 1 / dimension, np.log(rows)
        seen[18], seen[19] = np.log(count * (1 + rows // _ALL_SAMPLE_ROWS) + 1), np.sqrt(count / len(sample))
        seen[20], seen[21], seen[22], seen[23] = middle - median, abs(middle - median), middle - low, high - middle
    return table


@inlined
def _percentile(ordered: np.ndarray, at: int) -> float:
    return ordered[at * len(ordered) // 100]


@inlined
def _logged(gap: float) -> float:
    return np.log(abs(gap) + 0.05)


@kernel
def _cluster_percentiles(density: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, members = group_rows(labels, labels.max() + 1)
    sizes, percentiles = starts[1:] - starts[:-1], np.zeros((len(PERCENTILES), len(starts) - 1), np.float32)
    sample, unused = np.empty(_SAMPLE_ROWS), np.empty(_SAMPLE_ROWS, np.int32)
    for cluster, size in enumerate(sizes):
        count = 0
        for member in range(starts[cluster], starts[cluster + 1], 1 + size // _SAMPLE_ROWS):
            sample[count], count = density[members[member]], count + 1
        left = count
        for place in range(len(PERCENTILES) - 1 if count else -1, -1, -1):
            kept = PERCENTILES[place] * count // 100 + 1
            percentiles[place, cluster], left = keep_least(sample, unused, left, kept), kept
    return sizes, percentiles
