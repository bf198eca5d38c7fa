"""What `auto` learns about a data set: enough to cut it into clusters again without the graph."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner, number_owners

LIMIT = 40.0  # of the evidence between groups that touch. Links between groups that do not touch have more.
FEWEST_ROWS = 5  # fewer say too little to be told apart from what they touch


class Hierarchy(NamedTuple):
    """A spanning tree over the basins. Breaking some of its links leaves the clusters."""

    links: np.ndarray  # the two basins of each link, in the order of merging
    evidence: np.ndarray  # for each link, the log odds that it should break
    rows: np.ndarray  # the distinct rows of each basin; a pile counts as FEWEST_ROWS, and background as none
    dimension: np.ndarray  # one number
    # The rest is for each row.
    basin: np.ndarray
    rival: np.ndarray  # the basin of another cluster that got the next most votes, or its own
    share: np.ndarray  # of the votes for its own cluster
    density: np.ndarray


@kernel
def branches(links: np.ndarray, basins: int) -> np.ndarray:
    """The two groups that each link joins. Link `i` makes group `basins + i`."""
    owner, group, children = np.arange(basins), np.arange(basins), np.empty((len(links), 2), np.int64)
    for link in range(len(links)):
        a, b = find_owner(owner, np.int64(links[link, 0])), find_owner(owner, np.int64(links[link, 1]))
        children[link, 0], children[link, 1] = group[a], group[b]
        owner[a], group[b] = b, basins + link
    return children


@kernel
def totals(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The basins' values, and then their sum in each group."""
    sums = np.empty(len(values) + len(children))
    for group in range(len(sums)):
        link = group - len(values)
        sums[group] = values[group] if link < 0 else sums[children[link, 0]] + sums[children[link, 1]]
    return sums


@kernel
def components(links: np.ndarray, kept: np.ndarray, basins: int) -> np.ndarray:
    """A number for each basin, the same for those that the kept links connect."""
    owner = np.arange(basins)
    for link in range(len(links)):
        if kept[link]:
            owner[find_owner(owner, np.int64(links[link, 0]))] = find_owner(owner, np.int64(links[link, 1]))
    return number_owners(owner)
