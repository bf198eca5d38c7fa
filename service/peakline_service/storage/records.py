"""The stored format: one tenant's objects, each a protobuf record and plain arrays, with checksums."""

import math
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from peakline_client.v1.stored_pb2 import StoredArray, StoredHeader
from peakline_service.storage.errors import Damaged, StoreUnavailable, WrongState
from peakline_service.storage.objects import Bytes, Objects

Record = TypeVar("Record", bound=Message)
Found = TypeVar("Found")
Arrays = dict[str, np.ndarray]
Allocate = Callable[[int], np.ndarray]  # gives room for so many bytes

FORMAT_VERSION = 2
MAGIC = b"PEAKLINE"
PREAMBLE = struct.Struct("<8sII")  # the magic, the version and the header's length
CHECKSUM = struct.Struct("<I")  # of the preamble and the header
ALIGNMENT = 64
PART_BYTES = 16 * 2**20
PARTS_AT_ONCE = 4
NOTHING = Empty()
LISTED_NAME = re.compile(r"[0-9a-f]+([-/][0-9]+)?")  # hexadecimal, with perhaps a generation


def numbered(number: int) -> str:
    """A name that sorts as the number does."""
    return f"{number:020}"


def private_bytes(count: int) -> np.ndarray:
    return np.empty(count, np.uint8)


def damaged(key: str, fault: str) -> Damaged:
    return Damaged("STORE_DAMAGED", f"The stored object {key} {fault}: restore it, or delete what it belongs to.")


class Records:
    """Keys are below the tenant's prefix, so nothing built on this class can reach another tenant."""

    def __init__(self, objects: Objects, prefix: str) -> None:
        self.prefix = prefix
        self._objects = objects
        self._proven = False

    def create(self, key: str, record: Message = NOTHING, arrays: Mapping[str, np.ndarray] | None = None) -> bool:
        """Write one object unless the key is taken."""
        header, payload = _laid_out(record, arrays or {})
        return self._write(key, header, payload)

    def agree(self, key: str, proposal: Record) -> Record:
        """The first record that anyone proposed for this key."""
        if self.create(key, proposal):
            return proposal
        if (first := self.read(key, type(proposal))) is None:
            raise StoreUnavailable("STORE_UNAVAILABLE", "Another write to the store was under way: try again.")
        return first

    def create_large(self, key: str, record: Message, arrays: Mapping[str, np.ndarray]) -> None:
        """Write arrays of any size, in parts if need be, under a key that nobody else writes."""
        header, payload = _laid_out(record, arrays)
        if sum(map(len, payload)) > PART_BYTES:
            parts, payload = list(_split_payload(payload)), []
            header.part_count = len(parts)
            with ThreadPoolExecutor(PARTS_AT_ONCE) as threads:
                list(threads.map(lambda n: self._write(f"{key}.{n}", StoredHeader(), parts[n]), range(len(parts))))
        self._write(key, header, payload)

    def read(self, key: str, kind: type[Record]) -> Record | None:
        """An object's record, if it exists."""
        found = self._fetch(key)
        return found and kind.FromString(found[0].record)

    def peek(self, key: str, kind: type[Record]) -> Record:
        """The short record of an object that must exist, without fetching its arrays."""
        return kind.FromString(_opened(key, _present(key, self._objects.get_start(self.prefix + key)))[0].record)

    def load(self, key: str, kind: type[Record], allocate: Allocate = private_bytes) -> tuple[Record, Arrays]:
        """The record and arrays of an object that must exist."""
        header, first = _present(key, self._fetch(key))
        payload = allocate(sum(_padded(_size(array)) for array in header.arrays))
        keys = [f"{key}.{number}" for number in range(header.part_count)]
        filled = 0
        for part in (_present(name, self._fetch(name))[1] for name in keys) if keys else [first]:
            if (filled := filled + len(part)) > len(payload):
                break
            payload[filled - len(part) : filled] = part
        if filled != len(payload):
            raise damaged(key, "has the wrong length")
        arrays, start = {}, 0
        for array in header.arrays:
            arrays[array.name] = payload[start : start + _size(array)].view(f"<{array.type}").reshape(array.shape)
            start += _padded(_size(array))
        return kind.FromString(header.record), arrays

    def exists(self, key: str) -> bool:
        return self._objects.exists(self.prefix + key)

    def names(self, folder: str, after: str = "") -> list[str]:
        """Files that other programs leave, such as .DS_Store, are passed over."""
        return [name for name in self._objects.names(self.prefix + folder, after) if LISTED_NAME.fullmatch(name)]

    def folders(self, folder: str) -> list[str]:
        return [name for name in self._objects.folders(self.prefix + folder) if LISTED_NAME.fullmatch(name)]

    def make_durable(self, folder: str) -> None:
        self._objects.make_durable(self.prefix + folder)

    def delete(self, key: str) -> None:
        self._objects.delete(self.prefix + key)

    def erase(self, folder: str) -> None:
        self._objects.erase(self.prefix + folder)

    def _write(self, key: str, header: StoredHeader, payload: Sequence[Bytes]) -> bool:
        if not self._proven:
            self._prove_exclusive()
        return self._objects.create(self.prefix + key, _sealed(key, header, payload))

    def _prove_exclusive(self) -> None:
        """Some S3 look-alikes ignore the condition on a write, and would lose rows in silence."""
        probe = _sealed("probe", StoredHeader(), [])
        if all(self._objects.create(f"{self.prefix}probe", probe) for _ in range(2)):
            raise WrongState(
                "STORE_UNSUITABLE", "The server's store overwrites when told to create only if absent: use another."
            )
        self._proven = True

    def _fetch(self, key: str) -> tuple[StoredHeader, memoryview] | None:
        if (data := self._objects.get(self.prefix + key)) is None:
            return None
        header, payload = _opened(key, data)
        if zlib.crc32(payload) != header.payload_checksum:
            raise damaged(key, "was cut or altered")
        return header, payload


def _laid_out(record: Message, arrays: Mapping[str, np.ndarray]) -> tuple[StoredHeader, list[Bytes]]:
    header = StoredHeader(record=record.SerializeToString())
    payload: list[Bytes] = []
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise TypeError(f"{name} holds {array.dtype}, not plain numbers")
        header.arrays.add(name=name, type=f"{array.dtype.kind}{array.itemsize}", shape=array.shape)
        data = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8).data
        payload += [data, bytes(_padded(len(data)) - len(data))]
    return header, payload


def _sealed(key: str, header: StoredHeader, payload: Sequence[Bytes]) -> list[Bytes]:
    header.key = key
    for piece in payload:
        header.payload_checksum = zlib.crc32(piece, header.payload_checksum)
    serialised = header.SerializeToString()
    start = PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(serialised)) + serialised
    return [start + CHECKSUM.pack(zlib.crc32(start)), *payload]


def _opened(key: str, data: memoryview) -> tuple[StoredHeader, memoryview]:
    """The checked header, and what follows it."""
    if len(data) < PREAMBLE.size:
        raise damaged(key, "was cut")
    magic, version, length = PREAMBLE.unpack_from(data)
    end = PREAMBLE.size + length
    if magic != MAGIC or data[end : end + CHECKSUM.size] != CHECKSUM.pack(zlib.crc32(data[:end])):
        raise damaged(key, "was cut or altered")
    if version > FORMAT_VERSION:
        raise WrongState(
            "STORE_TOO_NEW", f"{key} has format {version}, but this server reads up to {FORMAT_VERSION}: upgrade it."
        )
    header = StoredHeader.FromString(bytes(data[PREAMBLE.size : end]))
    if header.key != key:
        raise damaged(key, "was replaced by another")
    return header, data[end + CHECKSUM.size :]


def _split_payload(payload: Iterable[Bytes]) -> Iterator[list[Bytes]]:
    part: list[Bytes] = []
    room = PART_BYTES
    for piece in payload:
        while len(piece) > room:
            yield [*part, piece[:room]]
            piece, part, room = piece[room:], [], PART_BYTES
        part.append(piece)
        room -= len(piece)
    yield part


def _present(key: str, found: Found | None) -> Found:
    if found is None:
        raise damaged(key, "is missing")
    return found


def _size(array: StoredArray) -> int:
    return math.prod(array.shape) * np.dtype(array.type).itemsize


def _padded(size: int) -> int:
    return size + -size % ALIGNMENT
