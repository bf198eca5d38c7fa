"""Some rows with their weights and ids, as the plain arrays that are stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from peakline_client.v1.datasets_pb2 import Ids
from peakline_client.v1.stored_pb2 import StoredShape
from peakline_client.wire.arrays import packed
from peakline_client.wire.ids import ID_BYTES
from peakline_engine import Schema, Table, check_rows, check_weights
from peakline_service.storage.errors import BadRequest
from peakline_service.storage.records import Arrays

NAME_CHARACTERS = 1000
REPLY_BYTES = 2**20


@dataclass(frozen=True)
class Chunk:
    arrays: Arrays  # named as `StoredChunk` says

    @classmethod
    def checked(cls, table: Table, weights: np.ndarray | None, ids: Ids, first_row: int) -> Self:
        rows, schema = table
        check_rows(rows, "euclidean", first_row)  # what other metrics need is checked by the job
        arrays = {"rows": rows}
        if not schema.is_plain:
            arrays["schema"] = replace(schema, names=()).to_array()
        if weights is not None:
            check_weights(weights, len(rows), first_row)
            arrays["weights"] = weights
        if (ids.numbers and ids.texts) or len(ids.numbers) + len(ids.texts) not in (0, len(rows)):
            raise BadRequest("INVALID_IDS", f"Give {len(rows):,} ids, all numbers or all texts, or none.")
        if ids.numbers:
            arrays["id_numbers"] = np.array(ids.numbers, np.int64)
        if ids.texts:
            texts = [text.encode() for text in ids.texts]
            lengths = np.fromiter(map(len, texts), np.int64, len(texts))
            if lengths.max() > ID_BYTES:
                row = first_row + int(lengths.argmax())
                raise BadRequest("INVALID_IDS", f"The id of row {row} is over {ID_BYTES:,} bytes: shorten it.")
            arrays |= {"id_lengths": lengths.astype(np.uint16), "id_text": np.frombuffer(b"".join(texts), np.uint8)}
        return cls(arrays)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> np.ndarray:
        return self.arrays["rows"]

    def table(self, names: Sequence[str] = ()) -> Table:
        if "schema" not in self.arrays:
            return Table.of_numbers(self.rows, names)
        return Table(self.rows, replace(Schema.from_array(self.arrays["schema"]), names=names))

    @property
    def weights(self) -> np.ndarray | None:
        return self.arrays.get("weights")

    @property
    def ids(self) -> Arrays:
        return {name: array for name, array in self.arrays.items() if name.startswith("id_")}

    def shape(self, names: Sequence[str]) -> StoredShape:
        if names and (len(names) != self.rows.shape[1] or max(map(len, names)) > NAME_CHARACTERS):
            raise BadRequest(
                "COLUMN_MISMATCH",
                f"Name all {self.rows.shape[1]} columns, in at most {NAME_CHARACTERS} characters each.",
            )
        kind = "number" if "id_numbers" in self.arrays else "text" if "id_text" in self.arrays else "none"
        kinds = self.table().schema.kinds.tobytes()
        return StoredShape(column_count=self.rows.shape[1], id_kind=kind, column_names=names, column_kinds=kinds)

    def between(self, start: int, stop: int) -> "Chunk":
        arrays = {name: array if name == "schema" else array[start:stop] for name, array in self.arrays.items()}
        if (lengths := self.arrays.get("id_lengths")) is not None:
            arrays["id_text"] = self.arrays["id_text"][lengths[:start].sum() : lengths[:stop].sum()]
        return Chunk(arrays)

    def equals(self, other: "Chunk") -> bool:
        """By value, whatever the precision, for chunks of one length and shape."""
        ones = {"weights": np.ones(len(self))}
        mine, theirs = ones | self.arrays, ones | other.arrays
        return all(np.array_equal(mine[name], theirs[name], equal_nan=True) for name in mine.keys() - {"schema"})


def require_same_columns(shape: StoredShape, subject: str, expected: StoredShape, other: str) -> None:
    if shape.column_count != expected.column_count:
        raise BadRequest(
            "COLUMN_MISMATCH", f"{subject} has {shape.column_count} columns, but {other} has {expected.column_count}."
        )
    for place, (name, theirs) in enumerate(zip(shape.column_names, expected.column_names, strict=False)):
        if name != theirs:
            raise BadRequest(
                "COLUMN_MISMATCH",
                f"{subject} has {name!r} as column {place}, but {other} has {theirs!r}: keep the names and order.",
            )
    if shape.column_kinds != expected.column_kinds:
        _schema(expected).require_alike(_schema(shape))


def conformed(table: Table, names: Sequence[str], shape: StoredShape) -> Table:
    """Under the `names` that came with it, if any, and with room for the vectors that it lacks."""
    named = Table(table.rows, replace(table.schema, names=list(names or table.schema.names)))
    if len(table.schema.kinds) >= shape.column_count:
        return named
    if len(names) == shape.column_count:
        return conformed(table.widened_to(_schema(shape).kinds), names, StoredShape())
    return named.widened_to(_schema(shape).kinds)


def _schema(shape: StoredShape) -> Schema:
    if not shape.column_kinds:  # format 1 has only numbers
        return Schema.of_numbers(np.zeros((1, shape.column_count)), shape.column_names)
    return Schema(np.frombuffer(shape.column_kinds, np.int8), shape.column_names)


def require_same_shape(shape: StoredShape, subject: str, expected: StoredShape, other: str) -> None:
    require_same_columns(shape, subject, expected, other)
    if shape.id_kind != expected.id_kind:
        words = {"none": "no ids", "number": "numbers as ids", "text": "texts as ids"}
        raise BadRequest(
            "INVALID_IDS", f"{subject} has {words[shape.id_kind]}, but {other} has {words[expected.id_kind]}."
        )


def joined_ids(pieces: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def id_messages(ids: Arrays) -> Iterator[Ids]:
    """Stored ids in parts that each fit a reply. An empty list of numbers is one part."""
    if "id_numbers" in ids:
        numbers, step = ids["id_numbers"], REPLY_BYTES // 8
        for start in range(0, max(1, len(numbers)), step):
            yield packed(Ids(), {"numbers": numbers[start : start + step]})
    elif ids:
        lengths, text = ids["id_lengths"], ids["id_text"].data
        step, end = REPLY_BYTES // (int(lengths.max()) + 3), 0
        for start in range(0, len(lengths), step):
            ends = (end + np.cumsum(lengths[start : start + step], dtype=np.int64)).tolist()
            yield Ids(texts=[str(text[first:last], "utf-8") for first, last in pairwise([end, *ends])])
            end = ends[-1]
