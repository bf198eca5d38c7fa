"""Fits the weights by which groups merge, so that the hierarchy holds the best possible cut."""

import numpy as np

from peakline_engine.methods.auto.merging import merge
from peakline_engine.runtime.runner import Runner
from training.examples import Surveyed, best_cut, census

START = np.array([[1.0, 1, 0, 0, 0, 0, 0, 0], [0.0] * 8])  # the valley and the neck alone
_STEPS = np.array([0.3, 0.3, 0.15, 0.15, 1, 3, 0.15, 0.08]) * [[1], [1.5]]
_GENERATIONS, _TRIALS, _SETS_PER_GENERATION = 40, 16, 200


def named(weights: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("always", "over dimension"), weights, strict=True))


def train(sets: list[Surveyed]) -> dict[str, np.ndarray]:
    """An evolution strategy, since no gradient leads through the order of merges."""
    random, weights = np.random.default_rng(0), START.copy()
    counts = [
        census(data.points, data.references[0], found.basins.of_row, point_of) for data, point_of, _, found in sets
    ]
    for generation in range(_GENERATIONS):
        chosen = random.choice(len(sets), _SETS_PER_GENERATION, replace=False)
        moves = random.normal(size=(_TRIALS // 2, *START.shape)) * _STEPS * (1.3 - generation / _GENERATIONS)
        trials = weights + np.concatenate([moves, -moves])
        scores = [sum(_best_score(sets[i], *counts[i], trial) for i in chosen) for trial in trials]
        weights = trials[np.argsort(scores)[-_TRIALS // 4 :]].mean(0)
    return named(np.float32(weights.round(3)))


def _best_score(found: Surveyed, rows: np.ndarray, by_label: np.ndarray, weights: np.ndarray) -> float:
    children = merge(found.survey.borders, np.float32(weights[0] + weights[1] / found.survey.dimension), Runner(1))
    groups = np.setdiff1d(np.arange(len(rows) + len(children)), children)  # the islands, joined here in any order
    joined = np.r_[groups[:1], len(rows) + len(children) + np.arange(len(groups) - 2)][: len(groups) - 1]
    return best_cut(np.vstack([children, np.column_stack([groups[1:], joined])]), rows, by_label).best_score
