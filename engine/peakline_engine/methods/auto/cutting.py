"""Chooses the links of a tree that break."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import sum_by
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, Tree, branches, components, smaller_sides, totals


class Cuts(NamedTuple):
    """The nested partitions of a tree's leaves in which every cluster is large enough."""

    links: np.ndarray
    strengths: np.ndarray
    breakable: np.ndarray  # the links that may break, strongest first
    stray: np.ndarray  # the leaves that are linked to too few others to make a cluster

    @classmethod
    def of(
        cls,
        links: np.ndarray,
        strengths: np.ndarray,
        sizes: np.ndarray,
        least: float = 1e-300,
        least_island: float = 0.0,
        island_bar: float = LIMIT,
    ) -> "Cuts":
        """Clusters hold at least `least` of the leaves' `sizes`. Links above `island_bar` part the islands."""
        touching = strengths <= island_bar
        return cls(links, strengths, *_breakable(links, touching, sizes * 1.0, float(least), float(least_island)))

    @property
    def most(self) -> int:
        """The clusters of the finest cut."""
        return len(self.breakable) + 1

    @property
    def _top(self) -> float:
        return float(self.strengths.max(initial=0))

    def count_at(self, bar: float) -> int:
        """The clusters that are left when the links above `bar` break."""
        return count_at(self.strengths, self.breakable, float(bar))

    def bar_for(self, count: int) -> float:
        """The inverse of `count_at`."""
        return float(np.nextafter(self.strengths[self.breakable[count - 2]], -np.inf)) if count > 1 else self._top

    def clusters(self, count: int) -> np.ndarray:
        """Each leaf's cluster, out of `count`."""
        return clusters(self.links, self.breakable, int(count))

    def among(self, cluster: np.ndarray, count: int) -> "Cuts":
        """The coarser cuts, with the `count` clusters that `clusters` gave as their leaves."""
        broken = self.breakable[: count - 1][::-1]
        links = cluster[self.links[broken]]
        return Cuts(links, self.strengths[broken], np.arange(count - 2, -1, -1), np.zeros(count, bool))

    def linkage(self) -> np.ndarray:
        """SciPy's matrix over the leaves. A height is the softplus of the strength."""
        count = len(self.stray)
        children = branches(self.links, count)
        return np.column_stack([children, np.logaddexp(0, self.strengths), totals(children, np.ones(count))[count:]])


@kernel
def _breakable(
    links: np.ndarray, touching: np.ndarray, sizes: np.ndarray, least: float, least_island: float
) -> tuple[np.ndarray, np.ndarray]:
    island = components(links, touching, len(sizes))
    stray = (sum_by(island, sizes) < min(least_island, sizes.sum()))[island]
    allowed = smaller_sides(branches(links, len(sizes)), sizes * ~stray) >= least
    return np.flatnonzero(allowed)[::-1].copy(), stray


@kernel
def count_at(strengths: np.ndarray, breakable: np.ndarray, bar: float) -> int:
    return 1 + (strengths[breakable] > bar).sum()


@kernel
def clusters(links: np.ndarray, breakable: np.ndarray, count: int) -> np.ndarray:
    kept = np.ones(len(links), np.bool_)
    for link in breakable[: count - 1]:
        kept[link] = False
    return components(links, kept, len(links) + 1)


def plain_cuts(tree: Tree) -> Cuts:
    return Cuts.of(tree.links, tree.strengths, tree.rows, least_island=FEWEST_ROWS)


def own_labels(tree: Tree) -> np.ndarray:
    """Each row's cluster where the links above 0 break."""
    cuts = plain_cuts(tree)
    return cuts.clusters(cuts.count_at(0)).take(tree.leaf)
