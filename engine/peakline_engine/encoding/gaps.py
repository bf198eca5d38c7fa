"""Fills each gap from the rows that are nearest by the cells that are there."""

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import least_few
from peakline_engine.runtime.runner import Runner

_CANDIDATES = 7
_FEWEST_DONORS, _MOST_DONOR_CELLS = 1024, 1 << 22
_WORK = 2e9  # rows with gaps, times donors, times columns
_LEAST_EVIDENCE = 0.2  # the share of the columns' weight that places a row


def donor_count(rows_with_gaps: int, columns: int) -> int:
    return int(max(min(_WORK / max(rows_with_gaps, 1), _MOST_DONOR_CELLS) / columns, _FEWEST_DONORS))


def evidence(expanded: np.ndarray, sources: np.ndarray, weights: np.ndarray, metric: str) -> np.ndarray:
    """The share of the columns' weight that each row has cells for, or 0 if that is too little to place it."""
    shares = _known_shares(expanded, weights[sources] / np.bincount(sources)[sources])
    return shares * (shares >= (1 if metric == "haversine" else _LEAST_EVIDENCE))


class Donors:
    """Expanded rows that lend their cells. They may have gaps themselves, and are a sample of `among` rows."""

    def __init__(self, rows: np.ndarray, stretch: np.ndarray, sources: np.ndarray, among: int = 0) -> None:
        self._rows, self._stretch = rows.astype(np.float64), stretch
        self._starts = np.flatnonzero(np.diff(sources, prepend=-1, append=-1))
        ascending, cells = np.sort(self._rows, axis=0), np.count_nonzero(~np.isnan(rows), axis=0)
        self._middle = np.nan_to_num(ascending[cells // 2, np.arange(len(cells))])
        # The cells of categories and of rounded columns are lent as they are.
        self._continuous = 2 * np.count_nonzero(ascending[1:] > ascending[:-1], axis=0) > cells
        self._continuous &= np.bincount(sources)[sources] == 1
        borrowers = among * (1 - cells / len(rows))
        self._scatter = np.minimum(borrowers / np.maximum(cells, 1), 1)
        offsets = 2 * ((self._rows / 2 - self._middle / 2) * stretch).clip(-5e14, 5e14)
        self._columns = np.ascontiguousarray(offsets.T, np.float32)
        self._known = ~np.isnan(self._columns)
        # A cell that a donor lacks is taken to lie as far off as cells usually do.
        self._usual = np.nan_to_num(np.sort(offsets**2, axis=0)[cells * 2 // 3, np.arange(len(cells))]).astype("f4")

    def fill(self, rows: np.ndarray, runner: Runner) -> None:
        """In place. A row's new cells depend on its own alone."""
        donors = self._rows, self._columns, self._known, self._usual, self._middle, self._stretch, self._continuous
        runner.blocks(
            _fill, len(rows), rows, *donors, self._scatter, self._starts, size=1 + (1 << 26) // self._rows.size
        )


@kernel
def _known_shares(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = np.ones(len(rows), np.float32)
    for row in range(len(rows)):
        for column in range(len(weights)):
            shares[row] -= weights[column] if np.isnan(rows[row, column]) else 0
    return shares


@kernel
def _fill(
    start: int,
    stop: int,
    rows: np.ndarray,
    donors: np.ndarray,
    columns: np.ndarray,
    known: np.ndarray,
    usual: np.ndarray,
    middle: np.ndarray,
    stretch: np.ndarray,
    continuous: np.ndarray,
    scatter: np.ndarray,
    starts: np.ndarray,
) -> None:
    squares, nearest = np.empty(len(donors), np.float32), np.empty(_CANDIDATES, np.int64)
    for row in rows[start:stop]:
        gaps, chance = 0, 0.0
        for value in row:
            gaps += np.isnan(value)
        if not gaps:
            continue
        squares[:] = 0
        for column, value in enumerate(row):
            if not np.isnan(value) and stretch[column]:
                offset = np.float32(min(max((value - middle[column]) * stretch[column], -1e15), 1e15))
                _add_squares(squares, columns[column], offset, offset * offset + usual[column])
                chance += float(offset) * 7919 % 1
        found = 0
        for cell in range(len(starts) - 1):
            first, last = starts[cell], starts[cell + 1]
            if np.isnan(row[first]):
                # The components of a vector are mostly absent together, and then have the same donors.
                if not (found and gaps > _CANDIDATES**2 and known[first][nearest[:found]].all()):
                    found = least_few(squares, known[first], nearest)
                if not found:
                    row[first:last] = middle[first:last]
                elif continuous[first]:
                    row[first] = _typical(donors[nearest[:found], first], scatter[first], chance * (1 + cell) % 1)
                else:
                    row[first:last] = donors[_medoid(donors[:, first:last], nearest[:found]), first:last]


@kernel
def _add_squares(squares: np.ndarray, cells: np.ndarray, own: np.float32, otherwise: np.float32) -> None:
    for donor in range(len(squares)):
        square = (cells[donor] - own) * (cells[donor] - own)
        squares[donor] += square if square == square else otherwise


@inlined
def _apart(cells: np.ndarray, a: int, b: int) -> float:
    total = 0.0
    for column in range(cells.shape[1]):
        total += abs(cells[a, column] - cells[b, column])
    return total


@kernel
def _medoid(cells: np.ndarray, candidates: np.ndarray) -> int:
    medoid, least = candidates[0], np.inf
    for candidate in candidates:
        total = 0.0
        for other in candidates:
            total += _apart(cells, candidate, other)
        if total < least:
            medoid, least = candidate, total
    return medoid


@kernel
def _typical(values: np.ndarray, scatter: float, chance: float) -> float:
    """The median, as the mean may lie between two clusters.

    Many rows with the same donors would then lie in a sheet, so they `scatter` over the closest half of the values.
    """
    values.sort()
    others, first = len(values) // 2, 0
    for start in range(len(values) - others):
        if values[start + others] - values[start] < values[first + others] - values[first]:
            first = start
    quarters = values / 4  # whose differences cannot overflow
    drawn = quarters[first] + chance * (quarters[first + others] - quarters[first])
    return 4 * (quarters[others] + scatter * (drawn - quarters[others]))
