"""Pick the constants of the community view on real sets, and score each group with a pick that never saw it."""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from peakline_engine import Runner, one_blas_thread
from peakline_engine.methods.auto.communities.choice import TUNING, Tuning, best_communities, find_pieces
from peakline_engine.methods.auto.communities.network import network_of
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.density.tree import density_tree
from peakline_engine.methods.auto.silhouette import PLAIN_SILHOUETTE, silhouette
from peakline_engine.methods.auto.views import MANY_DIMENSIONS
from peakline_engine.methods.shared.density import log_density
from training import sets
from training.examples import graph_of

GROUPS = ("text", "features", "embeddings", "background", "records", "tables")
LOWEST, HIGHEST = Tuning(3, 4, 0, 0, -1, -0.2, 0.3, 7), Tuning(9, 14, 1.2, 3, 3, 0.7, 0.55, 16)
DRAWS, DRAWN_SHARE = 2, 0.95
STEADINESS = 0.3  # what the agreement between draws counts beside the score
BEST_SHARE = 0.08  # of the trials, whose mean is the pick; the best alone would follow the noise
ONE_THREAD = Runner(1)


def labeller(data: sets.Labelled) -> Callable[[Tuning], np.ndarray]:
    """The rows' clusters before anything is known of noise. What no constant changes is found once."""
    point_of, graph = graph_of(data, ONE_THREAD)
    labels = own_labels(density_tree(graph, log_density(graph, ONE_THREAD), np.inf, ONE_THREAD)[0])
    score, network = silhouette(graph.space, labels, ONE_THREAD), network_of(graph, ONE_THREAD)
    if graph.dimension <= MANY_DIMENSIONS or score >= PLAIN_SILHOUETTE:
        return lambda tuning: labels[point_of]
    pieces = cache(partial(find_pieces, network, None))
    return lambda tuning: best_communities(graph, network, pieces, labels, score, ONE_THREAD, tuning)[point_of]


def judge(data: sets.Labelled) -> Callable[[Tuning], tuple[float, float]]:
    """The mean score on all rows and on some draws of them, and how well the draws' clusters agree with all rows'."""
    rows = len(data.points)
    draws = [np.random.default_rng(seed).permutation(rows)[: int(DRAWN_SHARE * rows)] for seed in range(DRAWS)]
    parts = [data, *map(data.subset, draws)]
    labellers = [labeller(part) for part in parts]

    def scores(tuning: Tuning) -> tuple[float, float]:
        found = [label(tuning) for label in labellers]
        steadiness = [sets.agreement(found[0][draw], labels) for draw, labels in zip(draws, found[1:], strict=True)]
        return np.mean(list(map(sets.score, parts, found))), np.mean(steadiness)

    return scores


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.communities", description=__doc__)
    parser.add_argument("folder", type=Path, help=f"with GROUP/NAME.npz for the groups {', '.join(GROUPS)}")
    parser.add_argument("--trials", type=int, default=150)
    arguments = parser.parse_args()
    judges = {group: [judge(data) for data in sets.in_folder(arguments.folder, group)] for group in GROUPS}

    def scores(group: str, tuning: Tuning) -> np.ndarray:
        return np.mean([one(tuning) for one in judges[group]], axis=0)

    trials = np.random.default_rng(0).uniform(LOWEST, HIGHEST, (arguments.trials, len(TUNING)))
    worth = {group: [scores(group, Tuning(*trial)) @ [1, STEADINESS] for trial in trials] for group in GROUPS}

    def pick(groups: set[str]) -> Tuning:
        order = np.argsort(-np.sum([worth[group] for group in groups], axis=0))
        return Tuning(*trials[order[: 1 + int(BEST_SHARE * len(trials))]].mean(axis=0).round(2).tolist())

    print(picked := pick(set(GROUPS)))
    for group in GROUPS:
        tunings = {"shipped": TUNING, "picked": picked, "left out": pick(set(GROUPS) - {group})}
        print(group, *(f"{name} {scores(group, tuning).round(3)}" for name, tuning in tunings.items()), sep="  ")


if __name__ == "__main__":
    with one_blas_thread:
        main()
