"""A small fitted function of named measures. `benchmarks/quality/fit.py` writes the files in `fitted/`."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A linear form, plus or minus a few more that count only where they are positive."""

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
    rows = json.loads((files("peakline_engine") / "fitted" / f"{name}.json").read_text())
    return {key: np.array(row, np.float32) for key, row in rows.items()}


@cache
def fitted_rule(name: str) -> Rule:
    """Its file has a line for each measure: the lowest and highest value, then the weight in each form."""
    rows = dict(fitted_rows(name))
    offsets, signs, table = rows.pop("offsets"), rows.pop("signs"), np.array(list(rows.values()))
    return Rule(list(rows), table[:, 0], table[:, 1], table[:, 2:].copy(), offsets, signs)
