"""Bytes under keys, in a bucket or a folder. An object appears whole or not at all, and never changes."""

import errno
import logging
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, from_url

from peakline_service.storage.errors import StorageError, StoreFull, StoreUnavailable

log = logging.getLogger(__name__)

Bytes = bytes | memoryview

BUCKET_SCHEMES = ("s3", "gs", "az", "azure", "abfs", "abfss")
START_BYTES = 4096
_RETRIES: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=10)}  # clients do the patient retrying
_REMEMBERED_FOLDERS = 10_000
_CONFLICT_PAUSES = (0, 0.05, 0.2, 0.8)  # seconds before each try of a write
_DELETES_AT_ONCE = 10
_LARGE_WRITE_BYTES = 2**18
_LONGEST_REQUEST, _LONGEST_SILENCE = "15m", "30s"
_BUCKET_IS_FULL = re.compile(r"status code: 507|<Code>\w*QuotaExceeded</Code>")


def open_objects(location: str) -> "Objects":
    """Reads and writes nothing. Raises `ValueError` for a URL that names no usable store."""
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        return Folder(Path(location).expanduser().absolute())
    if scheme not in BUCKET_SCHEMES:
        raise ValueError("give a folder, or a URL that starts with s3://, gs:// or az://")
    try:
        # To obstore an upload is silence, however well it goes.
        for_large_writes = _bucket(location, TIMEOUT=_LONGEST_REQUEST)
        return Objects(_bucket(location, TIMEOUT=_LONGEST_REQUEST, READ_TIMEOUT=_LONGEST_SILENCE), for_large_writes)
    except BaseError as error:
        raise ValueError(str(error).partition("\n")[0]) from None


def _bucket(location: str, **defaults: str) -> Any:
    """Defaults go through the environment, since `client_options` would discard the user's, such as AWS_ALLOW_HTTP."""
    variables = {f"{cloud}_{name}": value for cloud in ("AWS", "GOOGLE", "AZURE") for name, value in defaults.items()}
    added = variables.keys() - os.environ.keys()
    os.environ.update({name: variables[name] for name in added})
    try:
        return from_url(location, retry_config=_RETRIES)
    finally:
        for name in added:
            del os.environ[name]


class Objects:
    """Every method raises `StoreUnavailable` or `StoreFull` when the store fails."""

    def __init__(self, backend: Any, for_large_writes: Any = None) -> None:
        self._opened = backend
        self._for_large_writes = for_large_writes

    def create(self, key: str, pieces: Sequence[Bytes]) -> bool:
        """Durably, unless the key is taken. False may also answer a repeat of this very write, so read to find out."""
        data = b"".join(pieces)
        backend = self._for_large_writes if len(data) >= _LARGE_WRITE_BYTES else self._backend()
        with _clear_errors():
            for pause in _CONFLICT_PAUSES:
                time.sleep(pause)
                try:
                    obstore.put(backend, key, data, mode="create")
                    return True
                except AlreadyExistsError as error:
                    # obstore also says so of S3's 409, which only means that another request was under way.
                    if self.exists(key):
                        return False
                    conflict = error
            raise conflict

    def make_durable(self, folder: str) -> None:
        """Make durable whatever can be seen in a folder, whoever wrote it. In a bucket it already is."""

    def get(self, key: str) -> memoryview | None:
        with self._reading():
            return memoryview(obstore.get(self._backend(), key).bytes())
        return None

    def get_start(self, key: str) -> memoryview | None:
        """At least the first `START_BYTES`. A ranged read would take an emptied object for a broken store."""
        with self._reading():
            return memoryview(next(iter(obstore.get(self._backend(), key).stream(START_BYTES)), b""))
        return None

    def exists(self, key: str) -> bool:
        with self._reading():
            obstore.head(self._backend(), key)
            return True
        return False

    def names(self, folder: str, after: str = "") -> list[str]:
        """The rest of each key below a folder, in order."""
        with self._reading():
            found = obstore.list(self._backend(), folder, offset=f"{folder}/{after}" if after else None).collect()
            return sorted(item["path"].removeprefix(f"{folder}/") for item in found)
        return []

    def folders(self, folder: str) -> list[str]:
        """The names of the folders in a folder, in order. Some may be empty."""
        with self._reading():
            found = obstore.list_with_delimiter(self._backend(), folder)["common_prefixes"]
            return sorted(path.removeprefix(f"{folder}/") for path in found)
        return []

    def delete(self, key: str) -> None:
        with self._reading():
            obstore.delete(self._backend(), key)

    def erase(self, folder: str) -> None:
        """Delete everything below a folder."""
        if keys := [f"{folder}/{name}" for name in self.names(folder)]:
            with self._reading():
                obstore.delete(self._backend(), keys)
                return
            # On GCS and Azure, a key that another replica has just deleted ends a bulk delete.
            with ThreadPoolExecutor(_DELETES_AT_ONCE) as threads:
                list(threads.map(self.delete, keys))

    def _backend(self) -> Any:
        return self._opened

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Leaves the block if there is no such object."""
        with _clear_errors(), suppress(FileNotFoundError):
            yield


class Folder(Objects):
    """A folder, made by the first write. Writing is done here because obstore does not sync."""

    def __init__(self, root: Path) -> None:
        super().__init__(None)
        self._root = root
        self._durable: set[Path] = set()

    def create(self, key: str, pieces: Sequence[Bytes]) -> bool:
        path = self._root / key
        draft = path.with_name(f"{path.name}#{secrets.randbits(63)}")  # obstore does not list such names
        with _clear_errors():
            self._require_store()
            self._make_folder(path.parent)
            try:
                with draft.open("xb") as file:
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(file.fileno())  # before it has its name, so that no power cut leaves half an object
                os.link(draft, path)
                created = True
            except FileExistsError:
                created = False
            finally:
                draft.unlink(missing_ok=True)
            _sync(path.parent)
        return created

    def make_durable(self, folder: str) -> None:
        with self._reading():
            _sync(self._root / folder)

    def erase(self, folder: str) -> None:
        def unless_racing(_call: object, _path: object, failure: Any) -> None:
            # Another replica may be erasing too, or writing; a writer erases again when it is done.
            if failure[1].errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise failure[1]

        with _clear_errors():
            shutil.rmtree(self._root / folder, onerror=unless_racing)

    def _backend(self) -> Any:
        self._require_store()
        if self._opened is None:
            self._root.stat()
            self._opened = LocalStore(self._root)
        return self._opened

    def _require_store(self) -> None:
        """A volume that was taken away must not pass for an empty store."""
        if self._opened is not None and not self._root.is_dir():
            raise OSError(errno.ENODEV, "its folder has gone")

    def _make_folder(self, folder: Path) -> None:
        """Whoever made a folder may have died before syncing it, so each process syncs the way to it once."""
        is_ours = self._root in folder.parents
        if folder.is_dir() and (folder in self._durable or not is_ours):
            return
        self._make_folder(folder.parent)
        folder.mkdir(0o700 if folder == self._root else 0o777, exist_ok=True)
        _sync(folder.parent)
        if len(self._durable) >= _REMEMBERED_FOLDERS:
            self._durable.clear()
        self._durable.add(folder)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, BaseError) as error:
        log.warning("The store failed: %s", _for_the_log(error))
        raise _explained(error) from None


def _explained(error: Exception) -> StorageError:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or _BUCKET_IS_FULL.search(str(error)):
        return StoreFull("STORE_FULL", "The server's store is full: delete datasets or jobs, or give it room.")
    cause = getattr(error, "strerror", None) or "its log has the cause"  # obstore's own text names hosts and buckets
    return StoreUnavailable("STORE_UNAVAILABLE", f"The server cannot use its store ({cause}): check its --store.")


def _for_the_log(error: Exception) -> str:
    """On one line. After its message, a bucket's answer may quote the request, and so a session token."""
    return " ".join(str(error).partition("</Message>")[0].split())
