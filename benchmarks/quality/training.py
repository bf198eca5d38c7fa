"""Gradient ascent on the mean score of the examples, with each break made a probability."""

from typing import NamedTuple

import numpy as np

from benchmarks.quality.examples import Example, rand_index
from peakline_engine.jit import kernel
from peakline_engine.methods.auto.evidence import LIMIT, MEASURES, Rule

BENDS = 8  # forms that count only where positive
ROUNDS, STEPS, RATE, DECAY = 4, 150, 0.12, 1e-4
DECISION_WEIGHT = 0.3  # each single decision counts too, since the score hardly notices one among many clusters
_IN_DOUBT = -5.0  # links with less evidence, and nothing but such links under them, are left out of a round


class Batch(NamedTuple):
    """The links of all examples, each after those under it. -1 stands for a side without links."""

    sides: np.ndarray
    ends: np.ndarray
    alike: np.ndarray
    pairs: np.ndarray
    wanted: np.ndarray  # above 0 to break, below to keep, by how much it matters
    totals: np.ndarray  # for each example: its alike pairs, all its pairs, and its weight


def train(examples: list[Example], weights: np.ndarray, bends: int = BENDS, seed: int = 0) -> Rule:
    everything = np.vstack([one.measures for one in examples])
    low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
    signs = np.float32([1] + [1, -1] * (bends // 2))
    start = np.array([{"valley": 4, "neck": 1.5, "overall growth": -7}.get(name, 0) for name in MEASURES], "f4")
    rule = Rule(low, high, start[:, None], np.float32([-2]), signs[:1])
    active = [one.best | one.joined for one in examples]
    forms = None
    for round_ in range(ROUNDS):
        for links, one in zip(active, examples, strict=True):
            links |= rule.weigh(one.measures) > (_IN_DOUBT if round_ else -1)
        batch, measures = _batch(examples, active, weights)
        decided = ~np.isnan(measures).any(1)
        if forms is None:
            mean, deviation = measures[decided].mean(0), measures[decided].std(0)
            forms = np.random.default_rng(seed).normal(0, 0.2, (1 + bends, 1 + len(MEASURES)))
            forms[0] += np.r_[start @ mean - 2, start * deviation] / 2
        inputs = np.vstack([np.ones(decided.sum(), "f4"), ((measures[decided] - mean) / deviation).T])
        forms = _ascend(forms, signs, inputs, decided, batch, RATE / (1 + round_))
        slopes = forms[:, 1:] / deviation
        rule = Rule(low, high, slopes.T.astype("f4"), (forms[:, 0] - slopes @ mean).astype("f4"), signs)
    return rule


def _batch(examples: list[Example], active: list[np.ndarray], weights: np.ndarray) -> tuple[Batch, np.ndarray]:
    parts, ends = [], [0]
    for one, links, weight in zip(examples, active, weights, strict=True):
        kept, sides = _compact(one.children, links, one.pairs > 0, ends[-1])
        reached = np.ones(len(kept) + 1, bool)  # links of the best cut, and those just under it
        reached[:-1] = np.isin(np.arange(len(kept)) + ends[-1], sides[one.best[kept]]) | one.best[kept]
        reached[-2:] = True
        share, same = one.pairs[kept] / one.all_alike, one.alike[kept] / one.pairs[kept]
        wanted = np.where(one.best[kept], np.maximum(1 - 2 * same, 0), np.minimum(1 - 2 * same, 0))
        wanted *= np.sqrt(share.clip(0.01, 1)) * reached[:-1] * ~one.joined[kept]
        wanted *= weight / max(1, np.abs(wanted).sum() / 3)
        parts.append((sides, one.alike[kept], one.pairs[kept], wanted, one.measures[kept]))
        ends.append(ends[-1] + len(kept))
    sides, alike, pairs, wanted, measures = map(np.concatenate, zip(*parts, strict=True))
    totals = np.array([(one.all_alike, one.all_pairs, weight) for one, weight in zip(examples, weights, strict=True)])
    return Batch(sides, np.array(ends), alike, pairs, wanted, totals), measures


@kernel
def _compact(children: np.ndarray, active: np.ndarray, allowed: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The allowed links that are active or lie above an active one, and the numbers of those next under them."""
    basins, count = len(children) + 1, 0
    number, kept, sides = np.full(2 * basins - 1, -1), np.empty(basins, np.int64), np.empty((basins, 2), np.int64)
    for link in range(len(children)):
        a, b = number[children[link, 0]], number[children[link, 1]]
        number[basins + link] = b
        if allowed[link] and (active[link] or max(a, b) >= 0):
            kept[count], sides[count, 0], sides[count, 1], number[basins + link] = link, a, b, first + count
            count += 1
    return kept[:count], sides[:count]


def _ascend(
    forms: np.ndarray, signs: np.ndarray, inputs: np.ndarray, decided: np.ndarray, batch: Batch, rate: float
) -> np.ndarray:
    """Adam, with a rate that falls to nothing."""
    evidence, momentum, square = np.full(len(decided), 2 * LIMIT), 0.0, 0.0
    for step in range(1, STEPS + 1):
        values = forms.astype("f4") @ inputs
        counted = (values > 0) * signs[:, None]
        counted[0] = 1
        evidence[decided] = (values * counted).sum(0)
        slope = (counted * _slopes(evidence, batch, DECISION_WEIGHT)[decided].astype("f4")) @ inputs.T - 2 * DECAY * forms
        momentum, square = 0.9 * momentum + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        direction = momentum / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-9)
        forms = forms + rate * (1.02 - step / STEPS) * direction
    return forms


@kernel
def _slopes(evidence: np.ndarray, batch: Batch, decision_weight: float) -> np.ndarray:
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
                slopes[link] += decision_weight * wanted[link] * right**0.3 * (1 - right)
        for link in range(last, first - 1, -1):
            for side in sides[link]:
                if total[side] > 0:
                    slopes[side] += slopes[link]
    return slopes[:count]
