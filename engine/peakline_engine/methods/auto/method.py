"""The options of `auto`, and its answer for each row."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from peakline_engine.methods.auto.cutting import Cuts
from peakline_engine.methods.auto.following import Fresh, followed
from peakline_engine.methods.auto.grafting import grafted
from peakline_engine.methods.auto.growing import grow
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, PER_DOUBLING, Hierarchy, held
from peakline_engine.methods.auto.levels import MOST_LEVELS
from peakline_engine.methods.auto.trust import in_cut, in_tight_groups
from peakline_engine.methods.auto.views import are_communities
from peakline_engine.methods.base import Earlier, Method, Partition
from peakline_engine.methods.shared.labelling import meet
from peakline_engine.methods.shared.noise import too_sparse
from peakline_engine.methods.shared.options import MinClusterSize
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_GRAIN_OPTIONS = ("name", "n_clusters", "resolution", "level", "min_cluster_size", "max_link_distance")
_BORDERLINE, _BORDERLINE_COMMUNITIES = 6.0, 1.5  # a link this near the bar may go either way
_STRAY_SPARSENESS = 3.0


class _Choice(NamedTuple):
    """The cut that the options ask for."""

    cuts: Cuts
    tight: bool  # whether it is among the tight groups, with all other rows as noise
    bar: float
    clusters: int
    levels: list[int]
    level: int | None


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
        return self.cut(self._grow(graph, runner)._asdict(), graph.weights)

    def follow(self, graph: Graph, earlier: Earlier, runner: Runner) -> Partition:
        tree = self._grow(graph, runner)
        choice = self._choose(tree, graph.weights)
        comparable = all(getattr(self, name) == getattr(earlier.method, name, None) for name in _GRAIN_OPTIONS)
        if comparable and earlier.clusters and not choice.tight:  # a tight group is never borderline
            tree = self._followed(graph, earlier, tree, choice, runner)
        return self.cut(tree._asdict(), graph.weights)

    def cut(self, hierarchy: dict[str, np.ndarray], weights: np.ndarray) -> Partition:
        tree = Hierarchy(**hierarchy)
        choice = self._choose(tree, weights)
        cluster = choice.cuts.clusters(choice.clusters)
        labels = cluster.take(tree.leaf)
        confidence, stability = (
            (in_tight_groups(tree, labels), None) if choice.tight else in_cut(tree, choice.cuts, choice.bar, cluster)
        )
        return Partition(
            labels,
            self._noise(tree, choice),
            confidence=confidence,
            stability=stability,
            linkage=choice.cuts.among(cluster, choice.clusters).linkage(),
            hierarchy=hierarchy,
            levels=choice.levels,
            level=choice.level,
        )

    def _grow(self, graph: Graph, runner: Runner) -> Hierarchy:
        reach = graph.space.length(self.max_link_distance) if self.max_link_distance else np.inf
        return grow(graph, reach, self.n_clusters or 1, runner)

    def _followed(self, graph: Graph, earlier: Earlier, tree: Hierarchy, choice: _Choice, runner: Runner) -> Hierarchy:
        cuts, noise = choice.cuts, self._noise(tree, choice)
        bars = [choice.bar] if self.level is None else [choice.bar, cuts.bar_for(min(earlier.clusters, cuts.most))]
        communities = are_communities(graph, cuts.clusters(choice.clusters).take(tree.leaf), runner)
        margin = _BORDERLINE_COMMUNITIES if communities else _BORDERLINE
        counts = cuts.count_at(min(max(bars) + margin, LIMIT)), choice.clusters, cuts.count_at(min(bars) - margin)
        apart, usual, together = (cuts.clusters(count).take(tree.leaf) for count in counts)
        labels = followed(graph, earlier, Fresh(apart, usual, together, noise, communities), runner)
        if self.max_link_distance:
            labels = meet(labels, cuts.clusters(cuts.count_at(LIMIT)).take(tree.leaf))
        if self.n_clusters not in (None, len(np.unique(labels[~noise]))):
            return tree
        # Rows that were left out as too few are no islands in the new tree.
        sparseness = np.where(cuts.stray.take(tree.leaf), tree.sparseness.clip(_STRAY_SPARSENESS), tree.sparseness)
        return grafted(tree._replace(sparseness=sparseness), labels, choice.bar)

    def _noise(self, tree: Hierarchy, choice: _Choice) -> np.ndarray:
        left_out = choice.cuts.stray.take(tree.leaf)
        if choice.tight:
            return (left_out | ~tree.tight) & bool(self.noise_sensitivity or self.min_cluster_size)
        sparse = too_sparse(tree.sparseness, self.noise_sensitivity)
        return sparse | (left_out & bool(self.noise_sensitivity or self.max_link_distance))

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

    def _choose(self, tree: Hierarchy, weights: np.ndarray) -> _Choice:
        # A given count goes to the plainest groups, even if a high sensitivity then flags one of them whole.
        sensitivity = min(self.noise_sensitivity, 1) if self.n_clusters else self.noise_sensitivity
        plain = self._cuts(tree, self._sizes(tree, weights, ~too_sparse(tree.sparseness, sensitivity)))
        last = self._cuts(tree, self._sizes(tree, weights, tree.tight), among_tight=True) if tree.tight.any() else plain
        levels = [*(plain.count_at(bar) for bar in tree.bars[:-1]), last.count_at(tree.bars[-1])]
        default, finest = int(tree.default[0]), len(levels) - 1
        if count := self.n_clusters:
            level = levels.index(count) if count in levels else None
            # Where tight groups are the default, the rows between them stay noise up to the level before.
            before = levels[-2] if finest else 0
            among_last = level == finest or (default == finest and before < count <= last.most)
            cuts = last if among_last else self._with_room(tree, plain, count)
            return _Choice(cuts, cuts is last is not plain, cuts.bar_for(count), count, levels, level)
        if self.resolution in (None, 1):
            if self.level is not None and not -len(levels) <= self.level < len(levels):
                raise InvalidInput(
                    "INVALID_OPTION",
                    f"level is {self.level}, but the levels here have {levels} clusters: count from 0 or -1",
                )
            level = default if self.level is None else self.level % len(levels)
            bar, cuts = tree.bars[level], last if level == finest else plain
        else:
            level, bar = None, tree.bars[default] - PER_DOUBLING * np.log2(self.resolution or 1)
            cuts = last if default == finest and (not finest or bar < tree.bars[-2]) else plain
        return _Choice(cuts, cuts is not plain, bar, cuts.count_at(bar), levels, level)

    def _with_room(self, tree: Hierarchy, cuts: Cuts, count: int) -> Cuts:
        """Cuts that reach `count` clusters, if need be with some of nothing but noise."""
        if count > cuts.most and not self.min_cluster_size:
            cuts = Cuts.of(tree.links, tree.strengths, tree.rows)
        if count > cuts.most:
            remedy = "lower it or min_cluster_size" if self.min_cluster_size else "start a new job with it"
            raise InvalidInput("INVALID_OPTION", f"n_clusters is {count}, but {cuts.most} is the most here: {remedy}")
        return cuts
