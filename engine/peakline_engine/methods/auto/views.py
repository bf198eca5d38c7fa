"""Decides which view of the graph suits the rows: density, communities or tight groups."""

from functools import cache, partial

import numpy as np

from peakline_engine.methods.auto.agglomeration import ward_links
from peakline_engine.methods.auto.communities.choice import communities_at, find_candidates, find_pieces
from peakline_engine.methods.auto.communities.network import network_of
from peakline_engine.methods.auto.communities.tree import tree_through
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.hierarchy import LIMIT, PER_DOUBLING, Tree, untied
from peakline_engine.methods.auto.levels import View
from peakline_engine.methods.auto.silhouette import PLAIN_SILHOUETTE, sample_rows, silhouette
from peakline_engine.methods.auto.tight import Tight, patterns
from peakline_engine.methods.shared.labelling import meet
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

MANY_DIMENSIONS = 3.5  # from here on, valleys of density fade, and communities compete
_FINEST_COMMUNITIES = -3 * PER_DOUBLING
# The tightness from which tight groups:
_FOR_A_LEVEL = 0.01
_AGAINST_ONE_CLOUD = 0.025  # beat no structure, above `_NO_CHANCE_GAPS` dimensions
_AGAINST_CLUSTERS = 0.1  # compete by their silhouette
_NO_CHANCE_GAPS = 8
_MARGIN = 0.05  # of silhouette, and less where that nears 1


def choose_view(graph: Graph, tree: Tree, tight: Tight | None, runner: Runner) -> View:
    """Communities may beat the density view's `tree`, and tight groups may beat either."""
    wide = graph.dimension > MANY_DIMENSIONS
    repeated, tight = patterns(graph, tight), tight if tight and tight.tightness >= _FOR_A_LEVEL else None
    if not (wide or tight or repeated):
        return View(tree)
    labels = own_labels(tree)
    score = silhouette(graph.space, labels, runner)
    if repeated and score < PLAIN_SILHOUETTE:
        return _tight_view(graph, repeated, runner)
    if wide and (score < PLAIN_SILHOUETTE or (tight and tight.groups > labels.max() + 1)):
        return _community_view(graph, labels, score, tight, runner)
    return _tight_view(graph, tight, runner) if tight and _wins(graph, tight, labels, score, runner) else View(tree)


def are_communities(graph: Graph, labels: np.ndarray, runner: Runner) -> bool:
    """Whether the rows' clusters are of the kind that only the community view finds."""
    wide = graph.dimension > MANY_DIMENSIONS and bool(labels.any())
    return wide and silhouette(graph.space, labels, runner) < PLAIN_SILHOUETTE


def _community_view(graph: Graph, labels: np.ndarray, score: float, tight: Tight | None, runner: Runner) -> View:
    """A tree of communities through the winner's clusters, whichever view that is, and through any tight groups."""
    network = network_of(graph, runner)
    find = partial(find_pieces, network, tight.group if tight else None)
    # Louvain runs on one thread, so another starts on what the consensus will need.
    ahead = {seed: runner.meanwhile(len(graph), find, seed) for seed in (1, 2) if score < PLAIN_SILHOUETTE}
    pieces_of_seed = cache(lambda seed: ahead[seed]() if seed in ahead else find(seed))
    pieces = pieces_of_seed(0)
    runner.report(0.8)
    if score < PLAIN_SILHOUETTE and (candidates := find_candidates(graph, network, pieces, labels, score, runner)):
        labels = communities_at(network, pieces_of_seed, labels, *candidates.weighed(graph), runner)
        score = silhouette(graph.space, labels, runner) if tight else score
    runner.report(0.9)
    wins = tight is not None and _wins(graph, tight, labels, score, runner)
    if not tight or not (wins or 1 < labels.max() + 1 <= tight.groups / 2):
        return View(tree_through(graph, network, pieces, [labels], 0, runner)[0], _FINEST_COMMUNITIES)
    labels = _with_groups_whole(labels, tight.group) if wins else labels
    # Rows outside tight groups stay in pieces, which keeps the tree small.
    finest = meet(np.where(tight.member, tight.group + np.int64(pieces.of_row.max() + 1), pieces.of_row), labels)
    tree, bars = tree_through(graph, network, pieces, [finest, labels], 0 if wins else 1, runner)
    return View(tree, max(_FINEST_COMMUNITIES, bars[0]), bars[1] if wins else None, bars[0], tight.member)


def _tight_view(graph: Graph, tight: Tight, runner: Runner) -> View:
    """The groups are the leaves, and Ward's criterion orders all above them."""
    links, strengths = ward_links(graph.space, np.ones(len(graph)), tight.group, graph.search, runner)
    strengths = untied(strengths * min(1, (LIMIT - 1) / strengths[-1]))  # they are no islands
    tree = Tree(tight.group[links], strengths, np.bincount(tight.group) * 1.0, tight.group)
    return View(tree, 0.0, None, 0.0, tight.member)


def _wins(graph: Graph, tight: Tight, labels: np.ndarray, score: float, runner: Runner) -> bool:
    """Whether tight groups are common, finer than the other clusters, and have a better silhouette than chance."""
    if not labels.any() and graph.dimension > _NO_CHANCE_GAPS:
        return tight.tightness > _AGAINST_ONE_CLOUD
    if tight.tightness < _AGAINST_CLUSTERS or tight.group.max() < labels.max():
        return False
    # Only the groups around the sampled rows can be their nearest.
    sample = sample_rows(graph.space)
    sample = sample[:: 1 + min(len(graph) // 8192, len(sample) // 256)]
    near, number = np.unique(tight.group[[sample, *graph.neighbours[sample].T]]), np.full(len(graph), -1, np.int32)
    number[near] = np.arange(len(near))
    by_chance = 0.1 + 0.6 / max(graph.dimension, min(graph.space.columns, 8) / 2)
    bar = max(score + _MARGIN * min(1, 2 - 2 * score), by_chance)
    return silhouette(graph.space, number[tight.group], runner, sample) > bar


def _with_groups_whole(labels: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The labels, with each group given that of one of its rows."""
    of_group = np.empty(group.max() + 1, np.int32)
    of_group[group] = labels
    return np.unique(of_group, return_inverse=True)[1].astype(np.int32)[group]
