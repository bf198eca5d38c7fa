"""Orders the links of a tree whose evidence does not rise steadily towards its root."""

import heapq

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner


@kernel
def strongest(
    children: np.ndarray, evidence: np.ndarray, allowed: np.ndarray, most: int, bar: float
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` allowed links that are stronger than `bar`, in the order in which they break, and their strengths.

    A link can break only after those above it. One that is stronger than the link above pools its evidence with it,
    and both get the mean. So each cut has the most evidence possible, and finer cuts keep the borders of coarser ones.
    """
    links = len(children)
    above, heap = np.full(2 * links + 1, links), [(0.0, 0)][:0]  # the nearest allowed link above each group, or none
    for link in range(links - 1, -1, -1):
        above[children[link, 0]] = above[children[link, 1]] = link if allowed[link] else above[links + 1 + link]
        if allowed[link] and evidence[link] > bar:
            heap.append((-np.float64(evidence[link]), link))
    heapq.heapify(heap)
    pool, after, last = np.arange(links + 1), np.full(links, -1), np.arange(links)
    total, size = evidence.astype(np.float64), np.ones(links)
    broken, strengths, count = np.empty(links, np.int64), np.empty(links), 0
    while heap and count < most:
        key, link = heapq.heappop(heap)
        if pool[link] != link or key != -total[link] / size[link]:
            continue
        pool[link] = into = find_owner(pool, above[links + 1 + link])
        if into < links:
            total[into], size[into] = total[into] + total[link], size[into] + size[link]
            after[last[into]], last[into] = link, last[link]
            if total[into] / size[into] > bar:
                heapq.heappush(heap, (-total[into] / size[into], into))
            continue
        while link >= 0 and count < most:
            broken[count], strengths[count] = link, min(-key, strengths[count - 1] if count else np.inf)
            link, count = after[link], count + 1
    return broken[:count], strengths[:count]
