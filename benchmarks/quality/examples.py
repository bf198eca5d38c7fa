"""Turns labelled sets into what the rule is fitted on: each merge's measures, and what breaking it would do."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from benchmarks.quality.sets import Labelled, score
from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.methods.auto import Auto
from peakline_engine.methods.auto.cutting import prune
from peakline_engine.methods.auto.evidence import Rule
from peakline_engine.methods.auto.growing import Survey, grow, survey
from peakline_engine.methods.auto.profiles import FEWEST_ROWS
from peakline_engine.methods.auto.tree import branches
from peakline_engine.methods.base import Partition
from peakline_engine.pipeline import fit
from peakline_engine.runner import Runner

_NOISE_WEIGHT = 0.3  # noise rows count with their nearest cluster, so that a cluster made of them is a small fault


class Surveyed(NamedTuple):
    data: Labelled
    point_of: np.ndarray
    graph: Graph
    survey: Survey

    def score(self, rule: Rule, runner: Runner) -> float:
        found = Auto().cut(grow(self.graph, self.survey, rule, runner)._asdict(), self.graph.weights)
        return score(self.data, np.where(found.noise, -1, found.labels)[self.point_of])


class Example(NamedTuple):
    children: np.ndarray
    measures: np.ndarray  # NaN for links that the rule does not decide
    joined: np.ndarray  # links between groups that no tie links, which always break
    alike: np.ndarray  # pairs of rows with the same reference label that each link joins
    pairs: np.ndarray  # all pairs that it joins
    all_alike: float
    all_pairs: float
    best: np.ndarray  # the links that the best cut breaks
    best_score: float


def surveyed(data: Labelled, runner: Runner) -> Surveyed:
    graphs = []

    class KeepGraph(Auto):
        def fit(self, graph: Graph, runner: Runner) -> Partition:
            graphs.append(graph)
            return Partition(np.zeros(len(graph), int), np.zeros(len(graph), bool))

    point_of = fit(data.points, KeepGraph(), runner).points.point_of
    return Surveyed(data, point_of, graphs[0], survey(graphs[0], np.inf, runner))


def example(found: Surveyed) -> Example:
    """Against the reference that the hierarchy can match best."""
    return max((_example(found, labels) for labels in found.data.references), key=lambda one: one.best_score)


def _example(found: Surveyed, reference: np.ndarray) -> Example:
    points, links, noise = found.data.points, found.survey.links, reference < 0
    basin, labels, weights = found.survey.basin[found.point_of], reference.copy(), np.where(noise, _NOISE_WEIGHT, 1)
    if noise.any():
        labels[noise] = labels[~noise][KDTree(points[~noise]).query(points[noise])[1]]
    children, sizes = branches(links, np.bincount(found.survey.basin).astype(float))
    shares = np.zeros((len(sizes), labels.max() + 1))
    np.add.at(shares, (basin, labels), weights)
    for link, (a, b) in enumerate(children):
        shares[len(links) + 1 + link] = shares[a] + shares[b]
    a, b = shares[children[:, 0]], shares[children[:, 1]]
    allowed = sizes[children[:, 0]] >= FEWEST_ROWS
    alike, pairs = 2 * (a * b).sum(1) * allowed, 2 * a.sum(1) * b.sum(1) * allowed
    total = shares[-1].sum()
    all_alike, all_pairs = (shares[-1] ** 2).sum() - total, total**2 - total

    best_score, chance = 0.8, all_alike / all_pairs
    for _ in range(3):  # near a given score, the index is linear in the two counts of pairs
        worth = min(0.999, best_score / 2 + chance * (1 - best_score)) if np.ptp(labels) else 0
        best = prune(children, worth * pairs - alike, allowed, 0.0)
        best_score = rand_index(alike[best].sum(), pairs[best].sum(), all_alike, all_pairs)
    merges = found.survey.measures
    measures = np.vstack([merges, np.full((len(links) - len(merges), merges.shape[1]), np.nan, np.float32)])
    joined = np.arange(len(links)) >= len(merges)
    return Example(children, measures, joined, alike, pairs, all_alike, all_pairs, best, best_score)


@kernel
def rand_index(lost_alike: float, lost_pairs: float, all_alike: float, all_pairs: float) -> float:
    """The score of a cut that parts so many alike pairs, and so many pairs in all."""
    together = all_pairs - lost_pairs
    if all_alike > 0.9999 * all_pairs:
        return together / all_pairs
    expected = all_alike * together / all_pairs
    return (all_alike - lost_alike - expected) / ((all_alike + together) / 2 - expected)
