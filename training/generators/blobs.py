"""Blobs of many sizes, spreads and spacings, and single clouds."""

import numpy as np

from training.generators.tools import (
    Groups,
    Random,
    filled_shape,
    log_uniform,
    mixture,
    rotation,
    smooth_path,
    with_background,
)


def ellipses(random: Random) -> Groups:
    """Stretched blobs of uneven size, some with heavy tails, some over background noise."""
    sizes = log_uniform(random, 40, 400) * log_uniform(random, 1, 6) ** random.random(int(log_uniform(random, 2, 25)))
    groups = mixture(
        random, sizes, random.choice([2, 2, 3]), random.uniform(4, 8), log_uniform(random, 1, 5), random.choice([6, 99])
    )
    return with_background(random, groups, 0.3)


def packed(random: Random, scale: float = 1) -> Groups:
    """Blobs that touch several others at once, on a loose grid."""
    count, columns = int(log_uniform(random, 2, 40)), random.choice([2, 2, 2, 3])
    grid = np.indices([7] * columns).reshape(columns, -1).T - 3.0
    grid[:, 0] += grid[:, 1] % 2 * random.choice([0, 0.5])
    centres = grid[np.argsort(np.linalg.norm(grid + random.normal(0, 0.4, grid.shape), axis=1))[:count]]
    centres = (centres + random.normal(0, 0.05, centres.shape)) * random.uniform(3.6, 5.5)
    sizes = scale * log_uniform(random, 40, 3000 / count**0.6) * log_uniform(random, 1, 3) ** -random.random(count)
    shapes = [1.4 ** random.uniform(-0.7, 0.3, (columns, 1)) * rotation(random, columns) for _ in centres]
    groups = [c + random.normal(size=(int(n), columns)) @ s for c, n, s in zip(centres, sizes, shapes, strict=True)]
    return with_background(random, groups, 0.1)


def series(random: Random) -> Groups:
    """One column, such as times or prices: bursts of unlike length, some close and some far apart."""
    count, groups, place = int(log_uniform(random, 2, 15)), [], 0.0
    rows, draw = (
        log_uniform(random, 40, 1500),
        random.choice([random.standard_normal] * 3 + [random.random, random.laplace]),
    )
    for spread in log_uniform(random, 1, 4) ** random.random(count):
        burst, gap = draw(size=(int(rows * random.uniform(0.5, 1.5)), 1)), log_uniform(random, 2.2, 30) * spread
        groups.append(place + gap + spread * (burst - burst.mean()) / burst.std())
        place += 2 * gap
    return with_background(random, groups, 0.1)


def clouds(random: Random) -> Groups:
    """Round blobs of unlike size and spread that lie well apart, in any number of columns."""
    count, columns = int(log_uniform(random, 2, 40)), int(log_uniform(random, 2, 200))
    sizes = log_uniform(random, 25, 4000 / count) * log_uniform(random, 1, 10) ** -random.random(count) + 15
    spreads, apart = log_uniform(random, 1, 6) ** -random.random(count), log_uniform(random, 1, 4) * 12 / columns**0.5
    centres = random.normal(0, apart * count ** (1 / columns), (count, columns))
    groups = [c + random.normal(0, s, (int(n), columns)) for c, s, n in zip(centres, spreads, sizes, strict=True)]
    return with_background(random, groups, 0.25)


def contrasts(random: Random) -> Groups:
    """A few blobs or balls that lie well apart, some of them thousands of times as dense as others."""
    count, columns, groups, place = random.integers(2, 6), random.choice([1, 2, 2, 2, 3, 6]), [], 0.0
    for spread in 50 ** random.random(count):
        rows, gap = random.normal(size=(int(log_uniform(random, 40, 3000)), columns)), spread * random.uniform(4.5, 9)
        if random.random() < 0.25:
            rows *= 3 * random.random((len(rows), 1)) ** (1 / columns) / np.linalg.norm(rows, axis=1, keepdims=True)
        groups.append(spread * rows + (place + gap) * np.eye(columns)[0])
        place += 2 * gap
    return with_background(random, [group @ rotation(np.random.default_rng(count), columns) for group in groups], 0.1)


def sprinkled(random: Random) -> Groups:
    """Round or oval blobs dropped at random, so that some touch in chains and others stand alone."""
    count, columns = int(log_uniform(random, 3, 50)), random.choice([2, 2, 2, 3])
    apart, centres = random.uniform(3.5, 5.5), np.zeros((1, columns))
    side = apart * (count * log_uniform(random, 1.5, 5)) ** (1 / columns)
    while len(centres) < count:
        centre, side = random.uniform(-side / 2, side / 2, columns), side * 1.0002
        if np.linalg.norm(centres - centre, axis=1).min() > apart:
            centres = np.vstack([centres, centre])
    sizes = log_uniform(random, 35, 2500 / count**0.6) * log_uniform(random, 1, 3) ** random.random(count)
    oval = log_uniform(random, 1, 2)
    shapes = [oval ** -random.random((columns, 1)) * rotation(random, columns) for _ in centres]
    groups = [c + random.normal(size=(int(n), columns)) @ s for c, n, s in zip(centres, sizes, shapes, strict=True)]
    return with_background(random, groups, 0.2)


def overlapping(random: Random) -> Groups:
    """Two to four well-filled blobs of unlike shape, with only a shallow valley between them."""
    sizes = log_uniform(random, 200, 2000) * 2 ** random.random(random.choice([2, 2, 3, 4]))
    groups = mixture(random, sizes, random.choice([2, 2, 3]), random.uniform(2.9, 4), log_uniform(random, 1, 3), 99)
    return with_background(random, groups, 0)


def crowds(random: Random) -> Groups:
    """Touching blobs of thousands of rows each."""
    sizes = log_uniform(random, 1500, 25_000) * 2 ** random.random(random.integers(2, 6))
    groups = mixture(random, sizes, random.choice([2, 2, 3, 8]), random.uniform(3.5, 6), log_uniform(random, 1, 2), 99)
    return with_background(random, groups, 0.3)


def sprawl(random: Random) -> Groups:
    """Tens of thousands of rows in blobs of unlike size and spread, usually over background noise."""
    count, columns = int(log_uniform(random, 8, 120)), int(log_uniform(random, 2, 16))
    sizes, spreads = (
        log_uniform(random, 2, 50) ** random.random(count),
        log_uniform(random, 1, 5) ** -random.random(count),
    )
    sizes *= log_uniform(random, 20_000, 200_000) / max(1, columns / 3) / sizes.sum()
    centres = random.random((count, columns)) * log_uniform(random, 10, 35) * count ** (1 / columns)
    groups = [c + random.normal(0, s, (int(n) + 20, columns)) for c, s, n in zip(centres, spreads, sizes, strict=True)]
    return with_background(random, groups, 0.7)


def throngs(random: Random) -> Groups:
    """Packed blobs with many times the rows."""
    return packed(random, scale=8)


def trails(random: Random) -> Groups:
    """Dense places of unlike size, joined by thin trails that count as background."""
    count = random.integers(2, 9)
    places = mixture(
        random, log_uniform(random, 60, 500) * 4 ** random.random(count), 2, log_uniform(random, 12, 40), 2, 99
    )
    centres, share = np.array([place.mean(0) for place in places]), log_uniform(random, 0.08, 0.3)
    along = random.random((int(share * sum(map(len, places))), 1))
    starts = random.integers(count, size=len(along))
    rows = along * centres[starts] + (1 - along) * centres[(starts + 1) % count]
    return [*places, rows + random.normal(0, log_uniform(random, 0.1, 1), rows.shape)]


def whole(random: Random) -> Groups:
    """One cluster: a filled shape, a stroke, a box, or a cloud with light or heavy tails in up to 50 columns."""
    rows, columns = int(log_uniform(random, 60, 6000)), int(log_uniform(random, 1, 50))
    forms = [
        lambda: filled_shape(random, 1, random.random() < 0.5),
        lambda: (
            smooth_path(random, 10, 4)[random.integers(400, size=rows)]
            + random.normal(0, log_uniform(random, 0.03, 0.4), (rows, 2))
        ),
        lambda: random.random((rows, columns)),
        lambda: mixture(random, np.array([rows]), columns, 0, log_uniform(random, 1, 5), random.choice([5, 99]))[0],
    ]
    return with_background(random, [forms[random.integers(4)]()], 0.1)


def handfuls(random: Random) -> Groups:
    """A few dozen rows in all: one group, or a few that lie well apart."""
    count = random.integers(1, 5)
    sizes = random.integers(5, 16, count) * (random.integers(1, 5) if count == 1 else 1)
    groups = mixture(random, sizes, random.choice([1, 2, 2, 4]), log_uniform(random, 7, 30), 1.5, 99)
    return with_background(random, groups, 0)


def rounded(random: Random) -> Groups:
    """Blobs or one cloud on a coarse grid, so that most rows have copies."""
    count, columns = random.integers(1, 6), random.choice([1, 2, 2, 3])
    sizes = log_uniform(random, 100, 3000) * 2 ** random.random(count)
    step = log_uniform(random, 0.15, 1.2) / (4 if columns == 1 else 1)
    groups = mixture(random, sizes, columns, random.uniform(5, 12), log_uniform(random, 1, 2), 99)
    return with_background(random, [np.round(group / step) for group in groups], 0)


def vast(random: Random) -> Groups:
    """Very many rows without inner structure, where chance has the most places to make a valley."""
    columns = random.choice([1, 2, 2, 2, 3, 3, 3, 4, 6, 12])
    rows = int(log_uniform(random, 40_000, 400_000) / max(1, columns / 3))
    draw = random.choice([random.random, random.standard_normal, random.standard_normal])
    return with_background(random, [draw((rows, columns))], 0)


def specks(random: Random) -> Groups:
    """Dozens of well-separated groups of a few rows each."""
    sizes = log_uniform(random, 7, 20) * 2 ** random.random(int(log_uniform(random, 10, 70)))
    groups = mixture(random, sizes, random.choice([2, 2, 3, 6]), random.uniform(9, 18), 1.3, 99)
    return with_background(random, groups, 0)
