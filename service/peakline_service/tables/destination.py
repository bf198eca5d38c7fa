"""Files that a command will write: checked before the work, and put in place only when whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from peakline_service.tables.formats import READ, FileError
from peakline_service.tables.sources import parquet_parts


def check_destinations(source: Path | None, targets: list[Path]) -> None:
    root, parts = parquet_parts(source) if source else (Path(), [])
    inputs = [file for file in (source, *(root / part for part in parts)) if file and file.exists()]
    for i, target in enumerate(targets):
        if target.exists() and any(map(target.samefile, inputs)):
            raise FileError(f"cannot write {target}: it is the input file. Choose another name")
        if source and parts and READ.get(target.suffix.lower()) == "parquet" and _is_within(target, source):
            raise FileError(f"cannot write {target}: it would become part of the input. Choose another folder")
        if target.resolve() in [other.resolve() for other in targets[:i]]:
            raise FileError(f"cannot write {target} twice. Choose another name")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError(f"cannot write {target}: it is read-only or not a file")
        with _folder_beside(target):
            pass


def _is_within(target: Path, source: Path) -> bool:
    return any(place.match(str(source.resolve())) for place in (target.resolve(), *target.resolve().parents))


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` if the block ends without error."""
    with _folder_beside(target) as folder:
        draft = folder / f"draft{target.suffix}"
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target.resolve())


@contextmanager
def _folder_beside(target: Path) -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix=".peakline-", dir=target.resolve().parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise FileError(f"cannot write {target}: {error.strerror or error}") from None
