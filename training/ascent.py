"""Fits a `Rule` by gradient ascent, given the objective's slope by each of its outputs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.shared.rule import Rule


class Plan(NamedTuple):
    hidden_units: int  # forms that count only where positive
    steps: int
    rate: float
    decay: float
    blur: float  # noise added to the measures, in deviations, so that the rule leans on no fine difference
    seed: int = 0


def with_hidden_units(linear: Rule, table: np.ndarray, plan: Plan) -> Rule:
    """A starting point: the linear rule with some random hidden units, held to the range of the table."""
    low, high = np.quantile(table, [0.0005, 0.9995], axis=0)
    slopes = (
        np.random.default_rng(plan.seed).normal(0, 0.15, (table.shape[1], plan.hidden_units))
        / _deviations(table)[:, None]
    )
    offsets = np.append(linear.offsets, -table.mean(0) @ slopes)
    values = low, high, np.hstack([linear.weights, slopes]), offsets, [1] + [1, -1] * (plan.hidden_units // 2)
    return Rule(linear.names, *map(np.float32, values))


def ascend(rule: Rule, table: np.ndarray, slopes_at: Callable[[np.ndarray], np.ndarray], plan: Plan) -> Rule:
    """Adam on standardised measures, with a rate that falls to nothing."""
    table = table.clip(rule.low, rule.high)
    mean, deviation, count = table.mean(0), _deviations(table), len(table)
    inputs = np.vstack([np.ones(count), ((table - mean) / deviation).T]).astype("f4", order="C")
    forms, momentum, square = np.column_stack([rule.offsets + mean @ rule.weights, rule.weights.T * deviation]), 0, 0
    blur = np.random.default_rng(plan.seed).normal(0, plan.blur, (len(inputs), count + plan.steps)).astype("f4")
    blur[0] = 0
    for step in range(1, plan.steps + 1):
        seen = inputs + blur[:, step : step + count]
        values = forms.astype("f4") @ seen
        counted = (values > 0) * rule.signs[:, None]
        counted[0] = 1
        counted *= slopes_at(np.einsum("ij,ij->j", values, counted)).astype("f4")
        slope = counted @ seen.T - 2 * plan.decay * forms
        momentum, square = 0.9 * momentum + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        direction = momentum / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-12)
        forms = forms + plan.rate * (1.02 - step / plan.steps) * direction
    weights = (forms[:, 1:] / deviation).T
    return rule._replace(weights=np.float32(weights), offsets=np.float32(forms[:, 0] - mean @ weights))


def mean_of(rules: list[Rule]) -> Rule:
    """One rule that gives the mean of these, which were fitted on the same table."""
    forms = [np.vstack([rule.weights, rule.offsets]) / len(rules) for rule in rules]
    joined = np.column_stack([sum(one[:, 0] for one in forms), *(one[:, 1:] for one in forms)])
    signs = np.concatenate([rules[0].signs[:1], *(rule.signs[1:] for rule in rules)])
    return rules[0]._replace(weights=joined[:-1], offsets=joined[-1], signs=signs)


def _deviations(table: np.ndarray) -> np.ndarray:
    return table.std(0) + 1e-6
