"""Spectral clustering with local scales (Zelnik-Manor and Perona, 2004), widened where rows share neighbours."""

import numpy as np
from pydantic import Field

from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.cutoff import cutoff_radius, list_length
from peakline_engine.methods.shared.embedding import MOST_CLUSTERS, Embedding, embedding_bytes
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.options import Neighbours, PairShare
from peakline_engine.methods.shared.similarity import local_similarity, shared_neighbours
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_USUAL_NEIGHBOURS = 15


class SelfTuningSpectral(Method):
    """Cuts the graph into a known number of clusters where its similarities are weakest."""

    name = "self_tuning_spectral"
    auto_scale = "minmax"

    n_clusters: int = Field(ge=1, le=MOST_CLUSTERS)
    neighbours: Neighbours = None
    pair_share: PairShare = None
    scale_neighbour: int = Field(2, ge=1, le=256, description="The distance to this neighbour is a row's local scale.")

    def neighbour_count(self, rows: int, columns: int) -> int:
        return max(list_length(4 * rows), self.neighbours or _USUAL_NEIGHBOURS, self.scale_neighbour)

    def working_bytes(self, rows: int, columns: int) -> int:
        return embedding_bytes(rows, self.neighbours or _USUAL_NEIGHBOURS, self.n_clusters)

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        others = len(graph) - 1
        k = min(self.neighbours or _USUAL_NEIGHBOURS, others)
        radius = cutoff_radius(graph, self.pair_share or 0.025)
        scales = graph.distances[:, min(self.scale_neighbour, others) - 1].astype(np.float64)

        def widening(start: int, stop: int) -> np.ndarray:
            return 1 + shared_neighbours(start, stop, graph.neighbours, graph.distances, k, radius)

        with runner.until(0.4):
            similarity = local_similarity(graph, k, scales, widening, runner)
        embedding = Embedding(graph, similarity, runner)
        runner.report(0.7)
        vectors = embedding.further_vectors(self.n_clusters - embedding.component_count)
        runner.report(0.9)
        labels, fitness = embedding.split(self.n_clusters, vectors, restarts=10)
        chosen = {"neighbours": k, "cutoff_distance": float(graph.space.measure(np.array(radius))), "fitness": fitness}
        return Partition(labels, flag_noise(graph, labels, runner, self.noise_sensitivity), chosen=chosen)
