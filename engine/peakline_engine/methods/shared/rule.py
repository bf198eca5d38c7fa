"""A small fitted function of named measures. `python -m training` makes the files in `methods/constants`."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A neural network with one hidden layer: a linear form, plus or minus others that count only where positive."""

    names: list[str]
    low: np.ndarray  # each measure is held within the range that the fitting saw
    high: np.ndarray
    weights: np.ndarray  # measures x forms
    offsets: np.ndarray
    signs: np.ndarray

    def __call__(self, table: np.ndarray) -> np.ndarray:
        """Of each row of measures, in the order of `names`."""
        forms = np.minimum(np.maximum(table, self.low), self.high) @ self.weights + self.offsets
        np.maximum(forms[:, 1:], 0, out=forms[:, 1:])
        return forms @ self.signs


@cache
def fitted_rows(name: str) -> dict[str, np.ndarray]:
    rows = json.loads((files("peakline_engine.methods") / "constants" / f"{name}.json").read_text())
    return {key: np.array(row, np.float32) for key, row in rows.items()}


@cache
def fitted_rule(name: str) -> Rule:
    return rule_from(fitted_rows(name))


def rule_from(lines: dict[str, np.ndarray]) -> Rule:
    """There is a line for each measure: its lowest and highest value, then its weight in each form."""
    rows = dict(lines)
    offsets, signs, table = rows.pop("offsets"), rows.pop("signs"), np.array(list(rows.values()))
    return Rule(list(rows), table[:, 0], table[:, 1], table[:, 2:].copy(), offsets, signs)
