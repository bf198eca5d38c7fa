"""What --output writes."""

from pathlib import Path

import numpy as np

from peakline_client import Result
from peakline_service.cli.show import progress_bar, say
from peakline_service.tables.reading import Rows
from peakline_service.tables.writing import write_rows


def result_columns(result: Result) -> dict[str, np.ndarray]:
    return {"label": result.labels, "noise": result.noise, "border": result.border, "confidence": result.confidence}


def write_output(output: Path, rows: Rows, columns: dict[str, np.ndarray]) -> None:
    with progress_bar("writing"):
        notes = write_rows(output, rows, columns)
    say(" ".join([f"Wrote {output}.", *notes]))
