"""Arrays to and from messages, without a Python number for each value."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from peakline_client.errors import InvalidArgument
from peakline_client.frames import ArrowRows
from peakline_client.v1.array_pb2 import ELEMENT_TYPE_FLOAT32, ELEMENT_TYPE_FLOAT64, Array, Chunk

_DTYPES: dict[int, np.dtype] = {ELEMENT_TYPE_FLOAT32: np.dtype("<f4"), ELEMENT_TYPE_FLOAT64: np.dtype("<f8")}
_PACKED = {
    FieldDescriptor.TYPE_BOOL: "?",
    FieldDescriptor.TYPE_ENUM: "u1",  # a varint under 128 is one byte
    FieldDescriptor.TYPE_SFIXED32: "<i4",
    FieldDescriptor.TYPE_SFIXED64: "<i8",
    FieldDescriptor.TYPE_FLOAT: "<f4",
    FieldDescriptor.TYPE_DOUBLE: "<f8",
}

Packed = TypeVar("Packed", bound=Message)


def write_array(rows: np.ndarray | ArrowRows, message: Array) -> None:
    """Put float32, float64 or Arrow rows in `message`. Filling it in place saves the copy that nesting would make."""
    if isinstance(rows, ArrowRows):
        message.arrow = rows.to_ipc()
        return
    message.element_type = ELEMENT_TYPE_FLOAT32 if rows.itemsize == 4 else ELEMENT_TYPE_FLOAT64
    message.shape.extend(rows.shape)
    message.data = rows.astype(_DTYPES[message.element_type], copy=False).tobytes()


def write_chunk(rows: np.ndarray | ArrowRows, weights: np.ndarray | None, message: Chunk) -> None:
    if weights is not None:
        packed(message, {"weights": weights})
    write_array(rows, message.rows)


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


def read_weights(message: Any) -> np.ndarray | None:
    """The `weights` of a chunk or request, if it has any."""
    return np.array(message.weights, np.float64) if message.weights else None


def packed(message: Packed, arrays: Mapping[str, np.ndarray]) -> Packed:
    """The message, with these repeated fields added. On the wire, fixed-width numbers are their little-endian bytes."""
    pieces = []
    for name, values in arrays.items():
        field = message.DESCRIPTOR.fields_by_name[name]
        data = values.astype(_PACKED[field.type], copy=False).tobytes()
        pieces += [_varint(field.number << 3 | 2), _varint(len(data)), data]
    message.MergeFromString(b"".join(pieces))
    return message


def joined(parts: Iterable[Message]) -> dict[str, np.ndarray]:
    """Each repeated field that has any values, across the parts."""
    pieces: dict[str, list[np.ndarray]] = {}
    for part in parts:
        for field, values in part.ListFields():
            if field.is_repeated:
                array = np.array(values[:], object) if field.type == field.TYPE_STRING else np.asarray(values)
                pieces.setdefault(field.name, []).append(array)
    return {name: np.concatenate(piece) for name, piece in pieces.items()}


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
