"""What `auto` learns about a data set: enough to cut it into clusters again without the graph."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner, number_owners

LIMIT = 40.0  # of the strength between groups that touch. Links between islands have more.
PER_DOUBLING = 3.0  # the strength that twice the resolution overcomes
FEWEST_ROWS = 5  # fewer say too little to be told apart from what they touch


class Tree(NamedTuple):
    """A spanning tree over small groups of rows, the leaves. Breaking its strongest links leaves the clusters."""

    links: np.ndarray  # the two leaves of each link, weakest link first
    strengths: np.ndarray  # how surely each link parts two clusters; the view's own answer breaks those above 0
    rows: np.ndarray  # the distinct rows that each leaf counts for
    leaf: np.ndarray  # of each row


class Hierarchy(NamedTuple):
    """The fields of a `Tree`, its levels, and what noise and confidence need."""

    links: np.ndarray
    strengths: np.ndarray
    rows: np.ndarray
    leaf: np.ndarray
    bars: np.ndarray  # for each level, coarse to fine, the strength above which links break
    default: np.ndarray  # one number: the position of the default level
    # The rest is for each row.
    nearby: np.ndarray  # some of its neighbours
    closeness: np.ndarray  # up to 1, and less where its neighbours are far, in many dimensions
    sparseness: np.ndarray  # above 0 for noise, which is the same at every cut but that into tight groups
    tight: np.ndarray  # whether it lies in a tight group. If any row does, those groups are the last level.


def held(tree: Tree | Hierarchy, members: np.ndarray) -> np.ndarray:
    """The rows of each leaf, or 0 if it holds none of the `members`, so that noise alone makes no cluster."""
    return _held(tree.rows, tree.leaf, members)


@kernel
def _held(rows: np.ndarray, leaf: np.ndarray, members: np.ndarray) -> np.ndarray:
    holds = np.zeros(len(rows), np.bool_)
    for row, own in enumerate(leaf):
        holds[np.uint32(own)] |= members[row]
    return rows * holds


def untied(ascending: np.ndarray) -> np.ndarray:
    """The strengths, each moved a little away from 0, so that no two are equal."""
    steps = np.arange(len(ascending)) - np.searchsorted(ascending, 0, "right") + 0.5
    return ascending + 1e-9 * steps


@kernel
def smaller_sides(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each link, the lesser of its two sides' sums."""
    sums = totals(children, values)
    return np.minimum(sums[children[:, 0]], sums[children[:, 1]])


@kernel
def branches(links: np.ndarray, leaves: int) -> np.ndarray:
    """The two groups that each link joins. Link `i` makes group `leaves + i`."""
    owner, group, children = np.arange(leaves), np.arange(leaves), np.empty((len(links), 2), np.int64)
    for link in range(len(links)):
        a, b = find_owner(owner, np.int64(links[link, 0])), find_owner(owner, np.int64(links[link, 1]))
        children[link, 0], children[link, 1] = group[a], group[b]
        owner[a], group[b] = b, leaves + link
    return children


@kernel
def totals(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The leaves' values, and then their sum in each group."""
    sums = np.empty(len(values) + len(children))
    for group in range(len(sums)):
        link = group - len(values)
        sums[group] = values[group] if link < 0 else sums[children[link, 0]] + sums[children[link, 1]]
    return sums


@kernel
def components(links: np.ndarray, kept: np.ndarray, leaves: int) -> np.ndarray:
    """A number for each leaf, the same for those that the kept links connect."""
    owner = np.arange(leaves)
    for link in range(len(links)):
        if kept[link]:
            owner[find_owner(owner, np.int64(links[link, 0]))] = find_owner(owner, np.int64(links[link, 1]))
    return number_owners(owner)
