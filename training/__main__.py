"""Fit all of auto's constants, and score them on data that did not choose them.

python -m benchmarks.quality.fit BATTERY [--write]
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from peakline_engine.methods.shared.rule import Rule
from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.runner import Runner
from training import evidence, noise, order, sets
from training.ascent import mean_of
from training.examples import Surveyed, example, surveyed
from training.sets import Labelled

SEEDS, UNUSED_SEED, RESTARTS = range(6), 101, 4
FAMILIES = ("fcps", "graves", "other", "sipu", "wut")
PART_SHARES = {
    "shapes": (0.4, 0.5, 0.5, 0.5, 0.5, 0.5, 0.6, 0.7, 0.8, 0.9),
    "tables": (0.6, 0.8),
    "embeddings": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
}
# What each group counts, and within its group each kind that counts other than 1.
EVIDENCE_WEIGHTS = {"shapes": 0.12, "tables": 0.05, "embeddings": 0.08, "generated": 0.3, "own": 0.45, "lumpy": 0.3}
EVIDENCE_WEIGHTS |= {"vast": 4, "crowds": 2, "sprawl": 2, "whole": 2, "single": 1.5, "handfuls": 2}
NOISE_WEIGHTS = {
    "shapes": 0.12,
    "tables": 0.05,
    "embeddings": 0.03,
    "generated": 0.2,
    "own": 0.6,
    "inlaid": 3,
    "solids": 3,
    "clouds": 3,
    "contrasts": 3,
    "sprawl": 10,
}
ALONE = Runner(1)


def parts(data: Labelled) -> Iterator[Labelled]:
    """Random rows of a public set; of an embedding, random classes."""
    random, rows = np.random.default_rng(len(data.points)), len(data.points)
    for share in PART_SHARES[data.group]:
        chosen = random.random(rows) < share * min(1, 50_000 / rows)
        if data.group == "embeddings":
            classes = random.permutation(np.unique(data.references[0]))
            chosen = np.isin(data.references[0], classes[: int(share * len(classes))])
            chosen &= random.random(rows) < random.uniform(0.5, 1.2)
        yield data.part(chosen)


def family(data: Labelled) -> str:
    """A shape's family. Tables and embeddings are left out with one of these, related sets together."""
    if data.group == "shapes":
        return data.name.split("_")[0]
    if data.group == "embeddings":
        return "wut" if data.name.startswith("banking") else "sipu"
    return {"other": "other", "uci": ("fcps", "graves")[len(data.name) % 2]}.get(data.name.split("_")[0], "")


def shares(used: list[Labelled], weights: dict[str, float]) -> np.ndarray:
    totals = Counter()
    for data in used:
        totals[data.group] += weights.get(data.name, 1)
    return np.array([weights[data.group] * weights.get(data.name, 1) / totals[data.group] for data in used])


def fit_order(battery: Path) -> dict[str, np.ndarray]:
    """On small generated sets that the simplest order gets wrong. No public set has a say."""
    small = (data for seed in SEEDS[:2] for data in sets.generated(battery, seed) if len(data.points) <= 6000)
    found = (surveyed(data, order.named(np.float32(order.START)), ALONE) for data in small)
    return order.train([one for one in found if example(one).best_score < 0.995])


def fit_rules(found: list[Surveyed], examples: list, left_out: str | None, runner: Runner) -> tuple[Rule, Rule]:
    pairs = [pair for pair in zip(found, examples, strict=True) if family(pair[0].data) != left_out]
    found, examples = zip(*(pair for pair in pairs if len(pair[1].best)), strict=True)
    weights = shares([one.data for one in found], EVIDENCE_WEIGHTS)
    plans = [evidence.PLAN._replace(seed=seed) for seed in range(RESTARTS)]
    rule = mean_of(runner.map(lambda plan: evidence.train(examples, weights, plan), plans))
    flags = [noise.example(one, one.labels(rule, ALONE)) for one in found]
    weights = shares([one.data for one in found], NOISE_WEIGHTS)
    plans = [noise.PLAN._replace(seed=seed) for seed in range(2)]
    return rule, mean_of(runner.map(lambda plan: noise.train(flags, weights, plan), plans))


def lines_of(rule: Rule) -> dict[str, np.ndarray]:
    lines = dict(zip(rule.names, np.column_stack([rule.low, rule.high, rule.weights]), strict=True))
    return lines | {"offsets": rule.offsets, "signs": rule.signs}


def write(name: str, lines: dict[str, np.ndarray]) -> None:
    text = ",\n".join(f'  "{key}": {json.dumps(row.astype(float).round(4).tolist())}' for key, row in lines.items())
    Path(str(files("peakline_engine") / "fitted" / f"{name}.json")).write_text(f"{{\n{text}\n}}\n")


def print_means(title: str, scores: Iterable[tuple[str, float]]) -> None:
    groups = defaultdict(list)
    for group, value in scores:
        groups[group].append(value)
    print(f"{title}:", ", ".join(f"{group} {np.mean(values):.3f}" for group, values in groups.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("battery", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the engine's fitted files")
    arguments, runner = parser.parse_args(), Runner()

    merging = fit_order(arguments.battery)
    public = [surveyed(data, merging, ALONE) for data in sets.public(arguments.battery)]
    others = [part for one in public for part in parts(one.data)]
    others += [data for seed in SEEDS for data in sets.generated(arguments.battery, seed)]
    found = public * 3 + runner.map(lambda data: surveyed(data, merging, Runner(1)), others)
    examples = [example(one) for one in found]

    rules = fit_rules(found, examples, None, runner)
    if arguments.write:
        for name, lines in {"order": merging, "evidence": lines_of(rules[0]), "noise": lines_of(rules[1])}.items():
            write(name, lines)
    print_means("Fitted on", ((one.data.group, one.score(*rules, ALONE)) for one in public))
    unseen = sets.generated(arguments.battery, UNUSED_SEED)
    print_means("Unused seed", ((data.name, surveyed(data, merging, ALONE).score(*rules, ALONE)) for data in unseen))
    without = {name: fit_rules(found, examples, name, runner) for name in FAMILIES}
    scores = [(one.data, one.score(*without[family(one.data)], ALONE)) for one in public]
    print_means("Family left out", ((data.group, value) for data, value in scores))
    print_means("Of these, under 0.8", ((data.name, value) for data, value in scores if value < 0.8))


if __name__ == "__main__":
    with one_blas_thread:
        main()
