"""Fits the rule that sets each cluster's limit of noise, so that the fewest rows are flagged or spared wrongly."""

from typing import NamedTuple

import numpy as np

from peakline_engine.methods.shared.rule import Rule
from peakline_engine.methods.shared.spread import NAMES, measure_clusters, spread_of
from training.ascent import Plan, ascend, with_hidden_units
from training.examples import Surveyed

PLAN = Plan(hidden_units=32, steps=1600, rate=0.02, decay=1e-5, blur=0.02)
_MISSED = 1.5  # the cost of a noise row that is spared, where a member that is flagged costs 1
_LIMITS = np.arange(-2.5, 3.6, 0.04)


class Example(NamedTuple):
    measures: np.ndarray
    slopes: np.ndarray  # for each cluster, the objective's slope at each of the limits


def example(found: Surveyed, labels: np.ndarray) -> Example:
    data, point_of = found.data, found.point_of
    density = found.survey.basins.own_density
    drops, measures = measure_clusters(density, found.survey.dimension, labels, spread_of(density, labels))
    shape, truth = (labels.max() + 1, len(_LIMITS)), data.references[0] < 0
    cells = (labels * len(_LIMITS) + np.searchsorted(_LIMITS[:-1], np.arcsinh(drops)))[point_of]
    noise, members = (np.bincount(cells, rows, np.prod(shape)).reshape(shape) for rows in (truth, ~truth))
    if data.ground_may_be_cluster:  # then a ground that was found whole is no fault
        ground = noise.sum(1) > 6 * members.sum(1)
        if noise[ground].sum() > 0.85 * noise.sum():
            members[ground], noise[ground] = members[ground] + noise[ground], 0
    noise *= max(_MISSED, 0.01 * len(truth) / max(1, noise.sum()))  # a few outliers count as much as 1% of the rows
    pure = truth.mean() < 0.005  # then flags are plainly wrong, and count as much in a small cluster
    members *= 1 + pure * 0.5 * len(truth) / len(members) / np.maximum(members.sum(1, keepdims=True), 30)
    flagged = 1 / (1 + np.exp(-10 * (_LIMITS[:, None] - _LIMITS)))
    # The powers let hopeless rows fade.
    slopes = members @ ((1 - flagged) ** 0.2 * flagged) - noise @ (flagged**0.2 * (1 - flagged))
    return Example(measures, np.float32(slopes / len(truth)))


def train(examples: list[Example], weights: np.ndarray, plan: Plan = PLAN) -> Rule:
    names = list(NAMES)
    table = np.vstack([one.measures for one in examples])
    slopes = np.vstack([one.slopes * weight for one, weight in zip(examples, weights, strict=True)])
    start = Rule(names, -np.inf, np.inf, np.zeros((len(names), 1)), np.array([1.5]), np.ones(1))

    def slopes_at(limits: np.ndarray) -> np.ndarray:
        return slopes[np.arange(len(slopes)), np.searchsorted(_LIMITS[:-1], limits)]

    return ascend(with_hidden_units(start, table, plan), table, slopes_at, plan)
