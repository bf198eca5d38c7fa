"""Values whose arrays the server and its workers all read, with one copy in memory."""

import fcntl
import io
import mmap
import os
import pickle
import sys
import tempfile
import weakref
from dataclasses import dataclass, field, is_dataclass
from typing import IO, Any, Generic, TypeVar
from uuid import UUID, uuid4

import numpy as np

Value = TypeVar("Value")

_ALIGNMENT = 64


@dataclass(frozen=True)
class Shared(Generic[Value]):
    """A value's pickle without its arrays, and the offset and size of each in a `SharedMemory`."""

    pickled: bytes
    extents: list[tuple[int, int]]
    id: UUID = field(default_factory=uuid4)


class SharedMemory:
    """A nameless file that only grows. It is freed when no process has this object or any of its arrays."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file or _nameless_file()
        self._mapped: weakref.WeakValueDictionary[tuple[int, int], np.ndarray] = weakref.WeakValueDictionary()
        weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedMemory, (self._file,)

    @property
    def nbytes(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def allocate(self, size: int) -> np.ndarray:
        """Bytes to fill. `put` does not copy the arrays that lie in them."""
        return self._map(self._grow(size, mmap.ALLOCATIONGRANULARITY), size, mmap.ACCESS_WRITE)

    def put(self, value: Value) -> Shared[Value]:
        """Arrays that came from this memory are not stored again."""
        extents: list[tuple[int, int]] = []
        pickled = io.BytesIO()
        _Pickler(pickled, 5, buffer_callback=lambda buffer: extents.append(self._store(buffer.raw()))).dump(value)
        return Shared(pickled.getvalue(), extents)

    def get(self, shared: Shared[Value]) -> Value:
        # A private mapping, since numba would compile its kernels again for read-only arrays.
        whole = self._map(0, self.nbytes, mmap.ACCESS_COPY)
        return pickle.loads(shared.pickled, buffers=(whole[start : start + size] for start, size in shared.extents))

    def _store(self, data: memoryview) -> tuple[int, int]:
        address = np.frombuffer(data, np.uint8).ctypes.data
        for (start, offset), mapped in self._mapped.items():
            if start <= address <= start + len(mapped) - len(data):
                return offset + address - start, len(data)
        offset, written = self._grow(len(data), _ALIGNMENT), 0
        while written < len(data):
            written += os.pwrite(self._file.fileno(), data[written:], offset + written)
        return offset, len(data)

    def _grow(self, size: int, alignment: int) -> int:
        """The offset of new room. Two workers may ask at once."""
        fcntl.lockf(self._file, fcntl.LOCK_EX)
        try:
            offset = -(-self.nbytes // alignment) * alignment
            self._file.truncate(offset + size)
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN)
        return offset

    def _map(self, offset: int, size: int, access: int) -> np.ndarray:
        mapped = np.frombuffer(mmap.mmap(self._file.fileno(), size, access=access, offset=offset), np.uint8)
        self._mapped[mapped.ctypes.data, offset] = mapped
        return mapped


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A dataclass goes field by field. The engine's own way is for the network, and copies the rows it views."""
        if is_dataclass(value) and not isinstance(value, type):
            return object.__new__, (type(value),), vars(value)
        return NotImplemented


def _nameless_file() -> IO[bytes]:
    if sys.platform == "linux":  # in memory, and not bound by a container's small /dev/shm
        return os.fdopen(os.memfd_create("peakline-model"), "r+b")
    return tempfile.TemporaryFile()
