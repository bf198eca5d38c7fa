"""Holds one job's rows while they arrive: in memory when few, otherwise in a file that a worker maps."""

import io
import mmap
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from peakline_engine import InvalidInput, check_rows, check_weights

MEMORY_BYTES = 2**20
"""Rows up to this size never touch a disk."""


class Layout(NamedTuple):
    """The shape and precision of spooled rows."""

    rows: int = 0
    columns: int = 1
    itemsize: int = 4

    @property
    def nbytes(self) -> int:
        return self.rows * self.columns * self.itemsize

    def view(self, source: bytes | IO[bytes]) -> np.ndarray:
        """A read-only array over what `Spool.contents` gave. It stays valid after a file is closed."""
        buffer = source if isinstance(source, bytes) else mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(buffer, f"f{self.itemsize}").reshape(self.rows, self.columns)


class Spool:
    """Checks chunks and keeps them in order.

    The file has no name, so the system frees it when the last process that holds it ends, however that happens.
    """

    def __init__(self, metric: str, folder: Path | None = None) -> None:
        self.layout = Layout()
        self._metric = metric
        self._folder = folder
        self._file: IO[bytes] = io.BytesIO()
        self._weights: dict[int, np.ndarray] = {}  # by first row

    def layout_with(self, chunk: np.ndarray) -> Layout:
        """The layout once `chunk` is added. One float64 chunk makes all rows float64."""
        rows, columns, itemsize = self.layout
        if rows and chunk.shape[1] != columns:
            raise InvalidInput(
                "COLUMN_MISMATCH",
                f"Row {rows} has {chunk.shape[1]} columns, but earlier rows have {columns}: "
                "give every chunk the same columns.",
            )
        return Layout(rows + len(chunk), chunk.shape[1], max(itemsize, chunk.itemsize))

    def add(self, chunk: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Append float32 or float64 rows, or raise `InvalidInput` and keep none of them."""
        if not len(chunk):
            return
        layout = self.layout_with(chunk)
        check_rows(chunk, self._metric, self.layout.rows)
        if weights is not None:
            check_weights(weights, len(chunk), self.layout.rows)
            self._weights[self.layout.rows] = weights
        outgrows_memory = self.layout.nbytes <= MEMORY_BYTES < layout.nbytes
        if outgrows_memory or layout.itemsize != self.layout.itemsize:
            self._move(layout)
        self._file.write(np.ascontiguousarray(chunk, f"f{layout.itemsize}").data)
        self._file.flush()
        self.layout = layout

    def contents(self) -> bytes | IO[bytes]:
        """The rows' bytes, or the open file that holds them."""
        return self._file.getvalue() if isinstance(self._file, io.BytesIO) else self._file

    def weights(self) -> np.ndarray | None:
        """Rows that came without weights weigh 1."""
        if not self._weights:
            return None
        weights = np.ones(self.layout.rows)
        for first, part in self._weights.items():
            weights[first : first + len(part)] = part
        return weights

    def close(self) -> None:
        self._file.close()

    def _move(self, layout: Layout) -> None:
        """Copy the rows so far to the place and precision that `layout` needs."""
        with self._file as earlier:
            on_disk = layout.nbytes > MEMORY_BYTES
            self._file = tempfile.TemporaryFile(dir=self._folder) if on_disk else io.BytesIO()  # noqa: SIM115
            earlier.seek(0)
            while block := earlier.read(MEMORY_BYTES):
                self._file.write(np.frombuffer(block, f"f{self.layout.itemsize}").astype(f"f{layout.itemsize}").data)
