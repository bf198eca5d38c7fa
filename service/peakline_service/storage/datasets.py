"""Datasets. A producer's chunks form a chain: each is named by its first row, and is only ever created where another
ends. So there is no gap, and of two writers at one offset exactly one succeeds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from peakline_client.v1.datasets_pb2 import AtEnd, Span
from peakline_client.v1.stored_pb2 import StoredChunk, StoredEntry, StoredInput, StoredShape
from peakline_client.wire.ids import new_id
from peakline_service.storage.catalogue import Catalogue, Entry, decoded, encoded
from peakline_service.storage.chunks import Chunk, require_same_shape
from peakline_service.storage.errors import Conflict, WrongState
from peakline_service.storage.records import Records, damaged, numbered

_REMEMBERED_PRODUCERS = 10_000


class Datasets:
    def __init__(self, records: Records) -> None:
        self.catalogue = Catalogue(records, "dataset")
        self._records = records
        self._known_ends: dict[
            str, int
        ] = {}  # by producer's folder: a recent place where a chunk ended, to save listing

    def create(self, id: str, ttl_seconds: float | None) -> StoredEntry:
        _, record = self.catalogue.create(StoredEntry(id=id, ttl_seconds=ttl_seconds))
        if record.ttl_seconds != (ttl_seconds or 0):
            raise Conflict("ID_IN_USE", f"The dataset {id!r} exists with another time to live: choose another id.")
        return record

    def append(self, entry: Entry, producer: str, chunk: Chunk, place: int | AtEnd | None, names: Sequence[str]) -> int:
        """Make a chunk durable, once, and return the offset after it."""
        folder = _folder(entry, producer)
        with entry.in_use():
            if len(chunk):
                key, shape = f"{entry.folder}/shape", chunk.shape(names)
                fixed = self._records.read(key, StoredShape)
                if not fixed and isinstance(place, int) and place:
                    raise _gap(place, 0)  # a chunk that is refused must not fix the shape
                require_same_shape(shape, "The chunk", fixed or self._records.agree(key, shape), "the dataset")
            if isinstance(place, int):
                return self._append_at(folder, chunk, place)
            if not len(chunk):
                return self._end(folder)
            # Even a request that is never repeated needs an id: a bucket's client repeats a write whose answer is lost.
            return self._append_at_end(folder, chunk, place or AtEnd(request_id=new_id(), not_before=self._end(folder)))

    def shape(self, entry: Entry) -> StoredShape:
        with entry.in_use():
            return self._records.read(f"{entry.folder}/shape", StoredShape) or StoredShape()

    def offset(self, entry: Entry, producer: str) -> int:
        with entry.in_use():
            return self._end(_folder(entry, producer))

    def freeze(self, entry: Entry) -> tuple[StoredInput, StoredShape]:
        """The dataset with at least every row acknowledged so far. Chains only grow, so counts are enough."""
        with entry.in_use():
            producers = map(decoded, self._records.folders(f"{entry.folder}/rows"))
            counts = {name: count for name in producers if (count := self._end(_folder(entry, name)))}
            shape = self._records.load(f"{entry.folder}/shape", StoredShape)[0] if counts else StoredShape()
        return StoredInput(dataset=entry.reference, row_counts=counts), shape

    def chunks(self, frozen: StoredInput) -> Iterator[Chunk]:
        entry = self.catalogue.referred(frozen.dataset)
        with entry.in_use():
            for span in rows_by_producer(frozen):
                start = 0
                while start < span.row_count:
                    chunk = self._load(_folder(entry, span.producer), start)
                    if (start := start + len(chunk)) > span.row_count:
                        raise damaged(_key(_folder(entry, span.producer), start - len(chunk)), "was replaced")
                    yield chunk

    def _append_at(self, folder: str, chunk: Chunk, offset: int) -> int:
        start, stop = self._boundary_before(folder, offset), offset + len(chunk)
        if start < offset and not self._records.exists(_key(folder, start)):
            raise _gap(offset, start)
        while start < stop:
            if start >= offset and self._create(folder, start, chunk.between(start - offset, len(chunk))):
                return stop
            stored = self._load(folder, start)
            end = start + len(stored)
            if end < offset and not self._records.exists(_key(folder, end)):
                raise _gap(offset, end)
            first, last = max(start, offset), min(end, stop)
            if first < last and not stored.between(first - start, last - start).equals(
                chunk.between(first - offset, last - offset)
            ):
                raise Conflict(
                    "OFFSET_CONFLICT",
                    f"Among rows {first:,} to {last - 1:,}, this producer has already sent other values, weights or "
                    "ids. Give each producer its own name, and replay the same rows in the same order.",
                )
            start = end
        self._records.make_durable(folder)
        return stop

    def _append_at_end(self, folder: str, chunk: Chunk, request: AtEnd) -> int:
        """Every try of a request walks the same chunks from before the first try, so at most one creates a chunk."""
        start = self._boundary_before(folder, request.not_before)
        while self._records.exists(_key(folder, start)) or not self._create(folder, start, chunk, request.request_id):
            stored = self._records.peek(_key(folder, start), StoredChunk)
            if stored.request_id == request.request_id:
                if stored.row_count != len(chunk) or not self._load(folder, start).equals(chunk):
                    raise Conflict("ID_IN_USE", "This request id came with other rows: give each chunk its own.")
                self._records.make_durable(folder)
                break
            start += stored.row_count
        return start + len(chunk)

    def _create(self, folder: str, start: int, chunk: Chunk, request_id: str = "") -> bool:
        record = StoredChunk(row_count=len(chunk), request_id=request_id)
        if created := self._records.create(_key(folder, start), record, chunk.arrays):
            self._remember(folder, start + len(chunk))
        return created

    def _load(self, folder: str, start: int) -> Chunk:
        return Chunk(self._records.load(_key(folder, start), StoredChunk)[1])

    def _boundary_before(self, folder: str, offset: int) -> int:
        """A place at or before `offset` where a chunk starts, or where the chain ends."""
        if (known := self._known_ends.get(folder, 0)) == offset:
            return offset
        known = known if known < offset else 0
        starts = map(int, self._records.names(folder, numbered(known)))
        return max((start for start in starts if start <= offset), default=known)

    def _end(self, folder: str) -> int:
        end = self._known_ends.get(folder, 0)
        if not end or self._records.exists(_key(folder, end)):
            with suppress(IndexError):
                last = int(self._records.names(folder, numbered(end - 1) if end else "")[-1])
                end = last + self._records.peek(_key(folder, last), StoredChunk).row_count
                self._records.make_durable(folder)  # its writer may have died before syncing
                self._remember(folder, end)
        return end

    def _remember(self, folder: str, end: int) -> None:
        if len(self._known_ends) >= _REMEMBERED_PRODUCERS:
            self._known_ends.clear()
        self._known_ends[folder] = end


def rows_by_producer(frozen: StoredInput) -> list[Span]:
    """In the order in which a job takes them."""
    counts = sorted(frozen.row_counts.items())
    return [Span(dataset=frozen.dataset.id, producer=name, row_count=count) for name, count in counts]


def _folder(dataset: Entry, producer: str) -> str:
    name = encoded(producer, "A producer's name")
    return f"{dataset.folder}/rows/{name}"


def _key(folder: str, start: int) -> str:
    return f"{folder}/{numbered(start)}"


def _gap(offset: int, end: int) -> WrongState:
    return WrongState(
        "OFFSET_GAP", f"Offset {offset:,} would leave a gap: this producer has {end:,} rows, so continue from there."
    )
