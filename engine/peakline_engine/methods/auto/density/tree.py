"""From the graph to the density view's tree, step by step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.auto.agglomeration import ward_links
from peakline_engine.methods.auto.density.basins import Basins, find_basins
from peakline_engine.methods.auto.density.borders import ROWS, Borders, find_borders
from peakline_engine.methods.auto.density.measures import NAMES, measure
from peakline_engine.methods.auto.density.merging import merge, merge_weights
from peakline_engine.methods.auto.density.pooling import strongest
from peakline_engine.methods.auto.density.voting import vote
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, LIMIT, Tree, branches, components, smaller_sides, untied
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.rule import Rule, fitted_rows, fitted_rule
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_SIZE_PREFERENCE = 1.5  # the strength added for each factor e in the rows of a link's smaller side
_EVEN_SPREAD, _FAINT_NECK = np.log(0.005), 0.5
_PILE_COPIES = 15  # times the median weight


class Survey(NamedTuple):
    """All that does not depend on the rule's evidence."""

    basins: Basins
    borders: Borders
    dimension: float
    links: np.ndarray  # those of the merges, then those between islands
    measures: np.ndarray  # a row for each merge
    apart: np.ndarray  # the strength of the links between islands


def density_tree(graph: Graph, density: np.ndarray, reach: float, runner: Runner) -> tuple[Tree, np.ndarray]:
    """The tree over the basins of the rows' log `density`, and that density as the rule of noise reads it."""
    found = survey(graph, find_basins(graph, density, reach, runner), fitted_rows("order"), runner)
    return refine(found, graph, fitted_rule("evidence"), runner)


def tree_of_rows(graph: Graph, density: np.ndarray, reach: float, runner: Runner) -> tuple[Tree, np.ndarray]:
    """As `density_tree`, with a leaf for each row."""
    found = survey(graph, find_basins(graph, density, reach, runner, climb=False), fitted_rows("order"), runner)
    return judge(found, fitted_rule("evidence"), runner), found.basins.own_density


def survey(graph: Graph, basins: Basins, order: dict[str, np.ndarray], runner: Runner) -> Survey:
    borders = find_borders(graph, basins, runner)
    children = merge(borders, merge_weights(order, graph.dimension), runner)
    runner.report(0.6)
    links, measures = measure(graph, basins, borders, children, runner)
    island = components(links, np.ones(len(links), bool), len(basins.peaks))
    joins, heights = ward_links(graph.space.subset(basins.peaks), borders.inside[:, ROWS], island, graph.search, runner)
    return Survey(basins, borders, graph.dimension, np.vstack([links, joins]), measures, LIMIT + heights)


def judge(found: Survey, rule: Rule, runner: Runner) -> Tree:
    """The links that the evidence breaks become the strongest. On either side of that, large groups go first."""
    merges, rows = found.measures, found.borders.inside[:, ROWS].copy()
    judged = runner.blocks(lambda start, stop: _evidence(rule, merges[start:stop]), len(merges))
    evidence = np.concatenate([*judged, found.apart]).clip(-LIMIT, LIMIT)
    children, apart = branches(found.links, len(rows)), np.arange(len(evidence)) >= len(merges)
    smaller = smaller_sides(children, rows)
    allowed, side = apart | (smaller >= FEWEST_ROWS), np.full(len(evidence), -1.0)
    broken = strongest(children, evidence, allowed, len(evidence), 0.0)[0]
    side[broken] = 1
    priority = evidence + _SIZE_PREFERENCE * np.log(smaller * (len(broken) + 1) / rows.sum())
    signed = side * np.logaddexp(0, side * priority).clip(1e-6, LIMIT - 1)
    signed[apart] = untied(found.apart)
    falling, pooled = strongest(children, signed, allowed, len(evidence), -np.inf)
    order = np.append(np.flatnonzero(~allowed), falling[::-1])
    strengths = np.append(np.full(len(order) - len(falling), -LIMIT), pooled[::-1])
    return Tree(found.links[order], untied(strengths), rows, found.basins.of_row)


def _evidence(rule: Rule, merges: np.ndarray) -> np.ndarray:
    """The rule knows only random samples. Between evenly spaced rows, nothing but a neck is evidence."""
    small, large, neck = (merges[:, NAMES.index(name)] for name in ("spread small", "spread large", "count neck"))
    return np.where((np.maximum(small, large) < _EVEN_SPREAD) & (neck < _FAINT_NECK), -LIMIT, rule(merges))


def smooth(tree: Tree, graph: Graph, found: Survey, runner: Runner) -> tuple[Tree, np.ndarray]:
    """The tree with the borders of its clusters smoothed, and each leaf's cluster."""
    cluster = components(tree.links, tree.strengths < 0, len(tree.rows))
    with runner.until(0.7):
        leaf = vote(tree.leaf, cluster, found.borders.ends, graph.neighbours, found.basins.ties, runner)
    return tree._replace(leaf=leaf, rows=np.bincount(leaf, minlength=len(cluster)) * 1.0), cluster


def with_piles(tree: Tree, graph: Graph, cluster: np.ndarray, runner: Runner) -> tuple[Tree, np.ndarray]:
    """A pile is a row with many copies that would be noise without them. Each becomes an island. Also the piles."""
    weights = graph.weights
    if weights.max() < _PILE_COPIES * weights.min():
        return tree, np.empty(0, np.int64)
    lonely = flag_noise(replace(graph, weights=np.ones(len(graph))), cluster[tree.leaf], runner)
    piles = np.flatnonzero(lonely & (weights >= _PILE_COPIES * np.median(weights)))
    leaf, own = tree.leaf.copy(), len(tree.rows) + np.arange(len(piles), dtype=np.int32)
    links = np.vstack([tree.links, np.column_stack([own, leaf[piles]])])
    leaf[piles] = own
    strengths = np.append(tree.strengths, tree.strengths.max(initial=LIMIT + 1) + 1e-6 * np.arange(1, len(piles) + 1))
    left = np.bincount(leaf, minlength=len(links) + 1)[: len(tree.rows)]
    rows = np.append(np.minimum(tree.rows, left), np.full(len(piles), FEWEST_ROWS))
    return Tree(links, strengths, rows, leaf), piles


def refine(found: Survey, graph: Graph, evidence: Rule, runner: Runner) -> tuple[Tree, np.ndarray]:
    """The finished tree, and each row's log density."""
    tree, cluster = smooth(judge(found, evidence, runner), graph, found, runner)
    tree, piles = with_piles(tree, graph, cluster, runner)
    density = found.basins.own_density.copy()
    density[piles] = density.max()
    return tree, density
