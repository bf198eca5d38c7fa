"""What every method takes and gives."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner


@dataclass(frozen=True)
class Partition:
    """A method's answer for the graph's rows."""

    labels: np.ndarray  # integers from 0 for every row, noise included; gaps and order do not matter
    noise: np.ndarray
    border: np.ndarray | None = None  # rows at the edge of their cluster, for methods that have the notion
    confidence: np.ndarray | None = None  # from 0 to 1; without it, the neighbours' agreement is reported
    stability: np.ndarray | None = None  # of each label, from 0 to 1; without it, that is judged from the confidence
    peaks: np.ndarray | None = None  # the row at the centre of each label; without them, medoids are reported
    density: np.ndarray | None = None  # these two make the decision graph
    separation: np.ndarray | None = None  # in the space's units
    linkage: np.ndarray | None = None  # SciPy's form, over labels that then have no gaps
    hierarchy: dict[str, np.ndarray] | None = None  # all that the method's `cut` needs
    levels: list[int] | None = None  # the counts of clusters that the method offers, coarse to fine
    level: int | None = None  # this partition's position among them, if it is one
    chosen: dict[str, Any] = field(default_factory=dict)  # named as in the contract's `Choices`


class Earlier(NamedTuple):
    """What a previous job makes of the graph's rows."""

    method: "Method"
    shares: np.ndarray  # of that job's weight, for each of its clusters
    labels: np.ndarray
    noise: np.ndarray
    kept: np.ndarray  # whether that job had the row

    @property
    def clusters(self) -> int:
        return len(self.shares)


class Method(BaseModel):
    """A clustering method together with its checked options. Subclasses add their own options as fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: ClassVar[str]
    auto_scale: ClassVar[str] = "auto"  # what scale="auto" means for this method

    n_clusters: int | None = Field(None, ge=1, description="Return exactly this many clusters.")
    metric: Literal["euclidean", "cosine", "haversine"] = Field(
        "euclidean", description="How rows are compared. haversine takes latitude and longitude in degrees."
    )
    scale: Literal["auto", "none", "standard", "minmax"] = Field(
        "auto", description="How columns are scaled under the euclidean metric."
    )
    missing: Literal["place", "refuse"] = Field(
        "place", description="Whether a row with missing cells is placed by its other cells, or is an error."
    )
    search: Literal["auto", "exact", "approximate"] = Field(
        "auto", description="How neighbours are found in rows of more than 12 columns. auto is exact for small jobs."
    )
    noise_sensitivity: float = Field(1.0, ge=0, le=10, description="Higher flags more rows as noise; 0 flags none.")
    decision_graph: bool = Field(False, description="Also return each row's density and separation.")

    @model_validator(mode="after")
    def _scale_suits_metric(self) -> Self:
        if self.metric != "euclidean" and self.scale not in ("auto", "none"):
            raise ValueError(f"scale={self.scale} would distort {self.metric} distances: leave scale out")
        return self

    def options(self) -> dict[str, Any]:
        """Every option, defaults included, so that `parse_options` makes this again even if a default changes."""
        return {"method": self.name} | self.model_dump()

    def link_limit(self) -> float | None:
        """The distance beyond which no row may be linked to another, in the caller's units."""
        return None

    def states_distance(self) -> bool:
        """Whether an option is a distance. The scaling then stays plain, so that the caller can know its units."""
        return self.link_limit() is not None

    def undoes_rounding(self) -> bool:
        """Whether the graph may move rows within the steps of a rounded column."""
        return False

    @abstractmethod
    def neighbour_count(self, rows: int, columns: int) -> int:
        """How many neighbours `fit` needs for this many distinct rows. The graph cuts it to `rows - 1`."""

    @abstractmethod
    def working_bytes(self, rows: int, columns: int) -> int:
        """The most memory that `fit` holds beside the graph."""

    @abstractmethod
    def fit(self, graph: Graph, runner: Runner) -> Partition:
        """Cluster a graph of at least two rows, and of more rows than `n_clusters`."""

    def follow(self, graph: Graph, earlier: Earlier, runner: Runner) -> Partition:
        """As `fit`. A method may let what is borderline go the way that it went before."""
        return self.fit(graph, runner)

    def cut(self, hierarchy: dict[str, np.ndarray], weights: np.ndarray) -> Partition:
        """What `fit` would give with these options, from the hierarchy that it kept, without the graph."""
        raise NotImplementedError
