"""Fit auto's rule and score it on data that did not choose it: python -m benchmarks.quality.fit BATTERY [--write]"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.quality import sets
from benchmarks.quality.examples import Example, example, surveyed
from benchmarks.quality.sets import Labelled
from benchmarks.quality.training import BENDS, train
from peakline_engine.methods.auto.evidence import MEASURES, Rule
from peakline_engine.runner import Runner, one_blas_thread

SEEDS, UNUSED_SEED = (0, 1, 2), 100
GROUP_WEIGHTS = {"shapes": 0.3, "tables": 0.06, "embeddings": 0.09, "generated": 0.3, "own": 0.3}
PART_SHARES = {"shapes": (0.5, 0.5, 0.75), "tables": (0.6, 0.8), "embeddings": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)}
CROSSING = ("wut_z1", "wut_cross", "wut_olympic", "graves_fuzzyx")  # no valley parts their clusters: nothing to learn


def parts(data: Labelled) -> Iterator[Labelled]:
    """Random rows of a public set; of an embedding, random classes."""
    random, rows = np.random.default_rng(len(data.points)), len(data.points)
    for share in PART_SHARES[data.group]:
        chosen = random.random(rows) < share * min(1, 30_000 / rows)
        if data.group == "embeddings":
            classes = random.permutation(np.unique(data.references[0]))
            chosen = np.isin(data.references[0], classes[: int(share * len(classes))])
            chosen &= random.random(rows) < random.uniform(0.5, 1.2)
        yield data.part(chosen)


def fold(data: Labelled) -> str:
    """A shape's family. Tables and embeddings are left out with one of these, related sets together."""
    if data.group == "shapes":
        return data.name.split("_")[0]
    if data.group == "embeddings":
        return "wut" if data.name.startswith("banking") else "sipu"
    return {"other": "other", "uci": ("fcps", "graves")[len(data.name) % 2]}.get(data.name.split("_")[0], "")


def fitted(examples: list[tuple[Labelled, int, Example]], left_out: str | None = None, **settings: int) -> Rule:
    """Each example comes with its set and a weight within its group."""
    used = [item for item in examples if fold(item[0]) != left_out and item[0].name not in CROSSING]
    counts: Counter[str] = Counter()
    for data, weight, _ in used:
        counts[data.group] += weight
    weights = np.array([GROUP_WEIGHTS[data.group] * weight / counts[data.group] for data, weight, _ in used])
    rule = train([one for *_, one in used], weights, **settings)
    return Rule(*(np.round(values, 3) for values in rule))


def write(rule: Rule) -> None:
    """A line for each measure: its lowest and highest value, then its weight in each form."""
    rows = dict(zip(MEASURES, np.column_stack([rule.low, rule.high, rule.weights]), strict=True))
    rows |= {"offsets": rule.offsets, "signs": rule.signs}
    lines = [f'  "{name}": {json.dumps(row.astype(float).round(3).tolist())}' for name, row in rows.items()]
    Path(str(files("peakline_engine.methods.auto") / "rule.json")).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def print_means(title: str, scores: list[tuple[str, float]]) -> None:
    groups = dict.fromkeys(group for group, _ in scores)
    means = (f"{group} {np.mean([value for name, value in scores if name == group]):.3f}" for group in groups)
    print(f"{title}: {', '.join(means)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("battery", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the engine's rule.json")
    parser.add_argument("--bends", type=int, default=BENDS, help="an even number; 0 fits a linear rule")
    arguments, runner = parser.parse_args(), Runner()

    public = [surveyed(data, runner) for data in sets.public(arguments.battery)]
    others = [part for found in public for part in parts(found.data)]
    others += [data for seed in SEEDS for data in sets.generated(arguments.battery, seed)]
    examples = [(found.data, len(PART_SHARES[found.data.group]), example(found)) for found in public]
    examples += [(data, 1, example(surveyed(data, runner))) for data in others]

    rule = fitted(examples, bends=arguments.bends)
    if arguments.write:
        write(rule)
    print_means("Fitted on", [(found.data.group, found.score(rule, runner)) for found in public])
    rules = {name: fitted(examples, name, bends=arguments.bends) for name in {fold(found.data) for found in public}}
    print_means("Family left out", [(one.data.group, one.score(rules[fold(one.data)], runner)) for one in public])
    unseen = sets.generated(arguments.battery, UNUSED_SEED)
    print_means("Unused seed", [(data.group, surveyed(data, runner).score(rule, runner)) for data in unseen])


if __name__ == "__main__":
    with one_blas_thread:
        main()
