"""Generated data of kinds that the battery lacks. Each kind returns its clusters, and its background rows last."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial import KDTree

Random = np.random.Generator
Parts = list[np.ndarray]


def _between(random: Random, low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def _rotation(random: Random, columns: int) -> np.ndarray:
    return np.linalg.qr(random.normal(size=(columns, columns)))[0]


def _with_background(random: Random, parts: Parts, chance: float) -> Parts:
    """By this chance, up to a quarter more rows spread evenly. Otherwise, now and then, a few far outliers."""
    rows = np.vstack(parts)
    low, high = np.quantile(rows, [0.002, 0.998], axis=0)
    if random.random() < chance:
        margin, count = random.uniform(0, 0.15) * (high - low), int(_between(random, 0.03, 0.25) * len(rows))
        return [*parts, random.uniform(low - margin, high + margin, (count, rows.shape[1]))]
    headings = random.normal(size=(random.integers(1, 5) * (random.random() < 0.15), rows.shape[1]))
    reach = np.linalg.norm(high - low) * random.uniform(0.7, 2, (len(headings), 1))
    return [*parts, (low + high) / 2 + reach * headings / np.linalg.norm(headings, axis=1, keepdims=True)]


def _path(random: Random, length: float, bend: float) -> np.ndarray:
    """400 even steps along a smooth curve from the origin."""
    turning = np.interp(np.arange(400), np.linspace(0, 400, 5), random.normal(0, bend / 400, 5))
    steps = np.exp(1j * (np.cumsum(turning) + random.uniform(0, 7))) * length / 400
    return np.cumsum(np.c_[steps.real, steps.imag], axis=0)


def _packed(random: Random, parts: Parts, gaps: Callable[[int, int], float]) -> Parts:
    """Slide each part towards the first until it is about a gap away from one already placed."""
    placed = [parts[0] - parts[0].mean(0)]
    for index, part in enumerate(parts[1:], 1):
        trees = [KDTree(other) for other in placed]
        heading = _rotation(random, part.shape[1])[0] * random.choice([-1, 1])
        reach = 2 * (np.abs(np.vstack(placed)).max() + np.ptp(part) + gaps(index, 0))
        part = part - part.mean(0) + reach * heading
        for _ in range(25):
            room = min(
                tree.query(part[:: 1 + len(part) // 300])[0].min() - gaps(index, i) for i, tree in enumerate(trees)
            )
            if room < 0.02 * gaps(index, 0):
                break
            part = part - 0.9 * room * heading
        placed.append(part)
    return placed


def _solid(random: Random, spacing: float, even: bool, longest: float = 25) -> np.ndarray:
    """A box, an ellipse or a bent band, filled at random or as evenly as a hand would."""
    area = _between(random, 40, 350) if even else _between(random, 100, 1500)
    aspect = _between(random, 1, longest)
    width = max(np.sqrt(area / aspect), 1.5)
    length = area / width
    if even:
        rows = np.mgrid[-length:length, -length:length].reshape(2, -1).T
        rows = rows + random.normal(size=rows.shape) * random.uniform(0.02, 0.3)
    else:
        rows = random.uniform(-length, length, (int(4 * length**2), 2))
    if aspect > 4:
        path = _path(random, length, min(aspect / 3, 5))
        inside = KDTree(path - path.mean(0)).query(rows, distance_upper_bound=width)[0] < width / 2
    else:
        inside = np.linalg.norm(rows / [length, width], random.choice([2, np.inf]), axis=1) < 0.55
    return spacing * rows[inside] @ _rotation(random, 2)


def solids(random: Random) -> Parts:
    """Filled shapes close together, usually over background noise."""
    spacings = _between(random, 1, 2) ** random.random(random.integers(2, 9))
    gap = random.uniform(2.2, 5)
    parts = _packed(random, [_solid(random, s, False) for s in spacings], lambda a, b: gap * spacings[[a, b]].max())
    return _with_background(random, parts, 0.7)


def inlaid(random: Random) -> Parts:
    """Filled shapes that cover most of a frame, with stray rows in the lanes between them."""
    count, area = random.integers(3, 11), _between(random, 1500, 9000)
    rows = random.random((int(area), 2)) * area**0.5 * np.array([1.3, 1 / 1.3])
    waves = random.normal(0, 5 / area**0.5, (2, 4))
    warped = (rows + 0.06 * area**0.5 * np.sin(rows @ waves) @ random.normal(size=(4, 2))) * [1, _between(random, 1, 3)]
    cell = KDTree(warped[:count]).query(warped)[1]
    room = np.minimum(rows, rows.max(0) - rows).min(1)
    for own in range(count):
        room[cell == own] = np.minimum(room[cell == own], KDTree(rows[cell != own]).query(rows[cell == own])[0])
    inside, luck = room > min(random.uniform(2.2, 5), np.median(room)), random.random(len(rows))
    shares = _between(random, 1, 3) ** -random.random(count)
    parts = [rows[inside & (cell == own) & (luck < shares[own])] for own in range(count)]
    strays = rows[~inside & (luck < shares.min() / _between(random, 6, 25))]
    return [*(part for part in parts if len(part) > 30), strays]


def drawn(random: Random) -> Parts:
    """Few, evenly spaced rows, as in figures drawn by hand."""
    spacings = _between(random, 1, 3) ** random.random(random.integers(2, 7))
    gap = random.uniform(1.5, 3.5)
    parts = _packed(random, [_solid(random, s, True) for s in spacings], lambda a, b: gap * spacings[[a, b]].max())
    return _with_background(random, parts, 0)


def curves(random: Random) -> Parts:
    """Thin curves: nested rings, interlocking moons or free strokes."""
    count, rows, form = random.integers(2, 5), int(_between(random, 100, 1200)), random.integers(3)
    even, blur = random.random() < 0.3, _between(random, 0.01, 0.17)
    along = [np.linspace(0, 1, rows, endpoint=False) if even else random.random(rows) for _ in range(count)]
    if form == 0:
        lines = [(i + 1) * np.c_[np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)] for i, t in enumerate(along)]
    elif form == 1:
        lines = [
            1.6 * np.c_[np.cos(np.pi * t) + 1.2 * i, (-1) ** i * (np.sin(np.pi * t) - 0.2)]
            for i, t in enumerate(along[:2])
        ]
    else:
        strokes = [_path(random, random.uniform(3, 12), 4) for _ in along]
        strokes = _packed(random, strokes, lambda a, b: 1.0)
        lines = [
            np.c_[[np.interp(t * 399, np.arange(400), c) for c in s.T]].T for s, t in zip(strokes, along, strict=True)
        ]
    parts = [line + random.normal(0, blur, line.shape) for line in lines]
    return _with_background(random, parts, 0.3)


def _mixture(random: Random, sizes: np.ndarray, columns: int, apart: float, stretch: float, tails: float) -> Parts:
    """Stretched blobs, each as close to another as `apart` deviations along the line between them allows."""
    shapes = [stretch ** random.random((columns, 1)) * _rotation(random, columns) for _ in sizes]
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


def ellipses(random: Random) -> Parts:
    """Stretched blobs of uneven size, some with heavy tails, some over background noise."""
    sizes = _between(random, 40, 400) * _between(random, 1, 6) ** random.random(int(_between(random, 2, 25)))
    parts = _mixture(
        random, sizes, random.choice([2, 2, 3]), random.uniform(4, 8), _between(random, 1, 5), random.choice([6, 99])
    )
    return _with_background(random, parts, 0.3)


def packed(random: Random, scale: float = 1) -> Parts:
    """Blobs that touch several others at once, on a loose grid."""
    count, columns = int(_between(random, 2, 40)), random.choice([2, 2, 2, 3])
    grid = np.indices([7] * columns).reshape(columns, -1).T - 3.0
    grid[:, 0] += grid[:, 1] % 2 * random.choice([0, 0.5])
    centres = grid[np.argsort(np.linalg.norm(grid + random.normal(0, 0.4, grid.shape), axis=1))[:count]]
    centres = (centres + random.normal(0, 0.05, centres.shape)) * random.uniform(3.6, 5.5)
    sizes = scale * _between(random, 40, 3000 / count**0.6) * _between(random, 1, 3) ** -random.random(count)
    shapes = [1.4 ** random.uniform(-0.7, 0.3, (columns, 1)) * _rotation(random, columns) for _ in centres]
    parts = [c + random.normal(size=(int(n), columns)) @ s for c, n, s in zip(centres, sizes, shapes, strict=True)]
    return _with_background(random, parts, 0.1)


def series(random: Random) -> Parts:
    """One column, such as times or prices: bursts of unlike length, some close and some far apart."""
    count, parts, place = int(_between(random, 2, 15)), [], 0.0
    rows, draw = (
        _between(random, 40, 1500),
        random.choice([random.standard_normal] * 3 + [random.random, random.laplace]),
    )
    for spread in _between(random, 1, 4) ** random.random(count):
        burst, gap = draw(size=(int(rows * random.uniform(0.5, 1.5)), 1)), _between(random, 2.2, 30) * spread
        parts.append(place + gap + spread * (burst - burst.mean()) / burst.std())
        place += 2 * gap
    return _with_background(random, parts, 0.1)


def clouds(random: Random) -> Parts:
    """Round blobs of unlike size and spread that lie well apart, in any number of columns."""
    count, columns = int(_between(random, 2, 40)), int(_between(random, 2, 200))
    sizes = _between(random, 25, 4000 / count) * _between(random, 1, 10) ** -random.random(count) + 15
    spreads, apart = _between(random, 1, 6) ** -random.random(count), _between(random, 1, 4) * 12 / columns**0.5
    centres = random.normal(0, apart * count ** (1 / columns), (count, columns))
    parts = [c + random.normal(0, s, (int(n), columns)) for c, s, n in zip(centres, spreads, sizes, strict=True)]
    return _with_background(random, parts, 0.25)


def contrasts(random: Random) -> Parts:
    """A few blobs or balls that lie well apart, some of them thousands of times as dense as others."""
    count, columns, parts, place = random.integers(2, 6), random.choice([1, 2, 2, 2, 3, 6]), [], 0.0
    for spread in 50 ** random.random(count):
        rows, gap = random.normal(size=(int(_between(random, 40, 3000)), columns)), spread * random.uniform(4.5, 9)
        if random.random() < 0.25:
            rows *= 3 * random.random((len(rows), 1)) ** (1 / columns) / np.linalg.norm(rows, axis=1, keepdims=True)
        parts.append(spread * rows + (place + gap) * np.eye(columns)[0])
        place += 2 * gap
    return _with_background(random, [part @ _rotation(np.random.default_rng(count), columns) for part in parts], 0.1)


def sprinkled(random: Random) -> Parts:
    """Round or oval blobs dropped at random, so that some touch in chains and others stand alone."""
    count, columns = int(_between(random, 3, 50)), random.choice([2, 2, 2, 3])
    apart, centres = random.uniform(3.5, 5.5), np.zeros((1, columns))
    side = apart * (count * _between(random, 1.5, 5)) ** (1 / columns)
    while len(centres) < count:
        centre, side = random.uniform(-side / 2, side / 2, columns), side * 1.0002
        if np.linalg.norm(centres - centre, axis=1).min() > apart:
            centres = np.vstack([centres, centre])
    sizes = _between(random, 35, 2500 / count**0.6) * _between(random, 1, 3) ** random.random(count)
    oval = _between(random, 1, 2)
    shapes = [oval ** -random.random((columns, 1)) * _rotation(random, columns) for _ in centres]
    parts = [c + random.normal(size=(int(n), columns)) @ s for c, n, s in zip(centres, sizes, shapes, strict=True)]
    return _with_background(random, parts, 0.2)


def overlapping(random: Random) -> Parts:
    """Two to four well-filled blobs of unlike shape, with only a shallow valley between them."""
    sizes = _between(random, 200, 2000) * 2 ** random.random(random.choice([2, 2, 3, 4]))
    parts = _mixture(random, sizes, random.choice([2, 2, 3]), random.uniform(2.9, 4), _between(random, 1, 3), 99)
    return _with_background(random, parts, 0)


def surfaces(random: Random) -> Parts:
    """In three columns, thinly sampled: nested shells around a core, stacked sheets, or a chain of rings."""
    count, form, parts = random.integers(2, 4), random.integers(3), []
    rows, blur = _between(random, 200, 1000), _between(random, 0.01, 0.1)
    for i in range(count):
        u, v = random.random((2, int(rows * random.uniform(1, 1.5))))
        if form == 0:
            heading = random.normal(size=(len(u), 3))
            parts.append(heading * 0.1 if i == 0 else i * heading / np.linalg.norm(heading, axis=1, keepdims=True))
        elif form == 1:
            parts.append(np.c_[4 * u, 2.5 * v, 0.5 * np.sin(5 * u) + i])
        else:
            parts.append(np.c_[np.cos(7 * u) + 1.35 * i, np.outer(np.sin(7 * u), [i % 2, 1 - i % 2])])
    return _with_background(random, [part + random.normal(0, blur, part.shape) for part in parts], 0.1)


def bands(random: Random) -> Parts:
    """Blurred strokes, smooth or zigzag, that run side by side or come close, with a blob or two among them."""
    parts = []
    for _ in range(random.integers(2, 5)):
        rows, length = int(_between(random, 150, 900)), _between(random, 15, 90)
        corners = np.c_[np.linspace(0, length / 2, 5), np.arange(5) % 2 * length / 5]
        zigzag = np.c_[[np.interp(np.linspace(0, 4, 400), range(5), column) for column in corners.T]].T
        line = [_path(random, length, 5), _path(random, length, 2), zigzag, np.zeros((400, 2))][random.integers(4)]
        along = random.beta(*[random.uniform(0.8, 2)] * 2, rows)
        parts.append(line[(399 * along).astype(int)] @ _rotation(random, 2))
    gap = random.uniform(4.5, 8)
    blurs = 2 ** -random.random(len(parts))
    parts = _packed(random, parts, lambda a, b: gap * blurs[[a, b]].mean())
    parts = [part + random.normal(0, blur, part.shape) for part, blur in zip(parts, blurs, strict=True)]
    return _with_background(random, parts, 0.45)


def crossed(random: Random) -> Parts:
    """Strokes or rings that cross. No valley parts them, but cutting at the junctions beats one cluster."""
    rows, blur, parts = int(_between(random, 60, 900)), _between(random, 0.003, 0.08), []
    form, even, count = random.integers(3), random.random() < 0.25, random.integers(2, 5)
    for index in range(count):
        along = np.linspace(0, 1, rows, endpoint=False) if even else random.beta(*[random.uniform(1, 3)] * 2, rows)
        heading = np.exp(1j * np.pi * (index + random.uniform(0, 0.5)) / count)
        if form == 0:
            line = 0.5 * np.exp(2j * np.pi * (along if even else random.random(rows))) + index * random.uniform(
                0.5, 0.6
            )
        else:
            line = (2 * along - 1) * heading + (form == 2) * 0.25j * heading * random.normal()
        parts.append(np.c_[line.real, line.imag] + random.normal(0, blur, (rows, 2)))
    return _with_background(random, parts, 0)


def threads(random: Random) -> Parts:
    """Long, thin arms of a spiral, sampled at random, so that each has gaps of its own."""
    count, turns, parts = random.integers(1, 4), random.uniform(1, 3), []
    spacing, blur = _between(random, 0.03, 0.16), _between(random, 0.003, 0.08)
    for arm in range(count):
        radii = count * np.sqrt(random.uniform(0.1, turns**2, int(min(np.pi * count * turns**2 / spacing, 1500))))
        line = radii * np.exp(2j * np.pi * (radii + arm) / count)
        parts.append(np.c_[line.real, line.imag] + random.normal(0, blur, (len(line), 2)))
    return _with_background(random, parts, 0)


def necked(random: Random) -> Parts:
    """Compact filled shapes that meet at a point or a corner."""
    even, gap = random.random() < 0.6, random.uniform(0.6, 1.6)
    parts = [_solid(random, random.uniform(0.85, 1.15), even, 2) for _ in range(random.integers(2, 7))]
    return _with_background(random, _packed(random, parts, lambda a, b: gap), 0)


def lumpy(random: Random) -> Parts:
    """Shapes that lie well apart, but whose density wavers inside, as that of real data does."""
    parts = []
    for _ in range(random.integers(2, 7)):
        rows = _solid(random, 1, False)
        waves = random.normal(size=(2, 6)) / random.uniform(1.5, 4)
        if random.random() < 0.3:
            walk = np.cumsum(random.normal(size=rows.shape), axis=0)
            parts.append(0.5 * walk + random.normal(size=rows.shape))
        else:
            parts.append(rows + random.uniform(0.1, 0.3) * np.sin(rows @ waves) @ waves.T / (waves**2).sum() * 6)
    gap = random.uniform(5, 12)
    return _with_background(random, _packed(random, parts, lambda a, b: gap), 0.25)


def measurements(random: Random) -> Parts:
    """Small tables: a few overlapping classes in several correlated columns."""
    sizes = _between(random, 35, 200) * 3 ** random.random(random.integers(2, 7))
    columns = int(_between(random, 4, 25))
    parts = _mixture(random, sizes, columns, random.uniform(3.3, 6), _between(random, 1.5, 5), random.choice([8, 99]))
    return _with_background(random, parts, 0.1)


def crowds(random: Random) -> Parts:
    """Touching blobs of thousands of rows each."""
    sizes = _between(random, 1500, 25_000) * 2 ** random.random(random.integers(2, 6))
    parts = _mixture(random, sizes, random.choice([2, 2, 3, 8]), random.uniform(3.5, 6), _between(random, 1, 2), 99)
    return _with_background(random, parts, 0.3)


def sprawl(random: Random) -> Parts:
    """Tens of thousands of rows in blobs of unlike size and spread, usually over background noise."""
    count, columns = int(_between(random, 8, 120)), int(_between(random, 2, 16))
    sizes, spreads = _between(random, 2, 50) ** random.random(count), _between(random, 1, 5) ** -random.random(count)
    sizes *= _between(random, 20_000, 200_000) / max(1, columns / 3) / sizes.sum()
    centres = random.random((count, columns)) * _between(random, 10, 35) * count ** (1 / columns)
    parts = [c + random.normal(0, s, (int(n) + 20, columns)) for c, s, n in zip(centres, spreads, sizes, strict=True)]
    return _with_background(random, parts, 0.7)


def throngs(random: Random) -> Parts:
    """Packed blobs with many times the rows."""
    return packed(random, scale=8)


def trails(random: Random) -> Parts:
    """Dense places of unlike size, joined by thin trails that count as background."""
    count = random.integers(2, 9)
    places = _mixture(random, _between(random, 60, 500) * 4 ** random.random(count), 2, _between(random, 12, 40), 2, 99)
    centres, share = np.array([place.mean(0) for place in places]), _between(random, 0.08, 0.3)
    along = random.random((int(share * sum(map(len, places))), 1))
    starts = random.integers(count, size=len(along))
    rows = along * centres[starts] + (1 - along) * centres[(starts + 1) % count]
    return [*places, rows + random.normal(0, _between(random, 0.1, 1), rows.shape)]


def classes(random: Random) -> Parts:
    """Like pictures or texts: curved sheets in many columns, and some rows half way to another class."""
    count, columns, latent = int(_between(random, 5, 50)), 64, random.integers(6, 25)
    centres = random.normal(size=(count, 10)) @ random.normal(size=(10, columns)) / 10**0.5 * random.uniform(0.6, 1.1)
    centres += random.normal(0, random.uniform(0.1, 0.4), centres.shape)
    nearest, parts = KDTree(centres).query(centres, 4)[1][:, 1:], []
    sizes = _between(random, 35, 3000 / count) * _between(random, 1, 4) ** random.random(count)
    fading, mixing = np.arange(1, latent + 1) ** -random.uniform(0.2, 0.7), random.uniform(2, 10)
    for centre, others, size in zip(centres, nearest, sizes.astype(int), strict=True):
        inner = random.normal(size=(size, latent)) * fading / np.linalg.norm(fading)
        styles = random.normal(size=(1 + size // 40, latent)) * fading * random.uniform(0, 0.4)
        inner += styles[random.integers(len(styles), size=size)]
        spread = np.sin(inner @ random.normal(size=(latent, columns)) + random.uniform(0, 7, columns))
        pull = 0.6 * random.random((size, 1)) ** mixing * (centres[random.choice(others, size)] - centre)
        parts.append(
            centre + pull + (spread - spread.mean(0)) * random.uniform(0.9, 1.5) + random.normal(0, 0.2, spread.shape)
        )
    return _with_background(random, parts, 0)


def topics(random: Random) -> Parts:
    """Like text embeddings: unit vectors, related topics in families, a few strong directions in each topic."""
    count, columns = int(_between(random, 4, 60)), 96
    families = random.normal(size=(1 + count // 4, columns))
    apart, lumps, parts = random.uniform(0.4, 0.8), random.uniform(0, 0.45), []
    for size in (_between(random, 30, 120) * 3 ** random.random(count)).astype(int):
        directions = random.normal(size=(20, columns)) * np.arange(1, 21)[:, None] ** -0.6 / 2
        spread = random.normal(size=(size, 20)) @ directions + random.normal(0, 0.3, (size, columns))
        wordings = random.normal(size=(2 + size // 30, columns)) * lumps
        spread += wordings[random.integers(len(wordings), size=size)]
        centre = 0.7 * families[random.integers(len(families))] + apart * random.normal(size=columns)
        rows = centre + spread * random.lognormal(0, 0.25, (size, 1))
        parts.append(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    return _with_background(random, parts, 0.2)


def whole(random: Random) -> Parts:
    """One cluster: a filled shape, a stroke, a box, or a cloud with light or heavy tails in up to 50 columns."""
    rows, columns = int(_between(random, 60, 6000)), int(_between(random, 1, 50))
    forms = [
        lambda: _solid(random, 1, random.random() < 0.5),
        lambda: (
            _path(random, 10, 4)[random.integers(400, size=rows)]
            + random.normal(0, _between(random, 0.03, 0.4), (rows, 2))
        ),
        lambda: random.random((rows, columns)),
        lambda: _mixture(random, np.array([rows]), columns, 0, _between(random, 1, 5), random.choice([5, 99]))[0],
    ]
    return _with_background(random, [forms[random.integers(4)]()], 0.1)


def handfuls(random: Random) -> Parts:
    """A few dozen rows in all: one group, or a few that lie well apart."""
    count = random.integers(1, 5)
    sizes = random.integers(5, 16, count) * (random.integers(1, 5) if count == 1 else 1)
    parts = _mixture(random, sizes, random.choice([1, 2, 2, 4]), _between(random, 7, 30), 1.5, 99)
    return _with_background(random, parts, 0)


def rounded(random: Random) -> Parts:
    """Blobs or one cloud on a coarse grid, so that most rows have copies."""
    count, columns = random.integers(1, 6), random.choice([1, 2, 2, 3])
    sizes = _between(random, 100, 3000) * 2 ** random.random(count)
    step = _between(random, 0.15, 1.2) / (4 if columns == 1 else 1)
    parts = _mixture(random, sizes, columns, random.uniform(5, 12), _between(random, 1, 2), 99)
    return _with_background(random, [np.round(part / step) for part in parts], 0)


def vast(random: Random) -> Parts:
    """Very many rows without inner structure, where chance has the most places to make a valley."""
    columns = random.choice([1, 2, 2, 2, 3, 3, 3, 4, 6, 12])
    rows = int(_between(random, 40_000, 400_000) / max(1, columns / 3))
    draw = random.choice([random.random, random.standard_normal, random.standard_normal])
    return _with_background(random, [draw((rows, columns))], 0)


KINDS = [solids, drawn, curves, ellipses, packed, necked, lumpy, measurements, topics, whole, handfuls, rounded]
KINDS += [sprinkled, overlapping, surfaces, bands, threads, inlaid, trails, classes, crossed, series, clouds, contrasts]
LARGE_KINDS = [crowds, throngs, vast, sprawl]


def generate(seed: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The kind's name, the rows and the labels (-1 for background) of 24 sets of each kind, or 6 of a large one."""
    for number, kind in enumerate(KINDS + LARGE_KINDS):
        for index in range(6 if kind in LARGE_KINDS else 24):
            parts = kind(np.random.default_rng([seed, number, index]))
            labels = np.repeat([*range(len(parts) - 1), -1], [len(part) for part in parts])
            yield kind.__name__, np.vstack(parts), labels
