"""Merges groups in rounds, each with its cheapest partner: by Ward's criterion here, and by ties for communities."""

import numpy as np

from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.kernels.union_find import number_owners
from peakline_engine.methods.auto.hierarchy import PER_DOUBLING
from peakline_engine.neighbours.choice import build_index
from peakline_engine.prepare.space import Arrays, Space, locate
from peakline_engine.runtime.runner import Runner

_NEARLY_AS_CHEAP = 1.1  # waiting for mutual choices alone would take a round for each link of a chain
_CANDIDATES, _MOST_FOR_ALL_PAIRS = 6, 128


class Merges:
    """The links made so far, over leaves that start out in groups."""

    def __init__(self, group: np.ndarray) -> None:
        self.count = int(group.max()) + 1
        self._leaves = np.empty(self.count, np.int32)  # one for each group
        self._leaves[group] = np.arange(len(group))
        self._costs = np.zeros(self.count)
        self._made = [(np.empty((0, 2), np.int32), np.empty(0))]

    def round(self, partner: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Merge groups with partners that have nothing much cheaper, and give each group's new number."""
        number, links, costs, self._leaves, self._costs = _round(
            np.argsort(cost, kind="stable"), partner, cost, self._leaves, self._costs
        )
        self._made.append((links, costs))
        self.count = len(self._leaves)
        return number

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """The links, cheapest first, and their costs."""
        links, costs = (np.concatenate(column) for column in zip(*self._made, strict=True))
        order = np.argsort(costs, kind="stable")
        return links[order], costs[order]


def ward_links(
    points: Space, sizes: np.ndarray, group: np.ndarray, search: str, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """Links that join the points' groups into one, each adding the least variance, and strengths from 1 up."""
    merges = Merges(group)
    if merges.count == 1:
        return merges.links()
    means, sizes = _means(points.arrays, sizes * 1.0, group, merges.count)
    while merges.count > 1:
        if merges.count <= _MOST_FOR_ALL_PAIRS:
            candidates = np.arange(merges.count, dtype=np.int32)[None].repeat(merges.count, 0)
        else:
            index = build_index(points.holding(means), _CANDIDATES, runner, search)
            candidates = np.empty((merges.count, _CANDIDATES), np.int32)
            candidates[index.order] = index.order[index.search(_CANDIDATES, runner)[0]]
        number = merges.round(*_cheapest(means, sizes, candidates))
        means, sizes = _means(points.holding(means).arrays, sizes, number, merges.count)
    links, costs = merges.links()
    return links, 1 + PER_DOUBLING / 2 * np.log2(costs / costs[0])


@kernel
def _means(points: Arrays, sizes: np.ndarray, group: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    means, sums, place = np.zeros((count, len(points[3]))), np.zeros(count), np.empty(len(points[3]))
    for point, own in enumerate(group):
        locate(points, point, place)
        sums[own] += sizes[point]
        for column in range(len(place)):
            means[own, column] += (place[column] - means[own, column]) * (sizes[point] / sums[own])
    return means, sums


@summing_kernel
def _cheapest(means: np.ndarray, sizes: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    partner, cost = np.empty(len(means), np.int32), np.full(len(means), np.inf)
    for a in range(len(means)):
        for b in candidates[a]:
            square = 0.0
            for column in range(means.shape[1]):
                square += (means[a, column] - means[b, column]) ** 2
            added = min(max(square * sizes[a] * sizes[b] / (sizes[a] + sizes[b]), 1e-100), 1e200)
            if a != b and added < cost[a]:
                partner[a], cost[a] = b, added
    return partner, cost


@kernel
def _round(
    order: np.ndarray, partner: np.ndarray, cost: np.ndarray, leaves: np.ndarray, reached: np.ndarray
) -> tuple[np.ndarray, ...]:
    """A merge never costs less than those under it, which `reached` holds for each group."""
    owner, joined, count = np.arange(len(order)), np.zeros(len(order), np.bool_), 0
    links, costs = np.empty((len(order), 2), np.int32), np.empty(len(order))
    for a in order:
        b = partner[a]
        if cost[a] < np.inf and not joined[a] and owner[b] == b and cost[a] <= _NEARLY_AS_CHEAP * cost[b]:
            owner[a], joined[b], reached[b] = b, True, max(cost[a], reached[a], reached[b])
            links[count, 0], links[count, 1], costs[count], count = leaves[a], leaves[b], reached[b], count + 1
    left = owner == np.arange(len(order))
    return number_owners(owner), links[:count], costs[:count], leaves[left], reached[left]
