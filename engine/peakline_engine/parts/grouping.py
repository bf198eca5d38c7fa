"""Rows by group, and groups that unite."""

import numpy as np

from peakline_engine.jit import inlined, kernel


@kernel
def group_rows(groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Group `g` is `members[starts[g] : starts[g + 1]]`. Rows of group -1 are left out."""
    starts, members = np.zeros(count + 2, np.int64), np.empty(len(groups), np.int32)
    for group in groups:
        starts[group + 2] += group >= 0
    for group in range(count):
        starts[group + 2] += starts[group + 1]
    for row, group in enumerate(groups):
        if group >= 0:
            members[starts[group + 1]] = row
            starts[group + 1] += 1
    return starts[:-1], members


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
