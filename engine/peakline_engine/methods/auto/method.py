"""The options of `auto`, and its answer for each row."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import Cuts
from peakline_engine.methods.auto.growing import grow
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, PER_DOUBLING, Hierarchy, held
from peakline_engine.methods.auto.levels import MOST_LEVELS
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.noise import too_sparse
from peakline_engine.methods.shared.options import MinClusterSize
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_DOUBT_PER_SPARSENESS = 3  # a row at the limit of noise has half its confidence


class Auto(Method):
    """Finds the number of clusters itself."""

    name = "auto"

    min_cluster_size: MinClusterSize = None
    resolution: float | None = Field(None, ge=0.001, le=1000, description="Higher gives more clusters; 1 by default.")
    level: int | None = Field(
        None,
        ge=-MOST_LEVELS,
        lt=MOST_LEVELS,
        description="The position of one of the result's levels: 0 is the coarsest, and -1 the finest.",
    )
    max_link_distance: float | None = Field(
        None, gt=0, description="Rows farther apart are never linked. In metres under haversine."
    )
    keep_steps: bool = Field(False, description="Let the steps of a column of ages or counts part clusters.")

    @model_validator(mode="after")
    def _count_has_one_source(self) -> Self:
        rivals = [("n_clusters", "resolution"), ("n_clusters", "max_link_distance")]
        for one, other in [*rivals, ("level", "n_clusters"), ("level", "resolution")]:
            if getattr(self, one) is not None and getattr(self, other) is not None:
                raise ValueError(f"{one} conflicts with {other}: give only one of them")
        return self

    def link_limit(self) -> float | None:
        return self.max_link_distance

    def undoes_rounding(self) -> bool:
        return self.metric == "euclidean" and not (self.keep_steps or self.max_link_distance)

    def neighbour_count(self, rows: int, columns: int) -> int:
        if columns > 3 and rows > 20_000:
            return 20  # more cost much time and memory here, and find the same clusters
        return min(30, max(6, int(rows**0.5)))

    def working_bytes(self, rows: int, columns: int) -> int:
        per_tie = 9 if columns <= 2 else 20 if columns <= 4 else 31 if columns <= 12 else 42  # more basins touch
        return rows * self.neighbour_count(rows, columns) * per_tie

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        reach = graph.space.length(self.max_link_distance) if self.max_link_distance else np.inf
        return self.cut(grow(graph, reach, self.n_clusters or 1, runner)._asdict(), graph.weights)

    def cut(self, hierarchy: dict[str, np.ndarray], weights: np.ndarray) -> Partition:
        tree = Hierarchy(**hierarchy)
        noise = too_sparse(tree.sparseness, self.noise_sensitivity)
        plain = self._cuts(tree, self._sizes(tree, weights, ~noise))
        last = self._cuts(tree, self._sizes(tree, weights, tree.tight), among_tight=True) if tree.tight.any() else plain
        levels = [*(plain.count_at(bar) for bar in tree.bars[:-1]), last.count_at(tree.bars[-1])]
        cuts, count, level = self._choose(tree, plain, last, levels)
        cluster = cuts.clusters(count)
        labels, left_out = cluster.take(tree.leaf), cuts.stray.take(tree.leaf)
        if cuts is last and last is not plain:
            noise = (left_out | ~tree.tight) & bool(self.noise_sensitivity or self.min_cluster_size)
            confidence = _agreement(labels, tree.nearby, cluster, 1)
        else:
            noise |= left_out & bool(self.noise_sensitivity or self.max_link_distance)
            agreement = _agreement(labels, tree.nearby, cluster, tree.nearby.shape[1])
            confidence = agreement / (1 + np.exp(_DOUBT_PER_SPARSENESS * tree.sparseness))
        linkage = cuts.among(cluster, count).linkage()
        return Partition(
            labels, noise, confidence=confidence, linkage=linkage, hierarchy=hierarchy, levels=levels, level=level
        )

    def _sizes(self, tree: Hierarchy, weights: np.ndarray, members: np.ndarray) -> np.ndarray:
        """What each leaf counts for. Under a link limit, all rows do, as that alone then says what is a cluster."""
        if not self.min_cluster_size:
            return held(tree, members)
        return np.bincount(tree.leaf, weights if self.max_link_distance else weights * members, len(tree.rows))

    def _cuts(self, tree: Hierarchy, sizes: np.ndarray, among_tight: bool = False) -> Cuts:
        least = self.min_cluster_size * (1 - 1e-9) if self.min_cluster_size else 1e-300
        if among_tight:
            return Cuts.of(tree.links, tree.strengths, sizes, least, least, tree.bars[-1])
        # A small island beyond the link limit may join no cluster. So it is noise, or else a cluster of its own.
        every_island = self.max_link_distance and not self.noise_sensitivity
        least_island = least if self.min_cluster_size or every_island else FEWEST_ROWS
        return Cuts.of(tree.links, tree.strengths, sizes, least, least_island)

    def _choose(self, tree: Hierarchy, plain: Cuts, last: Cuts, levels: list[int]) -> tuple[Cuts, int, int | None]:
        """The cuts to take from, the count of clusters, and the position of the level that this is, if any."""
        default, finest = int(tree.default[0]), len(levels) - 1
        if not self.n_clusters and self.resolution in (None, 1):
            if self.level is not None and not -len(levels) <= self.level < len(levels):
                raise InvalidInput(
                    "INVALID_OPTION",
                    f"level is {self.level}, but the levels here have {levels} clusters: count from 0 or -1",
                )
            level = default if self.level is None else self.level % len(levels)
            return last if level == finest else plain, levels[level], level
        # Where tight groups are the default, the rows between them stay noise up to the level before.
        before = levels[-2] if finest else 0
        if count := self.n_clusters:
            named = levels.index(count) if count in levels else None
            if named == finest or (default == finest and before < count <= last.most):
                return last, count, named
            if count > plain.most and not self.min_cluster_size:
                plain = Cuts.of(tree.links, tree.strengths, tree.rows)
            if count > plain.most:
                remedy = "lower it or min_cluster_size" if self.min_cluster_size else "start a new job with it"
                raise InvalidInput(
                    "INVALID_OPTION", f"n_clusters is {count}, but {plain.most} is the most here: {remedy}"
                )
            return plain, count, named
        bar = tree.bars[default] - PER_DOUBLING * np.log2(self.resolution or 1)
        cuts = last if default == finest and (not finest or bar < tree.bars[-2]) else plain
        return cuts, cuts.count_at(bar), None


@kernel
def _agreement(labels: np.ndarray, nearby: np.ndarray, cluster: np.ndarray, count: int) -> np.ndarray:
    """From 1 where a row's first `count` nearby leaves are all in its cluster. The root lets a few others count."""
    shares, steps = np.empty(len(labels), np.float32), 1 - np.sqrt(np.arange(count + 1) / (2 * count))
    for row, label in enumerate(labels):
        against = 0
        for place in range(count):
            against += cluster[np.uint32(nearby[row, place])] != label
        shares[row] = steps[against]
    return shares
