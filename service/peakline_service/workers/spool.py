"""Holds one job's rows while they arrive: in memory when few, otherwise in a file that a worker maps."""

import io
import mmap
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from peakline_engine import InvalidInput, Method, Schema, Table, check_table, check_weights, expanded_columns

MEMORY_BYTES = 2**20
"""Rows up to this size never touch a disk."""


class RowShape(NamedTuple):
    """The shape and precision of spooled rows."""

    rows: int = 0
    columns: int = 1
    itemsize: int = 4
    encoded: int = 0  # the columns of the engine's copy, if gaps or categories make it need one

    @property
    def nbytes(self) -> int:
        return self.rows * self.columns * self.itemsize

    @property
    def bytes_on_disk(self) -> int:
        return self.nbytes if self.nbytes > MEMORY_BYTES else 0


class SpooledRows(NamedTuple):
    """Rows as a worker can be given them."""

    shape: RowShape
    source: bytes | IO[bytes]
    schema: Schema | None  # None without rows

    def table(self) -> Table:
        return Table(self.view(), self.schema) if self.schema else Table.of_numbers(self.view())

    def view(self) -> np.ndarray:
        """A read-only array, which stays valid after a file is closed."""
        source, shape = self.source, self.shape
        buffer = source if isinstance(source, bytes) else mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(buffer, f"f{shape.itemsize}").reshape(shape.rows, shape.columns)


class Spool:
    """Checks chunks and keeps them in order.

    The file has no name, so the system frees it when the last process that holds it ends, however that happens.
    """

    def __init__(self, method: Method, folder: Path | None = None) -> None:
        self.shape = RowShape()
        self._method = method
        self._schema: Schema | None = None
        self._folder = folder
        self._file: IO[bytes] = io.BytesIO()
        self._weights: dict[int, np.ndarray] = {}  # by first row

    def conformed(self, table: Table) -> Table:
        return table.widened_to(self._schema.kinds) if self._schema else table

    def shape_with(self, chunk: np.ndarray) -> RowShape:
        """The shape once `chunk` is added. One float64 chunk makes all rows float64."""
        rows, columns, itemsize, encoded = self.shape
        if rows and chunk.shape[1] != columns:
            raise InvalidInput(
                "COLUMN_MISMATCH",
                f"Row {rows} has {chunk.shape[1]} columns, but earlier rows have {columns}: "
                "give every chunk the same columns.",
            )
        return RowShape(rows + len(chunk), chunk.shape[1], max(itemsize, chunk.itemsize), encoded)

    def add(self, table: Table, weights: np.ndarray | None = None) -> None:
        """Append rows, or raise `InvalidInput` and keep none of them."""
        if not len(chunk := table.rows):
            return
        shape = self.shape_with(chunk)
        schema = self._schema.joined(table.schema) if self._schema else table.schema
        if check_table(table, self._method, self.shape.rows) or schema.categories:
            shape = shape._replace(encoded=expanded_columns(schema))
        if weights is not None:
            check_weights(weights, len(chunk), self.shape.rows)
            self._weights[self.shape.rows] = weights
        outgrows_memory = self.shape.nbytes <= MEMORY_BYTES < shape.nbytes
        if outgrows_memory or shape.itemsize != self.shape.itemsize:
            self._move(shape)
        self._file.write(np.ascontiguousarray(chunk, f"f{shape.itemsize}").data)
        self._file.flush()
        self.shape, self._schema = shape, schema

    def contents(self) -> SpooledRows:
        source = self._file.getvalue() if isinstance(self._file, io.BytesIO) else self._file
        return SpooledRows(self.shape, source, self._schema)

    def weights(self) -> np.ndarray | None:
        """Rows that came without weights weigh 1."""
        if not self._weights:
            return None
        weights = np.ones(self.shape.rows)
        for first, part in self._weights.items():
            weights[first : first + len(part)] = part
        return weights

    def close(self) -> None:
        self._file.close()

    def _move(self, shape: RowShape) -> None:
        """Copy the rows so far to the place and precision that `shape` needs."""
        with self._file as earlier:
            on_disk = shape.bytes_on_disk > 0
            self._file = tempfile.TemporaryFile(dir=self._folder) if on_disk else io.BytesIO()  # noqa: SIM115
            earlier.seek(0)
            while block := earlier.read(MEMORY_BYTES):
                self._file.write(np.frombuffer(block, f"f{self.shape.itemsize}").astype(f"f{shape.itemsize}").data)
