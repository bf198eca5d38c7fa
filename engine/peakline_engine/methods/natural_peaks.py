"""Density peaks whose centres and members come from spreading along natural neighbours."""

import numpy as np
from pydantic import Field

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.cutoff import cutoff_radius, density_within, list_length
from peakline_engine.methods.shared.labelling import UNLABELLED, heaviest, keep_largest, least_weight, vote
from peakline_engine.methods.shared.natural import most_natural_eigenvalue, mutual_neighbours, natural_eigenvalue
from peakline_engine.methods.shared.noise import flag_noise
from peakline_engine.methods.shared.options import MinClusterSize, Neighbours, PairShare
from peakline_engine.methods.shared.peaks import find_peaks, peaks_bytes
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner


class NaturalPeaks(Method):
    """Each peak in turn claims all that it can reach through well-linked rows."""

    name = "natural_peaks"
    auto_scale = "none"

    neighbours: Neighbours = None
    pair_share: PairShare = None
    relay_share: float = Field(
        0.8, ge=0, le=1, description="The share of a row's neighbours that must be mutual for it to pass a cluster on."
    )
    min_cluster_size: MinClusterSize = None

    def neighbour_count(self, rows: int, columns: int) -> int:
        return max(list_length(rows), self.neighbours or 0)

    def working_bytes(self, rows: int, columns: int) -> int:
        return peaks_bytes(rows) + rows * (40 + 5 * min(self.neighbours or most_natural_eigenvalue(rows), rows))

    def fit(self, graph: Graph, runner: Runner) -> Partition:
        radius = cutoff_radius(graph, self.pair_share or 0.02)
        peaks = find_peaks(graph, density_within(graph, radius, runner, gaussian=False), runner)
        runner.report(0.5)
        eigenvalue = natural_eigenvalue(graph, runner)
        k = min(self.neighbours or max(eigenvalue, 10), len(graph) - 1)
        with runner.until(0.7):
            mutual = mutual_neighbours(graph, k, runner)
        relays = np.count_nonzero(mutual >= 0, axis=1) >= self.relay_share * k - 1e-9
        ranked = peaks.by_prominence()
        runner.report()
        seed_of = _spread(ranked, mutual, relays)
        runner.report(0.8)

        seeds = ranked[seed_of[ranked] == ranked]
        relays[seeds] = True
        masses = np.bincount(seed_of, graph.weights * relays)[seeds]
        centres = seeds[masses >= least_weight(graph, self.min_cluster_size)]
        if not len(centres):
            centres = seeds[heaviest(masses)[:1]]
        numbers = np.full(len(graph), UNLABELLED)
        numbers[centres] = np.arange(len(centres))
        cores = np.where(peaks.separation <= peaks.separation.mean(), numbers[seed_of], numbers)
        labels = vote(graph, cores, mutual, k, runner)
        labels = keep_largest(graph, labels, self.n_clusters, runner, self.min_cluster_size)

        noise = flag_noise(graph, labels, runner, self.noise_sensitivity)
        noise[centres] = False
        cutoff_distance = float(graph.space.measure(np.array(radius)))
        chosen = {"neighbours": k, "natural_eigenvalue": eigenvalue, "cutoff_distance": cutoff_distance}
        return Partition(
            labels, noise, peaks=centres, density=peaks.density, separation=peaks.separation, chosen=chosen
        )


@kernel
def _spread(ranked: np.ndarray, mutual: np.ndarray, relays: np.ndarray) -> np.ndarray:
    """The seed that marks each row. A seed, and every relay that it reaches, marks its unmarked mutual neighbours."""
    seed_of, waiting = np.full(len(ranked), -1), np.empty(len(ranked), np.int32)
    for seed in ranked:
        if seed_of[seed] >= 0:
            continue
        seed_of[seed], waiting[0], count = seed, seed, 1
        while count:
            count -= 1
            for other in mutual[waiting[count]]:
                if other >= 0 and seed_of[other] < 0:
                    seed_of[other], waiting[count] = seed, other
                    count += relays[other]
    return seed_of
