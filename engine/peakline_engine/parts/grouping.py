"""Rows by group, and groups that unite."""

import numpy as np

from peakline_engine.jit import inlined, kernel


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


@inlined
def find_owner(owner: np.ndarray, item: int) -> int:
    """Follow `owner` to an item that owns itself, halving the path on the way."""
    while owner[item] != item:
        owner[item] = owner[owner[item]]
        item = owner[item]
    return item


@kernel
def number_owners(owner: np.ndarray) -> np.ndarray:
    """For each item, the number of the item that finally owns it, counting such items from 0."""
    numbers, count = np.empty(len(owner), np.int32), 0
    for item in range(len(owner)):
        if owner[item] == item:
            numbers[item], count = count, count + 1
    for item in range(len(owner)):
        numbers[item] = numbers[find_owner(owner, item)]
    return numbers
