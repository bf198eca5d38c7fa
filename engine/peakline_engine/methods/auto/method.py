"""The steps of `auto`, in order."""

import heapq

import numpy as np
import scipy.sparse as sp

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.methods.base import Method, Partition
from peakline_engine.parts.density import intrinsic_dimension, log_density
from peakline_engine.parts.noise import flag_noise
from peakline_engine.runner import Runner


class Auto(Method):
    """Finds the number of clusters itself."""

    name = "auto"

    def neighbour_count(self, rows: int) -> int:
        return min(30 if rows < 50_000 else 16, max(6, int(rows**0.5)))

    def working_bytes(self, rows: int) -> int:
        return 300 * rows

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        n, k = graph.neighbours.shape
        dimension = intrinsic_dimension(graph)
        raw = log_density(graph, dimension)
        raw -= np.median(raw)
        scale = graph.distances[:, :10].mean(1, dtype=np.float64)
        ties, density = np.empty((n, k), np.float32), np.empty(n)
        runner.blocks(_tie, n, graph.neighbours, graph.distances, scale, raw, ties, density)
        parent = np.empty(n, np.int32)
        runner.blocks(_climb, n, graph.neighbours, ties, density, parent)
        short = (self.n_clusters or 1) - int((parent == np.arange(n)).sum())
        if short > 0:
            lowest = np.argsort(np.where(parent == np.arange(n), np.inf, density), kind="stable")[:short]
            parent[lowest] = lowest
        while (parent[parent] != parent).any():
            parent = parent[parent]
        basin = (np.cumsum(parent == np.arange(n)) - 1)[parent]
        m = int(basin.max()) + 1
        density = np.exp(np.clip(density, -100, 100))
        stats, ends, sums = _borders(graph.neighbours, ties, density, basin, m)
        borders = sp.csr_array((sums, (ends[0], ends[1])), (m, m))
        borders = borders + borders.T
        runner.report()
        children, evidence = _merge(
            stats, borders.indptr.astype(np.int64), borders.indices.astype(np.int64), borders.data, dimension
        )
        labels = _cut(children, evidence, m, self.n_clusters or 0)[basin]
        return Partition(labels, flag_noise(graph, labels, runner))


@kernel
def _tie(start, stop, neighbours, distances, scale, raw, ties, density):
    k = neighbours.shape[1]
    seen = np.full(4096, -1, np.int32)
    for i in range(start, stop):
        for j in neighbours[i]:
            seen[j & 4095] = j
        seen[i & 4095] = i
        total, mean = 0.0, 0.0
        for a in range(k):
            j, common = neighbours[i, a], 1
            for b in range(k):
                common += seen[neighbours[j, b] & 4095] == neighbours[j, b]
            tie = (
                np.exp(-0.5 * (distances[i, a] / scale[i]) * (distances[i, a] / scale[j])) * (common / (k + 1)) ** 3
                + 1e-12
            )
            ties[i, a] = tie
            total += tie
            mean += tie * raw[j]
        density[i] = (raw[i] + mean / total) / 2
        for j in neighbours[i]:
            seen[j & 4095] = -1
        seen[i & 4095] = -1


@kernel
def _climb(start, stop, neighbours, ties, density, parent):
    for i in range(start, stop):
        parent[i], best = i, 0.0
        for a in range(min(4, neighbours.shape[1])):
            if density[neighbours[i, a]] > density[i] and ties[i, a] > best:
                parent[i], best = neighbours[i, a], ties[i, a]


@kernel
def _borders(neighbours, ties, density, basin, m):
    n, k = neighbours.shape
    stats, count = np.zeros((m, 5)), 0
    for i in range(n):
        for j in neighbours[i]:
            count += basin[j] != basin[i]
    ends, sums = np.empty((2, count), np.int32), np.empty(count, np.complex128)
    count = 0
    for i in range(n):
        stats[basin[i], 0] += 1
        for a in range(k):
            j = neighbours[i, a]
            for row in (np.int64(i), np.int64(j)):
                for power in range(3):
                    stats[basin[row], 1 + power] += ties[i, a] * density[row] ** power
            if basin[j] != basin[i]:
                ends[0, count], ends[1, count] = basin[i], basin[j]
                sums[count] = complex(ties[i, a], ties[i, a] * min(density[i], density[j]))
                count += 1
    for c in range(m):
        stats[c, 4] = 0.54 * stats[c, 1] / np.sqrt(stats[c, 0])
    return stats, ends, sums


@kernel
def _evidence(stats, a, b, cut, dimension):
    core_a = 1.41 * np.log(stats[a, 3] / stats[a, 2]) - 0.41 * np.log(stats[a, 2] / stats[a, 1])
    core_b = 1.41 * np.log(stats[b, 3] / stats[b, 2]) - 0.41 * np.log(stats[b, 2] / stats[b, 1])
    valley = min(core_a, core_b) - np.log(cut.imag / cut.real)
    neck = np.log(min(stats[a, 4], stats[b, 4]) / cut.real)
    size, h = min(stats[a, 0], stats[b, 0]), 1 / dimension
    order = (
        (1 + 3.11 * h) * valley + 1.38 * neck - (0.08 + 0.79 * h) * np.log(min(stats[a, 1], stats[b, 1]) / cut.real)
        + 0.07 * abs(core_a - core_b) + 1.57 / np.sqrt(1 + cut.real / 8)
        - 16.56 / np.sqrt(size) + (0.34 - 0.53 * h) * np.log(size / 50) + 0.84 - 2.19 * h
    )  # fmt: skip
    return order, valley + 0.34 * neck - 1.9 * h + 0.08


@kernel
def _merge(stats, first, others, cuts, dimension):
    m = len(stats)
    owner, node, after, last, used = np.arange(m), np.arange(m), np.full(m, -1), np.arange(m), first[1:].copy()
    children, evidence = np.empty((m - 1, 2), np.int64), np.full(m - 1, np.inf)
    slot, heap, made = np.full(m, -1), [(-np.inf, c) for c in range(m)], 0
    while heap:
        a = heapq.heappop(heap)[1]
        if owner[a] != a:
            continue
        for phase in range(2):  # sum the borders with each cluster, then choose the weakest
            part, best, gain, b, cut = a, np.inf, 0.0, -1, 0.0
            while part >= 0:
                kept = first[part]
                for e in range(first[part], used[part]):
                    c = others[e]
                    while owner[c] != c:
                        owner[c] = owner[owner[c]]
                        c = owner[c]
                    if phase:
                        slot[c] = -1
                        order, split = _evidence(stats, a, c, cuts[e], dimension)
                        if order < best:
                            best, gain, b, cut = order, split, c, cuts[e].real
                    elif slot[c] >= 0:
                        cuts[slot[c]] += cuts[e]
                    elif c != a:
                        others[kept], cuts[kept], slot[c] = c, cuts[e], kept
                        kept += 1
                if not phase:
                    used[part] = kept
                while after[part] >= 0 and used[after[part]] == first[after[part]] and after[part] != last[a]:
                    after[part] = after[after[part]]
                part = after[part]
        if b < 0:
            continue
        if heap and best > heap[0][0]:
            heapq.heappush(heap, (best, a))
            continue
        width = max(cut, (stats[a, 4] * stats[a, 0] + stats[b, 4] * stats[b, 0]) / (stats[a, 0] + stats[b, 0]))
        for s in range(4):
            stats[a, s] += stats[b, s]
        children[made, 0], children[made, 1], evidence[made] = node[a], node[b], gain
        stats[a, 4], owner[b], node[a], after[last[a]], last[a] = width, a, m + made, b, last[b]
        made += 1
        heapq.heappush(heap, (-np.inf, a))
    top = -1
    for c in range(m):
        if owner[c] == c:
            if top >= 0:
                children[made, 0], children[made, 1] = top, node[c]
                made += 1
            top = node[c] if top < 0 else m + made - 1
    return children, evidence


@kernel
def _cut(children, evidence, m, n_clusters):
    total, labels = np.zeros(2 * m - 1), np.zeros(2 * m - 1, np.int32)
    for t in range(m - 1):
        total[m + t] = max(0.0, evidence[t] + total[children[t, 0]] + total[children[t, 1]])
    count, split = 1, np.zeros(2 * m - 1, np.bool_)
    split[-1] = True
    for t in range(m - 2, -1, -1):
        a, b = children[t]
        labels[a] = labels[b] = labels[m + t]
        if count < n_clusters if n_clusters else split[m + t] and total[m + t] > 0:
            labels[b], split[a], split[b] = count, True, True
            count += 1
    return labels[:m]
