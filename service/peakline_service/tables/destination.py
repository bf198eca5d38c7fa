"""Files that a command will write: checked before the work, and put in place only when whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from peakline_service.tables.formats import FileError


def check_destinations(source: Path, targets: list[Path]) -> None:
    for i, target in enumerate(targets):
        if source.exists() and target.exists() and target.samefile(source):
            raise FileError(f"cannot write {target}: it is the input file. Choose another name")
        if target.resolve() in [other.resolve() for other in targets[:i]]:
            raise FileError(f"cannot write {target} twice. Choose another name")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise FileError(f"cannot write {target}: it is read-only or not a file")
        with _folder_beside(target):
            pass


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
