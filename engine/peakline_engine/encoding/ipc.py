"""An Arrow IPC stream from a stranger, read within bounds. A few bytes of one can stand for any amount of data."""

import struct

import numpy as np
import pyarrow as pa

from peakline_engine.encoding.arrow import LONGEST_CATEGORY, from_arrow, require_usable
from peakline_engine.encoding.schema import Table, no_categories
from peakline_engine.runtime.errors import InvalidInput

MOST_VALUES, MOST_BATCHES, LONGEST_NAME = 2**24, 100, 990  # a vector's names are a little longer
# Positions of fields in the flatbuffers of Arrow's Message.fbs
_HEADER, _DICTIONARY_DATA, _COMPRESSION = 2, 1, 3


def from_ipc(data: bytes) -> Table:
    try:
        _require_bounded(data)
        table = pa.ipc.open_stream(data).read_all()
        table.validate()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if len(name) > LONGEST_NAME:
                raise _malformed(f"has a column name of over {LONGEST_NAME} characters")
            require_usable(title := f"column {name!r}", column.type)
            for chunk in column.chunks:
                _require_short_views(title, chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk)
        if len(table) * table.num_columns > MOST_VALUES:
            raise _malformed(f"has over {MOST_VALUES:,} values: send it in chunks")
        table.validate(full=True)
        return from_arrow(table, MOST_VALUES)
    except (pa.ArrowException, OSError, UnicodeError, struct.error) as error:
        raise _malformed(f"cannot be read: {str(error)[:200]}") from None


def _require_bounded(data: bytes) -> None:
    batches = 0
    for message in pa.ipc.MessageReader.open_stream(data):
        if message.type == "schema":
            continue
        if (batches := batches + (message.type == "record batch")) > MOST_BATCHES:
            raise _malformed(f"has over {MOST_BATCHES} record batches: combine them")
        metadata = message.metadata.to_pybytes()
        batch = _child(metadata, struct.unpack_from("<I", metadata)[0], _HEADER)
        batch = _child(metadata, batch, _DICTIONARY_DATA) if message.type == "dictionary" else batch
        if _child(metadata, batch, _COMPRESSION):
            raise _malformed("is compressed: use gRPC's compression instead")


def _child(flatbuffer: bytes, table: int, field: int) -> int:
    """Where the table in a field of another begins, or 0 if the field is not set."""
    vtable = table - struct.unpack_from("<i", flatbuffer, table)[0]
    if (slot := 4 + 2 * field) >= struct.unpack_from("<H", flatbuffer, vtable)[0]:
        return 0
    offset = struct.unpack_from("<H", flatbuffer, vtable + slot)[0]
    return offset and table + offset + struct.unpack_from("<I", flatbuffer, table + offset)[0]


def _require_short_views(title: str, texts: pa.Array) -> None:
    """Any number of views may share one long text."""
    if pa.types.is_string_view(texts.type) and len(texts):
        lengths = np.frombuffer(texts.buffers()[1], "<u4", 4 * len(texts))[::4]
        if lengths[texts.is_valid().to_numpy(zero_copy_only=False)].max(initial=0) > LONGEST_CATEGORY:
            raise no_categories(title, f"has a text of over {LONGEST_CATEGORY:,} bytes")


def _malformed(fault: str) -> InvalidInput:
    return InvalidInput("MALFORMED_ARRAY", f"the Arrow stream {fault}")
