"""The fitted rule that turns a merge's measures into evidence. `benchmarks/quality/fit.py` writes rule.json."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.auto.hierarchy import LIMIT


class Rule(NamedTuple):
    """A linear form, plus or minus a few more that count only where they are positive."""

    order: np.ndarray  # the weights by which groups merge: a row as they are, and a row divided by the dimension
    low: np.ndarray  # each measure is held within the range that the fitting saw
    high: np.ndarray
    weights: np.ndarray  # measures x forms
    offsets: np.ndarray
    signs: np.ndarray

    def weigh(self, measures: np.ndarray) -> np.ndarray:
        """The log odds that the two sides of each merge are separate clusters."""
        forms = np.clip(measures, self.low, self.high) @ self.weights + self.offsets
        np.maximum(forms[:, 1:], 0, out=forms[:, 1:])
        return np.clip(forms @ self.signs, -LIMIT, LIMIT)


@cache
def fitted_rule() -> Rule:
    values = json.loads((files(__package__) / "rule.json").read_text())
    table = np.array(list(values["measures"].values()), np.float32)
    offsets, signs = (np.array(values[name], np.float32) for name in ("offsets", "signs"))
    return Rule(np.array(values["order"]), table[:, 0], table[:, 1], table[:, 2:].copy(), offsets, signs)
