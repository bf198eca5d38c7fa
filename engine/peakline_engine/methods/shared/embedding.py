"""The spectral embedding of a similarity graph, and its split into clusters."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from peakline_engine.kernels.grouping import cluster_means
from peakline_engine.methods.shared.coarsening import coarsen
from peakline_engine.methods.shared.eigen import block_width, leading_vectors
from peakline_engine.methods.shared.kmeans import kmeans
from peakline_engine.methods.shared.labelling import keep_largest
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

MOST_NODES = 4000
MOST_CLUSTERS = 500
_LEAST_SPREAD = 1e-6


def embedding_bytes(rows: int, k: int, vectors: int) -> int:
    """The most that a similarity over `k` neighbours and its embedding hold."""
    return rows * (100 + 16 * k) + min(rows, MOST_NODES) * (64 * block_width(vectors) + 60 * k)


class Embedding:
    """Its nodes are the graph's rows or, if those are too many, small groups of them."""

    def __init__(self, graph: Graph, similarity: sp.csr_array, runner: Runner) -> None:
        self.graph, self.runner = graph, runner
        similarity, self.node_of = coarsen(similarity, MOST_NODES, runner)
        self.similarity = similarity.maximum(similarity.T).astype(np.float64)
        self.degrees = self.similarity.sum(axis=1)
        self.component_count, self.components = connected_components(self.similarity, directed=False)

    def further_vectors(self, count: int) -> np.ndarray:
        """Up to `count` eigenvectors of the normalised similarity, after those that mark its components."""
        count = min(count, len(self.degrees) - self.component_count)
        if count <= 0:
            return np.empty((len(self.degrees), 0))
        scaling = sp.diags_array(self.degrees**-0.5)
        return leading_vectors(scaling @ self.similarity @ scaling, self._component_vectors(), count, self.runner)

    def laplacian_scores(self, vectors: np.ndarray) -> np.ndarray:
        """Low for a vector that differs little between similar rows (He, Cai and Niyogi, 2005)."""
        by_row = vectors / np.sqrt(np.bincount(self.node_of))[:, None]
        by_row -= self.degrees @ by_row / self.degrees.sum()
        return 1 - (by_row * (self.similarity @ by_row)).sum(axis=0) / np.maximum(self.degrees @ by_row**2, 1e-300)

    def split(self, count: int, vectors: np.ndarray, restarts: int) -> tuple[np.ndarray, float]:
        """Labels from the components and the first of `vectors`, and their fitness: least gap over mean spread."""
        if count <= self.component_count:
            labels = keep_largest(self.graph, self.components[self.node_of], count, self.runner)
            return labels, 2**0.5 / _LEAST_SPREAD if 1 < count == self.component_count else 0.0
        points = np.hstack([self._component_vectors(), vectors[:, : count - self.component_count]])
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        weights = np.bincount(self.node_of, self.graph.weights / self.graph.weights.max()) + 1e-30
        labels = kmeans(points, weights, count, restarts, self.runner)
        means = cluster_means(points, weights, labels)
        gap = min(np.linalg.norm(means[:label] - means[label], axis=1).min() for label in range(1, count))
        spread = np.average(np.linalg.norm(points - means[labels], axis=1), weights=weights)
        return labels[self.node_of], float(gap / max(spread, _LEAST_SPREAD))

    def _component_vectors(self) -> np.ndarray:
        """The eigenvectors of eigenvalue 1, which need no solver."""
        shares = self.degrees / np.bincount(self.components, self.degrees)[self.components]
        return np.sqrt(shares)[:, None] * (self.components[:, None] == np.arange(self.component_count))
