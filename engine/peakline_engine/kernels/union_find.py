"""Disjoint sets, as an array in which each item names its owner."""

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel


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
