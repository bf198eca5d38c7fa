"""Spectral clustering that tries several neighbour counts, and the cluster counts that density peaks suggest."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.cutoff import cutoff_radius, density_within, list_length
from peakline_engine.methods.shared.embedding import MOST_CLUSTERS, MOST_NODES, Embedding, embedding_bytes
from peakline_engine.methods.shared.labelling import least_weight
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.options import Neighbours, PairShare
from peakline_engine.methods.shared.peaks import find_peaks
from peakline_engine.methods.shared.similarity import local_similarity, two_hop_means
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_NEIGHBOURS = (6, 8, 10, 12, 15, 20, 25, 30)
_THRESHOLDS = (2, 3, 4, 5)
_USUAL_MOST_CLUSTERS = 100
_SPARE_VECTORS = 10
_COMPONENT_FITNESS = 7.0  # slices of one long shape seldom reach this, and real clusters often do


class Trial(NamedTuple):
    labels: np.ndarray
    clusters: int
    neighbours: int
    fitness: float
    sound: bool  # every cluster is large enough, and none was forced on another

    def merit(self) -> tuple[bool, float, int, int]:
        return self.sound, float(f"{self.fitness:.6g}"), self.clusters, -self.neighbours


class AdaptiveSpectral(Method):
    """Keeps the trial whose clusters are tightest and farthest apart in their embedding."""

    name = "adaptive_spectral"
    auto_scale = "minmax"

    n_clusters: int | None = Field(None, ge=1, le=MOST_CLUSTERS)
    neighbours: Neighbours = None
    pair_share: PairShare = None
    peak_threshold: float | None = Field(
        None, ge=0, description="By how many standard deviations a peak stands out. By default 2 to 5 are tried."
    )
    max_clusters: int | None = Field(None, ge=2, le=MOST_CLUSTERS, description="Return at most this many clusters.")
    eigenvectors: Literal["laplacian_score", "eigenvalue"] | None = Field(
        None, description="What eigenvectors are picked by: eigenvalue with n_clusters, otherwise laplacian_score."
    )

    @model_validator(mode="after")
    def _count_is_given_or_found(self) -> Self:
        if self.n_clusters and (self.max_clusters or self.peak_threshold is not None):
            raise ValueError("max_clusters and peak_threshold help to find a count, but n_clusters gives it")
        return self

    def neighbour_count(self, rows: int, columns: int) -> int:
        return max(list_length(rows) if rows <= MOST_NODES else 32, self.neighbours or 0)

    def working_bytes(self, rows: int, columns: int) -> int:
        vectors = (self.n_clusters or self.max_clusters or _USUAL_MOST_CLUSTERS) + _SPARE_VECTORS
        return embedding_bytes(rows, self.neighbours or _NEIGHBOURS[-1], vectors)

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        radius, density = self._density(graph, runner)
        if len(graph) <= MOST_NODES:
            best = self._best_trial(graph, density, runner)
        else:
            # Among very many rows, chance peaks outnumber real ones. So a sample chooses, and the whole graph is cut.
            sample = _sample(graph, self.neighbour_count(MOST_NODES, graph.space.columns), runner)
            model = self._best_trial(sample, self._density(sample, runner)[1], runner)
            k = self.neighbours or min(model.neighbours * len(graph) // len(sample), _NEIGHBOURS[-1])
            (best,) = self._trials(_embed(graph, density, k, runner), k, {model.clusters})
        cutoff_distance = float(graph.space.measure(np.array(radius)))
        chosen = {"neighbours": best.neighbours, "cutoff_distance": cutoff_distance, "fitness": best.fitness}
        return Partition(best.labels, flag_noise(graph, best.labels, runner, self.noise_sensitivity), chosen=chosen)

    def _density(self, graph: Graph, runner: Runner) -> tuple[float, np.ndarray]:
        radius = cutoff_radius(graph, self.pair_share or 0.02)
        return radius, density_within(graph, radius, runner, gaussian=False)

    def _best_trial(self, graph: Graph, density: np.ndarray, runner: Runner) -> Trial:
        rank, tests = self._peak_tests(graph, density, runner)
        choices = sorted({min(k, len(graph) - 1) for k in ([self.neighbours] if self.neighbours else _NEIGHBOURS)})
        trials: list[Trial] = []
        for done, k in enumerate(choices, 1):
            candidates = rank < rank[graph.neighbours[:, :k]].min(axis=1)
            counts = np.clip((tests & candidates).sum(axis=1), 2, self.max_clusters or _USUAL_MOST_CLUSTERS)
            embedding = _embed(graph, density, k, runner)
            trials += self._trials(embedding, k, set(counts.tolist()) if len(graph) > 3 else {1})
            if not self.n_clusters and 1 < embedding.component_count <= (self.max_clusters or len(graph)):
                trials += [whole._replace(fitness=_COMPONENT_FITNESS) for whole in self._trials(embedding, k, {1})]
            runner.report(0.6 * done / len(choices))
        return max(trials, key=Trial.merit)

    def _peak_tests(self, graph: Graph, density: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
        """Each row's rank by density, and for each test whether the row stands out."""
        _, order, rank, _, separation = find_peaks(graph, density, runner)
        separation[order[0]] = separation[order[1:]].max()
        prominence, excess = density * separation, density - density.mean()
        slope = excess @ separation / (excess @ excess) if np.ptp(density) else 0
        measures = (prominence - prominence.mean(), separation - separation.mean() - slope * excess)
        thresholds = _THRESHOLDS if self.peak_threshold is None else (self.peak_threshold,)
        return rank, np.array([measure > z * measure.std() for measure in measures for z in thresholds])

    def _trials(self, embedding: Embedding, k: int, counts: set[int]) -> Iterator[Trial]:
        """One for each count, which is first raised to the number of components."""
        graph, apart = embedding.graph, embedding.component_count
        counts = {self.n_clusters or min(max(count, apart), self.max_clusters or len(graph)) for count in counts}
        by_score = self.eigenvectors == "laplacian_score" if self.eigenvectors else not self.n_clusters
        spare = _SPARE_VECTORS if by_score and max(counts) > apart else 0
        vectors = embedding.further_vectors(max(counts) - apart + spare)
        scores = embedding.laplacian_scores(vectors) if by_score else np.arange(vectors.shape[1])
        for count in sorted(counts):
            picked = np.argsort(scores[: max(count - apart, 0) + spare], kind="stable")
            labels, fitness = embedding.split(count, vectors[:, picked], restarts=5)
            sound = count >= apart and np.bincount(labels, graph.weights).min() >= least_weight(graph)
            yield Trial(labels, count, k, fitness, bool(sound))


def _embed(graph: Graph, density: np.ndarray, k: int, runner: Runner) -> Embedding:
    """Scales are mean spacings over two hops. An edge across a step in density is weakened."""
    spacing = graph.distances[:, :k].mean(axis=1, dtype=np.float64)
    scales = np.concatenate(runner.blocks(two_hop_means, len(graph), graph.neighbours, k, spacing))
    level = density / max(1, density.max())

    def widening(start: int, stop: int) -> np.ndarray:
        return 1 / (1 + np.abs(level[start:stop, None] - level[graph.neighbours[start:stop, :k]]))

    return Embedding(graph, local_similarity(graph, k, scales, widening, runner), runner)


def _sample(graph: Graph, k: int, runner: Runner) -> Graph:
    """Rows are in spatial order, so even steps through them cover every cluster."""
    rows = np.arange(MOST_NODES) * len(graph) // MOST_NODES
    index = build_index(graph.space.subset(rows), k, runner, "exact")
    return Graph(index.space, graph.weights[rows[index.order]], *index.search(k, runner), graph.search)
