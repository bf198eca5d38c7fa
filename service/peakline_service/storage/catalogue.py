"""Which datasets, or jobs, exist. An entry is absent, then live once its record exists, then dead for good once its
tombstone does. An id that is used again names a new entry, of the next generation."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from peakline_client.v1.stored_pb2 import StoredEntry, StoredReference
from peakline_service.storage.errors import BadRequest, Damaged, Missing, StorageError, StoreFull, WrongState
from peakline_service.storage.records import LISTED_NAME, Records

Item = TypeVar("Item", bound=Message)

NAME_BYTES = 100
PAGE_BYTES = 2**21
PAGE_SIZE, LARGEST_PAGE = 100, 1000
LONGEST_TTL_SECONDS = 1000 * 365 * 86400


def encoded(name: str, subject: str) -> str:
    """A caller's name as part of a key. In hexadecimal it can be no path, and keeps its order and its case."""
    if not name.isprintable() or not 0 < len(name.encode()) <= NAME_BYTES:
        raise BadRequest(
            "INVALID_NAME", f"{subject} must be printable text of 1 to {NAME_BYTES} bytes, not {name[:120]!r}."
        )
    return name.encode().hex()


def decoded(name: str) -> str:
    return bytes.fromhex(name).decode()


@dataclass(frozen=True)
class Entry:
    """One generation of an id. Unlike the id, it never names anything else."""

    records: Records
    kind: str  # "dataset" or "job"
    id: str
    generation: int

    @property
    def name(self) -> str:
        return f"{self.id.encode().hex()}-{self.generation}"

    @property
    def key(self) -> str:
        return f"{self.kind}s/{self.name}"

    @property
    def folder(self) -> str:
        """Holds all that belongs to the entry."""
        return f"contents/{self.key}"

    @property
    def tombstone(self) -> str:
        return f"{_tombstone_folder(self.kind, self.id)}/{self.generation}"

    @property
    def reference(self) -> StoredReference:
        return StoredReference(id=self.id, generation=self.generation)

    def record(self) -> StoredEntry:
        """Raises `Missing` unless the entry is live. An entry whose time is up dies here."""
        try:
            record = self.records.read(self.key, StoredEntry)
        except Damaged as error:
            raise Damaged(error.reason, f"The {self.kind} {self.id!r} is damaged. {error}") from None
        if record and time.time() >= expiry(record):
            self.delete()
            record = None
        if record is None:
            raise self.missing()
        return record

    def is_dead(self) -> bool:
        return self.records.exists(self.tombstone)

    def delete(self) -> None:
        try:
            self.records.create(self.tombstone)
        except StoreFull:
            self.records.erase(self.folder)  # deleting is how a full store gets room
            self.records.create(self.tombstone)
        self.purge()

    def purge(self) -> None:
        self.records.erase(self.folder)
        self.records.delete(self.key)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Work on the contents. If a deletion overtook it, what it wrote is erased and what it read does not count."""
        try:
            yield
        except StorageError:
            self._require_live()
            raise
        self._require_live()

    def missing(self, cause: str = "it was never made, was deleted, or has expired") -> Missing:
        return Missing(f"{self.kind.upper()}_NOT_FOUND", f"There is no {self.kind} {self.id!r}: {cause}.")

    def _require_live(self) -> None:
        if self.is_dead():
            self.purge()
            raise self.missing()


def expiry(record: StoredEntry) -> float:
    """In seconds since 1970, and perhaps infinite."""
    return record.created.ToNanoseconds() / 1e9 + (record.ttl_seconds or float("inf"))


def lifetime(record: StoredEntry) -> dict[str, Any]:
    """The fields that the contract's `Dataset` and `Job` share."""
    expires = {"seconds": int(expiry(record))} if record.ttl_seconds else None
    return {"id": record.id, "created": record.created, "expires": expires}


class Deletion(NamedTuple):
    """The fields of the contract's replies to a deletion."""

    existed: bool
    spared_generation: int | None = None


class Catalogue:
    def __init__(self, records: Records, kind: str) -> None:
        self._records = records
        self._kind = kind
        self._expiries: dict[Entry, float] = {}  # saves each sweep from reading every record

    def entry(self, id: str) -> Entry:
        """The first generation of an id that is not dead. It may not have been made."""
        encoded(id, f"A {self._kind}'s id")
        return Entry(self._records, self._kind, id, len(self._records.names(_tombstone_folder(self._kind, id))))

    def referred(self, reference: StoredReference) -> Entry:
        return Entry(self._records, self._kind, reference.id, reference.generation)

    def named(self, name: str) -> Entry:
        """The inverse of `Entry.name`."""
        id, _, generation = name.partition("-")
        return Entry(self._records, self._kind, decoded(id), int(generation))

    def find(self, id: str, generation: int | None = None) -> tuple[Entry, StoredEntry]:
        """A call that has already met the id gives the `generation` that it met, and finds no other."""
        entry = self.entry(id)
        if generation not in (None, entry.generation):
            raise entry.missing("the one that this call began with was deleted")
        return entry, entry.record()

    def create(self, proposal: StoredEntry) -> tuple[Entry, StoredEntry]:
        """The live entry with this id, which is the proposal unless there was one."""
        if proposal.HasField("ttl_seconds") and not 0 < proposal.ttl_seconds <= LONGEST_TTL_SECONDS:
            raise BadRequest("INVALID_TTL", "A time to live must be over 0 seconds and at most 1,000 years.")
        with suppress(Missing):
            self.find(proposal.id)  # makes way if the id's entry has expired
        entry = self.entry(proposal.id)
        proposal.created.GetCurrentTime()
        with entry.in_use():
            return entry, self._records.agree(entry.key, proposal)

    def delete(self, id: str, generation: int | None) -> Deletion:
        """It reads no record, so that a damaged entry can go too."""
        entry = self.entry(id)
        exists = self._records.exists(entry.key)
        if exists and generation in (None, entry.generation):
            entry.delete()
            return Deletion(existed=True)
        if entry.generation:  # this may be the repeat of a deletion that was cut short
            Entry(self._records, self._kind, id, entry.generation - 1).purge()
        return Deletion(existed=False, spared_generation=entry.generation if exists else None)

    def page(
        self, size: int, token: str, describe: Callable[[Entry, StoredEntry], Item | None]
    ) -> tuple[list[Item], str]:
        """What `describe` makes of the live entries after a token, as far as one reply holds; and the next token."""
        if token and (len(token) > 250 or not LISTED_NAME.fullmatch(token)):
            raise BadRequest("INVALID_PAGE_TOKEN", "Pass the last reply's next_page_token, or none.")
        size = min(size or PAGE_SIZE, LARGEST_PAGE)
        names = self._records.names(f"{self._kind}s", token)
        found: list[Item] = []
        room = PAGE_BYTES
        for number, entry in enumerate(map(self.named, names[:size])):
            with suppress(Missing):
                if not entry.is_dead() and (item := describe(entry, entry.record())):
                    if (room := room - item.ByteSize()) < 0 and found:
                        return found, names[number - 1]
                    found.append(item)
        return found, names[size - 1] if len(names) > size else ""

    def sweep(self) -> list[Entry]:
        """Finish deletions that a crash cut short, and delete what has expired. Returns the entries that are new."""
        names = {*self._records.names(f"{self._kind}s"), *self._records.folders(f"contents/{self._kind}s")}
        folder = f"deleted/{self._kind}s"
        tombstones = {f"{folder}/{name}" for name in self._records.names(folder)}
        known, expiries = self._expiries, {}
        for entry in map(self.named, names):
            with suppress(Missing, Damaged, WrongState):  # an entry that is unreadable holds up no other
                if entry.tombstone in tombstones:
                    entry.purge()
                elif time.time() < known.get(entry, 0):
                    expiries[entry] = known[entry]
                else:
                    expiries[entry] = expiry(entry.record())
        self._expiries = expiries
        return [entry for entry in expiries if entry not in known]


def _tombstone_folder(kind: str, id: str) -> str:
    """Tombstones last for ever, so they do not spell out the id."""
    return f"deleted/{kind}s/{hashlib.sha256(id.encode()).hexdigest()}"
