"""Rows as raw little-endian bytes."""

import numpy as np

from peakline_client.errors import InvalidArgument
from peakline_client.v1.array_pb2 import ELEMENT_TYPE_FLOAT32, ELEMENT_TYPE_FLOAT64, Array

_DTYPES: dict[int, np.dtype] = {ELEMENT_TYPE_FLOAT32: np.dtype("<f4"), ELEMENT_TYPE_FLOAT64: np.dtype("<f8")}


def write_array(rows: np.ndarray, message: Array) -> None:
    """Put float32 or float64 rows in `message`. Filling it in place saves the copy that nesting it would make."""
    message.element_type = ELEMENT_TYPE_FLOAT32 if rows.itemsize == 4 else ELEMENT_TYPE_FLOAT64
    message.shape.extend(rows.shape)
    message.data = rows.astype(_DTYPES[message.element_type], copy=False).tobytes()


def read_array(message: Array) -> np.ndarray:
    """The rows in `message`, read-only."""
    dtype = _DTYPES.get(message.element_type)
    if dtype is None:
        raise InvalidArgument("MALFORMED_ARRAY", "Set element_type to ELEMENT_TYPE_FLOAT32 or ELEMENT_TYPE_FLOAT64.")
    if len(message.shape) != 2:
        raise InvalidArgument("MALFORMED_ARRAY", f"shape must be two numbers, not {len(message.shape)}: rows, columns.")
    rows, columns = message.shape
    if not 0 < columns < 2**31:
        raise InvalidArgument("MALFORMED_ARRAY", f"Rows need from 1 to {2**31 - 1:,} columns, not {columns:,}.")
    data = message.data  # each access copies
    if len(data) != (expected := rows * columns * dtype.itemsize):
        raise InvalidArgument(
            "MALFORMED_ARRAY",
            f"{rows:,} x {columns:,} {dtype.name} values take {expected:,} bytes, but data holds {len(data):,}.",
        )
    return np.frombuffer(data, dtype).reshape(rows, columns)
