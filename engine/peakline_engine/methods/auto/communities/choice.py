"""Chooses among the communities of many resolutions and the density view's clusters."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.communities.louvain import louvain, moved
from peakline_engine.methods.auto.communities.network import Network, contract, modularity
from peakline_engine.methods.auto.silhouette import Silhouettes, effective_count, sample_rows
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_ROWS_PER_PIECE = 40  # about: it sets the resolution of the pieces
_FINEST_RESOLUTION, _COARSEST_RESOLUTION, _STEP = 2000.0, 1 / 16, 2**0.5
_FINEST_ON_FEW_ROWS, _ROWS_PER_TOPIC = 12, 250  # the sweep starts at the finer of the two
_SOME_MODULARITY = 0.2  # of the density view's clusters, which shows that there is more than one cloud
_CHANCE_MODULARITY = 0.39  # beyond the share of the variance that is explained


class Merit(NamedTuple):
    """The weights of the terms of a partition's log merit."""

    silhouette: float = 5.0  # of its log
    modularity: float = 7.5  # of its log
    many: float = 0.6  # against the log count of clusters, for each factor e by which the dimension passes 10
    smallness: float = 1.5  # against a neighbourhood's share of a cluster, since any neighbourhood looks like one
    density: float = 1.0  # in favour of the density view


MERIT = Merit()


class Candidate(NamedTuple):
    labels: np.ndarray  # of the sampled rows
    silhouette: float
    modularity: float
    resolution: float = 0.0  # 0 for the density view's
    of_piece: np.ndarray | None = None


class Pieces(NamedTuple):
    """Small communities, from which all others are put together."""

    of_row: np.ndarray
    resolution: float


def find_pieces(network: Network, tight: np.ndarray | None) -> Pieces:
    """Near-copies start out together, so that they pull as one."""
    resolution = min(max(network.nodes / _ROWS_PER_PIECE, 4), _FINEST_RESOLUTION)
    return Pieces(louvain(network, resolution, tight), resolution)


def best_communities(
    graph: Graph, network: Network, pieces: Pieces, labels: np.ndarray, silhouette: float, runner: Runner
) -> tuple[np.ndarray, float]:
    """The labels and silhouette of the best communities, or those given, the density view's, if none are better."""
    sample = sample_rows(graph.space)
    silhouettes = Silhouettes(graph.space, pieces.of_row, sample, runner)
    own = Candidate(labels[sample], silhouette, modularity(network, labels))
    found = _sweep(contract(network, pieces.of_row), pieces, silhouettes, sample, runner)
    if not found or (own.modularity < _SOME_MODULARITY and _tiles_one_cloud(found, silhouettes)):
        return labels, silhouette
    chosen = _consensus([*found, own], graph)
    if chosen.of_piece is None:
        return labels, silhouette
    return moved(network, chosen.resolution, chosen.of_piece[pieces.of_row]), chosen.silhouette


def _sweep(
    network: Network, pieces: Pieces, silhouettes: Silhouettes, sample: np.ndarray, runner: Runner
) -> list[Candidate]:
    """Communities of pieces from fine to coarse, each resolution starting from the last one's."""
    found, community = [], np.arange(network.nodes, dtype=np.int32)
    resolution = min(max(_FINEST_ON_FEW_ROWS, len(pieces.of_row) / _ROWS_PER_TOPIC), pieces.resolution)
    while resolution >= _COARSEST_RESOLUTION and (community := louvain(network, resolution, community)).any():
        scores = silhouettes.of(community), modularity(network, community)
        found.append(Candidate(community[pieces.of_row[sample]], *scores, resolution, community))
        resolution /= _STEP
        runner.report()
    return found


def are_tiles(modularity: float, explained: float) -> bool:
    """Tiles of one cloud keep many ties inside only as far as they explain its variance. Topics do so regardless."""
    return modularity < _CHANCE_MODULARITY + explained


def _tiles_one_cloud(found: list[Candidate], silhouettes: Silhouettes) -> bool:
    most = max(found, key=lambda one: one.modularity)
    assert most.of_piece is not None
    return are_tiles(most.modularity, silhouettes.explained(most.of_piece))


def _consensus(found: list[Candidate], graph: Graph) -> Candidate:
    """The candidate that agrees most with all, each counting by its merit. The best alone is too often a fluke."""
    labels = np.array([one.labels for one in found])
    counts = np.array([effective_count(np.bincount(row)) for row in labels])
    merits = (
        MERIT.silhouette * np.log([max(one.silhouette, 1e-3) for one in found])
        + MERIT.modularity * np.log([max(one.modularity, 1e-3) for one in found])
        - MERIT.many * np.log(graph.dimension / 10) * np.log(counts)
        - MERIT.smallness * counts * graph.neighbours.shape[1] / len(graph)
        + MERIT.density * np.array([one.of_piece is None for one in found])
    )
    return found[int(np.argmax(_rand_indices(labels) @ np.exp(merits - merits.max())))]


@kernel
def _rand_indices(labels: np.ndarray) -> np.ndarray:
    """The adjusted Rand index between each two rows of labels."""
    count, rows = labels.shape
    together, seen = np.zeros((count, count)), np.zeros(labels.max() + 1, np.int64)
    for a in range(count):
        starts, members = group_rows(labels[a], labels[a].max() + 1)
        for b in range(a + 1):
            for label in range(len(starts) - 1):
                for row in members[starts[label] : starts[label + 1]]:
                    together[a, b] += seen[labels[b, row]]
                    seen[labels[b, row]] += 1
                for row in members[starts[label] : starts[label + 1]]:
                    seen[labels[b, row]] = 0
    indices = np.empty((count, count))
    for a in range(count):
        for b in range(a + 1):
            chance = together[a, a] * together[b, b] / (rows * (rows - 1) / 2)
            most = (together[a, a] + together[b, b]) / 2
            indices[a, b] = indices[b, a] = (together[a, b] - chance) / max(most - chance, 1e-9)
    return indices
