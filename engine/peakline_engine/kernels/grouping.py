"""Rows, sums and means by group."""

import numpy as np
import scipy.sparse as sp

from peakline_engine.kernels.jit import kernel


@kernel
def group_rows(groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Group `g` is `members[starts[g] : starts[g + 1]]`. Rows of group -1 are left out."""
    starts, members = np.zeros(count + 2, np.int64), np.empty(len(groups), np.int32)
    # Close rows come in runs of one group, whose count stays in a register.
    current, size = -1, 0
    for group in groups:
        if group != current:
            starts[current + 2] += size
            current, size = group, 0
        size += group >= 0
    starts[current + 2] += size
    for group in range(count):
        starts[group + 2] += starts[group + 1]
    current, place = -1, 0
    for row, group in enumerate(groups):
        if group >= 0:
            if group != current:
                starts[current + 1] = place
                current, place = group, starts[group + 1]
            members[place], place = row, place + 1
    starts[current + 1] = place
    return starts[:-1], members


@kernel
def sum_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `np.bincount`, but several times as fast where the groups come in runs."""
    sums, current, total = np.zeros(groups.max() + 1), groups[0], 0.0
    for row, group in enumerate(groups):
        if group != current:
            sums[current] += total
            current, total = group, 0.0
        total += values[row]
    sums[current] += total
    return sums


def cluster_means(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weighted mean of each label's points."""
    masses = np.bincount(labels, weights)
    shares = (weights / masses[labels]).astype(points.dtype)
    return sp.csc_array((shares, labels, np.arange(len(labels) + 1)), (len(masses), len(labels))) @ points


@kernel
def without_gaps(groups: np.ndarray) -> np.ndarray:
    """Numbers the groups from 0 in the order of their first rows, in place."""
    number, count = np.full(groups.max() + 1, -1, np.int32), 0
    for row, group in enumerate(groups):
        if number[group] < 0:
            number[group], count = count, count + 1
        groups[row] = number[group]
    return groups
