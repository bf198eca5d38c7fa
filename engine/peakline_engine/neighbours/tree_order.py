"""Sorts points so that every aligned run of 16, 256, 4096 ... of them is a cell of a k-d tree."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import select, uint
from peakline_engine.kernels.simd import SIMD_WIDTH
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

_TASK_POINTS = 32768


def tree_order(space: Space, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates in tree order, and where in the space each came from."""
    points, order = np.empty((len(space), space.columns)), np.arange(len(space), dtype=np.int32)
    runner.blocks(lambda start, stop: space.take(slice(start, stop), points[start:stop]), len(space), size=_TASK_POINTS)

    def halve(cell: tuple[int, int]) -> list[tuple[int, int]]:
        start, stop = cell
        if stop - start <= most:
            return [cell]
        middle = start + _divide(points[start:stop], order[start:stop], False)
        return [(start, middle), (middle, stop)]

    cells, most = [(0, len(points))], min(_TASK_POINTS, max(2048, len(points) * 3 // 4))
    while any(stop - start > most for start, stop in cells):
        cells = [half for halves in runner.map(halve, cells) for half in halves]
    runner.map(lambda cell: _divide(points[slice(*cell)], order[slice(*cell)], True), cells)
    return points, order


@kernel
def _divide(points: np.ndarray, order: np.ndarray, whole_way: bool) -> int:
    """Split across the widest column, once or down to the leaves. Returns the size of the first half."""
    count, columns = points.shape
    keys, places, moved_order = np.empty(count), np.empty(count, np.int32), np.empty(count, np.int32)
    cells, top, first_half = np.empty((64, 2), np.int64), 1, 0
    cells[0, 0], cells[0, 1] = 0, count
    while top:
        top -= 1
        start, stop = cells[top, 0], cells[top, 1]
        if stop - start <= SIMD_WIDTH:
            continue
        run = SIMD_WIDTH
        while run * SIMD_WIDTH < stop - start:
            run *= SIMD_WIDTH
        middle = start + (stop - start + run - 1) // run // 2 * run
        widest = _widest_column(points, start, stop)
        for i in range(uint(start), uint(stop)):
            keys[i], places[i] = points[i, widest], i
        select(keys, places, start, stop, middle)
        for i in range(uint(start), uint(stop)):
            moved_order[i] = order[np.uint32(places[i])]
        for i in range(uint(start), uint(stop)):
            order[i] = moved_order[i]
        for column in range(columns):
            for i in range(uint(start), uint(stop)):
                keys[i] = points[np.uint32(places[i]), column]
            for i in range(uint(start), uint(stop)):
                points[i, column] = keys[i]
        first_half = first_half or middle
        if whole_way:
            cells[top, 1], cells[top + 1, 0], cells[top + 1, 1] = middle, middle, stop
            top += 2
    return first_half


@kernel
def _widest_column(points: np.ndarray, start: int, stop: int) -> np.uint64:
    """By the variance of a sample, which outliers sway less than they do the range."""
    step = 1 + (stop - start) // 64
    widest, most = 0, 0.0
    for column in range(points.shape[1]):
        total = squares = count = 0.0
        for i in range(start, stop, step):
            offset = points[uint(i), column] - points[start, column]
            total, squares, count = total + offset, squares + offset * offset, count + 1
        if squares - total * total / count > most:
            widest, most = column, squares - total * total / count
    return uint(widest)
