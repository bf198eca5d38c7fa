"""Decides which view of the graph suits the rows, and grows its hierarchy."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.agglomeration import ward_links
from peakline_engine.methods.auto.background import find_ground, strangeness
from peakline_engine.methods.auto.communities.choice import best_communities, find_pieces
from peakline_engine.methods.auto.communities.network import network_of
from peakline_engine.methods.auto.communities.tree import meet, tree_through
from peakline_engine.methods.auto.cutting import Cuts
from peakline_engine.methods.auto.density.basins import find_basins
from peakline_engine.methods.auto.density.tree import judge, refine, survey
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, PER_DOUBLING, Hierarchy, Tree, untied
from peakline_engine.methods.auto.levels import View, choose_levels
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, sample_rows, silhouette
from peakline_engine.methods.auto.tight import Tight, patterns, tight_groups
from peakline_engine.methods.shared.density import log_density
from peakline_engine.methods.shared.rule import fitted_rows, fitted_rule
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS, build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.runtime.runner import Runner

_MANY_DIMENSIONS = 3.5  # from here on, valleys of density fade, and communities compete
_PLAIN_SILHOUETTE = 0.5  # clusters this far apart need no second opinion
_LEAST_TIGHTNESS, _TIGHT_MARGIN = 0.1, 0.05
_NO_CHANCE_GAPS, _ONLY_STRUCTURE = 8, 0.025  # a dimension, and the tightness that then beats one cloud
_FAINTEST_TIGHTNESS = 0.01  # of near-copies that get a level
_FINEST_COMMUNITIES = -3 * PER_DOUBLING
_THEMES = 0.5
_NARROW_CONTRAST, _WIDE_CONTRAST = 1.6, 4.0  # in log density, of clumps over a ground
_MOSTLY = 0.8
_NEARBY = 8


def grow(graph: Graph, reach: float, runner: Runner) -> Hierarchy:
    """No rows farther apart than `reach` are linked. Only the density view can promise that."""
    if reach < np.inf:
        return density_hierarchy(graph, *_density_tree(graph, reach, runner), runner)
    tree, density, aside = _over_ground(graph, runner)
    tight = tight_groups(graph, runner)
    repeated = patterns(graph, tight)
    if repeated:
        return _hierarchy(graph, _tight_view(graph, repeated, runner), density, np.full_like(aside, -np.inf), runner)
    wide = graph.dimension > _MANY_DIMENSIONS
    view = _competing(graph, tree, tight, wide, runner) if wide or tight else _density_view(tree)
    if view.tight_bar != 0 and (wide or graph.space.columns > MOST_TREE_COLUMNS):
        view, aside = _without_strangers(graph, view, density, aside, runner)
    return _hierarchy(graph, view, density, aside, runner)


def grow_from_rows(graph: Graph, reach: float, runner: Runner) -> Hierarchy:
    """A hierarchy with a leaf for each row, for counts that no view's leaves reach."""
    found = survey(graph, find_basins(graph, reach, runner, climb=False), fitted_rows("order"), runner)
    return density_hierarchy(graph, judge(found, fitted_rule("evidence"), runner), found.basins.own_density, runner)


def density_hierarchy(graph: Graph, tree: Tree, density: np.ndarray, runner: Runner) -> Hierarchy:
    """The hierarchy of the density view alone."""
    return _hierarchy(graph, _density_view(tree), density, np.full(len(graph), -np.inf, np.float32), runner)


def _density_tree(graph: Graph, reach: float, runner: Runner) -> tuple[Tree, np.ndarray]:
    found = survey(graph, find_basins(graph, reach, runner), fitted_rows("order"), runner)
    return refine(found, graph, fitted_rule("evidence"), fitted_rule("noise"), runner)


def _density_view(tree: Tree) -> View:
    return View(tree, -PER_DOUBLING)


def _over_ground(graph: Graph, runner: Runner) -> tuple[Tree, np.ndarray, np.ndarray]:
    """The density tree of the rows above any ground, each row's log density, and how deep in the ground it lies."""
    narrow = graph.space.columns <= MOST_TREE_COLUMNS  # so that searching the clumps again costs little
    ground = find_ground(graph, log_density(graph, runner), _NARROW_CONTRAST) if narrow else None
    if not ground or not ground.even:
        tree, density = _density_tree(graph, np.inf, runner)
        # What is uneven may be real clusters with a few flaws in them.
        if not ground or silhouette(graph.space, _labels(tree), sample_rows(graph.space), runner) > FAINT_SILHOUETTE:
            return tree, density, np.full(len(graph), -np.inf, np.float32)
    above, below = np.flatnonzero(ground.depth < 0), np.flatnonzero(ground.depth > 0)
    k = min(graph.neighbours.shape[1], max(6, int(len(above) ** 0.5)), len(above) - 1)
    index = build_index(graph.space.subset(above), k, runner)
    above = above[index.order]
    tree, density = _density_tree(
        Graph(index.space, graph.weights[above], *find_neighbours(index, k, runner)), np.inf, runner
    )
    place = np.empty(len(graph), np.int64)
    place[above] = np.arange(len(above))
    place[below] = place[nearest_among(graph.space, above, below, graph.search, runner)[0]]
    return tree._replace(leaf=tree.leaf[place]), density[place], ground.depth


def _without_strangers(
    graph: Graph, view: View, density: np.ndarray, aside: np.ndarray, runner: Runner
) -> tuple[View, np.ndarray]:
    """The view in which strangers and a ground among wide rows count for nothing, and what is then set aside."""
    tree, labels = view.tree, _labels(view.tree)
    further = strangeness(graph, runner)
    # Loose topics are as even as a ground, so a ground must lie deeper here, and hold at most one cluster.
    ground = find_ground(graph, density, _WIDE_CONTRAST) if graph.space.columns > MOST_TREE_COLUMNS else None
    if ground and np.count_nonzero(_shares(ground.depth > 0, labels) > 0.5) <= 1:
        further = np.maximum(further, ground.depth)
    further = np.where((_shares(further > 0, labels) > _MOSTLY)[labels], further.clip(0.1), further)
    rows = (tree.rows - np.bincount(tree.leaf, (further > 0) & (aside <= 0), len(tree.rows))).clip(0)
    return view._replace(tree=tree._replace(rows=rows)), np.maximum(aside, further)


def _shares(flags: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels, flags) / np.maximum(np.bincount(labels), 1)


def _labels(tree: Tree) -> np.ndarray:
    cuts = Cuts.of(tree.links, tree.strengths, tree.rows, least_island=FEWEST_ROWS)
    return cuts.clusters(cuts.count_at(0)).take(tree.leaf)


def _competing(graph: Graph, tree: Tree, tight: Tight | None, wide: bool, runner: Runner) -> View:
    """Communities may beat the density view's clusters, and tight groups may beat either."""
    labels = _labels(tree)
    score = silhouette(graph.space, labels, sample_rows(graph.space), runner)
    if tight and tight.tightness < _FAINTEST_TIGHTNESS:
        tight = None
    if not wide or (score > _PLAIN_SILHOUETTE and not tight):
        if tight and _tight_wins(graph, tight, labels, score, runner):
            return _tight_view(graph, tight, runner)
        return _density_view(tree)

    network = network_of(graph, runner)
    pieces = find_pieces(network, tight.group if tight else None)
    runner.report(0.8)
    if score <= _PLAIN_SILHOUETTE:
        labels, score = best_communities(graph, network, pieces, labels, score, runner)
    runner.report(0.9)
    wins = tight is not None and _tight_wins(graph, tight, labels, score, runner)
    if not tight or not (wins or 1 < labels.max() + 1 <= tight.groups / 2):
        return View(
            tree_through(graph, network, pieces, [labels], 0, runner)[0], _FINEST_COMMUNITIES, least_share=_THEMES
        )
    labels = _with_groups_whole(labels, tight.group) if wins else labels
    # Rows outside tight groups stay in pieces, which keeps the tree small.
    finest = meet(np.where(tight.member, tight.group + np.int64(pieces.of_row.max() + 1), pieces.of_row), labels)
    tree, bars = tree_through(graph, network, pieces, [finest, labels], 0 if wins else 1, runner)
    in_tight = np.bincount(tree.leaf, tight.member) > 0
    return View(tree, max(_FINEST_COMMUNITIES, bars[0]), bars[1] if wins else None, bars[0], in_tight, _THEMES)


def _tight_wins(graph: Graph, tight: Tight, labels: np.ndarray, score: float, runner: Runner) -> bool:
    """Whether tight groups are common, finer than the other clusters, and have a better silhouette than chance."""
    if not labels.any() and graph.dimension > _NO_CHANCE_GAPS:
        return tight.tightness > _ONLY_STRUCTURE
    if tight.tightness < _LEAST_TIGHTNESS or tight.group.max() < labels.max():
        return False
    # Only the groups around the sampled rows can be their nearest.
    sample = sample_rows(graph.space)[:: 1 + len(graph) // 8192]
    near, number = np.unique(tight.group[[sample, *graph.neighbours[sample].T]]), np.full(len(graph), -1, np.int32)
    number[near] = np.arange(len(near))
    own = silhouette(graph.space, number[tight.group], sample, runner)
    return own > max(score + _TIGHT_MARGIN, 0.1 + 0.6 / max(graph.dimension, min(graph.space.columns, 8) / 2))


def _tight_view(graph: Graph, tight: Tight, runner: Runner) -> View:
    """Each row is a leaf. Tight groups hold together, and Ward's criterion orders all above them."""
    leaf, rows = np.arange(len(graph), dtype=np.int32), np.ones(len(graph))
    order = np.argsort(tight.group, kind="stable").astype(np.int32)
    inside = np.column_stack([order[:-1], order[1:]])[np.diff(tight.group[order]) == 0]
    between, strengths = ward_links(graph.space, rows, tight.group, graph.search, runner)
    strengths = untied(
        np.append(np.full(len(inside), -LIMIT), strengths * min(1, (LIMIT - 1) / strengths.max(initial=1)))
    )
    return View(Tree(np.vstack([inside, between]), strengths, rows, leaf), 0.0, None, 0.0, tight.member)


def _with_groups_whole(labels: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The labels, with each group given that of one of its rows."""
    of_group = np.empty(group.max() + 1, np.int32)
    of_group[group] = labels
    return np.unique(of_group, return_inverse=True)[1].astype(np.int32)[group]


def _hierarchy(graph: Graph, view: View, density: np.ndarray, aside: np.ndarray, runner: Runner) -> Hierarchy:
    tree, k = view.tree, graph.neighbours.shape[1]
    bars, default = choose_levels(graph.space, view, runner)
    tight = np.zeros(len(tree.rows), bool) if view.tight is None else view.tight
    nearby = np.empty((len(graph), min(_NEARBY, k)), np.int32)
    runner.blocks(_nearby_leaves, len(graph), graph.neighbours, tree.leaf, nearby, size=65536)
    return Hierarchy(*tree, tight, bars, np.array([default]), np.array([graph.dimension]), nearby, density, aside)


@kernel
def _nearby_leaves(start: int, stop: int, neighbours: np.ndarray, leaf: np.ndarray, nearby: np.ndarray) -> None:
    """The ranks are spread over the list, more closely at its near end."""
    count, k = nearby.shape[1], neighbours.shape[1]
    ranks = np.arange(count) + (k - count) * np.arange(count) ** 2 // max(count - 1, 1) ** 2
    for row in range(start, stop):
        for place in range(count):
            nearby[row, place] = leaf[np.uint32(neighbours[row, ranks[place]])]
