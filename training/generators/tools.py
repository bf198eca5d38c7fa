"""What the generators share."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

Random = np.random.Generator
Groups = list[np.ndarray]
"""The rows of each cluster, and last the background rows."""


def log_uniform(random: Random, low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def rotation(random: Random, columns: int) -> np.ndarray:
    return np.linalg.qr(random.normal(size=(columns, columns)))[0]


def with_background(random: Random, groups: Groups, chance: float) -> Groups:
    """By this chance, up to a quarter more rows spread evenly. Otherwise, now and then, a few far outliers."""
    rows = np.vstack(groups)
    low, high = np.quantile(rows, [0.002, 0.998], axis=0)
    if random.random() < chance:
        margin, count = random.uniform(0, 0.15) * (high - low), int(log_uniform(random, 0.03, 0.25) * len(rows))
        return [*groups, random.uniform(low - margin, high + margin, (count, rows.shape[1]))]
    headings = random.normal(size=(random.integers(1, 5) * (random.random() < 0.15), rows.shape[1]))
    reach = np.linalg.norm(high - low) * random.uniform(0.7, 2, (len(headings), 1))
    return [*groups, (low + high) / 2 + reach * headings / np.linalg.norm(headings, axis=1, keepdims=True)]


def smooth_path(random: Random, length: float, bend: float) -> np.ndarray:
    """400 even steps along a smooth curve from the origin."""
    turning = np.interp(np.arange(400), np.linspace(0, 400, 5), random.normal(0, bend / 400, 5))
    steps = np.exp(1j * (np.cumsum(turning) + random.uniform(0, 7))) * length / 400
    return np.cumsum(np.c_[steps.real, steps.imag], axis=0)


def slid_together(random: Random, groups: Groups, gaps: Callable[[int, int], float]) -> Groups:
    """Slide each group towards the first until it is about a gap away from one already placed."""
    placed = [groups[0] - groups[0].mean(0)]
    for index, group in enumerate(groups[1:], 1):
        trees = [KDTree(other) for other in placed]
        heading = rotation(random, group.shape[1])[0] * random.choice([-1, 1])
        reach = 2 * (np.abs(np.vstack(placed)).max() + np.ptp(group) + gaps(index, 0))
        group = group - group.mean(0) + reach * heading
        for _ in range(25):
            room = min(
                tree.query(group[:: 1 + len(group) // 300])[0].min() - gaps(index, i) for i, tree in enumerate(trees)
            )
            if room < 0.02 * gaps(index, 0):
                break
            group = group - 0.9 * room * heading
        placed.append(group)
    return placed


def filled_shape(random: Random, spacing: float, even: bool, longest: float = 25) -> np.ndarray:
    """A box, an ellipse or a bent band, filled at random or as evenly as a hand would."""
    area = log_uniform(random, 40, 350) if even else log_uniform(random, 100, 1500)
    aspect = log_uniform(random, 1, longest)
    width = max(np.sqrt(area / aspect), 1.5)
    length = area / width
    if even:
        rows = np.mgrid[-length:length, -length:length].reshape(2, -1).T
        rows = rows + random.normal(size=rows.shape) * random.uniform(0.02, 0.3)
    else:
        rows = random.uniform(-length, length, (int(4 * length**2), 2))
    if aspect > 4:
        path = smooth_path(random, length, min(aspect / 3, 5))
        inside = KDTree(path - path.mean(0)).query(rows, distance_upper_bound=width)[0] < width / 2
    else:
        inside = np.linalg.norm(rows / [length, width], random.choice([2, np.inf]), axis=1) < 0.55
    return spacing * rows[inside] @ rotation(random, 2)


def mixture(random: Random, sizes: np.ndarray, columns: int, apart: float, stretch: float, tails: float) -> Groups:
    """Stretched blobs, each as close to another as `apart` deviations along the line between them allows."""
    shapes = [stretch ** random.random((columns, 1)) * rotation(random, columns) for _ in sizes]
    centres = [np.zeros(columns)]
    for shape in shapes[1:]:
        heading, centre = random.normal(size=columns), centres[random.integers(len(centres))] + 1e-6
        while any(
            2 * ((centre - c) ** 2).sum()
            < apart * (np.linalg.norm(shape @ (centre - c)) + np.linalg.norm(s @ (centre - c)))
            for c, s in zip(centres, shapes, strict=False)
        ):
            centre = centre + 0.2 * heading / np.linalg.norm(heading)
        centres.append(centre)
    return [
        centre + random.normal(size=(n, columns)) @ shape / np.sqrt(random.chisquare(tails, (n, 1)) / tails)
        for centre, shape, n in zip(centres, shapes, sizes.astype(int), strict=True)
    ]
