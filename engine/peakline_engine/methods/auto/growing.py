"""From the graph to the hierarchy: set the background aside, choose a view, and pick its levels."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.density.tree import density_tree, tree_of_rows
from peakline_engine.methods.auto.ground import find_ground
from peakline_engine.methods.auto.hierarchy import Hierarchy, Tree
from peakline_engine.methods.auto.levels import View, choose_levels
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, silhouette
from peakline_engine.methods.auto.strangers import without_strangers
from peakline_engine.methods.auto.views import MANY_DIMENSIONS, choose_view
from peakline_engine.methods.shared.density import log_density
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS, build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.runtime.runner import Runner

_LEAST_CONTRAST = 1.6  # in log density, of clumps over a ground
_NEARBY = 8


def grow(graph: Graph, reach: float, least_leaves: int, runner: Runner) -> Hierarchy:
    """No rows farther apart than `reach` are linked. Only the density view can promise that."""
    density = log_density(graph, runner)
    if reach < np.inf:
        hierarchy = hierarchy_of(graph, *density_tree(graph, density, reach, runner), runner)
    else:
        tree, clipped, aside = _over_ground(graph, density, runner)
        view = choose_view(graph, tree, runner)
        if view.tight_bar != 0 and (graph.dimension > MANY_DIMENSIONS or graph.space.columns > MOST_TREE_COLUMNS):
            tree, aside = without_strangers(graph, view.tree, density, aside, runner)
            view = view._replace(tree=tree)
        hierarchy = _finished(graph, view, clipped, aside, runner)
    if np.count_nonzero(hierarchy.rows) < least_leaves:
        return hierarchy_of(graph, *tree_of_rows(graph, density, reach, runner), runner)
    return hierarchy


def hierarchy_of(graph: Graph, tree: Tree, density: np.ndarray, runner: Runner) -> Hierarchy:
    """The hierarchy of the density view alone."""
    return _finished(graph, View(tree), density, _nothing_aside(graph), runner)


def _nothing_aside(graph: Graph) -> np.ndarray:
    return np.full(len(graph), -np.inf, np.float32)


def _over_ground(graph: Graph, density: np.ndarray, runner: Runner) -> tuple[Tree, np.ndarray, np.ndarray]:
    """`density_tree` of the rows above any ground, and how deep in the ground each row lies."""
    narrow = graph.space.columns <= MOST_TREE_COLUMNS  # so that searching the clumps again costs little
    ground = find_ground(graph, density, _LEAST_CONTRAST) if narrow else None
    if not ground or not ground.even:
        tree, density = density_tree(graph, density, np.inf, runner)
        # What is uneven may be real clusters with a few flaws in them.
        if not ground or silhouette(graph.space, own_labels(tree), runner) > FAINT_SILHOUETTE:
            return tree, density, _nothing_aside(graph)
    above, below = np.flatnonzero(ground.depth < 0), np.flatnonzero(ground.depth > 0)
    k = min(graph.neighbours.shape[1], max(6, int(len(above) ** 0.5)), len(above) - 1)
    index = build_index(graph.space.subset(above), k, runner)
    above = above[index.order]
    clumps = Graph(index.space, graph.weights[above], *find_neighbours(index, k, runner))
    tree, density = density_tree(clumps, log_density(clumps, runner), np.inf, runner)
    place = np.empty(len(graph), np.int64)
    place[above] = np.arange(len(above))
    place[below] = place[nearest_among(graph.space, above, below, graph.search, runner)[0]]
    return tree._replace(leaf=tree.leaf[place]), density[place], ground.depth


def _finished(graph: Graph, view: View, density: np.ndarray, aside: np.ndarray, runner: Runner) -> Hierarchy:
    bars, default, tight = choose_levels(graph.space, view, runner)
    nearby = np.empty((len(graph), min(_NEARBY, graph.neighbours.shape[1])), np.int32)
    runner.blocks(_nearby_leaves, len(graph), graph.neighbours, view.tree.leaf, nearby, size=65536)
    return Hierarchy(*view.tree, tight, bars, np.array([default]), np.array([graph.dimension]), nearby, density, aside)


@kernel
def _nearby_leaves(start: int, stop: int, neighbours: np.ndarray, leaf: np.ndarray, nearby: np.ndarray) -> None:
    """The ranks are spread over the list, more closely at its near end."""
    count, k = nearby.shape[1], neighbours.shape[1]
    ranks = np.arange(count) + (k - count) * np.arange(count) ** 2 // max(count - 1, 1) ** 2
    for row in range(start, stop):
        for place in range(count):
            nearby[row, place] = leaf[np.uint32(neighbours[row, ranks[place]])]
