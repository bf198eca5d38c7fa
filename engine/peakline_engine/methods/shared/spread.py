"""How the log density spreads within each cluster and over all rows: what the rule of noise reads."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import keep_least

_SAMPLE_ROWS, _ALL_SAMPLE_ROWS = 1024, 32768
PERCENTILES = (4, 17, 50, 83, 96)
NAMES = (  # a number is a percentile
    *("own 4", "own 17", "own 83", "own 96"),
    *("all 1", "all 4", "all 10", "all 20", "all 50"),
    *("drop 5", "drop 20", "drop 85", "drop 94", "drop 98"),
    *("rows", "share", "flatness", "all rows"),
    *("suspects", "suspects share", "suspects level", "suspects distance", "suspects below", "suspects above"),
)
_RECORD = np.dtype([(name, "f4") for name in NAMES])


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
    table, ordered = (
        np.empty((len(own.sizes), len(NAMES)), np.float32),
        map(np.sort, (sample, _sampled(drops), suspects)),
    )
    _measure(own, *ordered, len(density), dimension, table.view(_RECORD).ravel())
    return drops, table


def _sampled(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _ALL_SAMPLE_ROWS]


@kernel
def _measure(
    own: Spread,
    sample: np.ndarray,
    drops: np.ndarray,
    suspects: np.ndarray,
    rows: int,
    dimension: float,
    records: np.ndarray,
) -> None:
    """Fill each cluster's record from sorted samples. Suspects are rows far sparser than their cluster's dense half."""
    count = len(suspects)
    low = middle = high = _percentile(sample, 1) - 1
    if count:
        low, middle, high = _percentile(suspects, 10), _percentile(suspects, 50), _percentile(suspects, 75)
    for cluster, size in enumerate(own.sizes):
        median, seen = own.median[cluster], records[cluster]
        seen["own 4"], seen["own 17"] = _logged(own.lowest[cluster] - median), _logged(own.low[cluster] - median)
        seen["own 83"], seen["own 96"] = _logged(own.high[cluster] - median), _logged(own.highest[cluster] - median)
        seen["all 1"] = np.arcsinh(_percentile(sample, 1) - median)
        seen["all 4"] = np.arcsinh(_percentile(sample, 4) - median)
        seen["all 10"] = np.arcsinh(_percentile(sample, 10) - median)
        seen["all 20"] = np.arcsinh(_percentile(sample, 20) - median)
        seen["all 50"] = np.arcsinh(_percentile(sample, 50) - median)
        seen["drop 5"] = _logged(_percentile(drops, 5))
        seen["drop 20"] = _logged(_percentile(drops, 20))
        seen["drop 85"] = _logged(_percentile(drops, 85))
        seen["drop 94"] = _logged(_percentile(drops, 94))
        seen["drop 98"] = _logged(_percentile(drops, 98))
        seen["rows"], seen["all rows"] = np.log(max(size, 1)), np.log(rows)
        seen["share"], seen["flatness"] = np.sqrt(size / rows), 1 / dimension
        seen["suspects"] = np.log(count * (1 + rows // _ALL_SAMPLE_ROWS) + 1)
        seen["suspects share"] = np.sqrt(count / len(sample))
        seen["suspects level"], seen["suspects distance"] = middle - median, abs(middle - median)
        seen["suspects below"], seen["suspects above"] = middle - low, high - middle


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
