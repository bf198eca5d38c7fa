"""A table as plain numbers, and what its columns hold.

A gap is NaN, a time is seconds since 1970, and a category is a hash of its text. So chunks from any producer join end
to end, with no dictionary to agree on.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from peakline_engine.runtime.errors import InvalidInput

MOST_CATEGORIES = 100_000  # of one column


class Kind:
    """Plain numbers, which NumPy compares five times as fast as an enum's members."""

    EMPTY = 0  # nothing but gaps so far, so it may yet turn out to be any other
    NUMBER = 1
    VECTOR = 2  # its first component
    COMPONENT = 3  # its later ones
    TIME = 4
    CATEGORY = 5


_HOLDS = np.array(["nothing", "numbers", "numbers", "numbers", "times", "text"])


def keys_of(texts: Iterable[str]) -> np.ndarray:
    """52 bits of each text's hash, which float64 holds exactly. Stored rows have these, so they must never change."""
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return (np.frombuffer(digests, "<u8") >> np.uint64(12)).astype(np.float64)


@dataclass(frozen=True)
class Schema:
    kinds: np.ndarray  # int8, for each column
    names: Sequence[str] = ()
    categories: Mapping[int, frozenset[str]] = field(default_factory=dict)  # by column

    @classmethod
    def of_numbers(cls, rows: np.ndarray, names: Sequence[str] = ()) -> Self:
        kinds = np.full(rows.shape[1:], Kind.NUMBER, np.int8)
        if not len(rows):
            kinds[:] = Kind.EMPTY
        elif (gaps := np.isnan(rows[0])).any():
            kinds[gaps] = np.where(np.isnan(rows[:, gaps]).all(axis=0), Kind.EMPTY, Kind.NUMBER)
        return cls(kinds, names)

    @property
    def is_plain(self) -> bool:
        """Whether the rows alone tell as much."""
        return bool(self.kinds.max() <= Kind.NUMBER)

    def title(self, column: int) -> str:
        return f"column {self.names[column]!r}" if self.names else f"column {column}"

    def joined(self, later: "Schema") -> "Schema":
        """The schema of these rows and later ones, which have as many columns."""
        if not later.categories and self.kinds.tobytes() == later.kinds.tobytes():
            return self
        kinds = np.maximum(self.kinds, later.kinds)
        categories = {
            column: self.categories.get(column, frozenset()) | later.categories.get(column, frozenset())
            for column in {*self.categories, *later.categories}
        }
        whole = Schema(kinds, self.names or later.names, categories)
        for column, texts in categories.items():
            if len(texts) > MOST_CATEGORIES:
                raise no_categories(whole.title(column), f"has over {MOST_CATEGORIES:,} different texts")
        self.require_alike(later)
        return whole

    def require_alike(self, later: "Schema") -> None:
        clashes = np.flatnonzero((self.kinds != later.kinds) & (np.minimum(self.kinds, later.kinds) > Kind.EMPTY))
        for column in clashes.tolist():
            if (was := _HOLDS[self.kinds[column]]) != (now := _HOLDS[later.kinds[column]]):
                title = (self if self.names else later).title(column)
                raise InvalidInput("COLUMN_MISMATCH", f"{title} holds {now}, but earlier rows have {was}: use one type")

    def to_array(self) -> np.ndarray:
        """As the bytes of a JSON object, for storing."""
        categories = {column: sorted(texts) for column, texts in self.categories.items()}
        parts = {"kinds": self.kinds.tolist(), "names": list(self.names), "categories": categories}
        return np.frombuffer(json.dumps(parts).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        parts = json.loads(array.tobytes())
        categories = {int(column): frozenset(texts) for column, texts in parts["categories"].items()}
        return cls(np.array(parts["kinds"], np.int8), parts["names"], categories)


class Table(NamedTuple):
    rows: np.ndarray  # float32 or float64
    schema: Schema

    @classmethod
    def of_numbers(cls, rows: np.ndarray, names: Sequence[str] = ()) -> Self:
        return cls(rows, Schema.of_numbers(rows, names))

    def reversed(self) -> "Table":
        """Two coordinates in the other order."""
        return Table(self.rows[:, ::-1].copy(), Schema(self.schema.kinds[::-1], self.schema.names[::-1]))

    def widened_to(self, kinds: np.ndarray) -> "Table":
        """A column of nothing but gaps cannot show that it is a vector, so earlier rows' `kinds` must tell."""
        own, starts = self.schema.kinds, np.flatnonzero(kinds != Kind.COMPONENT)
        if len(own) >= len(kinds) or len(fields := np.flatnonzero(own != Kind.COMPONENT)) != len(starts):
            return self
        copies, names = np.ones(len(own), np.int64), []
        copies[fields] = np.where(own[fields] == Kind.EMPTY, np.diff(starts, append=len(kinds)), 1)
        for name, count in zip(self.schema.names, copies, strict=False):
            names += [name] if count == 1 else [f"{name}[{component}]" for component in range(count)]
        places = (np.cumsum(copies) - copies).tolist()
        categories = {places[column]: texts for column, texts in self.schema.categories.items()}
        return Table(self.rows.repeat(copies, axis=1), Schema(own.repeat(copies), names, categories))


def no_categories(title: str, finding: str) -> InvalidInput:
    return InvalidInput(
        "FREE_TEXT",
        f"{title} {finding}, so it holds ids or free text and not categories: leave it out, embed its texts, or "
        "convert it to numbers or times",
    )
