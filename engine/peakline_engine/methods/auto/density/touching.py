"""Which groups touch each group, and by how much, while groups merge."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.kernels.union_find import find_owner
from peakline_engine.methods.auto.density.borders import FLOOR, TIE, Borders


class Lists(NamedTuple):
    """Each basin owns a run of entries, and a group's list is a chain of runs. A border stands at both its ends."""

    starts: np.ndarray  # of each run's room, and then the end
    stops: np.ndarray  # of its entries
    following: np.ndarray  # the next run of the chain, or -1
    last: np.ndarray  # the end of each group's chain
    others: np.ndarray
    sums: np.ndarray  # the tie and the floor


@kernel
def list_borders(borders: Borders, border_starts: np.ndarray, basins: np.ndarray, place: np.ndarray) -> Lists:
    """Of one island's basins, numbered by their `place` among those."""
    _, ends, across = borders
    starts = np.zeros(len(basins) + 1, np.int64)
    for a, basin in enumerate(basins):
        starts[a + 1] += border_starts[basin + 1] - border_starts[basin]
        for border in range(uint(border_starts[basin]), uint(border_starts[basin + 1])):
            starts[place[ends[border, 1]] + 1] += 1
    starts = np.cumsum(starts)
    stops, others, sums = starts[:-1].copy(), np.empty(starts[-1], np.int32), np.empty((starts[-1], 2), np.float32)
    for a, basin in enumerate(basins):
        for border in range(uint(border_starts[basin]), uint(border_starts[basin + 1])):
            b = np.int64(place[ends[border, 1]])
            for group, other in ((a, b), (b, a)):
                entry = uint(stops[group])
                others[entry], sums[entry, 0], sums[entry, 1] = other, across[border, TIE], across[border, FLOOR]
                stops[group] += 1
    return Lists(starts, stops, np.full(len(basins), -1), np.arange(len(basins)), others, sums)


@inlined
def join_lists(lists: Lists, group: int, joining: int) -> None:
    lists.following[lists.last[group]], lists.last[group] = joining, lists.last[joining]


@inlined
def touching(
    lists: Lists, group: int, owner: np.ndarray, slot: np.ndarray, others: np.ndarray, sums: np.ndarray
) -> int:
    """Write one entry for each group that touches this one, and give their count. Its list shrinks to those."""
    count, run = 0, group
    while run >= 0:
        for entry in range(uint(lists.starts[run]), uint(lists.stops[run])):
            other = uint(find_owner(owner, np.int64(lists.others[entry])))
            if other == uint(group):
                continue
            if slot[other] < 0:
                slot[other], others[count], sums[count, 0], sums[count, 1] = count, other, 0, 0
                count += 1
            sums[np.uint32(slot[other]), 0] += lists.sums[entry, 0]
            sums[np.uint32(slot[other]), 1] += lists.sums[entry, 1]
        run = lists.following[run]
    run, entry = group, lists.starts[group]
    for i in range(uint(count)):
        if entry == lists.starts[run + 1]:
            lists.stops[run], run = entry, lists.following[run]
            entry = lists.starts[run]
        lists.others[entry], lists.sums[entry, 0], lists.sums[entry, 1] = others[i], sums[i, 0], sums[i, 1]
        slot[np.uint32(others[i])], entry = -1, entry + 1
    lists.stops[run], lists.following[run], lists.last[group] = entry, -1, run
    return count
