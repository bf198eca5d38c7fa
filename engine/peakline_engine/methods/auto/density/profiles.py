"""Measures from samples: the shape of a merge's sides, and how their rows lie along the line between their means."""

import numpy as np

from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.kernels.simd import SIMD_WIDTH, prefetch
from peakline_engine.methods.auto.density.basins import Basins
from peakline_engine.methods.auto.hierarchy import totals
from peakline_engine.neighbours.graph import Graph
from peakline_engine.prepare.space import Arrays, offset_from
from peakline_engine.runtime.runner import Runner, block_size

_MOST_SAMPLES, _BINS = 256, 24
PROFILE_NAMES = (
    *("deviation small", "extent small", "peakedness small", "tails small"),
    *("deviation large", "extent large", "peakedness large", "tails large"),
    *("narrow dip", "narrow dip certainty", "wide dip", "wide dip certainty", "apart"),
)


def profile(graph: Graph, basins: Basins, children: np.ndarray, records: np.ndarray, runner: Runner) -> None:
    """Write these measures into each merge's record, from a sample of either side."""
    runs, tables = _line_up(children, basins.starts, basins.members), (graph.space.arrays, graph.weights, basins)
    size = block_size(len(children), 64, 512)
    runner.blocks(_profile, len(children), *tables, children, *runs, records, size=size)


@kernel
def _line_up(children: np.ndarray, starts: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each group's size, an order of the rows in which each group is one run, and where each run begins.

    Then the merges in that order, so that each finds the rows of the last in the cache.
    """
    count, sizes = len(starts) - 1, totals(children, (starts[1:] - starts[:-1]) * 1.0).astype(np.int64)
    first, order, used = np.full(len(sizes), -1), np.empty(len(members), np.int32), 0
    for group in range(len(sizes) - 1, -1, -1):
        if first[group] < 0:
            first[group], used = used, used + sizes[group]
        if group >= count:
            small, large = children[group - count]
            first[small], first[large] = first[group], first[group] + sizes[small]
        else:
            for place in range(sizes[group]):
                order[first[group] + place] = members[starts[group] + place]
    at_row = np.full(len(members), -1, np.int32)
    for merge in range(len(children)):
        at_row[first[children[merge, 1]]] = merge
    return sizes, order, first, at_row[at_row >= 0]


@summing_kernel
def _profile(
    start: int,
    stop: int,
    space: Arrays,
    weights: np.ndarray,
    basins: Basins,
    children: np.ndarray,
    sizes: np.ndarray,
    order: np.ndarray,
    first: np.ndarray,
    merges: np.ndarray,
    records: np.ndarray,
) -> None:
    source, rows, factors, stretch = space
    columns = len(stretch)
    points, means = np.empty((2, _MOST_SAMPLES, columns)), np.empty((2, columns))
    mass, level = np.empty((2, _MOST_SAMPLES)), np.empty((2, _MOST_SAMPLES))
    taken, total, bins = np.empty(2, np.int64), np.empty(2), np.empty(_BINS)
    for merge in merges[start:stop]:
        seen = records[merge]
        for side in range(2):
            group = children[merge, side]
            taken[side] = count = min(_MOST_SAMPLES, sizes[group], 4 * sizes[children[merge, 0]] + 16)
            means[side], total[side], step = 0, 0, sizes[group] / count
            for i in range(count):
                point = order[first[group] + int((i + 0.5) * step)]
                if columns > SIMD_WIDTH and i + 1 < count:
                    prefetch(source, rows[order[first[group] + int((i + 1.5) * step)]])
                if basins.outlying[point]:  # it would drag the mean away, so its peak stands in
                    point = basins.peaks[basins.of_row[point]]
                row, factor, weight = rows[point], factors[point], weights[point] * step
                mass[side, i], level[side, i], total[side] = weight, basins.density[point], total[side] + weight
                for column in range(columns):
                    points[side, i, column] = value = offset_from(source[row, column], factor, stretch[column], 0.0)
                    means[side, column] += weight * value
            for column in range(columns):
                means[side, column] /= total[side]
        square = 1e-300
        for column in range(columns):
            square += (means[1, column] - means[0, column]) ** 2
        bins[:], gap, deviations = 0, 0.0, 0.0  # the bins run from -0.5 to 1.5, and the means lie at 0 and 1
        for side in range(2):
            middle = along = far = far_square = height = height_square = product = 0.0
            per_mass, per_square, pull = 1 / total[side], 1 / square, (1 - 2 * side) / taken[side]
            for i in range(taken[side]):
                dot = own = 0.0
                for column in range(columns):
                    offset = points[side, i, column] - means[side, column]
                    dot, own = dot + offset * (means[1, column] - means[0, column]), own + offset * offset
                share, own, high = mass[side, i] * per_mass, min(own * per_square, 1e12), level[side, i]
                # A row pulls its side's mean towards itself. Left in, that would part any two groups in many columns.
                place = side + dot * per_square + pull * own
                middle, along = middle + share * place, along + share * place * place
                far, far_square, product = far + share * own, far_square + share * own**2, product + share * own * high
                height, height_square = height + share * high, height_square + share * high * high
                if -0.5 <= place < 1.49999:
                    bins[int((place + 0.5) * (_BINS / 2))] += mass[side, i]
            deviation, tails = np.sqrt(max(along - middle**2, 1e-4)), np.sqrt(max(far_square - far**2, 1e-24))
            gap, deviations = gap + (2 * side - 1) * middle, deviations + deviation
            # A blob's density falls steadily from its mean outward. That of a band, a ring or a lump does not.
            peakedness = (far * height - product) / tails / np.sqrt(abs(height_square - height**2) + 0.01)
            shape = np.log(deviation), np.log(far + 1e-3), peakedness, np.log(tails / (far + 1e-12) + 0.1)
            if side == 0:
                seen["deviation small"], seen["extent small"], seen["peakedness small"], seen["tails small"] = shape
            else:
                seen["deviation large"], seen["extent large"], seen["peakedness large"], seen["tails large"] = shape
        seen["narrow dip"], seen["narrow dip certainty"] = _dip(bins, 2, total[0] / taken[0])
        seen["wide dip"], seen["wide dip certainty"] = _dip(bins, 4, total[0] / taken[0])
        seen["apart"] = np.arcsinh(gap / deviations)


@kernel
def _dip(bins: np.ndarray, width: int, row_mass: float) -> tuple[float, float]:
    """How far the emptiest run of bins between the means lies under the fullest on its poorer side, and how surely."""
    low, before, after, fullest = np.inf, 0.0, 0.0, 0.0
    for first in range(_BINS - width + 1):
        rows = 0.0
        for place in range(first, first + width):
            rows += bins[place]
        rows /= row_mass
        fullest, after = max(fullest, rows), max(after, rows)
        if _BINS // 4 + 2 <= first + width // 2 < 3 * _BINS // 4 - 1 and rows < low:
            low, before, after = rows, fullest, rows
    high = min(before, after)
    return np.log((high + 2) / (low + 2)), np.arcsinh(np.sqrt(high + 0.5) - np.sqrt(low + 0.5))
