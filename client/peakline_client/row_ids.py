"""The caller's own ids for rows, to and from the contract's `Ids`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from peakline_client.errors import InvalidArgument
from peakline_client.v1.datasets_pb2 import Ids
from peakline_client.wire.arrays import packed
from peakline_client.wire.ids import ID_BYTES


def as_ids(given: Any) -> tuple[np.ndarray, int]:
    """The ids as int64 or as `str` objects, and the most bytes that one takes in a message."""
    # Left to itself, NumPy would make texts of numbers that stand among texts.
    ids = np.asarray(given, None if hasattr(given, "dtype") else object)
    if ids.ndim != 1:
        raise _refusal(f"ids has shape {ids.shape}: give one id a row.")
    if ids.dtype.kind in "OUT" and all(isinstance(value, str) for value in ids):
        try:
            longest = max((len(text.encode()) for text in ids), default=0)
        except UnicodeEncodeError as error:
            raise _refusal(f"The id {error.object!r} is not valid Unicode.") from None
        if longest > ID_BYTES:
            raise _refusal(f"An id takes {longest:,} bytes, but the limit is {ID_BYTES:,}.")
        return ids.astype(object), longest + 3
    if ids.dtype.kind in "iu" or (ids.dtype.kind == "O" and all(isinstance(value, Integral) for value in ids)):
        if len(ids) and not -(2**63) <= int(ids.min()) <= int(ids.max()) < 2**63:
            raise _refusal("Some ids do not fit a signed 64-bit integer: give them as texts.")
        return ids.astype(np.int64, copy=False), 8
    raise _refusal("ids must be all whole numbers or all texts, with none missing.")


def write_ids(ids: np.ndarray) -> Ids:
    return Ids(texts=ids.tolist()) if ids.dtype.kind == "O" else packed(Ids(), {"numbers": ids})


def read_ids(parts: Sequence[Ids]) -> np.ndarray | None:
    arrays = [np.array(part.texts[:], object) if part.texts else np.array(part.numbers, np.int64) for part in parts]
    return np.concatenate(arrays) if arrays else None


def _refusal(message: str) -> InvalidArgument:
    return InvalidArgument("INVALID_IDS", message)
