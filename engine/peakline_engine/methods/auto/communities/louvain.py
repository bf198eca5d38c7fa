"""Raises modularity by the Louvain method: nodes move between communities, and communities become nodes."""

import numpy as np

from peakline_engine.kernels.grouping import without_gaps
from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.methods.auto.communities.network import Network, contract, sum_ties

_MOST_PASSES = 12
_SHUFFLED_NODES = 4096  # the order changes only within so many, which keeps their ties in the cache


def louvain(network: Network, resolution: float, start: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """Each node's community. A higher resolution gives smaller ones. Each `seed` visits the nodes in another order."""
    start = np.arange(network.nodes, dtype=np.int32) if start is None else start
    community = moved(network, resolution, start, seed=seed)
    if community.max() + 1 == network.nodes:
        return community
    merged = louvain(contract(network, community), resolution, seed=seed)
    return community if merged.max() + 1 == len(merged) else moved(network, resolution, merged[community], seed=seed)


def moved(
    network: Network, resolution: float, start: np.ndarray, within: np.ndarray | None = None, seed: int = 0
) -> np.ndarray:
    """The communities, numbered without gaps, once no node gains by moving. None leaves its group of `within`."""
    within = np.zeros(network.nodes, np.int32) if within is None else within
    return _move(network, resolution, start.copy(), within, _order(network.nodes, seed))


@kernel
def _order(nodes: int, seed: int) -> np.ndarray:
    order, state = np.arange(nodes).astype(np.uint32), seed
    for place in range(nodes if seed else 0):
        state = (state * 1103515245 + 12345) % 2**31
        other = place - (state >> 8) % (place % _SHUFFLED_NODES + 1)
        order[place], order[other] = order[other], order[place]
    return order


@kernel
def _move(
    network: Network, resolution: float, community: np.ndarray, within: np.ndarray, order: np.ndarray
) -> np.ndarray:
    count, volumes = community.max() + 1, network.volumes
    totals, sums, touched = np.zeros(count), np.zeros(count), np.empty(count + 1, np.int32)
    home, waiting = np.empty(count, np.int32), np.ones(len(volumes), np.bool_)
    for node, own in enumerate(community):
        totals[own], home[own] = totals[own] + volumes[node], within[node]
    for _ in range(_MOST_PASSES):
        for node in order:
            if not waiting[node]:
                continue
            waiting[node], own, cost = False, community[node], resolution * volumes[node]
            found = sum_ties(network, node, community, sums, touched, 0)
            totals[own] -= volumes[node]
            best, most = own, sums[own] - cost * totals[own] + 1e-9 * volumes[node]
            for other in touched[:found]:
                gain, sums[np.uint32(other)] = sums[np.uint32(other)] - cost * totals[np.uint32(other)], 0
                if gain > most and home[other] == within[node]:
                    best, most = other, gain
            totals[best] += volumes[node]
            if best != own:
                community[node] = best
                for entry in range(uint(network.starts[node]), uint(network.starts[node + 1])):
                    neighbour = np.uint32(network.others[entry])
                    waiting[neighbour] |= community[neighbour] != best
    return without_gaps(community)
