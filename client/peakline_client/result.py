"""What a call returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from google.protobuf.message import Message

from peakline_client.columns import Column, as_given, read_columns
from peakline_client.v1.result_pb2 import PerCluster, Summary
from peakline_client.wire.arrays import joined
from peakline_client.wire.fields import to_dict

_REPRESENTATIVES = 5
# An empty field is not sent at all.
_NO_CLUSTERS: dict[str, Any] = {name: np.empty(0) for name in ("centres", "weights", "radii", "linkage")} | {
    name: np.empty(0, np.int64) for name in ("centre_rows", "representatives", "sizes")
}


class Change(NamedTuple):
    """What happened to a cluster since the previous job."""

    kind: Literal["born", "died", "split", "merged"]
    cluster_id: int
    related: tuple[int, ...]
    """The previous job's clusters that it split from, or that it took in."""


@dataclass(frozen=True, eq=False)
class Result:
    """A clustering. The arrays are named after the fields of the contract's `PerRow` and `PerCluster`."""

    labels: np.ndarray
    """int32: a cluster for every row, noise included, 0 having the heaviest members. -1 if all rows are noise."""
    noise: np.ndarray
    """bool: whether each row is noise."""
    border: np.ndarray
    """bool: whether each row is at the edge of its cluster, under density_peaks and natural_graph."""
    confidence: np.ndarray
    """float32 from 0 to 1: how sure each row's label is."""
    centres: np.ndarray
    """Clusters x columns, as the caller gave them: float64, or objects if the table has categories or times."""
    centre_rows: np.ndarray
    """int64: the input row that each centre is."""
    representatives: np.ndarray
    """int64, clusters x 5: typical input rows, the centre first. A cluster of fewer rows repeats its centre."""
    sizes: np.ndarray
    """int64: the rows with each label, noise included."""
    weights: np.ndarray
    """float64: the total weight of those rows."""
    members: np.ndarray
    """int64: how many of those rows are not noise."""
    radii: np.ndarray
    """float64: from each centre to its farthest row that is not noise; metres under haversine."""
    linkage: np.ndarray
    """How the clusters would merge, for `scipy.cluster.hierarchy`. It has rows only under auto."""
    chosen: dict[str, Any]
    """What the service chose: method, neighbours, scale, search, recall, and the method's own choices."""
    seconds: dict[str, float]
    """The time of each stage on the server, in order."""
    density: np.ndarray | None = None
    """With `decision_graph=True`: each row's density."""
    separation: np.ndarray | None = None
    """With `decision_graph=True`: each row's distance to the nearest denser row."""
    ids: np.ndarray | None = None
    """From a stored job whose rows had ids: each row's, as int64 or as `str` objects."""
    cluster_ids: np.ndarray | None = None
    """From a stored job, int64: each cluster's lasting id."""
    has_structure: bool = True
    """False if nothing parts the rows, or nothing that another sample would show again."""
    stability: np.ndarray | None = None
    """float64 from 0 to 1: how much of each cluster would survive another sample. None if version 0.1 made it."""
    changes: list[Change] | None = None
    """From a stored job with `previous`: the ids that were born, died, split or merged since."""
    incomplete_rows: int = 0
    """How many rows have a missing cell."""
    unplaced_rows: int = 0
    """How many of those are noise because they have too little to go on."""
    per_column: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    """The fields of the contract's `PerColumn`."""

    @cached_property
    def columns(self) -> list[Column]:
        """What was done to each column. It is empty if version 0.1 made the result."""
        return read_columns(self.per_column)

    @property
    def levels(self) -> list[int]:
        """Up to five counts of clusters that the data supports, coarse to fine. Only auto offers more than one.

        What auto made in version 0.1 states none, though its recuts do.
        """
        return list(self.chosen.get("levels", [] if self.chosen["method"] == "auto" else [len(self.sizes)]))

    @property
    def level(self) -> int | None:
        """This result's position among the levels, or None if it was cut elsewhere."""
        return self.chosen.get("level") if self.chosen["method"] == "auto" else 0

    @classmethod
    def from_parts(cls, summary: Summary, parts: Sequence[Message]) -> Self:
        """Join `PerCluster` and `PerRow` messages, field by field."""
        arrays: dict[str, Any] = _NO_CLUSTERS | joined(parts)
        columns = arrays["per_column"] = joined(part.per_column for part in parts if isinstance(part, PerCluster))
        if not summary.cluster_count:
            arrays["stability"] = np.empty(0)
        if "members" not in arrays:  # a server of version 0.1 sends none
            arrays["members"] = np.bincount(arrays["labels"][~arrays["noise"]], minlength=summary.cluster_count)
        arrays["centres"] = as_given(arrays["centres"].reshape(summary.cluster_count, summary.column_count), columns)
        arrays["representatives"] = arrays["representatives"].reshape(summary.cluster_count, _REPRESENTATIVES)
        arrays["linkage"] = arrays["linkage"].reshape(-1, 4)
        seconds = {timed.stage: timed.seconds for timed in summary.stages}
        has_structure = summary.has_structure if summary.HasField("has_structure") else summary.cluster_count > 1
        arrays |= {"incomplete_rows": summary.incomplete_count, "unplaced_rows": summary.unplaced_count}
        return cls(**arrays, chosen=to_dict(summary.chosen), seconds=seconds, has_structure=has_structure)
