"""The encoding step of a fit: from a table to its distinct points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakline_engine.encoding.columns import SAMPLE_ROWS, Treated, treat_columns
from peakline_engine.encoding.encoder import Encoder
from peakline_engine.encoding.gaps import Donors, donor_count, evidence
from peakline_engine.encoding.schema import Kind, Schema, Table
from peakline_engine.encoding.weighing import widest_step
from peakline_engine.methods.base import Method
from peakline_engine.prepare.checks import check_rows
from peakline_engine.prepare.distinct import Distinct, distinct_points
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_ROWS_AT_ONCE = 32768


class Encoded(NamedTuple):
    encoder: Encoder
    points: Distinct  # scaled
    scale: str
    rows: np.ndarray | None = None  # every row, expanded and filled, unless that leaves them as they are


def check_table(table: Table, method: Method, first_row: int = 0) -> bool:
    """Whether any cell is missing. Raises `InvalidInput` for what the method's options cannot take."""
    if method.metric != "euclidean" and (kinds := table.schema.kinds).max(initial=0) >= Kind.TIME:
        title = table.schema.title(int(np.argmax(kinds >= Kind.TIME)))
        raise InvalidInput(
            "NOT_A_TABLE", f"{title} holds text or times, which {method.metric} cannot compare: leave it out"
        )
    return check_rows(table.rows, method.metric, first_row, method.missing)


def encode(table: Table, method: Method, row_weights: np.ndarray | None, runner: Runner) -> Encoded:
    rows, schema = table

    def count_gaps(start: int, stop: int) -> np.ndarray:
        has_gaps = check_table(Table(rows[start:stop], schema), method, start)
        return np.isnan(rows[start : stop if has_gaps else start]).sum(axis=0)

    missing = np.sum(runner.blocks(count_gaps, len(rows), size=_ROWS_AT_ONCE), axis=0)
    points = distinct_points(rows, method.metric, row_weights, runner)
    if method.metric == "euclidean":
        encoder, space, scale, held_back = treat_columns(schema, points, method, runner)
    else:
        encoder, space, scale, held_back = _untreated(schema, points)
    encoder = replace(encoder, missing=missing)
    expanded = None
    if missing.any() or encoder.keys or encoder.knees.any():
        expanded = space.source if method.metric == "euclidean" else rows
        if (has_gaps := np.isnan(expanded).any(axis=1)).any():
            expanded, points = _filled(expanded, has_gaps, encoder, space, row_weights, runner)
        else:
            points = distinct_points(expanded, method.metric, row_weights, runner)
        space = replace(points.space, stretch=space.stretch, unit=space.unit)
    if held_back.any() and len(space) > SAMPLE_ROWS:
        space = _held_back_further(space, held_back, runner)
    return Encoded(encoder, points._replace(space=space), scale, expanded)


def _filled(
    expanded: np.ndarray,
    has_gaps: np.ndarray,
    encoder: Encoder,
    space: Space,
    row_weights: np.ndarray | None,
    runner: Runner,
) -> tuple[np.ndarray, Distinct]:
    """The rows with their gaps filled, and the points of those that have enough to go on."""
    placed = evidence(expanded, encoder.sources, encoder.weights, space.metric) > 0
    row_weights = placed * (1.0 if row_weights is None else row_weights)
    if not row_weights.any():
        raise InvalidInput("NO_ROWS", "every row lacks too many cells to be placed: fill some in")
    lenders = space.rows[placed[space.rows]][: donor_count(int(has_gaps.sum()), expanded.shape[1])]
    filled = expanded.copy()
    donors_among(expanded[lenders], encoder, space.stretch, space.metric, len(space)).fill(filled, runner)
    points = distinct_points(filled, space.metric, row_weights, runner)
    # A filled row may equal a whole one, which is then the better one to show.
    points.point_of[~placed] = -1
    fitted, ranks = np.flatnonzero(points.point_of >= 0), np.full(len(points.space), 2 * len(filled))
    np.minimum.at(ranks, points.point_of[fitted], fitted + len(filled) * has_gaps[fitted])
    return filled, points._replace(space=Space.of(filled, space.metric, runner).subset(ranks % len(filled)))


def donors_among(expanded: np.ndarray, encoder: Encoder, stretch: np.ndarray, metric: str, among: int = 0) -> Donors:
    return Donors(expanded, np.ones(2) if metric == "haversine" else stretch, encoder.sources, among)


def _untreated(schema: Schema, points: Distinct) -> Treated:
    return Treated(Encoder.unchanged(schema), points.space, "none", np.zeros(0, bool))


def _held_back_further(space: Space, held_back: np.ndarray, runner: Runner) -> Space:
    """The steps of categories and scores were set on a sample, but neighbours lie closer among all the rows."""
    numbers = space.source[np.ix_(space.rows, ~held_back)] * space.stretch[~held_back]
    among_all, in_sample = widest_step(numbers, runner), widest_step(numbers[:SAMPLE_ROWS], runner)
    shrinking = among_all / in_sample if among_all and in_sample else 1.0
    return replace(space, stretch=space.stretch * np.where(held_back, shrinking, 1))
