"""From the graph to the hierarchy, step by step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.auto.basins import Basins
from peakline_engine.methods.auto.borders import ROWS, Borders, find_borders
from peakline_engine.methods.auto.cutting import cut
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, Hierarchy
from peakline_engine.methods.auto.joining import join_islands
from peakline_engine.methods.auto.measures import measure
from peakline_engine.methods.auto.merging import merge, merge_weights
from peakline_engine.methods.auto.voting import vote
from peakline_engine.methods.shared.noise import background, flag_noise
from peakline_engine.methods.shared.rule import Rule
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_PILE_COPIES = 15  # times the median weight


class Survey(NamedTuple):
    """All that does not depend on the rule's evidence."""

    basins: Basins
    borders: Borders
    dimension: float
    links: np.ndarray  # those of the merges, then those between islands
    measures: np.ndarray  # a row for each merge
    apart: np.ndarray  # the evidence of the links between islands


def survey(graph: Graph, basins: Basins, order: dict[str, np.ndarray], runner: Runner) -> Survey:
    borders = find_borders(graph, basins, runner)
    children = merge(borders, merge_weights(order, graph.dimension), runner)
    runner.report(0.7)
    links, measures = measure(graph, basins, borders, children, runner)
    joins, apart = join_islands(graph, basins, links, runner)
    return Survey(basins, borders, graph.dimension, np.vstack([links, joins]), measures, apart)


def judge(found: Survey, rule: Rule, runner: Runner) -> Hierarchy:
    merges = found.measures
    judged = runner.blocks(lambda start, stop: rule(merges[start:stop]).clip(-LIMIT, LIMIT), len(merges))
    evidence = np.concatenate([*judged, found.apart])
    basin, rows = found.basins.of_row, found.borders.inside[:, ROWS].copy()
    dimension = np.array([found.dimension])
    sure = np.ones(len(basin), np.float32)
    return Hierarchy(found.links, evidence, rows, dimension, basin, basin, sure, found.basins.own_density)


def smooth(tree: Hierarchy, graph: Graph, found: Survey, runner: Runner) -> tuple[Hierarchy, np.ndarray]:
    """The hierarchy with the borders of its default cut smoothed, and each basin's cluster in that cut."""
    cluster = cut(tree).cluster
    with runner.until(0.95):
        return vote(tree, cluster, found.borders.ends, graph.neighbours, found.basins.ties, runner), cluster


def without_background(tree: Hierarchy, cluster: np.ndarray, rule: Rule) -> Hierarchy:
    """The hierarchy in which the rows of clusters that are mostly noise count for nothing, so no cut keeps them."""
    mostly_noise = background(tree.density, float(tree.dimension[0]), cluster.take(tree.basin), rule)
    return tree._replace(rows=tree.rows * ~mostly_noise.take(cluster, mode="clip"))


def with_piles(tree: Hierarchy, graph: Graph, cluster: np.ndarray, runner: Runner) -> Hierarchy:
    """A pile is a row with many copies that would be noise without them. Each becomes an island."""
    weights = graph.weights
    if weights.max() < _PILE_COPIES * weights.min():
        return tree
    lonely = flag_noise(replace(graph, weights=np.ones(len(graph))), cluster[tree.basin], runner)
    piles = np.flatnonzero(lonely & (weights >= _PILE_COPIES * np.median(weights)))
    basin, density = tree.basin.copy(), tree.density.copy()
    own = len(tree.rows) + np.arange(len(piles), dtype=np.int32)
    links = np.vstack([tree.links, np.column_stack([own, basin[piles]])])
    basin[piles], density[piles] = own, density.max()
    evidence = np.append(tree.evidence, np.full(len(piles), tree.evidence.max(initial=LIMIT + 1)))
    rows = np.append(
        np.minimum(tree.rows, np.bincount(basin, minlength=len(links) + 1)[: len(tree.rows)]),
        np.full(len(piles), FEWEST_ROWS),
    )
    return tree._replace(links=links, evidence=evidence, rows=rows, basin=basin, density=density)


def refine(found: Survey, graph: Graph, evidence: Rule, noise: Rule, runner: Runner) -> Hierarchy:
    tree, cluster = smooth(judge(found, evidence, runner), graph, found, runner)
    return with_piles(without_background(tree, cluster, noise), graph, cluster, runner)
