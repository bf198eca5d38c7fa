"""Selecting and sorting keys with their items, with few branches for the processor to guess."""

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.simd import SIMD_WIDTH, count_lower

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
def least_few(keys: np.ndarray, allowed: np.ndarray, places: np.ndarray) -> int:
    """Fill `places` with those of the least allowed keys, in order, and return how many there were."""
    found, bound = 0, np.float32(np.inf)
    for i in range(len(keys)):
        if keys[i] < bound and allowed[i]:
            slot = min(found, len(places) - 1)
            while slot and keys[places[slot - 1]] > keys[i]:
                places[slot], slot = places[slot - 1], slot - 1
            places[slot], found = i, min(found + 1, len(places))
            bound = keys[places[-1]] if found == len(places) else bound
    return found


@inlined
def sorting_room(most: int) -> np.ndarray:
    """The scratch that `sort_into` needs for up to `most` keys."""
    return np.zeros((2, most + 4 * SIMD_WIDTH), np.int16)


@inlined
def sort_into(
    keys: np.ndarray, items: np.ndarray, count: int, room: np.ndarray, out_keys: np.ndarray, out_items: np.ndarray
) -> None:
    """Sort up to a few thousand finite keys, none negative, ties to the lower item.

    Each key, rounded to share 16 bits with its place, counts the lower ones in vector steps. That leaves little for
    the insertion sort.
    """
    low, high, bits = np.inf, 0.0, 6
    for i in range(uint(count)):
        low, high = keys[i] if keys[i] < low else low, keys[i] if keys[i] > high else high
    while count > 1 << bits:
        bits += 1
    per_key = ((1 << 16 - bits) - 1) / max(high - low, 1e-300)
    for i in range(uint(count)):
        room[0, i] = (np.int32((keys[i] - low) * per_key) << bits) + np.int64(i) - 32768
    for first in range(0, count, 4 * SIMD_WIDTH):
        count_lower(room, count, first)
    for i in range(uint(count)):
        place = np.uint16(room[1, i])
        out_keys[place], out_items[place] = keys[i], items[i]
    for i in range(uint(1), uint(count)):
        if out_keys[i - uint(1)] < out_keys[i]:
            continue
        key, item, slot = out_keys[i], out_items[i], uint(i)
        while slot > uint(0):
            before = slot - uint(1)
            if out_keys[before] < key or (out_keys[before] == key and out_items[before] < item):
                break
            out_keys[slot], out_items[slot] = out_keys[before], out_items[before]
            slot = before
        out_keys[slot], out_items[slot] = key, item
