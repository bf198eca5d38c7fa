"""The engine's answers, in the caller's rows and units. The contract's messages have the same names."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from peakline_engine.model.columns import Column, PerColumn

_NOISE_AS_STRUCTURE = 0.1  # one cluster stands out if this share of the rows lies around it
_LEAST_STABILITY = 0.5


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray  # int32: a cluster for every row, 0 having the heaviest members; -1 if all rows are noise
    noise: np.ndarray  # bool, for every row
    border: np.ndarray  # bool, for every row; False under methods without the notion
    confidence: np.ndarray  # float32 from 0 to 1, for every row
    density: np.ndarray | None  # for every row, with the option `decision_graph`
    separation: np.ndarray | None
    centres: np.ndarray  # float64, clusters x columns; a category is its place in `per_column.categories`
    centre_rows: np.ndarray  # int64: the input row that each centre is
    representatives: np.ndarray  # int64, clusters x 5: typical input rows, the centre first
    sizes: np.ndarray  # int64: the rows with each label, noise included
    weights: np.ndarray  # float64: their total weight
    radii: np.ndarray  # float64: from each centre to its farthest row that is not noise; metres under haversine
    stability: np.ndarray | None  # float64 from 0 to 1: how much of each would survive another sample; None in format 1
    linkage: np.ndarray  # SciPy's matrix over the clusters; without rows under methods that have no hierarchy
    chosen: dict[str, Any]  # method, neighbours, scale, search, recall, and what the method chose
    seconds: dict[str, float]  # by stage, in order
    per_column: PerColumn | None = None  # None in format 1
    incomplete_rows: int = 0  # with a gap
    unplaced_rows: int = 0  # of those, the ones that are noise for having too few cells
    cluster_ids: np.ndarray | None = None  # these two are filled in by whoever keeps ids from one job to the next
    changes: "list[Change] | None" = None

    @property
    def columns(self) -> list[Column]:
        """What was done to each column."""
        return self.per_column.columns() if self.per_column else []

    @property
    def members(self) -> np.ndarray:
        """int64: how many rows of each cluster are not noise."""
        return np.bincount(self.labels[~self.noise], minlength=len(self.sizes))

    @property
    def has_structure(self) -> bool:
        """False if nothing parts the rows, or nothing that another sample would show again."""
        if self.stability is None or not len(self.sizes):
            return len(self.sizes) > 1
        parted = len(self.sizes) > 1 or self.noise.mean() > _NOISE_AS_STRUCTURE
        return bool(parted and np.average(self.stability, weights=self.members) >= _LEAST_STABILITY)

    @property
    def levels(self) -> list[int]:
        """Up to five counts of clusters that the data supports, coarse to fine."""
        return list(self.chosen.get("levels", [len(self.sizes)]))

    @property
    def level(self) -> int | None:
        """This result's position among the levels, or None if it was cut elsewhere."""
        return self.chosen.get("level") if "levels" in self.chosen else 0


class Assignment(NamedTuple):
    """For each new row: the nearest cluster or -1 if none exists, whether it is noise, and the confidence."""

    labels: np.ndarray
    noise: np.ndarray
    confidence: np.ndarray


class Change(NamedTuple):
    """What happened to a cluster since the previous job.

    born: it is new, and so are its rows. died: it has gone, and so have its rows.
    split: it is new, and its rows came from the `related` ones. merged: it took in the `related` ones, which have gone.
    """

    kind: Literal["born", "died", "split", "merged"]
    cluster_id: int
    related: tuple[int, ...]


class Succession(NamedTuple):
    """How a model's clusters follow an earlier one's."""

    matches: np.ndarray  # for each cluster, the earlier one that it continues, or -1
    by_label: list[Change]  # labels stand for the ids: earlier ones for the dead and the related

    def ids(self, earlier_ids: np.ndarray, first_free: int) -> tuple[np.ndarray, int]:
        """Each cluster's id, and the first that is still free."""
        ids, new = np.append(earlier_ids, -1)[self.matches], np.flatnonzero(self.matches < 0)
        ids[new] = first_free + np.arange(len(new))
        return ids, first_free + len(new)

    def changes(self, earlier_ids: np.ndarray, later_ids: np.ndarray) -> list[Change]:
        return [
            Change(
                kind,
                int((earlier_ids if kind == "died" else later_ids)[label]),
                tuple(int(earlier_ids[other]) for other in related),
            )
            for kind, label, related in self.by_label
        ]
