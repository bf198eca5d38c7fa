"""Step 4, seen from afar: how the rows of a merge lie along the line between the means of its two sides."""

import numpy as np

from peakline_engine.jit import kernel, summing_kernel
from peakline_engine.rows.space import Arrays

MOST_SAMPLES = 256
_BINS, _MEASURES = 24, 7


@kernel
def line_up(children: np.ndarray, sizes: np.ndarray, starts: np.ndarray, members: np.ndarray):
    """An order of the rows in which each group is one run, and where each run begins."""
    count = len(starts) - 1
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
    return order, first


@summing_kernel
def profile(start, stop, space: Arrays, weights, children, sizes, order, first, out):
    source, rows, factors, stretch = space
    columns = len(stretch)
    points, mass = np.empty((2, MOST_SAMPLES, columns)), np.empty((2, MOST_SAMPLES))
    means, along = np.empty((2, columns)), np.empty((2, MOST_SAMPLES))
    taken, total, middle, deviation, spread = np.empty(2, np.int64), np.empty(2), np.empty(2), np.empty(2), np.empty(2)
    bins = np.empty(_BINS)
    for merge in range(start, stop):
        for side in range(2):
            group = children[merge, side]
            taken[side] = count = min(MOST_SAMPLES, sizes[group], 4 * sizes[children[merge, 0]] + 16)
            means[side], total[side], step = 0, 0, sizes[group] / count
            for i in range(count):
                point = order[first[group] + int((i + 0.5) * step)]
                row, factor = rows[point], factors[point]
                mass[side, i] = weight = weights[point] * step
                total[side] += weight
                for column in range(columns):
                    points[side, i, column] = value = source[row, column] * factor * stretch[column]
                    means[side, column] += weight * value
            for column in range(columns):
                means[side, column] /= total[side]
        square = 1e-300
        for column in range(columns):
            square += (means[1, column] - means[0, column]) ** 2
        for side in range(2):
            middle[side] = deviation[side] = spread[side] = 0
            for i in range(taken[side]):
                dot = own = 0.0
                for column in range(columns):
                    offset = points[side, i, column] - means[side, column]
                    dot += offset * (means[1, column] - means[0, column])
                    own += offset * offset
                share = mass[side, i] / total[side]
                # Less the row's own pull on the line, which in many columns would part any two groups.
                along[side, i] = place = side + (dot + (1 - 2 * side) * own / taken[side]) / square
                middle[side] += share * place
                deviation[side] += share * place * place
                spread[side] += share * own / square
            deviation[side] = np.sqrt(max(deviation[side] - middle[side] ** 2, 1e-4))
        # Bins from -0.5 to 1.5, where the means lie at 0 and 1.
        bins[:] = 0
        for side in range(2):
            for i in range(taken[side]):
                place = (along[side, i] + 0.5) * (_BINS / 2)
                if 0 <= place < _BINS:
                    bins[int(place)] += mass[side, i]
        unit = total[0] / taken[0]
        for slot, width in enumerate((2, 4)):
            low, at = np.inf, 0
            for b in range(_BINS // 4 + 2 - width // 2, 3 * _BINS // 4 - 1 - width // 2):
                value = 0.0
                for c in range(width):
                    value += bins[b + c]
                if value < low:
                    low, at = value, b
            left = right = 0.0
            for b in range(_BINS - width + 1):
                value = 0.0
                for c in range(width):
                    value += bins[b + c]
                if b <= at:
                    left = max(left, value)
                if b >= at:
                    right = max(right, value)
            high = min(left, right)
            out[merge, 2 * slot] = np.log((high / unit + 2) / (low / unit + 2))
            out[merge, 2 * slot + 1] = np.sqrt(high / unit + 0.5) - np.sqrt(low / unit + 0.5)
        out[merge, 4] = np.arcsinh((middle[1] - middle[0]) / (deviation[0] + deviation[1]))
        out[merge, 5] = np.log(deviation[0] / deviation[1])
        out[merge, 6] = np.log(spread[0] + 1e-3)
        out[merge, 7] = np.log(spread[1] + 1e-3)
