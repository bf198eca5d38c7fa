"""How strongly each row is tied to each neighbour: a self-tuning kernel times the cube of their common neighbours."""

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.kernels.simd import SIMD_WIDTH, add_rows
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner, block_size

_SCALE_NEIGHBOURS = 10
_ONE_WAY = np.float32(0.3)  # what a tie counts if the neighbour does not return it
_WEAKEST_TIE = np.float32(1e-12)
_DEEPEST_DROP = 2  # under its neighbours' density, so that an outlier does not sway its basin's sums
_SLOTS = 4096  # of a small hash table: the odd clash adds one common neighbour
# The kernel is looked up by a float32 square's leading bits, from 2 ** -12 to 2 ** 6.
_DROPPED_BITS, _FIRST_STEP, _LAST_STEP = 15, (127 - 12) << 8, (127 + 6) << 8
_MIDDLES = np.arange(_FIRST_STEP, _LAST_STEP + 1, dtype=np.int32) << _DROPPED_BITS | 1 << _DROPPED_BITS - 1
_LOG_SQUARES = np.log(_MIDDLES.view(np.float32))


def weigh_ties(graph: Graph, own: np.ndarray, reach: float, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """The ties, none beyond `reach`, and the rows' `own` log densities evened out over them."""
    rows, sharpness = len(graph), max(1, graph.dimension / 2) ** 0.5  # distances differ less in many dimensions
    closeness = np.exp(-np.minimum(np.exp(sharpness * _LOG_SQUARES), 64))
    scales, density, ties = np.empty((rows, 3), "f4"), np.empty(rows, "f4"), np.empty(graph.neighbours.shape, "f4")
    runner.blocks(_scale, rows, graph.distances, own, scales, size=65536)
    runner.blocks(
        _tie,
        rows,
        graph.neighbours,
        graph.distances,
        reach,
        closeness,
        scales,
        ties,
        density,
        size=block_size(rows, 256, 8192),
    )
    return ties, density


@kernel
def _scale(start: int, stop: int, distances: np.ndarray, own: np.ndarray, scales: np.ndarray) -> None:
    """Each row's inverse usual distance, farthest distance and density, packed so that a tie costs one cache miss."""
    count = min(_SCALE_NEIGHBOURS, distances.shape[1])
    for row in range(start, stop):
        total = 0.0
        for rank in range(count):
            total += distances[row, rank]
        scales[row, 0], scales[row, 1], scales[row, 2] = count / total, distances[row, -1], own[row]


@kernel
def _tie(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    reach: float,
    closeness: np.ndarray,
    scales: np.ndarray,
    ties: np.ndarray,
    density: np.ndarray,
) -> None:
    k = uint(neighbours.shape[1])
    cubes = (np.arange(1, k + 2) / (k + 1)).astype(np.float32) ** 3
    known, common = np.zeros((_SLOTS, SIMD_WIDTH), np.uint8), np.empty((SIMD_WIDTH, k), np.uint8)
    counted, counts = np.full(_SLOTS, -1, np.int64), np.empty_like(known)
    for first in range(start, stop, SIMD_WIDTH):
        last = min(first + SIMD_WIDTH, stop)
        _mark(neighbours, first, last, known, 1)
        _count_common(neighbours, first, last, known, counted, counts, common)
        _mark(neighbours, first, last, known, 0)
        for row in range(uint(first), uint(last)):
            total, around, scale = 1e-30, 1e-30 * scales[row, 2], scales[row, 0]
            for rank in range(k):
                other, distance = np.uint32(neighbours[row, rank]), distances[row, rank]
                square = np.float32((distance * scale) * (distance * scales[other, 0]))
                step = min(max(int(square.view(np.int32)) >> _DROPPED_BITS, _FIRST_STEP), _LAST_STEP)
                tie = closeness[uint(step - _FIRST_STEP)]
                tie *= cubes[common[row - uint(first), rank]] * max(_ONE_WAY, np.float32(distance <= scales[other, 1]))
                tie = ties[row, rank] = (tie + _WEAKEST_TIE) * np.float32(distance <= reach)
                total, around = total + tie, around + np.float64(tie) * scales[other, 2]
            density[row] = max((scales[row, 2] + around / total) / 2, around / total - _DEEPEST_DROP)


@inlined
def _mark(neighbours: np.ndarray, first: int, last: int, known: np.ndarray, value: int) -> None:
    for row in range(uint(first), uint(last)):
        known[row % uint(_SLOTS), row - uint(first)] = value
        for rank in range(uint(neighbours.shape[1])):
            known[np.uint32(neighbours[row, rank]) % uint(_SLOTS), row - uint(first)] = value


@inlined
def _count_common(
    neighbours: np.ndarray,
    first: int,
    last: int,
    known: np.ndarray,
    counted: np.ndarray,
    counts: np.ndarray,
    common: np.ndarray,
) -> None:
    """Close rows share most neighbours, so each neighbour's list is read once for 16 rows, in one SIMD step."""
    k = uint(neighbours.shape[1])
    for lane in range(uint(last - first)):
        for rank in range(k):
            other = np.uint32(neighbours[uint(first) + lane, rank])
            slot, stamp = other % uint(_SLOTS), first << 32 | np.int64(other)
            if counted[slot] != stamp:
                add_rows(known, neighbours, other, counts, slot)
                counted[slot] = stamp
            common[lane, rank] = counts[slot, lane]
