"""The options of `auto`, and its answer for each row."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from peakline_engine.methods.auto.basins import find_basins
from peakline_engine.methods.auto.cutting import cut, linkage
from peakline_engine.methods.auto.growing import judge, refine, survey
from peakline_engine.methods.auto.hierarchy import Hierarchy
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.noise import sparseness, too_sparse
from peakline_engine.methods.shared.options import MinClusterSize
from peakline_engine.methods.shared.rule import Rule, fitted_rows, fitted_rule
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_DOUBT_PER_SPARSENESS = 3  # a row at the limit of noise has half its confidence


class Auto(Method):
    """Finds the number of clusters itself."""

    name = "auto"

    min_cluster_size: MinClusterSize = None
    resolution: float | None = Field(None, ge=0.001, le=1000, description="Higher gives more clusters; 1 by default.")
    max_link_distance: float | None = Field(
        None, gt=0, description="Rows farther apart are never linked. In metres under haversine."
    )
    keep_steps: bool = Field(False, description="Let the steps of a column of ages or counts part clusters.")

    @model_validator(mode="after")
    def _count_has_one_source(self) -> Self:
        for option in ("resolution", "max_link_distance"):
            if self.n_clusters and getattr(self, option):
                raise ValueError(f"n_clusters conflicts with {option}: give only one of them")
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
        order, rule = fitted_rows("order"), fitted_rule("evidence")
        reach = graph.space.length(self.max_link_distance) if self.max_link_distance else np.inf
        found = survey(graph, find_basins(graph, reach, runner), order, runner)
        tree = refine(found, graph, rule, fitted_rule("noise"), runner)
        if np.count_nonzero(tree.rows) < (self.n_clusters or 1):
            tree = judge(survey(graph, find_basins(graph, reach, runner, climb=False), order, runner), rule, runner)
        return self.cut(tree._asdict(), graph.weights)

    def cut(self, hierarchy: dict[str, np.ndarray], weights: np.ndarray) -> Partition:
        return self.partition(Hierarchy(**hierarchy), weights, fitted_rule("noise"))

    def partition(self, tree: Hierarchy, weights: np.ndarray, noise_rule: Rule) -> Partition:
        masses = np.bincount(tree.basin, weights, len(tree.rows)) if self.min_cluster_size else None
        # A small island beyond the link limit may join no cluster. So it is noise, or else a cluster of its own.
        every_island = bool(self.max_link_distance) and not (self.noise_sensitivity or self.min_cluster_size)
        made = cut(tree, self.n_clusters, self.resolution or 1.0, masses, self.min_cluster_size or 0.0, every_island)
        labels = made.cluster.take(tree.basin)
        sparse = sparseness(tree.density, float(tree.dimension[0]), labels, noise_rule)
        noise = too_sparse(sparse, self.noise_sensitivity)
        if (self.noise_sensitivity or self.max_link_distance) and made.stray.any():
            noise |= made.stray.take(tree.basin)
        against = np.where(made.cluster.take(tree.rival) == labels, 0, 1 - tree.share)
        # The root lets a few rival votes count, and keeps a tied vote at a half.
        confidence = (1 - np.sqrt(against / 2)) / (1 + np.exp(_DOUBT_PER_SPARSENESS * sparse))
        return Partition(labels, noise, confidence=confidence, linkage=linkage(tree, made), hierarchy=tree._asdict())
