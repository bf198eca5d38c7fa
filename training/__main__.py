"""Fit every constant of the engine, and score the result on data that did not choose it."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from peakline_engine import Runner, one_blas_thread
from peakline_engine.methods.shared.rule import Rule
from training import evidence, noise, order, sets
from training.ascent import mean_of
from training.examples import Example, Surveyed, example, surveyed
from training.sets import Labelled


class Effort(NamedTuple):
    seeds: int
    sets_per_kind: int  # for each seed
    generations: int  # of the merge order
    restarts: int  # fits of a rule that are averaged


EFFORTS = {"tiny": Effort(1, 2, 2, 1), "small": Effort(2, 12, 10, 2), "full": Effort(6, 24, 40, 4)}
UNUSED_SEED = 101
SUBSET_SHARES = {
    "shapes": (0.4, 0.5, 0.5, 0.5, 0.5, 0.5, 0.6, 0.7, 0.8, 0.9),
    "tables": (0.6, 0.8),
    "embeddings": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
}
# What each group of sets counts in the fit of each rule.
EVIDENCE_SHARES = {"shapes": 0.12, "tables": 0.05, "embeddings": 0.08, "generated": 0.75}
NOISE_SHARES = {"shapes": 0.12, "tables": 0.05, "embeddings": 0.03, "generated": 0.8}
ONE_THREAD = Runner(1)


def subsets(data: Labelled) -> Iterator[Labelled]:
    """Random rows of a public set; of an embedding, random classes."""
    random, rows = np.random.default_rng(len(data.points)), len(data.points)
    for share in SUBSET_SHARES[data.group]:
        chosen = random.random(rows) < share * min(1, 50_000 / rows)
        if data.group == "embeddings":
            classes = random.permutation(np.unique(data.references[0]))
            chosen = np.isin(data.references[0], classes[: int(share * len(classes))])
            chosen &= random.random(rows) < random.uniform(0.5, 1.2)
        yield data.subset(chosen)


def set_weights(members: list[tuple[str, float]], shares: dict[str, float]) -> np.ndarray:
    """Each set's part of its group's share, from its group and its weight within it."""
    totals = Counter()
    for group, weight in members:
        totals[group] += weight
    return np.array([shares[group] * weight / totals[group] for group, weight in members])


def fit_order(effort: Effort) -> dict[str, np.ndarray]:
    """On small generated sets that the simplest order gets wrong. No public set has a say."""
    drawn = (data for seed in range(min(effort.seeds, 2)) for data in sets.generated(seed, effort.sets_per_kind))
    found = (surveyed(data, order.named(order.START), ONE_THREAD) for data in drawn if len(data.points) <= 6000)
    return order.train([one for one in found if example(one).best_score < 0.995], effort.generations)


def fit_rules(pairs: list[tuple[Surveyed, Example]], effort: Effort, runner: Runner) -> tuple[Rule, Rule]:
    """The rules of evidence and of noise."""
    found, examples = zip(*(pair for pair in pairs if len(pair[1].best)), strict=True)
    weights = set_weights([(one.data.group, one.data.evidence_weight) for one in found], EVIDENCE_SHARES)
    plans = [evidence.PLAN._replace(seed=seed) for seed in range(effort.restarts)]
    rule = mean_of(runner.map(lambda plan: evidence.train(examples, weights, plan), plans))
    flags = [noise.example(one, one.labels(rule, ONE_THREAD)) for one in found]
    weights = set_weights([(one.data.group, one.data.noise_weight) for one in found], NOISE_SHARES)
    plans = [noise.PLAN._replace(seed=seed) for seed in range(min(effort.restarts, 2))]
    return rule, mean_of(runner.map(lambda plan: noise.train(flags, weights, plan), plans))


def lines_of(rule: Rule) -> dict[str, np.ndarray]:
    lines = dict(zip(rule.names, np.column_stack([rule.low, rule.high, rule.weights]), strict=True))
    return lines | {"offsets": rule.offsets, "signs": rule.signs}


def write(path: Path, lines: dict[str, np.ndarray]) -> None:
    text = ",\n".join(f'  "{key}": {json.dumps(row.astype(float).round(4).tolist())}' for key, row in lines.items())
    path.write_text(f"{{\n{text}\n}}\n")


def print_means(title: str, scores: Iterable[tuple[str, float]]) -> None:
    groups = defaultdict(list)
    for group, value in scores:
        groups[group].append(value)
    print(f"{title}:", ", ".join(f"{group} {np.mean(values):.3f}" for group, values in groups.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("output", type=Path, help="the folder to write the constants into")
    parser.add_argument("--effort", choices=EFFORTS, default="full")
    parser.add_argument("--public", type=Path, help="a folder with the sets of public_sets.csv, to fit on those too")
    arguments, runner = parser.parse_args(), Runner()
    effort, given = EFFORTS[arguments.effort], list(sets.public(arguments.public)) if arguments.public else []
    arguments.output.mkdir(parents=True, exist_ok=True)

    merging = fit_order(effort)
    public = [surveyed(data, merging, ONE_THREAD) for data in given]
    others = [subset for data in given for subset in subsets(data)]
    others += [data for seed in range(effort.seeds) for data in sets.generated(seed, effort.sets_per_kind)]
    found = public * 3 + runner.map(lambda data: surveyed(data, merging, Runner(1)), others)
    pairs = [(one, example(one)) for one in found]
    rules = fit_rules(pairs, effort, runner)
    for name, lines in {"order": merging, "evidence": lines_of(rules[0]), "noise": lines_of(rules[1])}.items():
        write(arguments.output / f"{name}.json", lines)

    unseen = (surveyed(data, merging, ONE_THREAD) for data in sets.generated(UNUSED_SEED, effort.sets_per_kind))
    print_means("Unused seed", ((one.data.name, one.score(*rules, ONE_THREAD)) for one in unseen))
    if public:
        print_means("Fitted on", ((one.data.group, one.score(*rules, ONE_THREAD)) for one in public))
        without = {
            fold: fit_rules([pair for pair in pairs if pair[0].data.fold != fold], effort, runner)
            for fold in {data.fold for data in given}
        }
        scores = [(one.data, one.score(*without[one.data.fold], ONE_THREAD)) for one in public]
        print_means("Fold left out", ((data.group, value) for data, value in scores))
        print_means("Of these, under 0.8", ((data.name, value) for data, value in scores if value < 0.8))


if __name__ == "__main__":
    with one_blas_thread:
        main()
