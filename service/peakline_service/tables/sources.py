"""The plain files behind a name, which may be that of a packed file, a folder or a pattern."""

import glob
import gzip
import re
import shutil
import zipfile
import zlib
from pathlib import Path

from peakline_service.tables.formats import READ, FileError

_NO_DATA = re.compile(r"(^|/)(\.|__MACOSX/|~\$|(readme|licen[cs]e)[^/]*\.txt$)", re.I)


def parquet_parts(path: Path) -> tuple[Path, list[Path]]:
    """The folder that a folder or pattern starts from, and its Parquet files in order of name. A file has none."""
    root = next(folder for folder in (path, *path.parents) if folder.exists())
    pattern = path.relative_to(root)
    matches = [root / name for name in glob.glob(str(pattern), root_dir=root, recursive=True)]  # noqa: PTH207
    found = {file.relative_to(root) for match in matches for file in (match, *match.rglob("*")) if file.is_file()}
    # Writers hide their bookkeeping and unfinished files behind _ and a dot.
    shown = (file for file in found if not any(name[0] in "._" and "=" not in name for name in file.parts))
    return root, sorted(file for file in shown if READ.get(file.suffix.lower()) == "parquet")


def unpacked(path: Path, scratch: Path) -> Path:
    """The file itself, or a copy of the one table that it packs."""
    try:
        if path.suffix.lower() == ".gz":
            name, packed = path.stem, gzip.open(path)  # noqa: SIM115
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                name = _only_table(archive.namelist())
                packed = archive.open(name)  # type: ignore[assignment]
        else:
            return path
        with packed, (target := scratch / f"packed{Path(name).suffix}").open("wb") as copy:
            shutil.copyfileobj(packed, copy)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise FileError(f"cannot unpack it: {error}") from None
    return target


def _only_table(names: list[str]) -> str:
    tables = [name for name in names if Path(name).suffix.lower() in READ and not _NO_DATA.search(name)]
    if len(tables) != 1:
        raise FileError(f"it must hold one table, but has {len(tables) or 'none'} among {(tables or names)[:10]}")
    return tables[0]
