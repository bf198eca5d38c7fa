"""How much each column of a mixed table counts: as far as the others bear it out, and a category never too much."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import least_few
from peakline_engine.neighbours.brute_force import BruteForce
from peakline_engine.prepare.distinct import distinct_points
from peakline_engine.runtime.runner import Runner

_QUERIES, _NEIGHBOURS = 384, 10
_FLOOR = 0.3  # of a column's variance, which it keeps even if nothing bears it out
_NEAR, _FAR, _SLACK_QUERIES = 5, 30, 128
_SHARE_OF_SLACK = 0.5


def borne_out(sample: np.ndarray, known: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each run of columns, the share of its variance that the nearest rows by all other columns predict.

    The `sample` is scaled and filled, and only its `known` cells are judged.
    """
    if len(sample) <= 2 * _NEIGHBOURS:
        return np.ones(len(starts) - 1)
    centred = (sample - np.median(sample, axis=0)).clip(-1e6, 1e6)
    return _borne_out(np.ascontiguousarray(centred.T, np.float32), np.ascontiguousarray(known.T), starts)


def factor(share_borne_out: np.ndarray) -> np.ndarray:
    return np.sqrt((_FLOOR + share_borne_out) / (1 + _FLOOR))


def widest_step(numbers: np.ndarray, runner: Runner) -> float:
    """How far apart two categories may lie, so that a row's neighbours still reach from one into the other.

    That is a share of the slack between its near and its far neighbours, by the `numbers` alone.
    """
    points = distinct_points(numbers, "euclidean", None, runner).space
    if (k := min(_FAR + 1, len(points))) < 2:
        return 0.0
    distances = BruteForce(points, k, runner).search(k, runner, points.subset(slice(_SLACK_QUERIES)))[1]
    squares = np.square(distances, dtype=np.float64)
    return float(_SHARE_OF_SLACK * np.sqrt(np.median(squares[:, -1] - squares[:, k * _NEAR // _FAR])))


@kernel
def _squares_between(columns: np.ndarray, row: int, squares: np.ndarray, sign: np.float32) -> None:
    for column in range(len(columns)):
        cells, own = columns[column], columns[column, row]
        for other in range(len(squares)):
            squares[other] += sign * (cells[other] - own) * (cells[other] - own)


@kernel
def _borne_out(columns: np.ndarray, known: np.ndarray, starts: np.ndarray) -> np.ndarray:
    rows, runs = columns.shape[1], len(starts) - 1
    errors, spreads, means = np.zeros(runs), np.zeros(runs), np.zeros(len(columns))
    for column in range(len(columns)):
        means[column] = (columns[column] * known[column]).sum() / max(known[column].sum(), 1)
    whole, rest, nearest = np.empty(rows, np.float32), np.empty(rows, np.float32), np.empty(_NEIGHBOURS, np.int64)
    for row in range(min(rows, _QUERIES)):
        whole[:] = 0
        _squares_between(columns, row, whole, np.float32(1))
        whole[row] = np.inf
        for run in range(runs):
            own = columns[starts[run] : starts[run + 1]]
            if not known[starts[run], row]:
                continue
            for other in range(rows):
                rest[other] = whole[other]
            _squares_between(own, row, rest, np.float32(-1))
            found = least_few(rest, known[starts[run]], nearest)
            for place, cells in enumerate(own):
                guess = 0.0
                for other in nearest[:found]:
                    guess += cells[other] / found
                errors[run] += (cells[row] - guess) ** 2
                spreads[run] += (cells[row] - means[starts[run] + place]) ** 2
    return np.maximum(1 - (errors + 1e-30) / (spreads + 1e-30), 0)
