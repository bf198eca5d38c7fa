"""Labels rows with a model: a fitted row as it was, and a new one by a vote."""

import numpy as np

from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Assignment
from peakline_engine.model.voting import Voters
from peakline_engine.prepare.checks import check_rows
from peakline_engine.prepare.distinct import row_hashes
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner


class Assigner:
    """Holds a search index over a model's points. Threads may share it."""

    def __init__(self, model: Model, runner: Runner | None = None) -> None:
        runner = runner or Runner()
        every_row = model.place(model.points.input, runner)
        self._model, self._voters = model, Voters(model, every_row.subset(model.points.rows), runner)
        hashes = row_hashes(every_row, runner)[model.points.rows]
        self._by_hash = np.argsort(hashes)
        self._hashes = hashes[self._by_hash]

    def assign(self, rows: np.ndarray, runner: Runner | None = None) -> Assignment:
        """A fitted row gets its fitted answer. `rows` is a float32 or float64 table."""
        return self.recognise(rows, runner or Runner())[0]

    def recognise(self, rows: np.ndarray, runner: Runner) -> tuple[Assignment, np.ndarray]:
        """The assignment, and whether each row was fitted."""
        check_rows(rows, self._model.method.metric)
        if rows.shape[1] != (columns := self._model.points.input.shape[1]):
            raise InvalidInput("COLUMN_MISMATCH", f"the rows have {rows.shape[1]} columns, but the job's had {columns}")
        space, clusters = self._model.place(rows, runner), self._model.clusters
        hashes = row_hashes(space, runner)
        places = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        twins, fitted = self._by_hash[places], self._hashes[places] == hashes
        answer = Assignment(clusters.labels[twins], clusters.noise[twins], clusters.confidence[twins])
        if len(clusters.radii):  # without any, every fitted row has the answer that a new one gets
            new = np.flatnonzero(~fitted)
            for column, values in zip(answer, self._voters.vote(space.subset(new), runner), strict=True):
                column[new] = values
        return answer, fitted
