"""Turns labelled sets into what the rule is fitted on: each merge's measures, and what breaking it would do."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto import Auto
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.density.basins import find_basins
from peakline_engine.methods.auto.density.measures import NAMES
from peakline_engine.methods.auto.density.pooling import strongest
from peakline_engine.methods.auto.density.tree import Survey, judge, refine, smooth, survey
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, branches, totals
from peakline_engine.methods.base import Partition
from peakline_engine.methods.shared.density import log_density
from peakline_engine.methods.shared.noise import sparseness
from peakline_engine.methods.shared.rule import Rule
from peakline_engine.neighbours.graph import Graph
from peakline_engine.pipeline import fit
from peakline_engine.runtime.runner import Runner
from training.sets import Labelled, score

_NOISE_WEIGHT = 0.3  # noise rows count with their nearest cluster, so that a cluster made of them is a small fault


class Surveyed(NamedTuple):
    data: Labelled
    point_of: np.ndarray
    graph: Graph
    survey: Survey

    def labels(self, evidence: Rule, runner: Runner) -> np.ndarray:
        """Of the distinct rows, before anything is known of noise."""
        tree, cluster = smooth(judge(self.survey, evidence, runner), self.graph, self.survey, runner)
        return cluster[tree.leaf]

    def score(self, evidence: Rule, noise: Rule, runner: Runner) -> float:
        tree, density = refine(self.survey, self.graph, evidence, runner)
        labels = own_labels(tree)
        flagged = sparseness(density, self.graph.dimension, labels, noise) > 0
        return score(self.data, np.where(flagged, -1, labels)[self.point_of])


class Example(NamedTuple):
    """The links that may break, each after those under it."""

    sides: np.ndarray  # the links next under each, or -1
    names: list[str]
    measures: np.ndarray  # NaN for links between islands, which always break
    alike: np.ndarray  # pairs of rows with the same reference label that each link joins
    pairs: np.ndarray  # all pairs that it joins
    all_alike: float
    all_pairs: float
    best: np.ndarray  # the links that the best cut breaks
    best_score: float


def graph_of(data: Labelled, runner: Runner) -> tuple[np.ndarray, Graph]:
    graphs = []

    class KeepGraph(Auto):
        def fit(self, graph: Graph, runner: Runner) -> Partition:
            graphs.append(graph)
            return Partition(np.zeros(len(graph), int), np.zeros(len(graph), bool), confidence=np.ones(len(graph)))

    return fit(data.points, KeepGraph(), runner).points.point_of, graphs[0]


def surveyed(data: Labelled, order: dict[str, np.ndarray], runner: Runner) -> Surveyed:
    point_of, graph = graph_of(data, runner)
    return Surveyed(
        data,
        point_of,
        graph,
        survey(graph, find_basins(graph, log_density(graph, runner), np.inf, runner), order, runner),
    )


def example(found: Surveyed) -> Example:
    """Against the finest reference that the hierarchy can match about as well as any."""
    links, merges = found.survey.links, found.survey.measures
    children, basin = branches(links, len(links) + 1), found.survey.basins.of_row
    cuts = [
        best_cut(children, *census(found.data.points, labels, basin, found.point_of))
        for labels in found.data.references
    ]
    enough = max(one.best_score for one in cuts) - 0.05
    one = min((one for one in cuts if one.best_score >= enough), key=lambda one: one.all_alike / one.all_pairs)
    measures = np.vstack([merges, np.full((len(links) - len(merges), merges.shape[1]), np.nan, np.float32)])
    return only(one._replace(names=list(NAMES), measures=measures), one.pairs > 0)


def census(
    points: np.ndarray, reference: np.ndarray, basin: np.ndarray, point_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of each basin, and for each label its rows in each basin."""
    labels, noise, rows = reference.copy(), reference < 0, np.bincount(basin) * 1.0
    if noise.any():
        labels[noise] = labels[~noise][KDTree(points[~noise]).query(points[noise])[1]]
    cells, weights = labels * len(rows) + basin[point_of], np.where(noise, _NOISE_WEIGHT, 1)
    return rows, np.bincount(cells, weights, (labels.max() + 1) * len(rows)).reshape(-1, len(rows))


def best_cut(children: np.ndarray, rows: np.ndarray, by_label: np.ndarray) -> Example:
    """An example without measures, in which links that may not break join no pairs."""
    shares = np.column_stack([totals(children, label) for label in by_label])
    a, b, total = shares[children[:, 0]], shares[children[:, 1]], by_label.sum()
    allowed = totals(children, rows)[children].min(1) >= FEWEST_ROWS
    alike, pairs = 2 * (a * b).sum(1), 2 * a.sum(1) * b.sum(1) * allowed
    all_alike, all_pairs, best_score = (by_label.sum(1) ** 2).sum() - total, total**2 - total, 0.8
    for _ in range(3):  # near a given score, the index is linear in the two counts of pairs
        worth = min(0.999, best_score / 2 + all_alike / all_pairs * (1 - best_score)) * (len(by_label) > 1)
        best = np.zeros(len(children), bool)
        best[strongest(children, worth * pairs - alike, allowed, len(children), 0.0)[0]] = True
        best_score = rand_index(alike[best].sum(), pairs[best].sum(), all_alike, all_pairs)
    return Example(children - len(rows), [], np.empty(0), alike, pairs, all_alike, all_pairs, best, best_score)


def only(one: Example, links: np.ndarray) -> Example:
    """The example with just these links. Under each stand the nearest of them."""
    kept = {name: getattr(one, name)[links] for name in ("measures", "alike", "pairs", "best")}
    return one._replace(sides=_renumber(one.sides, links), **kept)


@kernel
def _renumber(sides: np.ndarray, kept: np.ndarray) -> np.ndarray:
    number, new, count = np.full(len(sides) + 1, -1), np.empty_like(sides), 0
    for link in range(len(sides)):
        a, b = number[max(sides[link, 0], -1)], number[max(sides[link, 1], -1)]
        number[link] = max(a, b)
        if kept[link]:
            new[count, 0], new[count, 1], number[link], count = a, b, count, count + 1
    return new[:count]


@kernel
def rand_index(lost_alike: float, lost_pairs: float, all_alike: float, all_pairs: float) -> float:
    """The score of a cut that parts so many alike pairs, and so many pairs in all."""
    together = all_pairs - lost_pairs
    if all_alike > 0.9999 * all_pairs:
        return together / all_pairs
    expected = all_alike * together / all_pairs
    return (all_alike - lost_alike - expected) / ((all_alike + together) / 2 - expected)
