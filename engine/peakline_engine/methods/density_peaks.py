"""Density peaks (Rodriguez and Laio, 2014), with the cluster count read from the decision graph."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.cutoff import cutoff_radius, density_within, list_length
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.options import PairShare
from peakline_engine.methods.shared.peaks import find_peaks, peaks_bytes, usual_pair_share
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_EVEN_RANKS = 15


class DensityPeaks(Method):
    """Centres are dense rows that are far from any denser row. Every other row follows its nearest denser row."""

    name = "density_peaks"

    pair_share: PairShare = None
    cutoff_distance: float | None = Field(
        None, gt=0, description="The distance within which rows add to each other's density, in place of pair_share."
    )
    kernel: Literal["gaussian", "cutoff"] = Field(
        "gaussian", description="Whether a row's part in a density fades with distance, or stops at the cut-off."
    )

    @model_validator(mode="after")
    def _one_cutoff(self) -> Self:
        if self.pair_share and self.cutoff_distance:
            raise ValueError("pair_share and cutoff_distance both set the cut-off: give one")
        return self

    def states_distance(self) -> bool:
        return self.cutoff_distance is not None

    def neighbour_count(self, rows: int, columns: int) -> int:
        return list_length(rows)

    def working_bytes(self, rows: int, columns: int) -> int:
        return peaks_bytes(rows)

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        if self.cutoff_distance:
            radius = float(graph.space.length(self.cutoff_distance))
        else:
            radius = cutoff_radius(graph, self.pair_share or usual_pair_share(len(graph)))
        with runner.until(0.3):
            density = density_within(graph, radius, runner, gaussian=self.kernel == "gaussian")
        peaks = find_peaks(graph, density, runner)
        runner.report(0.7)
        ranked = peaks.by_prominence()
        centres = ranked[: self.n_clusters or _knee((density * peaks.separation)[ranked])]
        labels = _follow(peaks.parent, centres, runner)
        runner.report(0.8)
        border = _halo(graph, labels, density, radius, runner)
        border[centres] = False
        noise = flag_noise(graph, labels, runner, self.noise_sensitivity)
        noise[centres] = False
        chosen = {"cutoff_distance": self.cutoff_distance or float(graph.space.measure(np.array(radius)))}
        return Partition(
            labels, noise, border, peaks=centres, density=density, separation=peaks.separation, chosen=chosen
        )


def _knee(prominences: np.ndarray) -> int:
    """The count after which the logarithms of the falling prominences turn most sharply from steep to flat."""
    rows = len(prominences)
    if rows < 4:
        return 1
    most = max(2, min(rows // 3, max(10, int(np.ceil(np.sqrt(rows))))))
    slopes = -np.diff(np.log(np.maximum(prominences[: most + 2], max(1e-12 * prominences[0], 1e-300))))
    # Chance gaps shrink with rank, so a late bend needs less. Otherwise a gap among the first peaks hides many others.
    return 2 + int(np.argmax((slopes[1:-1] - slopes[2:]) * np.maximum(np.arange(2, most + 1), _EVEN_RANKS)))


def _follow(parent: np.ndarray, centres: np.ndarray, runner: Runner) -> np.ndarray:
    """The number of the first centre on each row's chain of parents."""
    leader, numbers = parent.copy(), np.empty(len(parent), np.int64)
    leader[centres], numbers[centres] = centres, np.arange(len(centres))
    while not np.array_equal(further := leader[leader], leader):
        leader = further
        runner.report()
    return numbers[leader]


def _halo(graph: Graph, labels: np.ndarray, density: np.ndarray, radius: float, runner: Runner) -> np.ndarray:
    """Rows that are less dense than the densest place where their cluster meets another."""
    crossing, levels = np.zeros(len(graph)), np.zeros(labels.max() + 1)
    runner.blocks(_densest_crossing, len(graph), graph.neighbours, graph.distances, labels, density, radius, crossing)
    np.maximum.at(levels, labels, crossing)
    return density < levels[labels]


@kernel
def _densest_crossing(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    labels: np.ndarray,
    density: np.ndarray,
    radius: float,
    crossing: np.ndarray,
) -> None:
    for row in range(start, stop):
        for place in range(neighbours.shape[1]):
            if distances[row, place] > radius:
                break
            if labels[neighbours[row, place]] != labels[row]:
                crossing[row] = max(crossing[row], (density[row] + density[neighbours[row, place]]) / 2)
