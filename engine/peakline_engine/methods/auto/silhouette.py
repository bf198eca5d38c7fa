"""Silhouettes of many partitions at once, from a sample of rows and the mean and variance of small groups."""

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.prepare.space import Arrays, Space, locate
from peakline_engine.runtime.runner import Runner

FAINT_SILHOUETTE = 0.1  # under this, clusters in few dimensions lie no better apart than chance would have them
PLAIN_SILHOUETTE = 0.55  # clusters this far apart need no second opinion

_MOST_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN = 1024, 128  # silhouettes of wide rows are small, so they need more
_MOST_MOMENT_ROWS = 65536  # over all groups
_FEWEST_MOMENT_ROWS = 16  # of each group
_GROUPS_AT_ONCE = 512


def sample_rows(space: Space) -> np.ndarray:
    count = min(len(space), _MOST_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN * space.columns)
    return (2 * np.arange(count) + 1) * len(space) // (2 * count)


@kernel
def effective_count(sizes: np.ndarray) -> float:
    """How many clusters of one size would hold as many pairs of rows. Tiny clusters hardly add to it."""
    return float(sizes.sum()) ** 2 / np.square(sizes * 1.0).sum()


class Silhouettes:
    """For partitions that keep each `group` of rows whole. Rows of group -1 are left out.

    A row's distance to a cluster is the root mean square, which needs only the groups' means and variances.
    """

    def __init__(self, space: Space, group: np.ndarray, sample: np.ndarray, runner: Runner) -> None:
        self.groups = int(group.max()) + 1
        starts, members = group_rows(group, self.groups)
        self._sizes, self._own = np.diff(starts) * 1.0, group[sample]
        self._squares = np.empty((self.groups, len(sample)), np.float32)  # the mean, from each group to each row
        points = space.take(sample)
        origin = points[len(points) // 2].copy()
        points -= origin
        lengths = np.einsum("ij,ij->i", points, points)
        most = max(_FEWEST_MOMENT_ROWS, _MOST_MOMENT_ROWS // self.groups)

        def measure(start: int, stop: int) -> None:
            means, squares = _moments(space.arrays, starts[start : stop + 1], members, most, origin)
            _expand(means @ points.T, squares, lengths, self._squares[start:stop])

        runner.blocks(measure, self.groups, size=_GROUPS_AT_ONCE)

    def of(self, cluster: np.ndarray) -> float:
        """The mean silhouette, given each group's cluster. A row that is alone has 0."""
        return _silhouette(self._squares, self._sizes, self._own, cluster)

    def effective_count(self, cluster: np.ndarray) -> float:
        return effective_count(np.bincount(cluster[: self.groups], self._sizes))

    def explained(self, cluster: np.ndarray) -> float:
        """The share of the variance that lies between the clusters, less what chance would put there."""
        overall = self._sizes @ self._squares / self._sizes.sum()
        weights = self._sizes[:, None] * (cluster[:, None] == cluster[self._own])
        within = (weights * self._squares).sum(axis=0) / np.maximum(weights.sum(axis=0) - 1, 1)
        return float(1 - within.sum() / overall.sum())


def silhouette(space: Space, labels: np.ndarray, runner: Runner, sample: np.ndarray | None = None) -> float:
    silhouettes = Silhouettes(space, labels, sample_rows(space) if sample is None else sample, runner)
    return silhouettes.of(np.arange(silhouettes.groups, dtype=np.int32))


@summing_kernel
def _moments(
    space: Arrays, starts: np.ndarray, members: np.ndarray, most: int, origin: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean offset from `origin`, and mean squared offset, from up to `most` of its rows."""
    means, squares, place = np.zeros((len(starts) - 1, len(origin))), np.zeros(len(starts) - 1), np.empty(len(origin))
    for group in range(len(squares)):
        size = starts[group + 1] - starts[group]
        count, total = min(size, most), 0.0
        for i in range(count):
            locate(space, members[starts[group] + (2 * i + 1) * size // (2 * count)], place)
            share = 1 / count
            for column in range(len(origin)):
                offset = place[column] - origin[column]
                means[group, column] += offset * share
                total += offset * offset * share
        squares[group] = total
    return means, squares


@kernel
def _expand(products: np.ndarray, squares: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
    for group in range(len(out)):
        for row in range(len(lengths)):
            out[group, row] = min(max(squares[group] - 2 * products[group, row] + lengths[row], 0.0), 1e28)


@kernel
def _silhouette(squares: np.ndarray, sizes: np.ndarray, own: np.ndarray, cluster: np.ndarray) -> float:
    count, rows = cluster.max() + 1, len(own)
    starts, members = group_rows(cluster, count)
    home, sums = cluster[own], np.empty(rows, np.float32)
    inner, outer = np.full(rows, np.inf, np.float32), np.full(rows, np.inf, np.float32)
    for label in range(count):
        sums[:], size = 0, 0.0
        for group in members[starts[label] : starts[label + 1]]:
            weight, size = np.float32(sizes[group]), size + sizes[group]
            for row in range(rows):
                sums[row] += weight * squares[group, row]
        if size == 0:
            continue
        per_row, per_other = np.float32(1 / size), np.float32(1 / max(size - 1, 1))
        unless_alone = np.float32(0 if size > 1 else np.inf)
        for row in range(rows):
            inner[row] = sums[row] * per_other + unless_alone if home[row] == label else inner[row]
            outer[row] = outer[row] if home[row] == label else min(outer[row], sums[row] * per_row)
    total = 0.0
    for row in range(rows):
        if max(inner[row], outer[row]) < np.inf:
            a, b = np.sqrt(inner[row]), np.sqrt(outer[row])
            total += (b - a) / max(a, b, 1e-30)
    return total / rows
