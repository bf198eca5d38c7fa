"""Sum up each basin and each border between two. The sums add up when basins merge."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.methods.auto.density.basins import Basins
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner, block_ranges, block_size

# Sums over the ties that cross a border in one direction.
TIE, FLOOR, LENGTH, COUNT, NEAR, MUTUAL = range(6)
# Sums over a basin's rows. VOLUME is their ties; MOMENT and SQUARE weigh those by density and by its square.
ROWS, VOLUME, MOMENT, SQUARE, LENGTHS, LOG, LOG_SQUARE, GROWTH, CLOSEST, OUTWARD = range(10)


class Borders(NamedTuple):
    inside: np.ndarray  # a row of sums for each basin
    ends: np.ndarray  # for each border, the basin that its ties leave, in order, and the one that they enter
    across: np.ndarray  # a row of sums for each border


def find_borders(graph: Graph, basins: Basins, runner: Runner) -> Borders:
    count, rows = len(basins.peaks), len(graph)
    inside, far_ends = np.zeros((count, OUTWARD + 1)), np.empty((rows, 2), np.float32)
    runner.blocks(_pack_far_ends, rows, graph.distances, basins.density, far_ends, size=65536)
    tables = (graph.neighbours, graph.distances, basins, far_ends, inside)
    ends, across = bytearray(), bytearray()  # they grow in place, where joining the blocks would hold them twice
    with runner.until(0.5):
        for block in runner.each(
            lambda bounds: _sum(*bounds, *tables), block_ranges(count, block_size(count, 32, max(256, count // 64)))
        ):
            ends += block[0].data
            across += block[1].data
    return Borders(
        inside, np.frombuffer(ends, "i4").reshape(-1, 2), np.frombuffer(across, "f4").reshape(-1, MUTUAL + 1)
    )


@kernel
def _pack_far_ends(start: int, stop: int, distances: np.ndarray, density: np.ndarray, far_ends: np.ndarray) -> None:
    """Each row's density and its last neighbour's distance, packed so that following a tie costs one cache miss."""
    for row in range(start, stop):
        far_ends[row, 0], far_ends[row, 1] = np.exp(density[row]), distances[row, -1]


@kernel
def _sum(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    basins: Basins,
    far_ends: np.ndarray,
    inside: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A basin's inner ties go to border 0, which is dropped: that costs less than telling them apart."""
    ties, _, density, _, of_row, starts, members, _ = basins
    k, count = neighbours.shape[1], 1
    most = 1 + min((starts[stop] - starts[start]) * k, (stop - start) * len(inside))
    ends, across = np.empty((most, 2), np.int32), np.empty((most, MUTUAL + 1), np.float32)
    slot, nearness = np.full(len(inside), -1, np.int32), np.float32(1) / np.arange(1, k + 1).astype(np.float32) ** 2
    for basin in range(start, stop):
        first, slot[basin], across[0] = count, 0, 0
        for place in range(starts[basin], starts[basin + 1]):
            row, volume, lengths = np.uint32(members[place]), 1e-30, 1e-30  # a row that has no tie may be tied to
            linear, radius = far_ends[row, 0], far_ends[row, 1]
            longest = (
                np.float32(1000) * far_ends[neighbours[row, 0], 1]
            )  # or an outlier's distances would swamp the sums
            for rank in range(uint(k)):
                other, tie = np.uint32(neighbours[row, rank]), ties[row, rank]
                if tie == 0:
                    break
                distance, entered = min(distances[row, rank], longest), np.uint32(of_row[other])
                volume, lengths = volume + tie, lengths + tie * distance
                if slot[entered] < 0:
                    slot[entered], ends[count, 0], ends[count, 1], across[count] = count, basin, entered, 0
                    count += 1
                border = np.uint32(slot[entered])
                across[border, TIE] += tie
                across[border, FLOOR] += tie * min(linear, far_ends[other, 0])
                across[border, LENGTH] += tie * distance
                across[border, COUNT] += np.float32(1)
                across[border, NEAR] += nearness[rank]
                across[border, MUTUAL] += np.float32(distance <= far_ends[other, 1])
            inside[basin, ROWS] += 1
            inside[basin, VOLUME] += volume
            inside[basin, MOMENT] += volume * linear
            inside[basin, SQUARE] += volume * linear * linear
            inside[basin, LENGTHS] += lengths
            inside[basin, LOG] += density[row]
            inside[basin, LOG_SQUARE] += np.float64(density[row]) ** 2
            inside[basin, GROWTH] += distances[row, k // 4] / radius
            inside[basin, CLOSEST] += distances[row, 0] / distances[row, k // 4]
        slot[basin] = -1
        for own in range(first, count):
            slot[ends[own, 1]] = -1
            inside[basin, OUTWARD] += across[own, TIE]
    return ends[1:count].copy(), across[1:count].copy()
