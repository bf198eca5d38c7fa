"""Selecting and sorting keys with their items, with few branches for the processor to guess."""

import numpy as np

from peakline_engine.jit import inlined, kernel

uint = np.uint64  # numba checks signed indices for being negative, which costs a third of these loops' time


@inlined
def _move_forward(keys: np.ndarray, items: np.ndarray, start: int, stop: int, pivot: float, equal_too: bool) -> int:
    end = uint(start)
    for i in range(uint(start), uint(stop)):
        key, item = keys[i], items[i]
        keys[i], items[i] = keys[end], items[end]
        keys[end], items[end] = key, item
        end += uint(key <= pivot if equal_too else key < pivot)
    return int(np.int64(end))


@kernel
def select(keys: np.ndarray, items: np.ndarray, start: int, stop: int, cut: int) -> None:
    """Rearrange `start:stop` so that no key before `cut` is greater than any from there on."""
    seed = 1
    while start < cut < stop:
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF  # so that no pattern in the keys makes this quadratic
        a, b, c = keys[start], keys[start + (seed * (stop - start) >> 31)], keys[stop - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        end = _move_forward(keys, items, start, stop, pivot, False)
        if end == start:
            start = _move_forward(keys, items, start, stop, pivot, True)
        elif end <= cut:
            start = end
        else:
            stop = end


@kernel
def keep_least(keys: np.ndarray, items: np.ndarray, count: int, kept: int) -> float:
    """Move the `kept` least of `count` keys to the front, and return the greatest of them."""
    select(keys, items, 0, count, kept)
    greatest = -np.inf
    for i in range(uint(kept)):
        greatest = keys[i] if keys[i] > greatest else greatest
    return greatest


@kernel
def sort_into(
    keys: np.ndarray, items: np.ndarray, count: int, slots: np.ndarray, out_keys: np.ndarray, out_items: np.ndarray
) -> None:
    """Sort `count` finite keys, ties to the lower item. `slots` is scratch for `2 * count + 2` integers.

    A counting sort on evenly spaced buckets leaves little for the insertion sort to do.
    """
    low, high = np.inf, -np.inf
    for i in range(uint(count)):
        low = keys[i] if keys[i] < low else low
        high = keys[i] if keys[i] > high else high
    per_key = 2 * count / (high - low + 1e-300)
    for bucket in range(uint(2 * count + 2)):
        slots[bucket] = 0
    for i in range(uint(count)):
        slots[np.uint32(np.int32((keys[i] - low) * per_key) + 1)] += 1
    total = 0
    for bucket in range(uint(2 * count + 1)):
        total += slots[bucket]
        slots[bucket] = total
    for i in range(uint(count)):
        home = np.uint32(np.int32((keys[i] - low) * per_key))
        place = np.uint32(slots[home])
        slots[home] += 1
        out_keys[place], out_items[place] = keys[i], items[i]
    for i in range(uint(1), uint(count)):
        key, item, slot = out_keys[i], out_items[i], uint(i)
        while slot > uint(0):
            before = slot - uint(1)
            if out_keys[before] < key or (out_keys[before] == key and out_items[before] < item):
                break
            out_keys[slot], out_items[slot] = out_keys[before], out_items[before]
            slot = before
        out_keys[slot], out_items[slot] = key, item
