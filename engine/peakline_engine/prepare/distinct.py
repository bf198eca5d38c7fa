"""Merges equal rows and puts them in an order that depends on their values alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_GAP = 1.2345678e-300  # stands for every NaN, since none equals another


class Distinct(NamedTuple):
    space: Space  # unscaled
    weights: np.ndarray
    point_of: np.ndarray  # each row's point, or -1 if it weighs nothing


def distinct_points(rows: np.ndarray, metric: str, row_weights: np.ndarray | None, runner: Runner) -> Distinct:
    every_row = Space.of(rows, metric, runner)
    firsts, point_of = _distinct_rows(every_row, runner)
    weights = np.bincount(point_of, row_weights).astype(np.float64, copy=False)
    if not (kept := weights > 0).any():
        raise InvalidInput("INVALID_WEIGHT", "every weight is zero: give at least one row a weight above 0")
    if not kept.all():
        firsts, weights, point_of = firsts[kept], weights[kept], np.where(kept, np.cumsum(kept) - 1, -1)[point_of]
    return Distinct(replace(every_row, rows=firsts, factors=runner.take(every_row.factors, firsts)), weights, point_of)


def _distinct_rows(space: Space, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct point, and each row's point.

    Points come in the order of their hashes, so the first few are a random sample that ignores the input's order.
    """
    by_direction = space.metric == "cosine"
    hashes = row_hashes(space, runner)
    # Sorting values is several times as fast as argsort, so the row number rides in the low bits.
    row_mask = np.uint64((1 << len(space).bit_length()) - 1)
    keys = (hashes & ~row_mask) | space.rows.view(np.uint64)
    keys.sort()
    firsts, point_of = np.empty(len(space), np.int64), np.empty(len(space), np.int32)
    _settle_order(keys, row_mask, hashes)
    count = _merge(keys, row_mask, space.source, space.factors, by_direction, firsts, point_of)
    return firsts[:count], point_of


def row_hashes(space: Space, runner: Runner) -> np.ndarray:
    """64 bits for each row of the space's source, the same for equal points."""
    hashes, by_direction = np.empty(len(space), np.uint64), space.metric == "cosine"
    runner.blocks(_hash_rows, len(space), space.source, space.factors, by_direction, hashes, size=16384)
    return hashes


@inlined
def _identity(value: float, factor: float, by_direction: bool) -> float:
    # Directions are equal when float32 cannot tell them apart. Adding 0 turns -0 into 0.
    exact = np.float64(np.float32(value * factor)) + 0.0 if by_direction else np.float64(value) + 0.0
    return exact if exact == exact else _GAP


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(32))


@kernel
def _hash_rows(
    start: int, stop: int, source: np.ndarray, factors: np.ndarray, by_direction: bool, hashes: np.ndarray
) -> None:
    for row in range(start, stop):
        total, factor = np.uint64(0), factors[row]
        for column in range(source.shape[1]):
            bits = np.float64(_identity(source[row, column], factor, by_direction)).view(np.uint64)
            total += _scramble(bits + np.uint64(column) * np.uint64(0x9E3779B97F4A7C15))
        hashes[row] = total


@kernel
def _settle_order(keys: np.ndarray, row_mask: np.uint64, hashes: np.ndarray) -> None:
    """Order by whole hash the few keys whose high bits agree."""
    start = 0
    for stop in range(1, len(keys) + 1):
        if stop < len(keys) and keys[stop] ^ keys[start] <= row_mask:
            continue
        while stop - start > 1:  # each pass moves the rows with the least hash to the front
            least = hashes[keys[start] & row_mask]
            for i in range(start, stop):
                least = min(least, hashes[keys[i] & row_mask])
            for i in range(start, stop):
                if hashes[keys[i] & row_mask] == least:
                    keys[start], keys[i] = keys[i], keys[start]
                    start += 1
        start = stop


@kernel
def _merge(
    keys: np.ndarray,
    row_mask: np.uint64,
    source: np.ndarray,
    factors: np.ndarray,
    by_direction: bool,
    firsts: np.ndarray,
    point_of: np.ndarray,
) -> int:
    count = 0
    for i in range(len(keys)):
        row = np.int64(keys[i] & row_mask)
        repeated = i > 0 and keys[i] ^ keys[i - 1] <= row_mask
        if repeated:
            first = firsts[count - 1]
            for column in range(source.shape[1]):
                value = _identity(source[row, column], factors[row], by_direction)
                repeated &= value == _identity(source[first, column], factors[first], by_direction)
        if repeated:
            firsts[count - 1] = min(firsts[count - 1], row)
        else:
            firsts[count] = row
            count += 1
        point_of[row] = count - 1
    return count
