"""The vote of the nearest fitted rows on a new one, and whether it lies too far from them to be like any."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Assignment
from peakline_engine.model.summary import doubt_noise
from peakline_engine.neighbours.choice import build_index
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.runner import Runner

VOTERS = 6
_USUAL_SHARE = 0.971  # of the members, whose spacing is no reason for doubt
_FAR = 0.5  # of the usual distance between any two rows
_NEAR_COPY = 3.0  # a row this many times nearer to a member than the widest spacing is like that member
_SAMPLE_ROWS = 1024


def spacing(distances: np.ndarray) -> np.ndarray:
    """The measure of sparseness by which new rows are compared with fitted ones."""
    return distances[:, :VOTERS][:, -1].copy() if distances.size else np.zeros(len(distances), np.float32)


def _widest_spacing(model: Model, space: Space) -> np.ndarray:
    """For each cluster, the spacing beyond which a new row is noise: that of half the density at its sparsest member.

    Among embeddings no row can lie that far. There, it is the spacing that few fitted rows pass.
    """
    members, count = ~model.clusters.noise, len(model.clusters.radii)
    labels, spacings = model.clusters.labels[members], model.points.spacing[members]
    widest = np.full(count, 1e-18, np.float32)
    if not members.any():
        return widest
    np.maximum.at(widest, labels, spacings)
    between_any = np.sqrt(2 * space.take(np.arange(0, len(space), 1 + len(space) // _SAMPLE_ROWS)).var(axis=0).sum())
    own = np.bincount(labels, spacings, count) / np.bincount(labels, minlength=count).clip(1)
    unusual = own.clip(max(np.quantile(spacings, _USUAL_SHARE), _FAR * between_any))
    return np.minimum(widest * 2 ** (1 / model.points.dimension[0]), unusual).astype(np.float32)


class Voters:
    """Holds a search index over the `space` of a model's points."""

    def __init__(self, model: Model, space: Space, runner: Runner) -> None:
        self._clusters, self._flags_noise = model.clusters, model.method.noise_sensitivity > 0
        limit = model.method.link_limit()
        self._reach = float(space.length(limit)) if limit else np.inf
        self._count = min(VOTERS, len(space))
        with one_blas_thread:
            self._index = build_index(space, self._count, runner, model.method.search)
        self._widest_spacing = _widest_spacing(model, space)

    def vote(self, space: Space, runner: Runner) -> Assignment:
        with one_blas_thread:
            found, distances = self._index.search(self._count, runner, space)
        clusters = self._clusters
        labels, noise, linked, confidence = _count_votes(
            self._index.order[found], distances, self._reach, clusters.labels, clusters.noise, clusters.confidence
        )
        apart = np.minimum(spacing(distances), _NEAR_COPY * distances[:, 0])
        closeness = np.minimum(self._widest_spacing[labels] / apart, 1)
        far = (closeness < 1) | (distances[:, 0] > 2 * clusters.radii[labels])
        noise = (noise | far) & self._flags_noise
        if self._reach < np.inf:
            noise |= ~linked
        return Assignment(labels, noise, doubt_noise(confidence * closeness, noise))


@kernel
def _count_votes(
    voters: np.ndarray,
    distances: np.ndarray,
    reach: float,
    labels: np.ndarray,
    noise: np.ndarray,
    confidence: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A vote weighs the inverse square of its distance, so answers meet the fitted ones at the fitted rows.

    Beyond `reach`, only the nearest has a vote. A row is linked if a member of its cluster is within reach.
    """
    count, k = voters.shape
    winners, flagged, sure = np.empty(count, np.int32), np.empty(count, np.bool_), np.empty(count, np.float32)
    votes, linked = np.empty(k), np.zeros(count, np.bool_)
    for row in range(count):
        total = for_noise = most = 0.0
        for i in range(k):
            votes[i] = (np.float64(distances[row, 0]) / distances[row, i]) ** 2 * (i == 0 or distances[row, i] <= reach)
            total += votes[i]
            for_noise += votes[i] * noise[voters[row, i]]
        for i in range(k):
            label, support, backing = labels[voters[row, i]], 0.0, 0.0
            for j in range(k):
                if labels[voters[row, j]] == label:
                    support += votes[j]
                    backing += votes[j] * confidence[voters[row, j]]
            if support > most:
                most, winners[row], sure[row] = support, label, backing / total
        flagged[row] = for_noise > total / 2
        for i in range(k):
            voter = voters[row, i]
            linked[row] |= distances[row, i] <= reach and labels[voter] == winners[row] and not noise[voter]
    return winners, flagged, linked, sure
