"""What an attempt at a job leaves in its folder: its rows, their ids, its model and its result."""

from dataclasses import dataclass, fields, replace

import numpy as np
from google.protobuf.empty_pb2 import Empty

from peakline_client.v1.options_pb2 import Options
from peakline_client.v1.result_pb2 import Choices, Summary
from peakline_client.v1.stored_pb2 import StoredModel
from peakline_client.wire.changes import change_arrays, read_changes
from peakline_client.wire.fields import to_dict, to_message
from peakline_engine import Change, Clustering, Model, PerColumn, parse_options
from peakline_service.storage.catalogue import Entry
from peakline_service.storage.jobs import attempt_folder
from peakline_service.storage.records import NOTHING, Allocate, Arrays, Record, private_bytes
from peakline_service.storage.summary import summary

_CHANGES, _COLUMNS = "changes.", "columns."  # begin the names of their arrays


@dataclass(frozen=True)
class Results:
    job: Entry
    attempt: str

    def save_input(self, rows: np.ndarray, ids: Arrays) -> None:
        """The job's own copy, so that it outlives its datasets."""
        with self.job.in_use():
            self.job.records.create_large(self._key("rows"), NOTHING, {"rows": rows})
            self.job.records.create_large(self._key("ids"), NOTHING, ids)

    def save(self, clustering: Clustering, model: Model) -> None:
        """`model` comes without its input rows."""
        options = to_message(Options, model.method.options())
        record = StoredModel(options=options, chosen=to_message(Choices, model.chosen))
        arrays = {name: value for name, value in vars(clustering).items() if isinstance(value, np.ndarray)}
        if clustering.per_column:
            arrays |= {_COLUMNS + name: values for name, values in clustering.per_column.to_arrays().items()}
        if clustering.changes is not None:
            arrays |= {_CHANGES + name: values for name, values in change_arrays(clustering.changes).items()}
        with self.job.in_use():
            self.job.records.create_large(self._key("model"), record, model.to_arrays())
            self.job.records.create_large(self._key("result"), summary(clustering), arrays)

    def clustering(self) -> Clustering:
        record, arrays = self._load("result", Summary)
        values: dict = {field.name: arrays.get(field.name) for field in fields(Clustering)}
        values |= {"chosen": to_dict(record.chosen), "seconds": {timed.stage: timed.seconds for timed in record.stages}}
        values |= {"incomplete_rows": record.incomplete_count, "unplaced_rows": record.unplaced_count}
        if columns := _group(arrays, _COLUMNS):
            values["per_column"] = PerColumn.from_arrays(columns)
        if changes := _group(arrays, _CHANGES):
            values["changes"] = [Change(*change) for change in read_changes(changes)]
        return Clustering(**values)

    def ids(self) -> Arrays:
        return self._load("ids", Empty)[1]

    def model(self, allocate: Allocate) -> Model:
        record, arrays = self._load("model", StoredModel, allocate)
        model = Model.from_arrays(arrays, parse_options(to_dict(record.options)), to_dict(record.chosen))
        return replace(model, points=model.points._replace(input=self._load("rows", Empty, allocate)[1]["rows"]))

    def _load(self, name: str, kind: type[Record], allocate: Allocate = private_bytes) -> tuple[Record, Arrays]:
        with self.job.in_use():
            return self.job.records.load(self._key(name), kind, allocate)

    def _key(self, name: str) -> str:
        return f"{attempt_folder(self.job, self.attempt)}/{name}"


def _group(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
