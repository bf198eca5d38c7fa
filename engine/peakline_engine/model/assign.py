"""Labels rows with a model: a fitted row as it was, and a new one by a vote."""

from functools import cached_property

import numpy as np

from peakline_engine.encoding.fitting import check_table, donors_among
from peakline_engine.encoding.gaps import Donors
from peakline_engine.encoding.schema import Table
from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Assignment
from peakline_engine.model.voting import Voters
from peakline_engine.prepare.distinct import row_hashes
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_MOST_DONOR_CELLS, _FEWEST_DONORS = 1 << 18, 1024


class Assigner:
    """Holds a search index over a model's points. Threads may share it."""

    def __init__(self, model: Model, runner: Runner | None = None) -> None:
        runner, points = runner or Runner(), model.points
        self._model, self._voters = model, Voters(model, model.space(runner), runner)
        # Rows that differ may be encoded alike, so each of them must be known.
        fitted = points.rows if points.encoded is None else np.flatnonzero(points.point_of >= 0)
        hashes = row_hashes(Space.of(points.input, model.method.metric, runner), runner)[fitted]
        by_hash = np.argsort(hashes)
        self._hashes, self._points = hashes[by_hash], points.point_of[fitted[by_hash]]

    def assign(self, table: Table, runner: Runner | None = None, first_row: int = 0) -> Assignment:
        """A fitted row gets its fitted answer. Errors count rows from `first_row`."""
        return self.recognise(table, runner or Runner(), first_row)[0]

    def recognise(self, table: Table, runner: Runner, first_row: int = 0) -> tuple[Assignment, np.ndarray]:
        """The assignment, and whether each row was fitted."""
        model, table = self._model, table.widened_to(self._model.encoder.schema.kinds)
        rows = table.rows
        has_gaps = check_table(table, model.method, first_row)
        if rows.shape[1] != (columns := model.points.input.shape[1]):
            raise InvalidInput("COLUMN_MISMATCH", f"the rows have {rows.shape[1]} columns, but the job's had {columns}")
        model.encoder.schema.require_alike(table.schema)
        given, clusters = Space.of(rows, model.method.metric, runner), model.clusters
        hashes = row_hashes(given, runner)
        places = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        twins, fitted = self._points[places], self._hashes[places] == hashes
        answer = Assignment(clusters.labels[twins], clusters.noise[twins], clusters.confidence[twins])

        expanded, evidence = model.encoder.expand(rows, runner), None
        if has_gaps or (expanded is not rows and np.isnan(expanded).any()):
            evidence, expanded = model.evidence(expanded), expanded.copy()
            self._donors.fill(expanded, runner)
        if len(clusters.radii):  # without any, every fitted row has the answer that a new one gets
            new = np.flatnonzero(~fitted)
            space = model.scaled(given if expanded is rows else Space.of(expanded, model.method.metric, runner))
            for column, values in zip(answer, self._voters.vote(space.subset(new), runner), strict=True):
                column[new] = values
        if evidence is not None:
            answer.noise[evidence == 0] = True
            answer.confidence[:] *= evidence
        return answer, fitted

    @cached_property
    def _donors(self) -> Donors:
        model, points = self._model, self._model.points
        count = max(_MOST_DONOR_CELLS // len(points.stretch), _FEWEST_DONORS)
        rows = points.encoded_rows[points.rows[:: 1 + len(points.rows) // count]]
        return donors_among(rows, model.encoder, points.stretch, model.method.metric)
