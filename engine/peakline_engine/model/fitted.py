"""What a job learned, as plain arrays: enough to describe it, assign new rows, and cut it again."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from peakline_engine.encoding.encoder import Encoder
from peakline_engine.encoding.gaps import evidence
from peakline_engine.encoding.schema import Table
from peakline_engine.methods.base import Method
from peakline_engine.model.result import Succession
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

RULES_VERSION = 2
"""Raise it with any change to a fit's answer or to what a hierarchy means. Models that state none have version 1."""


class Points(NamedTuple):
    """The distinct rows that were fitted, in the graph's order."""

    input: np.ndarray  # every input row
    point_of: np.ndarray  # each input row's point, or -1 if it weighs nothing
    rows: np.ndarray  # each point's first input row
    weights: np.ndarray
    stretch: np.ndarray  # these two are the scaling, as in `Space`
    unit: np.ndarray
    spacing: np.ndarray  # how far each point's nearest few others are
    dimension: np.ndarray  # one number: how many dimensions the points fill
    density: np.ndarray | None = None
    separation: np.ndarray | None = None
    encoded: np.ndarray | None = None  # every input row, expanded and filled, unless that leaves them as they are

    @property
    def encoded_rows(self) -> np.ndarray:
        return self.input if self.encoded is None else self.encoded


class Clusters(NamedTuple):
    """A partition of the points, heaviest members first. Rows are points, and distances are in the space's units."""

    labels: np.ndarray
    noise: np.ndarray
    border: np.ndarray
    confidence: np.ndarray
    representatives: np.ndarray  # the centre first
    radii: np.ndarray
    linkage: np.ndarray
    stability: np.ndarray | None = None  # version 1 has none


@dataclass(frozen=True)
class Model:
    method: Method
    chosen: dict[str, Any]
    encoder: Encoder
    points: Points
    clusters: Clusters
    hierarchy: dict[str, np.ndarray]
    rules_version: int = RULES_VERSION
    succession: Succession | None = None  # only from a fit that had a previous model; it is not stored

    @property
    def is_current(self) -> bool:
        """Whether today's rules made it. If not, a recut costs as much as a fit."""
        return self.rules_version == RULES_VERSION

    def scaled(self, space: Space) -> Space:
        """Any encoded rows, scaled as the fitted ones were."""
        return replace(space, stretch=self.points.stretch, unit=float(self.points.unit[0]))

    def space(self, runner: Runner) -> Space:
        return self.scaled(Space.of(self.points.encoded_rows, self.method.metric, runner)).subset(self.points.rows)

    def evidence(self, expanded: np.ndarray) -> np.ndarray:
        return evidence(expanded, self.encoder.sources, self.encoder.weights, self.method.metric)

    def table(self, rows: np.ndarray | slice) -> Table:
        """Some of the input rows."""
        return Table(self.points.input[rows], self.encoder.schema)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Stored jobs keep these names, so they must stay readable."""
        groups = {"points": self.points._asdict(), "clusters": self.clusters._asdict(), "hierarchy": self.hierarchy}
        groups["encoder"] = self.encoder.to_arrays()
        groups["rules"] = {"version": np.array([self.rules_version])}
        return {
            f"{group}.{name}": array
            for group, arrays in groups.items()
            for name, array in arrays.items()
            if array is not None
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], method: Method, chosen: dict[str, Any]) -> Self:
        groups: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key, array in arrays.items():
            group, name = key.split(".")
            # A read-only array would make numba compile again, except the rows, which it always gets read-only.
            groups[group][name] = array if array.flags.writeable or name in ("input", "encoded") else array.copy()
        points, clusters = Points(**groups["points"]), Clusters(**groups["clusters"])
        (version,) = groups["rules"].get("version", [1])
        encoder = Encoder.from_arrays(groups["encoder"], 2 if method.metric == "haversine" else len(points.stretch))
        return cls(method, chosen, encoder, points, clusters, groups["hierarchy"], int(version))
