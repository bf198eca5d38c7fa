"""What a fit decided about each column, and how that turns any rows into numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from peakline_engine.encoding.schema import Kind, Schema
from peakline_engine.runtime.runner import Runner

WIDEST_CODE = 24
_CELLS_AT_ONCE = 1 << 18
_PER_COLUMN = ("treatments", "knees", "weights", "missing", "unrounded")


class Treatment:
    """As in the contract."""

    UNCHANGED = 1
    SCALED = 2
    LOGARITHM = 3
    ONE_HOT = 4
    IGNORED = 5


def code_width(categories: int) -> int:
    return 1 if categories <= 2 else min(categories, WIDEST_CODE)


def expanded_columns(schema: Schema) -> int:
    """The most that `Encoder.expand` makes of such a table."""
    return len(schema.kinds) + sum(code_width(len(texts)) - 1 for texts in schema.categories.values())


@dataclass(frozen=True)
class Encoder:
    schema: Schema
    treatments: np.ndarray  # int8
    knees: np.ndarray  # above 0, the column becomes arcsinh(value / knee): a logarithm that also takes 0 and less
    weights: np.ndarray  # each column's share of the spread of the points
    missing: np.ndarray  # how many gaps each column had
    unrounded: np.ndarray
    keys: Mapping[int, np.ndarray] = field(default_factory=dict)  # by column: the fitted categories, sorted

    @classmethod
    def unchanged(cls, schema: Schema) -> Self:
        count = len(schema.kinds)
        treatments, weights = np.full(count, Treatment.UNCHANGED, np.int8), np.full(count, 1 / count)
        return cls(schema, treatments, np.zeros(count), weights, np.zeros(count, np.int64), np.zeros(count, bool))

    @cached_property
    def sources(self) -> np.ndarray:
        """For each expanded column, the table's column that it comes from. A category with no keys gives none."""
        widths = np.ones(len(self.knees), np.int64)
        for column, keys in self.keys.items():
            widths[column] = code_width(len(keys)) if len(keys) else 0
        return np.arange(len(widths)).repeat(widths)

    def expand(self, rows: np.ndarray, runner: Runner) -> np.ndarray:
        """With logarithms taken and categories coded, or else `rows` itself. An unseen category is a gap."""
        if not self.keys and not self.knees.any():
            return rows
        sources, expanded = self.sources, np.empty((len(rows), len(self.sources)))
        codes = {column: _codes(keys) for column, keys in self.keys.items() if len(keys)}

        def fill(start: int, stop: int) -> None:
            block, out = rows[start:stop].astype(np.float64, copy=False), expanded[start:stop]
            block.take(sources, axis=1, out=out, mode="clip")
            for place in np.flatnonzero(self.knees[sources]):
                knee = self.knees[sources[place]]
                most = min(knee, 1.0) * 1e308  # or the quotient might overflow
                out[:, place] = np.arcsinh(out[:, place].clip(-most, most) / knee)
            for column, code in codes.items():
                keys, first = self.keys[column], np.searchsorted(sources, column)
                places = np.searchsorted(keys, block[:, column]).clip(max=len(keys) - 1)
                out[:, first : first + code.shape[1]] = code[np.where(keys[places] == block[:, column], places, -1)]

        runner.blocks(fill, len(rows), size=max(1, _CELLS_AT_ONCE // len(sources)))
        return expanded

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: getattr(self, name) for name in _PER_COLUMN} | {"schema": self.schema.to_array()}
        return arrays | {str(column): keys for column, keys in self.keys.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], columns: int) -> Self:
        """A model of version 1 has no arrays here."""
        if not arrays:
            return cls.unchanged(Schema(np.full(columns, Kind.NUMBER, np.int8)))
        keys = {int(name): array for name, array in arrays.items() if name.isdigit()}
        plain = cls.unchanged(Schema.from_array(arrays["schema"]))
        return replace(plain, keys=keys, **{name: arrays[name] for name in _PER_COLUMN})  # type: ignore[arg-type]


def _codes(keys: np.ndarray) -> np.ndarray:
    """A point for each category, 1 from every other, and last a gap. Of many, the keys' bits give about that."""
    if len(keys) <= 2:
        codes = np.arange(len(keys), dtype=np.float64)[:, None]
    elif len(keys) <= WIDEST_CODE:
        codes = np.eye(len(keys)) / np.sqrt(2)
    else:
        codes = (keys.astype(np.int64)[:, None] >> np.arange(WIDEST_CODE) & 1) * np.sqrt(2 / WIDEST_CODE)
    return np.vstack([codes, np.full(codes.shape[1], np.nan)])
