"""Chooses the resolution of the communities, and how much say the density view's clusters get."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from peakline_engine.kernels.grouping import without_gaps
from peakline_engine.methods.auto.communities.consensus import consensus
from peakline_engine.methods.auto.communities.louvain import louvain
from peakline_engine.methods.auto.communities.mean_field import settled
from peakline_engine.methods.auto.communities.network import Network, contract, modularity
from peakline_engine.methods.auto.silhouette import Silhouettes, effective_count, sample_rows
from peakline_engine.methods.shared.labelling import meet
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_ROWS_PER_PIECE = 40  # about: it sets the resolution of the pieces
_FINEST_RESOLUTION, _COARSEST_RESOLUTION, _STEP = 2000.0, 1 / 16, 2**0.5
_FINEST_ON_FEW_ROWS, _ROWS_PER_TOPIC = 12, 250  # the sweep starts at the finer of the two
_SOME_MODULARITY = 0.2  # of the density view's clusters, which shows that there is more than one cloud
_CHANCE_MODULARITY = 0.39  # beyond the share of the variance that is explained
_FEWEST_RUNS, _MOST_RUNS, _ROWS_OF_ALL_RUNS = 3, 8, 300_000
_SPREAD = 0.35  # of the runs' resolutions to either side, in doublings
_CLOSED = 0.05  # the most of a closed group's ties that lead out of it
_NO_SAY = 0.005
_COARSENED_ROWS, _COARSENING_LAG = 20_000, 3
_SURE = 0.9  # with this share of the merit, the density view's clusters stay as they are


class Tuning(NamedTuple):
    """The constants that `python -m training.communities` picks. The first five make a partition's log merit."""

    silhouette: float = 6.7  # the weight of its log
    modularity: float = 10.4  # of its log
    many: float = 0.62  # against the log count of clusters, for each factor e by which the dimension passes 10
    smallness: float = 2.6  # against a neighbourhood's share of a cluster, since any neighbourhood looks like one
    density: float = 0.4  # in favour of the density view
    finer: float = 0.44  # doublings of the resolution, since a consensus is coarser than its runs


TUNING = Tuning()


class Pieces(NamedTuple):
    """Small communities, from which all others are put together."""

    of_row: np.ndarray
    resolution: float


class Candidates(NamedTuple):
    """The measures of the communities at each resolution, and last of the density view's clusters."""

    resolutions: np.ndarray
    silhouettes: np.ndarray
    modularities: np.ndarray
    counts: np.ndarray  # effective ones

    def weighed(self, graph: Graph, tuning: Tuning = TUNING) -> tuple[float, float]:
        """The mean resolution by merit, as the best alone is too often a fluke, and the density view's share of it."""
        merits = (
            tuning.silhouette * np.log(self.silhouettes)
            + tuning.modularity * np.log(self.modularities)
            - tuning.many * np.log(graph.dimension / 10) * np.log(self.counts)
            - tuning.smallness * self.counts * graph.neighbours.shape[1] / len(graph)
        )
        merits[-1] += tuning.density
        doublings = softmax(merits[:-1]) @ np.log2(self.resolutions) + tuning.finer
        return float(2**doublings), float(softmax(merits)[-1])


def find_pieces(network: Network, tight: np.ndarray | None, seed: int) -> Pieces:
    """Near-copies start out together, so that they pull as one."""
    resolution = min(max(network.nodes / _ROWS_PER_PIECE, 4), _FINEST_RESOLUTION)
    return Pieces(louvain(network, resolution, tight, seed), resolution)


def find_candidates(
    graph: Graph, network: Network, pieces: Pieces, labels: np.ndarray, silhouette: float, runner: Runner
) -> Candidates | None:
    """None if the communities only tile one cloud. The density view's `labels` have the `silhouette`."""
    between = contract(network, pieces.of_row)
    measuring = runner.meanwhile(
        len(graph), Silhouettes, graph.space, pieces.of_row, sample_rows(graph.space), Runner(1)
    )
    swept, silhouettes = _sweep(between, pieces, runner), measuring()
    if not (communities := list(swept.values())):
        return None
    found = runner.map(
        lambda one: (silhouettes.of(one), modularity(between, one), silhouettes.effective_count(one)), communities
    )
    own = silhouette, modularity(network, labels), effective_count(np.bincount(labels))
    candidates = Candidates(np.array(list(swept)), *np.array([*found, own]).clip(1e-3).T)
    most, community = max(zip(candidates.modularities[:-1], communities, strict=True), key=lambda pair: pair[0])
    if candidates.modularities[-1] < _SOME_MODULARITY and are_tiles(most, silhouettes.explained(community)):
        return None
    return candidates


def communities_at(
    network: Network,
    pieces_of_seed: Callable[[int], Pieces],
    labels: np.ndarray,
    resolution: float,
    say: float,
    runner: Runner,
) -> np.ndarray:
    """The consensus of several runs near the `resolution`, in which the density view's `labels` have their `say`."""
    if say > _SURE:
        return labels

    def run(seed: int) -> np.ndarray:
        piece, own = pieces_of_seed(seed).of_row, resolution * 2 ** (_SPREAD * (2 * seed / (count - 1) - 1))
        between = contract(network, piece)
        return louvain(between, own, louvain(between, 3 * own, seed=seed), seed)[piece]

    count = min(max(_ROWS_OF_ALL_RUNS // network.nodes, _FEWEST_RUNS), _MOST_RUNS)
    partitions, weights = runner.map(run, range(count)), [(1 - say) / count] * count
    if say > _NO_SAY:  # one large cluster makes the consensus slow
        partitions, weights = [*partitions, labels], [*weights, say]
    agreed = consensus(partitions, np.array(weights), pieces_of_seed(0).of_row)
    return _with_closed_groups(network, settled(network, resolution, agreed, runner), labels)


def _with_closed_groups(network: Network, communities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Among many rows, one stray tie lets a community swallow a small group: modularity's resolution limit.

    So a cluster of the density view stays apart if nearly all its ties stay inside it.
    """
    between, sizes = contract(network, labels), np.bincount(labels)
    leaks = np.bincount(np.arange(between.nodes).repeat(np.diff(between.starts)), between.ties, between.nodes)
    swallowed = 1.5 * sizes**2 < np.bincount(labels, np.bincount(communities)[communities])
    closed = swallowed & (leaks < _CLOSED * between.volumes)
    return without_gaps(np.where(closed[labels], communities.max() + 1 + labels, communities))


def _sweep(between: Network, pieces: Pieces, runner: Runner) -> dict[float, np.ndarray]:
    """Each piece's community by resolution, from fine to coarse, each starting from the last one's."""
    found: dict[float, np.ndarray] = {}
    community = node_of = np.arange(between.nodes, dtype=np.int32)
    resolution = min(max(_FINEST_ON_FEW_ROWS, len(pieces.of_row) / _ROWS_PER_TOPIC), pieces.resolution)
    while resolution >= _COARSEST_RESOLUTION and (community := louvain(between, resolution, community)).any():
        found[resolution] = community[node_of]
        if len(pieces.of_row) > _COARSENED_ROWS and len(found) % _COARSENING_LAG == 1 and len(found) > 1:
            # To save time, pieces that have stayed together for some steps move as one from here on.
            group = np.empty(between.nodes, np.int32)
            group[node_of] = meet(*list(found.values())[::-_COARSENING_LAG][:2])
            between, node_of, by_node = contract(between, group), group[node_of], community
            community = np.empty(between.nodes, np.int32)
            community[group] = by_node
        resolution /= _STEP
        runner.report()
    return found


def are_tiles(modularity: float, explained: float) -> bool:
    """Tiles of one cloud keep many ties inside only as far as they explain its variance. Topics do so regardless."""
    return modularity < _CHANCE_MODULARITY + explained
