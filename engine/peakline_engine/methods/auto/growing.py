"""From the graph to the hierarchy: set the background aside, choose a view, find the noise, and pick the levels."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.density.tree import density_tree, tree_of_rows
from peakline_engine.methods.auto.ground import Ground, find_ground
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, Hierarchy, Tree
from peakline_engine.methods.auto.levels import View, choose_levels
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, silhouette
from peakline_engine.methods.auto.strangers import strangeness
from peakline_engine.methods.auto.tight import Tight, tight_groups
from peakline_engine.methods.auto.views import MANY_DIMENSIONS, choose_view
from peakline_engine.methods.shared.density import log_density
from peakline_engine.methods.shared.noise import sparseness
from peakline_engine.methods.shared.rule import fitted_rule
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS, build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.runtime.runner import Runner

_LEAST_CONTRAST = 1.6  # in log density, of clumps over a ground
_MOST_TIGHT_GROUND = 0.25  # rows that lie in tight groups more often than this are no ground
_REMNANT = 0.1  # of a cluster's rows
_NEARBY = 8
_CLOSE_SHARE, _CLOSENESS_POWER = 0.25, 0.3


def grow(graph: Graph, reach: float, least_leaves: int, runner: Runner) -> Hierarchy:
    """No rows farther apart than `reach` are linked. Only the density view can promise that."""
    density = log_density(graph, runner)
    if reach < np.inf:
        hierarchy = _of_density(graph, *density_tree(graph, density, reach, runner), runner)
    else:
        hierarchy = _of_all_rows(graph, density, runner)
    if np.count_nonzero(hierarchy.rows) < least_leaves:
        return _of_density(graph, *tree_of_rows(graph, density, reach, runner), runner)
    return hierarchy


def _of_density(graph: Graph, tree: Tree, density: np.ndarray, runner: Runner) -> Hierarchy:
    return _finished(graph, View(tree), _sparseness(graph, own_labels(tree), density), runner)


def _of_all_rows(graph: Graph, density: np.ndarray, runner: Runner) -> Hierarchy:
    tight = tight_groups(graph, runner)
    narrow = graph.space.columns <= MOST_TREE_COLUMNS  # so that searching the clumps again costs little
    ground = find_ground(graph, density, _LEAST_CONTRAST) if narrow else None
    if ground and tight and tight.in_groups[ground.depth > 0].mean() > _MOST_TIGHT_GROUND:
        ground = None
    if ground and ground.even:
        return _over_ground(graph, ground, runner)
    tree, clipped = density_tree(graph, density, np.inf, runner)
    # What is uneven may be real clusters with a few flaws in them.
    if ground and silhouette(graph.space, own_labels(tree), runner) <= FAINT_SILHOUETTE:
        return _over_ground(graph, ground, runner)
    return _of_best_view(graph, tree, clipped, tight, runner)


def _over_ground(graph: Graph, ground: Ground, runner: Runner) -> Hierarchy:
    """The hierarchy of the clumps alone. A row of the ground is noise, in the leaf of its nearest row of a clump."""
    above, below = np.flatnonzero(ground.depth < 0), np.flatnonzero(ground.depth > 0)
    k = min(graph.neighbours.shape[1], max(6, int(len(above) ** 0.5)), len(above) - 1)
    index = build_index(graph.space.subset(above), k, runner)
    above = above[index.order]
    clumps = Graph(index.space, graph.weights[above], *find_neighbours(index, k, runner))
    tree, density = density_tree(clumps, log_density(clumps, runner), np.inf, runner)
    found = _of_best_view(clumps, tree, density, tight_groups(clumps, runner), runner)
    place = np.empty(len(graph), np.int64)
    place[above] = np.arange(len(above))
    place[below] = place[nearest_among(graph.space, above, below, graph.search, runner)[0]]
    return found._replace(
        leaf=found.leaf[place],
        nearby=above.astype(np.int32)[found.nearby][place],
        closeness=found.closeness[place],
        sparseness=np.maximum(found.sparseness[place], ground.depth),
        tight=found.tight[place] & (ground.depth < 0),
    )


def _of_best_view(graph: Graph, tree: Tree, density: np.ndarray, tight: Tight | None, runner: Runner) -> Hierarchy:
    view = choose_view(graph, tree, tight, runner)
    labels, sparse = own_labels(view.tree), np.full(len(graph), -np.inf, np.float32)
    if graph.dimension > MANY_DIMENSIONS or graph.space.columns > MOST_TREE_COLUMNS:
        sparse = strangeness(graph, labels, runner)
    if view.tight is not None and view.tight_bar == 0:  # a tight group's rows are members, however sparse it lies
        sparse[view.tight] = -np.inf
    elif (counted := sparse <= 0).all():
        sparse = np.maximum(sparse, _sparseness(graph, labels, density))
    elif counted.any():  # strangers have no say in their cluster's limit of noise
        sparse[counted] = np.maximum(sparse[counted], _sparseness(graph, labels[counted], density[counted]))
    return _finished(graph, view, sparse, runner)


def _sparseness(graph: Graph, labels: np.ndarray, density: np.ndarray) -> np.ndarray:
    sparse = sparseness(density, graph.dimension, labels, fitted_rule("noise"))
    # The few densest rows of a stretch of noise are no cluster.
    members, rows = np.bincount(labels, sparse <= 0), np.bincount(labels)
    remnant = (members < FEWEST_ROWS) & (members < _REMNANT * rows)
    return np.where(remnant[labels], sparse.clip(0.1), sparse) if remnant.any() else sparse


def _finished(graph: Graph, view: View, sparse: np.ndarray, runner: Runner) -> Hierarchy:
    bars, default, tight = choose_levels(graph.space, view, sparse > 0, runner)
    # The ranks are spread over the list, more closely at its near end.
    count = min(_NEARBY, k := graph.neighbours.shape[1])
    ranks = np.arange(count) + (k - count) * np.arange(count) ** 2 // max(count - 1, 1) ** 2
    nearby = np.empty((len(graph), count), np.int32)
    runner.blocks(_take_ranks, len(graph), graph.neighbours, ranks, nearby, size=65536)
    return Hierarchy(*view.tree, bars, np.array([default]), nearby, _closeness(graph), sparse, tight)


def _closeness(graph: Graph) -> np.ndarray:
    """In few dimensions, a sparse cluster is as sure as a dense one."""
    if graph.dimension <= MANY_DIMENSIONS:
        return np.ones(len(graph), np.float32)
    spacing = graph.distances[:, :_NEARBY][:, -1]
    return np.minimum(np.quantile(spacing, _CLOSE_SHARE) / spacing, 1) ** _CLOSENESS_POWER


@kernel
def _take_ranks(start: int, stop: int, neighbours: np.ndarray, ranks: np.ndarray, nearby: np.ndarray) -> None:
    for row in range(start, stop):
        for place, rank in enumerate(ranks):
            nearby[row, place] = neighbours[row, np.uint32(rank)]
