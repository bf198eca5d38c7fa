"""Fits the weights by which groups merge, so that the hierarchy holds the best possible cut."""

import numpy as np

from peakline_engine.methods.auto.density.merging import MergeWeights, merge, merge_weights
from peakline_engine.runtime.runner import Runner
from training.examples import Surveyed, best_cut, census

# The first row always counts, and the second is divided by the dimension.
_NOTHING = MergeWeights(**dict.fromkeys(MergeWeights._fields, 0.0))
START = np.array([_NOTHING._replace(valley=1, neck=1), _NOTHING])
_STEPS = np.outer(
    [1, 1.5],
    MergeWeights(
        valley=0.3, neck=0.3, isolation=0.15, step=0.15, few_ties=1, few_rows=3, smaller_rows=0.15, larger_rows=0.08
    ),
)
_TRIALS, _SETS_PER_GENERATION = 16, 200


def named(weights: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(MergeWeights._fields, weights.T.astype(np.float32), strict=True))


def train(sets: list[Surveyed], generations: int) -> dict[str, np.ndarray]:
    """An evolution strategy, since no gradient leads through the order of merges."""
    random, weights = np.random.default_rng(0), START.copy()
    counts = [
        census(data.points, data.references[0], found.basins.of_row, point_of) for data, point_of, _, found in sets
    ]
    for generation in range(generations):
        chosen = random.choice(len(sets), min(_SETS_PER_GENERATION, len(sets)), replace=False)
        moves = random.normal(size=(_TRIALS // 2, *START.shape)) * _STEPS * (1.3 - generation / generations)
        trials = weights + np.concatenate([moves, -moves])
        scores = [sum(_best_score(sets[i], *counts[i], trial) for i in chosen) for trial in trials]
        weights = trials[np.argsort(scores)[-_TRIALS // 4 :]].mean(0)
    return named(weights.round(3))


def _best_score(found: Surveyed, rows: np.ndarray, by_label: np.ndarray, weights: np.ndarray) -> float:
    children = merge(found.survey.borders, merge_weights(named(weights), found.survey.dimension), Runner(1))
    groups = np.setdiff1d(np.arange(len(rows) + len(children)), children)  # the islands, joined here in any order
    joined = np.r_[groups[:1], len(rows) + len(children) + np.arange(len(groups) - 2)][: len(groups) - 1]
    return best_cut(np.vstack([children, np.column_stack([groups[1:], joined])]), rows, by_label).best_score
