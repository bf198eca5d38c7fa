"""The neighbour graph as an undirected, weighted network, and smaller networks over groups of its nodes."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner, block_size

_FADING = 15.0  # over the dimension: in many dimensions, the order of a row's neighbours is mostly chance
_ONE_WAY = 0.4  # what a tie counts if the neighbour does not return it


class Network(NamedTuple):
    """Each tie stands at both its ends, perhaps in two parts. Ties inside a node count only towards its volume."""

    starts: np.ndarray  # int64: where each node's ties begin, and then the end
    others: np.ndarray  # int32
    ties: np.ndarray  # float32
    volumes: np.ndarray  # float64: each node's share of all ties

    @property
    def nodes(self) -> int:
        return len(self.volumes)


def network_of(graph: Graph, runner: Runner) -> Network:
    """Ties fade from a row's nearest neighbour on, and every row gives out the same total."""
    ties, fading = np.empty(graph.distances.shape, np.float32), _FADING / max(graph.dimension, 5)
    reaches, size = graph.distances[:, -1].copy(), block_size(len(graph), 2048)
    runner.blocks(_weigh, len(graph), graph.neighbours, graph.distances, reaches, fading, ties, size=size)
    return _both_ways(graph.neighbours, ties)


@kernel
def _weigh(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    reaches: np.ndarray,
    fading: float,
    ties: np.ndarray,
) -> None:
    k = neighbours.shape[1]
    for row in range(start, stop):
        beyond, total = 1e-30, 0.0
        for rank in range(k):
            beyond += (np.float64(distances[row, rank]) - distances[row, 0]) / k
        for rank in range(k):
            tie = np.exp(np.float32(-min(fading * (distances[row, rank] - distances[row, 0]) / beyond, 16)))
            ties[row, rank] = tie if distances[row, rank] <= reaches[neighbours[row, rank]] else tie * _ONE_WAY
            total += ties[row, rank]
        for rank in range(k):
            ties[row, rank] /= 2 * total * len(ties)


@kernel
def _both_ways(neighbours: np.ndarray, given: np.ndarray) -> Network:
    rows, k = neighbours.shape
    starts = np.full(rows + 1, k)
    starts[0] = 0
    for other in neighbours.ravel():
        starts[other + 1] += 1
    starts = np.cumsum(starts)
    others, ties, volumes = np.empty(2 * rows * k, np.int32), np.empty(2 * rows * k, np.float32), np.zeros(rows)
    free = starts[:-1] + k
    for row in range(rows):
        for rank in range(k):
            other, tie = np.uint32(neighbours[row, rank]), given[row, rank]
            out, back = uint(starts[row] + rank), uint(free[other])
            others[out], ties[out], others[back], ties[back] = other, tie, row, tie
            free[other] += 1
    for row in range(rows):
        for entry in range(uint(starts[row]), uint(starts[row + 1])):
            volumes[row] += ties[entry]
    return Network(starts, others, ties, volumes)


@kernel
def contract(network: Network, group: np.ndarray) -> Network:
    """The network with a node for each group."""
    count = group.max() + 1
    firsts, members = group_rows(group, count)
    most = min(len(network.others), count * np.int64(count)) + 1
    starts, others, ties = np.zeros(count + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
    sums, touched, volumes, size = np.zeros(count), np.empty(count + 1, np.int32), np.zeros(count), 0
    for own in range(count):
        found = 0
        for node in members[firsts[own] : firsts[own + 1]]:
            volumes[own] += network.volumes[node]
            found = sum_ties(network, node, group, sums, touched, found)
        for other in touched[:found]:
            others[size], ties[size], sums[other] = other, sums[other], 0
            size += other != own
        starts[own + 1] = size
    return Network(starts, others[:size].copy(), ties[:size].copy(), volumes)


@inlined
def sum_ties(network: Network, node: int, group: np.ndarray, sums: np.ndarray, touched: np.ndarray, found: int) -> int:
    """Add the node's ties to the `sums` of their groups. New groups go after the `found` ones; give the new count."""
    for entry in range(uint(network.starts[node]), uint(network.starts[node + 1])):
        other = np.uint32(group[np.uint32(network.others[entry])])
        touched[uint(found)] = other
        found += sums[other] == 0
        sums[other] += network.ties[entry]
    return found


def modularity(network: Network, group: np.ndarray) -> float:
    """The share of the ties that stay within groups, less the share that chance would give."""
    between = contract(network, group)
    return float(1 - between.ties.sum(dtype=np.float64) - between.volumes @ between.volumes)
