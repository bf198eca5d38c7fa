"""Chooses the resolution of the communities, and how much say the density view's clusters get."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.auto.communities.consensus import consensus
from peakline_engine.methods.auto.communities.louvain import louvain
from peakline_engine.methods.auto.communities.mean_field import settled
from peakline_engine.methods.auto.communities.network import Network, contract, modularity
from peakline_engine.methods.auto.silhouette import Silhouettes, effective_count, sample_rows
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_ROWS_PER_PIECE = 40  # about: it sets the resolution of the pieces
_FINEST_RESOLUTION, _COARSEST_RESOLUTION, _STEP = 2000.0, 1 / 16, 2**0.5
_FINEST_ON_FEW_ROWS, _ROWS_PER_TOPIC = 12, 250  # the sweep starts at the finer of the two
_SOME_MODULARITY = 0.2  # of the density view's clusters, which shows that there is more than one cloud
_CHANCE_MODULARITY = 0.39  # beyond the share of the variance that is explained


_FEWEST_RUNS, _MOST_RUNS, _ROWS_OF_ALL_RUNS = 3, 8, 300_000
_SPREAD = 0.35  # of the runs' resolutions to either side, in doublings
_SURE = 0.9  # with this share of the merit, the density view's clusters stay as they are


class Tuning(NamedTuple):
    """The constants that `python -m training.communities` picks. The first five make a partition's log merit."""

    silhouette: float = 5.0  # the weight of its log
    modularity: float = 7.5  # of its log
    many: float = 0.6  # against the log count of clusters, for each factor e by which the dimension passes 10
    smallness: float = 1.5  # against a neighbourhood's share of a cluster, since any neighbourhood looks like one
    density: float = 1.0  # in favour of the density view
    finer: float = 0.3  # doublings of the resolution, since a consensus is coarser than its runs
    agreement: float = 0.4
    sharpness: float = 10.0


TUNING = Tuning()


class Candidate(NamedTuple):
    silhouette: float
    modularity: float
    clusters: float  # their effective count


class Pieces(NamedTuple):
    """Small communities, from which all others are put together."""

    of_row: np.ndarray
    resolution: float


def find_pieces(network: Network, tight: np.ndarray | None, seed: int) -> Pieces:
    """Near-copies start out together, so that they pull as one."""
    resolution = min(max(network.nodes / _ROWS_PER_PIECE, 4), _FINEST_RESOLUTION)
    return Pieces(louvain(network, resolution, tight, seed), resolution)


def best_communities(
    graph: Graph,
    network: Network,
    pieces_of_seed: Callable[[int], Pieces],
    labels: np.ndarray,
    silhouette: float,
    runner: Runner,
    tuning: Tuning = TUNING,
) -> np.ndarray:
    """The consensus of several runs at the resolution with the most merit, and of the density view's `labels`.

    Those have the `silhouette`, and a say that follows their merit.
    """
    pieces = pieces_of_seed(0)
    silhouettes = Silhouettes(graph.space, pieces.of_row, sample_rows(graph.space), runner)
    own = Candidate(silhouette, modularity(network, labels), effective_count(np.bincount(labels)))
    between = contract(network, pieces.of_row)
    swept = _sweep(between, pieces, runner)
    if not swept:
        return labels
    found = [
        Candidate(silhouettes.of(one), modularity(between, one), silhouettes.effective_count(one))
        for one in swept.values()
    ]
    most, community = max(zip(found, swept.values(), strict=True), key=lambda pair: pair[0].modularity)
    if own.modularity < _SOME_MODULARITY and are_tiles(most.modularity, silhouettes.explained(community)):
        return labels
    merits = _log_merits([*found, own], graph, tuning)
    merits[-1] += tuning.density
    say = float(np.exp(merits[-1] - np.logaddexp.reduce(merits)))
    if say > _SURE:
        return labels
    # The mean, since the best alone is too often a fluke.
    resolution = 2 ** (np.average(np.log2(list(swept)), weights=np.exp(merits[:-1] - merits[:-1].max())) + tuning.finer)
    count = min(max(_ROWS_OF_ALL_RUNS // len(graph), _FEWEST_RUNS), _MOST_RUNS)
    resolutions = resolution * 2 ** np.linspace(-_SPREAD, _SPREAD, count)
    runs = runner.map(partial(_run, network, pieces_of_seed), list(enumerate(resolutions)))
    agreed = consensus(
        [*runs, labels], np.append(np.full(count, (1 - say) / count), say), pieces.of_row, tuning.agreement
    )
    return settled(network, resolution, agreed, tuning.sharpness, runner)


def _run(
    network: Network, pieces_of_seed: Callable[[int], Pieces], seed_and_resolution: tuple[int, float]
) -> np.ndarray:
    seed, resolution = seed_and_resolution
    piece = pieces_of_seed(seed).of_row
    between = contract(network, piece)
    return louvain(between, resolution, louvain(between, 3 * resolution, seed=seed), seed)[piece]


def _sweep(between: Network, pieces: Pieces, runner: Runner) -> dict[float, np.ndarray]:
    """Each piece's community by resolution, from fine to coarse, each starting from the last one's."""
    found, community = {}, np.arange(between.nodes, dtype=np.int32)
    resolution = min(max(_FINEST_ON_FEW_ROWS, len(pieces.of_row) / _ROWS_PER_TOPIC), pieces.resolution)
    while resolution >= _COARSEST_RESOLUTION and (community := louvain(between, resolution, community)).any():
        found[resolution] = community
        resolution /= _STEP
        runner.report()
    return found


def _log_merits(found: list[Candidate], graph: Graph, tuning: Tuning) -> np.ndarray:
    silhouettes, modularities, counts = np.array(found).clip(1e-3).T
    return (
        tuning.silhouette * np.log(silhouettes)
        + tuning.modularity * np.log(modularities)
        - tuning.many * np.log(graph.dimension / 10) * np.log(counts)
        - tuning.smallness * counts * graph.neighbours.shape[1] / len(graph)
    )


def are_tiles(modularity: float, explained: float) -> bool:
    """Tiles of one cloud keep many ties inside only as far as they explain its variance. Topics do so regardless."""
    return modularity < _CHANCE_MODULARITY + explained
