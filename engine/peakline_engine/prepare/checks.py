"""Refuses rows that have no place under the metric."""

import numpy as np

from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import block_ranges

_VALUES_AT_ONCE = 1 << 18


def check_rows(chunk: np.ndarray, metric: str, first_row: int = 0, missing: str = "place") -> bool:
    """Whether any cell is missing. An error names the first bad row, counted from 0 at the start of the whole input."""
    if chunk.ndim != 2 or chunk.shape[1] == 0:
        raise InvalidInput("BAD_SHAPE", f"rows must form a table with at least one column, not shape {chunk.shape}")
    if metric == "haversine" and chunk.shape[1] != 2:
        raise InvalidInput(
            "BAD_SHAPE", f"haversine takes 2 columns, latitude and longitude in degrees, not {chunk.shape[1]}"
        )
    has_gaps = False
    for start, stop in block_ranges(len(chunk), max(1, _VALUES_AT_ONCE // chunk.shape[1])):
        block = chunk[start:stop]
        sound = np.isfinite(block)
        if metric == "haversine":
            sound &= np.abs(block) <= (90, 360)
        if metric == "cosine":
            sound[:, 0] &= block.any(axis=1)
        if sound.all():
            continue
        if (faults := ~sound & ~np.isnan(block) if missing == "place" else ~sound).any():
            row, column = np.argwhere(faults)[0]
            raise _fault(block[row], first_row + start + row, column, metric)
        has_gaps = True
    return has_gaps


def check_weights(weights: np.ndarray, rows: int, first_row: int = 0) -> None:
    if weights.shape != (rows,):
        raise InvalidInput(
            "INVALID_WEIGHT", f"{rows} rows need one weight each, but the weights have shape {weights.shape}"
        )
    if len(bad := np.flatnonzero(~((weights == 0) | ((weights >= 1e-30) & (weights <= 1e30))))):
        raise InvalidInput(
            "INVALID_WEIGHT", f"row {first_row + bad[0]} has a weight out of range: give 0, or from 1e-30 to 1e30"
        )


def _fault(values: np.ndarray, row: int, column: int, metric: str) -> InvalidInput:
    value = values[column]
    if not np.isfinite(value):
        name = "NaN, and missing is refuse" if np.isnan(value) else "infinity"
        return InvalidInput("NOT_FINITE", f"row {row}, column {column} is {name}: correct it or drop the row")
    if metric == "cosine":
        return InvalidInput(
            "ZERO_VECTOR", f"row {row} is 0 from column 0 on, so it has no direction: drop it or use metric=euclidean"
        )
    advice = (
        "a latitude lies between -90 and 90. Are the columns swapped? Latitude comes first"
        if column == 0
        else "a longitude lies between -360 and 360. Give it in degrees"
    )
    return InvalidInput("NOT_ON_GLOBE", f"row {row}, column {column} is out of range: {advice}")
