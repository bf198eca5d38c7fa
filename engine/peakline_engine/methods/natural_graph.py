"""The strong components of the neighbour graph, once its border and noise rows are removed."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from peakline_engine.kernels.grouping import cluster_means
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.kmeans import kmeans
from peakline_engine.methods.shared.labelling import UNLABELLED, heaviest, keep_largest, least_weight, vote
from peakline_engine.methods.shared.natural import most_natural_eigenvalue, mutual_neighbours, natural_eigenvalue
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.options import MinClusterSize, Neighbours
from peakline_engine.neighbours.graph import Graph
from peakline_engine.prepare.space import Arrays, locate, offset_from
from peakline_engine.runtime.runner import Runner, block_ranges

_SAMPLE_ROWS = 20_000


class NaturalGraph(Method):
    """Clusters fall apart where the rows between them are taken away."""

    name = "natural_graph"

    neighbours: Neighbours = None
    min_cluster_size: MinClusterSize = None

    def neighbour_count(self, rows: int, columns: int) -> int:
        most = most_natural_eigenvalue(rows)
        return max(self.neighbours or 2 * most, most)

    def working_bytes(self, rows: int, columns: int) -> int:
        return rows * (150 + 8 * min(self.neighbours or self.neighbour_count(rows, columns), rows))

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        eigenvalue = natural_eigenvalue(graph, runner)
        k = min(self.neighbours or 2 * eigenvalue, len(graph) - 1)
        clean = _clean_rows(_attributes(graph, k, runner), runner)
        runner.report(0.5)

        # A sparse cluster beside a dense one would otherwise be removed whole.
        whole = _strong_components(graph, k, np.ones(len(graph), bool), runner)
        sizes, clean_counts = np.bincount(whole), np.bincount(whole, clean)
        clean |= ((sizes > 2 * k) & (clean_counts <= k) & (4 * clean_counts < sizes))[whole]
        # So would a row with a great many copies that lies apart.
        clean |= (clean_counts == 0)[whole] & graph.piles
        runner.report(0.7)

        components = _strong_components(graph, k, clean, runner)
        masses = np.bincount(components, graph.weights * clean)
        kept = masses >= least_weight(graph, self.min_cluster_size)
        kept[heaviest(masses)[0]] = True
        cores = np.where(kept, np.cumsum(kept) - 1, UNLABELLED)[components]
        runner.report(0.9)
        labels = vote(graph, cores, graph.neighbours, k, runner)
        labels = keep_largest(graph, labels, self.n_clusters, runner, self.min_cluster_size)
        noise = flag_noise(graph, labels, runner, self.noise_sensitivity)
        return Partition(labels, noise, cores == UNLABELLED, chosen={"neighbours": k, "natural_eigenvalue": eigenvalue})


def _attributes(graph: Graph, k: int, runner: Runner) -> np.ndarray:
    """Standardised: mutual and reverse neighbour counts, log mean distances out and in, and lopsidedness."""
    rows = len(graph)
    with runner.until(0.15):
        mutual = np.count_nonzero(mutual_neighbours(graph, k, runner) >= 0, axis=1)
    reverse, outward, inward, lopsided = np.zeros((4, rows))
    for start, stop in block_ranges(rows, 65536):  # in turn, since rows add to each other's sums
        _sum_edges(start, stop, graph.neighbours, graph.distances, k, reverse, outward, inward)
        runner.report()
    inward = np.where(reverse > 0, inward / np.maximum(reverse, 1), outward / k)
    with runner.until(0.4):
        runner.blocks(
            _lopsidedness, rows, graph.space.arrays, graph.neighbours, graph.distances, k, lopsided, size=1024
        )
    own = np.stack([mutual, reverse, np.log(outward / k), np.log(inward), lopsided], axis=1)
    attributes = np.empty((5, rows))
    runner.blocks(_add_surroundings, rows, graph.neighbours, k, own, attributes)
    for values in attributes:
        deviation = values.std()
        values[:] = (values - values.mean()) / deviation if deviation > 1e-6 else 0
    return attributes.T


def _clean_rows(attributes: np.ndarray, runner: Runner) -> np.ndarray:
    """Of the two groups that k-means finds, the one with more mutual neighbours, or else with nearer ones."""
    sample = np.ascontiguousarray(attributes[:: 1 + len(attributes) // _SAMPLE_ROWS])
    if not sample.any():
        return np.ones(len(attributes), bool)
    weights = np.ones(len(sample))
    means = cluster_means(sample, weights, kmeans(sample, weights, 2, 10, runner))
    edge, clean = sorted(means, key=lambda mean: (mean[0], -mean[2]))
    return attributes @ (clean - edge) >= (clean @ clean - edge @ edge) / 2


def _strong_components(graph: Graph, k: int, present: np.ndarray, runner: Runner) -> np.ndarray:
    """No edge leads to an absent row, so each is a component of its own."""

    def edges(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        listed = graph.neighbours[start:stop, :k]
        kept = present[listed]
        return listed[kept], np.count_nonzero(kept, axis=1)

    targets, counts = map(np.concatenate, zip(*runner.blocks(edges, len(graph)), strict=True))
    starts = np.append(0, np.cumsum(counts)).astype(sp.get_index_dtype(maxval=len(targets)))
    links = sp.csr_array((np.broadcast_to(1.0, len(targets)), targets, starts), (len(graph), len(graph)))
    runner.report()
    return connected_components(links, connection="strong")[1]


@kernel
def _sum_edges(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    k: int,
    reverse: np.ndarray,
    outward: np.ndarray,
    inward: np.ndarray,
) -> None:
    for row in range(start, stop):
        for place in range(k):
            reverse[neighbours[row, place]] += 1
            inward[neighbours[row, place]] += distances[row, place]
            outward[row] += distances[row, place]


@kernel
def _add_surroundings(start: int, stop: int, neighbours: np.ndarray, k: int, own: np.ndarray, sums: np.ndarray) -> None:
    """Add the neighbours' mean to each row's attributes: chance then removes fewer rows inside a cluster."""
    for row in range(start, stop):
        for attribute in range(own.shape[1]):
            total = 0.0
            for place in range(k):
                total += own[neighbours[row, place], attribute]
            sums[attribute, row] = own[row, attribute] + total / k


@kernel
def _lopsidedness(
    start: int, stop: int, space: Arrays, neighbours: np.ndarray, distances: np.ndarray, k: int, lengths: np.ndarray
) -> None:
    """The length of the mean direction to the neighbours: 0 inside a cluster, and near 1 at its edge."""
    source, rows, factors, stretch = space
    here, pull = np.empty(len(stretch)), np.empty(len(stretch))
    for row in range(start, stop):
        locate(space, row, here)
        pull[:] = 0
        for place in range(k):
            other, share = neighbours[row, place], 1 / (k * np.float64(distances[row, place]))
            there, factor = rows[other], factors[other]
            for column in range(len(stretch)):
                pull[column] += share * offset_from(source[there, column], factor, stretch[column], here[column])
        square = 0.0
        for along in pull:
            square += along * along
        lengths[row] = min(np.sqrt(square), 1.0)  # stored distances are clipped to float32's range
