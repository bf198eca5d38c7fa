"""Step 7: choose the links that break."""

import heapq
from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, Hierarchy, branches, components, totals
from peakline_engine.runtime.errors import InvalidInput

EVIDENCE_PER_DOUBLING = 3.0  # what twice the resolution adds to every link
SIZE_PREFERENCE = 1.5  # given a count, the evidence added for each factor e in the rows of a link's smaller side


class Cut(NamedTuple):
    cluster: np.ndarray  # of each basin
    stray: np.ndarray  # the basins that are linked to too few others to make a cluster
    broken: np.ndarray  # the links, strongest first
    strengths: np.ndarray


def cut(
    tree: Hierarchy,
    n_clusters: int | None = None,
    resolution: float = 1.0,
    masses: np.ndarray | None = None,
    least_mass: float = 0.0,
    every_island: bool = False,
) -> Cut:
    """With the `masses` of the basins, every cluster weighs at least `least_mass`.

    With `every_island`, groups that do not touch are separate clusters however small they are.
    """
    count, apart = len(tree.rows), tree.evidence > LIMIT
    children, island = branches(tree.links, count), components(tree.links, ~apart, count)
    sizes, least = (tree.rows, FEWEST_ROWS) if masses is None else (masses, least_mass * (1 - 1e-9))
    stray = (np.bincount(island, sizes) < min(least, sizes.sum()))[island]
    rows = _smaller_sides(children, tree.rows)
    allowed = _smaller_sides(children, sizes * ~stray) >= least
    if every_island:
        allowed, stray = allowed | apart, np.zeros(count, bool)
    if n_clusters is None:
        bar = -EVIDENCE_PER_DOUBLING * np.log2(resolution)
        broken, strengths = strongest(children, tree.evidence, allowed & (apart | (rows >= FEWEST_ROWS)), count, bar)
    else:
        if allowed.sum() < n_clusters - 1 and masses is None:
            allowed, stray = rows > 0, np.zeros(count, bool)
        if allowed.sum() < n_clusters - 1:
            remedy = "start a new job with it" if masses is None else "lower it or min_cluster_size"
            raise InvalidInput(
                "INVALID_OPTION", f"n_clusters is {n_clusters}, but {allowed.sum() + 1} is the most here: {remedy}"
            )
        priority = tree.evidence + SIZE_PREFERENCE * np.log(np.maximum(rows, 1) / tree.rows.sum()) * ~apart
        broken, strengths = strongest(children, priority, allowed, n_clusters - 1, -np.inf)
    kept = np.ones(len(children), bool)
    kept[broken] = False
    return Cut(components(tree.links, kept, count), stray, broken, strengths)


def linkage(tree: Hierarchy, made: Cut) -> np.ndarray:
    """SciPy's matrix of how the clusters would merge again. A height is the softplus of the evidence."""
    count = len(made.broken) + 1
    children = branches(made.cluster[tree.links[made.broken[::-1]]], count)
    return np.column_stack([children, np.logaddexp(0, made.strengths[::-1]), totals(children, np.ones(count))[count:]])


def _smaller_sides(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.minimum(*totals(children, values)[children.T])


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
