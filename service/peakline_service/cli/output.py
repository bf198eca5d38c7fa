"""What --output writes."""

from pathlib import Path

import numpy as np

from peakline_client import Result
from peakline_service.cli.show import progress_bar, say
from peakline_service.tables.formats import FileError, output_format
from peakline_service.tables.reading import Rows
from peakline_service.tables.writing import write_rows


def result_columns(result: Result) -> dict[str, np.ndarray]:
    return {"label": result.labels, "noise": result.noise, "border": result.border, "confidence": result.confidence}


def check_holds(output: Path | None, rows: Rows) -> None:
    others = [column.title for column in rows.used if column.kind in ("category", "time")]
    if output and others and output_format(output) == "npy":
        raise FileError(f"cannot write {output}: .npy holds only numbers, unlike {others[0]!r}. Choose another format")


def write_output(output: Path, rows: Rows, columns: dict[str, np.ndarray]) -> None:
    with progress_bar("writing"):
        notes = write_rows(output, rows, columns)
    say(" ".join([f"Wrote {output}.", *notes]))
