"""A tree that has given partitions among its cuts, and otherwise merges the groups that are most tied."""

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.agglomeration import Merges, ward_links
from peakline_engine.methods.auto.communities.choice import Pieces
from peakline_engine.methods.auto.communities.louvain import moved
from peakline_engine.methods.auto.communities.network import Network, contract
from peakline_engine.methods.auto.hierarchy import LIMIT, PER_DOUBLING, Tree, untied
from peakline_engine.methods.shared.labelling import meet
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_BALANCE = 6.0  # above the clusters, against one theme that takes in all but the best separated of them


def tree_through(
    graph: Graph, network: Network, pieces: Pieces, nested: list[np.ndarray], default: int, runner: Runner
) -> tuple[Tree, list[float]]:
    """The tree through the rows' `nested` partitions, fine to coarse, and each one's bar. That of `default` is 0.

    Two groups merge at the resolution at which that stops costing modularity, as in the Paris algorithm.
    """
    leaf = moved(network, pieces.resolution, meet(pieces.of_row, nested[0]), nested[0])
    between, leaves = contract(network, leaf), int(leaf.max()) + 1
    first_row, group, stages = np.empty(leaves, np.int64), np.arange(leaves, dtype=np.int32), []
    first_row[leaf] = np.arange(len(leaf))
    for within in [*(partition[first_row] for partition in nested), None]:
        links, costs, between, group = _merged(between, group, within)
        stages.append((links, PER_DOUBLING * np.log2(costs)))
        runner.report()
    links, heights = (np.concatenate(column) for column in zip(*stages, strict=True))
    ends = np.cumsum([len(stage) for stage, _ in stages[:-1]])
    strengths = _around(heights, ends[default])
    rows = np.bincount(leaf) * 1.0
    joins, apart = ward_links(graph.space.subset(first_row), rows, group, graph.search, runner)
    strengths = untied(np.append(strengths, LIMIT + apart))
    bars = [0.0 if end == ends[default] else strengths[end - 1] if end else -np.inf for end in ends]
    return Tree(np.vstack([links, joins]), strengths, rows, leaf), bars


def _merged(
    between: Network, group: np.ndarray, within: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, Network, np.ndarray]:
    """The links and costs that unite each set of leaves in `within`, or each island, and the groups that are left."""
    merges = Merges(group)
    while True:
        parent = np.zeros(merges.count, np.int32)
        if within is not None:
            parent[group] = within
        partner, cost = _most_tied(between, parent, _BALANCE if within is None else 0.0)
        if np.isinf(cost.min()):
            if within is None or merges.count == parent.max() + 1:
                return *merges.links(), between, group
            partner, cost = _first_sibling(parent)
        number = merges.round(partner, cost)
        between, group = contract(between, number), number[group]


def _first_sibling(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the rare groups of one parent that no tie connects. Their cost is as low as can be, so it adds nothing."""
    starts, members = group_rows(parent, int(parent.max()) + 1)
    partner = members[starts[parent]]
    return partner, np.where(partner == np.arange(len(parent)), np.inf, 1e-30)


def _around(heights: np.ndarray, kept: int) -> np.ndarray:
    """Strengths that rise with the heights, and pass 0 after the first `kept`."""
    below, above = np.maximum.accumulate(heights[:kept]), np.maximum.accumulate(heights[kept:])
    # The last merges inside clusters can cost more than the first between them, and are then pressed together.
    middle = above[0] if len(above) else below[-1:].sum()
    middle = min(middle, (middle + below[-1]) / 2) if len(below) else middle - 1
    pressed = -np.logaddexp(0, 2 * (middle - below)) / 2
    return np.concatenate([pressed.clip(-LIMIT, -1e-6), (above - middle).clip(1e-6, LIMIT - 1)])


@kernel
def _most_tied(between: Network, parent: np.ndarray, balance: float) -> tuple[np.ndarray, np.ndarray]:
    """Each node's partner under the same parent, and the ties that chance would give them over those that they have."""
    partner, cost = np.zeros(len(parent), np.int32), np.full(len(parent), np.inf)
    for node in range(len(parent)):
        for entry in range(between.starts[node], between.starts[node + 1]):
            other = between.others[entry]
            ratio = between.volumes[node] * between.volumes[other] / between.ties[entry]
            if balance:
                ratio *= np.exp(balance * (between.volumes[node] + between.volumes[other]) ** 2)
            if ratio < cost[node] and parent[other] == parent[node]:
                partner[node], cost[node] = other, ratio
    return partner, cost
