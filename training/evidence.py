"""Fits the rule that weighs merges, by ascent on the mean score of the examples with each break made a probability."""

from functools import partial
from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.hierarchy import LIMIT
from peakline_engine.methods.shared.rule import Rule
from training.ascent import Plan, ascend, with_hidden_units
from training.examples import Example, only, rand_index

PLAN = Plan(hidden_units=24, steps=100, rate=0.1, decay=1.5e-4, blur=0.25)
_ROUGH_RULE, _ROUGH_OFFSET = {"valley": 2, "neck": 0.75, "flatness": -3.5}, -0.5
_ROUNDS = 4
_IN_DOUBT = -4.0  # links with less evidence, and nothing but such links under them, are left out of a round
_DECISIONS = 0.5  # each single decision counts too, since the score hardly notices one among many clusters


class Batch(NamedTuple):
    """The links of all examples, each after those under it. -1 stands for a side without links."""

    sides: np.ndarray
    ends: np.ndarray
    alike: np.ndarray
    pairs: np.ndarray
    wanted: np.ndarray  # above 0 to break, below to keep, by how much it matters
    totals: np.ndarray  # for each example: its alike pairs, all its pairs, and its weight


def train(examples: list[Example], weights: np.ndarray, plan: Plan = PLAN) -> Rule:
    names = examples[0].names
    rough = np.array([[_ROUGH_RULE.get(name, 0)] for name in names])
    rule = Rule(names, -np.inf, np.inf, rough, np.array([_ROUGH_OFFSET]), np.ones(1))
    active = [one.best | np.isnan(one.measures[:, 0]) for one in examples]
    for round_ in range(_ROUNDS):
        for links, one in zip(active, examples, strict=True):
            links |= rule(one.measures) > (_IN_DOUBT if round_ else -0.5)
        batch, table = _batch(examples, active, weights)
        weighed = ~np.isnan(table[:, 0])
        rule = rule if round_ else with_hidden_units(rule, table[weighed], plan)
        slopes_at = partial(_weighed_slopes, batch, weighed)
        rule = ascend(rule, table[weighed], slopes_at, plan._replace(rate=plan.rate / (1 + round_)))
    return rule


def _weighed_slopes(batch: Batch, weighed: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    evidence = np.full(len(weighed), LIMIT)
    evidence[weighed] = outputs
    return _slopes(evidence, batch)[weighed]


def _batch(examples: list[Example], active: list[np.ndarray], weights: np.ndarray) -> tuple[Batch, np.ndarray]:
    pieces, ends = [], [0]
    for whole, links, weight in zip(examples, active, weights, strict=True):
        one = only(whole, _with_those_above(whole.sides, links))
        share, same = one.pairs / one.all_alike, one.alike / one.pairs
        wanted = np.where(one.best, np.maximum(1 - 2 * same, 0), np.minimum(1 - 2 * same, 0))
        reached = np.zeros(len(share) + 1, bool)  # the top link, those of the best cut, and those just under it
        reached[one.sides[one.best]] = reached[-2:] = True
        wanted *= np.sqrt(share.clip(0.01, 1)) * (reached[:-1] | one.best) * ~np.isnan(one.measures[:, 0])
        wanted *= weight / max(1, np.abs(wanted).sum() / 3)
        pieces.append((np.where(one.sides < 0, -1, one.sides + ends[-1]), one.alike, one.pairs, wanted, one.measures))
        ends.append(ends[-1] + len(share))
    sides, alike, pairs, wanted, measures = map(np.concatenate, zip(*pieces, strict=True))
    totals = np.array([(one.all_alike, one.all_pairs, weight) for one, weight in zip(examples, weights, strict=True)])
    return Batch(sides, np.array(ends), alike, pairs, wanted, totals), measures


@kernel
def _with_those_above(sides: np.ndarray, active: np.ndarray) -> np.ndarray:
    kept = np.append(active, False)
    for link in range(len(sides)):
        kept[link] |= kept[sides[link, 0]] | kept[sides[link, 1]]
    return kept[:-1]


@kernel
def _slopes(evidence: np.ndarray, batch: Batch) -> np.ndarray:
    """The objective's derivative by each link's evidence. A link breaks with the logistic of its total."""
    sides, ends, alike, pairs, wanted, totals = batch
    count = len(evidence)
    total, chance, reach = np.zeros(count + 1), np.zeros(count), np.zeros(count + 1)
    worth, slopes = np.zeros(count + 1), np.zeros(count + 1)
    for example in range(len(totals)):
        first, last = ends[example], ends[example + 1] - 1
        all_alike, all_pairs, weight = totals[example]
        for link in range(first, last + 1):
            total[link] = evidence[link] + max(total[sides[link, 0]], 0) + max(total[sides[link, 1]], 0)
            chance[link] = 1 / (1 + np.exp(min(-total[link], 30)))
        reach[last], lost_alike, lost_pairs = 1, 0.0, 0.0
        for link in range(last, first - 1, -1):
            breaks = reach[sides[link, 0]] = reach[sides[link, 1]] = reach[link] * chance[link]
            lost_alike, lost_pairs = lost_alike + breaks * alike[link], lost_pairs + breaks * pairs[link]
        now, nudge = rand_index(lost_alike, lost_pairs, all_alike, all_pairs), 1e-6 * all_alike
        by_alike = weight * (rand_index(lost_alike + nudge, lost_pairs, all_alike, all_pairs) - now) / nudge
        by_pairs = weight * (rand_index(lost_alike, lost_pairs + nudge, all_alike, all_pairs) - now) / nudge
        for link in range(first, last + 1):
            gain = by_alike * alike[link] + by_pairs * pairs[link] + worth[sides[link, 0]] + worth[sides[link, 1]]
            worth[link] = chance[link] * gain
            slopes[link] = reach[link] * chance[link] * (1 - chance[link]) * gain
            right = chance[link] if wanted[link] > 0 else 1 - chance[link]
            if wanted[link] and right < 0.9999:  # the power lets hopeless decisions fade
                slopes[link] += _DECISIONS * wanted[link] * right**0.3 * (1 - right)
        for link in range(last, first - 1, -1):
            for side in sides[link]:
                if total[side] > 0:
                    slopes[side] += slopes[link]
    return slopes[:count]
