"""What a result says of the table's columns, and its centres as the caller gave them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from peakline_engine.encoding.encoder import Encoder
from peakline_engine.encoding.schema import Kind, keys_of

_KINDS = ("", "number", "vector", "time", "category")  # these two by the contract's numbers
_TREATMENTS = ("", "unchanged", "scaled", "logarithm", "one_hot", "ignored")
_OF_KIND = np.array([1, 1, 2, 2, 3, 4], np.int8)  # by `Kind`
_ARRAYS = ("kinds", "treatments", "weights", "missing", "unrounded")


class Column(NamedTuple):
    name: str
    kind: Literal["number", "vector", "time", "category"]
    treatment: Literal["unchanged", "scaled", "logarithm", "one_hot", "ignored"]
    weight: float
    missing: int
    unrounded: bool


@dataclass(frozen=True)
class PerColumn:
    """As the contract's message of this name."""

    kinds: np.ndarray
    treatments: np.ndarray
    weights: np.ndarray
    missing: np.ndarray
    unrounded: np.ndarray
    names: Sequence[str]
    categories: Sequence[str]

    @classmethod
    def of(cls, encoder: Encoder, centres: np.ndarray) -> Self:
        """Each category in the `centres` is replaced by its place in `categories`."""
        schema, categories = encoder.schema, list[str]()
        for column, texts in sorted(schema.categories.items()):
            text_of = dict(zip(keys_of(texts).tolist(), texts, strict=True))
            known = ~np.isnan(centres[:, column])
            keys, places = np.unique(centres[known, column], return_inverse=True)
            centres[known, column] = len(categories) + places
            categories += [text_of[key] for key in keys.tolist()]
        measures = encoder.treatments, encoder.weights, encoder.missing, encoder.unrounded
        return cls(_OF_KIND[schema.kinds], *measures, schema.names, categories)

    def columns(self) -> list[Column]:
        kinds = [_KINDS[kind] for kind in self.kinds.tolist()]
        treatments = [_TREATMENTS[treatment] for treatment in self.treatments.tolist()]
        measures = self.weights.tolist(), self.missing.tolist(), self.unrounded.tolist()
        return list(map(Column._make, zip(self.names or [""] * len(kinds), kinds, treatments, *measures, strict=True)))

    def as_given(self, centres: np.ndarray) -> np.ndarray:
        """An array of objects, if there are times or categories."""
        if self.kinds.max() < _OF_KIND[Kind.TIME]:
            return centres
        shown = centres.astype(object)
        for column in np.flatnonzero(self.kinds >= _OF_KIND[Kind.TIME]):
            is_time = self.kinds[column] == _OF_KIND[Kind.TIME]
            shown[:, column] = [
                None if np.isnan(x) else np.datetime64(round(x * 1e6), "us") if is_time else self.categories[int(x)]
                for x in centres[:, column]
            ]
        return shown

    def reversed(self) -> Self:
        return type(self)(*(getattr(self, name)[::-1] for name in (*_ARRAYS, "names")), self.categories)  # type: ignore[call-arg]

    def numbers(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _ARRAYS}

    def to_arrays(self) -> dict[str, np.ndarray]:
        texts = json.dumps([list(self.names), list(self.categories)])
        return self.numbers() | {"texts": np.frombuffer(texts.encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        names, categories = json.loads(arrays["texts"].tobytes())
        return cls(**{name: arrays[name] for name in _ARRAYS}, names=names, categories=categories)
