"""What a result says of each column, and its centres as the caller gave them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from peakline_client.v1.result_pb2 import COLUMN_KIND_CATEGORY, COLUMN_KIND_TIME, ColumnKind, Treatment
from peakline_client.wire.fields import enum_words


class Column(NamedTuple):
    """One column of the centres. A vector has one for each component."""

    name: str
    kind: Literal["number", "vector", "time", "category"]
    treatment: Literal["unchanged", "scaled", "logarithm", "one_hot", "ignored"]
    weight: float
    """Its share of the spread of the rows as they were compared. The shares add up to 1."""
    missing: int
    """How many of its cells were gaps."""
    unrounded: bool
    """Whether the steps of its rounded values were smoothed over."""


def read_columns(arrays: Mapping[str, np.ndarray]) -> list[Column]:
    """From the joined fields of `PerColumn`."""
    if "kinds" not in arrays:
        return []
    kinds, treatments = enum_words(ColumnKind.DESCRIPTOR), enum_words(Treatment.DESCRIPTOR)
    fields = [arrays[name].tolist() for name in ("kinds", "treatments", "weights", "missing", "unrounded")]
    names: Sequence[Any] = arrays["names"].tolist() if "names" in arrays else [""] * len(fields[0])
    return [
        Column._make((name, kinds.get(kind, kind), treatments.get(treatment, treatment), *measures))
        for name, kind, treatment, *measures in zip(names, *fields, strict=True)
    ]


def as_given(centres: np.ndarray, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """An array of objects, if there are times or categories."""
    kinds, texts = arrays["kinds"].tolist() if arrays else [], arrays.get("categories", ())
    if not (others := [at for at, kind in enumerate(kinds) if kind in (COLUMN_KIND_TIME, COLUMN_KIND_CATEGORY)]):
        return centres
    shown = centres.astype(object)
    for column in others:
        is_time = kinds[column] == COLUMN_KIND_TIME
        shown[:, column] = [
            None if np.isnan(cell) else np.datetime64(round(cell * 1e6), "us") if is_time else texts[int(cell)]
            for cell in centres[:, column]
        ]
    return shown
