"""Step 2: sum up each basin and each border between two. The sums add up when basins merge."""

from typing import NamedTuple

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.methods.auto.basins import Basins
from peakline_engine.runner import Runner

# Sums over the ties that cross a border in one direction.
TIE, FLOOR, LENGTH, LEVEL, COUNT, NEAR, MUTUAL = range(7)
# Sums over a basin's rows. VOLUME is their ties; MOMENT and SQUARE weigh those by density and by its square.
ROWS, VOLUME, MOMENT, SQUARE, LENGTHS, LOG, LOG_SQUARE, GROWTH, CLOSEST, MASS, OUTWARD = range(11)


class Borders(NamedTuple):
    inside: np.ndarray  # a row of sums for each basin
    ends: np.ndarray  # for each border, the basin that its ties leave and the one that they enter
    across: np.ndarray  # a row of sums for each border


def find_borders(graph: Graph, basins: Basins, runner: Runner) -> Borders:
    count = len(basins.starts) - 1
    inside, linear = np.zeros((count, OUTWARD + 1)), np.exp(basins.density)
    tables = (graph.neighbours, graph.distances, graph.distances[:, -1].copy(), graph.weights)
    with runner.until(0.6):
        parts = runner.blocks(_sum, count, *tables, basins, linear, inside, size=max(256, count // 64))
    return Borders(inside, *map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _sum(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    radius: np.ndarray,
    weights: np.ndarray,
    basins: Basins,
    linear: np.ndarray,
    inside: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    ties, _, density, _, of_row, starts, members, _ = basins
    k, count = neighbours.shape[1], 0
    most = min((starts[stop] - starts[start]) * k, (stop - start) * len(inside))
    ends, across = np.empty((most, 2), np.int32), np.empty((most, MUTUAL + 1), np.float32)
    slot, nearness = np.full(len(inside), -1, np.int32), np.float32(1) / np.arange(1, k + 1).astype(np.float32) ** 2
    for basin in range(start, stop):
        first = count
        for row in members[starts[basin] : starts[basin + 1]]:
            volume = lengths = outward = 0.0
            longest = 1000 * radius[neighbours[row, 0]]  # or an outlier's distances would swamp the sums
            for rank in range(k):
                other, tie = np.uint32(neighbours[row, rank]), ties[row, rank]
                distance = min(distances[row, rank], longest)
                volume, lengths, entered = volume + tie, lengths + tie * distance, np.uint32(of_row[other])
                if entered == basin or tie == 0:
                    continue
                if slot[entered] < first:
                    slot[entered], ends[count, 0], ends[count, 1], across[count] = count, basin, entered, 0
                    count += 1
                border, outward = np.uint32(slot[entered]), outward + tie
                across[border, TIE] += tie
                across[border, FLOOR] += tie * min(linear[row], linear[other])
                across[border, LENGTH] += tie * distance
                across[border, LEVEL] += tie * density[row]
                across[border, COUNT] += 1
                across[border, NEAR] += nearness[rank]
                across[border, MUTUAL] += distance <= radius[other]
            inside[basin, ROWS] += 1
            inside[basin, VOLUME] += volume
            inside[basin, MOMENT] += volume * linear[row]
            inside[basin, SQUARE] += volume * linear[row] * linear[row]
            inside[basin, LENGTHS] += lengths
            inside[basin, LOG] += density[row]
            inside[basin, LOG_SQUARE] += np.float64(density[row]) ** 2
            inside[basin, GROWTH] += distances[row, k // 4] / radius[row]
            inside[basin, CLOSEST] += distances[row, 0] / distances[row, k // 4]
            inside[basin, MASS] += weights[row]
            inside[basin, OUTWARD] += outward
    return ends[:count].copy(), across[:count].copy()
