"""Pick the constants of the community view on real sets, and score each group with a pick that never saw it."""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from peakline_engine import Runner, one_blas_thread
from peakline_engine.methods.auto.communities.choice import TUNING, Tuning, communities_at, find_candidates, find_pieces
from peakline_engine.methods.auto.communities.network import network_of
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.density.tree import density_tree
from peakline_engine.methods.auto.silhouette import PLAIN_SILHOUETTE, silhouette
from peakline_engine.methods.auto.views import MANY_DIMENSIONS
from peakline_engine.methods.shared.density import log_density
from training import sets
from training.examples import graph_of

GROUPS = ("text", "features", "embeddings", "background", "records", "tables")
LOWEST, HIGHEST = Tuning(1, 2, 0, 0, -3, -0.4), Tuning(14, 26, 1.5, 4, 3, 1)
DRAWN_SHARES = (1, 0.95, 0.95)
BEST_SHARE = 0.01  # of the trials, whose mean is the pick; the best alone would follow the noise
STEPS_PER_DOUBLING, STEPS_OF_SAY = 4, 6  # trials that agree this closely share their clusters
ONE_THREAD = Runner(1)


def judge(data: sets.Labelled) -> Callable[[Tuning], float]:
    """The score of the rows' clusters before anything is known of noise. What no constant changes is found once."""
    point_of, graph = graph_of(data, ONE_THREAD)
    labels = own_labels(density_tree(graph, log_density(graph, ONE_THREAD), np.inf, ONE_THREAD)[0])
    own, network = silhouette(graph.space, labels, ONE_THREAD), network_of(graph, ONE_THREAD)
    pieces, as_it_is = cache(partial(find_pieces, network, None)), sets.score(data, labels[point_of])
    contested = graph.dimension > MANY_DIMENSIONS and own < PLAIN_SILHOUETTE
    if not (contested and (candidates := find_candidates(graph, network, pieces(0), labels, own, ONE_THREAD))):
        return lambda tuning: as_it_is

    @cache
    def score_at(step: int, say_step: int) -> float:
        resolution, say = 2 ** (step / STEPS_PER_DOUBLING), say_step / STEPS_OF_SAY
        return sets.score(data, communities_at(network, pieces, labels, resolution, say, ONE_THREAD)[point_of])

    def score(tuning: Tuning) -> float:
        resolution, say = candidates.weighed(graph, tuning)
        return score_at(round(np.log2(resolution) * STEPS_PER_DOUBLING), round(say * STEPS_OF_SAY))

    return score


def draws(data: sets.Labelled) -> list[sets.Labelled]:
    generator, rows = np.random.default_rng(0), len(data.points)
    return [data.subset(generator.permutation(rows)[: int(share * rows)]) for share in DRAWN_SHARES]


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.communities", description=__doc__)
    parser.add_argument("folder", type=Path, help=f"with GROUP/NAME.npz for the groups {', '.join(GROUPS)}")
    parser.add_argument("--trials", type=int, default=4000)
    arguments = parser.parse_args()
    judges = {
        group: [judge(draw) for data in sets.in_folder(arguments.folder, group) for draw in draws(data)]
        for group in GROUPS
    }

    def score(group: str, tuning: Tuning) -> float:
        return float(np.mean([one(tuning) for one in judges[group]]))

    trials = np.random.default_rng(0).uniform(LOWEST, HIGHEST, (arguments.trials, len(TUNING)))
    scores = {group: [score(group, Tuning(*trial)) for trial in trials] for group in GROUPS}

    def pick(groups: set[str]) -> Tuning:
        order = np.argsort(-np.sum([scores[group] for group in groups], axis=0))
        return Tuning(*trials[order[: 1 + int(BEST_SHARE * len(trials))]].mean(axis=0).round(2).tolist())

    print(picked := pick(set(GROUPS)))
    for group in GROUPS:
        tunings = {"shipped": TUNING, "picked": picked, "left out": (without := pick(set(GROUPS) - {group}))}
        print(group, *(f"{name} {score(group, tuning):.3f}" for name, tuning in tunings.items()), without, sep="  ")


if __name__ == "__main__":
    with one_blas_thread:
        main()
