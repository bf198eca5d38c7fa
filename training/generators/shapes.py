"""Filled shapes, curves and surfaces in two or three columns."""

import numpy as np
from scipy.spatial import KDTree

from training.generators.tools import (
    Groups,
    Random,
    filled_shape,
    log_uniform,
    rotation,
    slid_together,
    smooth_path,
    with_background,
)


def solids(random: Random) -> Groups:
    """Filled shapes close together, usually over background noise."""
    spacings = log_uniform(random, 1, 2) ** random.random(random.integers(2, 9))
    gap = random.uniform(2.2, 5)
    groups = slid_together(
        random, [filled_shape(random, s, False) for s in spacings], lambda a, b: gap * spacings[[a, b]].max()
    )
    return with_background(random, groups, 0.7)


def inlaid(random: Random) -> Groups:
    """Filled shapes that cover most of a frame, with stray rows in the gaps between them."""
    count, area = random.integers(3, 11), log_uniform(random, 1500, 9000)
    rows = random.random((int(area), 2)) * area**0.5 * np.array([1.3, 1 / 1.3])
    waves = random.normal(0, 5 / area**0.5, (2, 4))
    warped = (rows + 0.06 * area**0.5 * np.sin(rows @ waves) @ random.normal(size=(4, 2))) * [
        1,
        log_uniform(random, 1, 3),
    ]
    cell = KDTree(warped[:count]).query(warped)[1]
    room = np.minimum(rows, rows.max(0) - rows).min(1)
    for own in range(count):
        room[cell == own] = np.minimum(room[cell == own], KDTree(rows[cell != own]).query(rows[cell == own])[0])
    inside, luck = room > min(random.uniform(2.2, 5), np.median(room)), random.random(len(rows))
    shares = log_uniform(random, 1, 3) ** -random.random(count)
    groups = [rows[inside & (cell == own) & (luck < shares[own])] for own in range(count)]
    strays = rows[~inside & (luck < shares.min() / log_uniform(random, 6, 25))]
    return [*(group for group in groups if len(group) > 30), strays]


def drawn(random: Random) -> Groups:
    """Few, evenly spaced rows, as in figures drawn by hand."""
    spacings = log_uniform(random, 1, 3) ** random.random(random.integers(2, 7))
    gap = random.uniform(1.5, 3.5)
    groups = slid_together(
        random, [filled_shape(random, s, True) for s in spacings], lambda a, b: gap * spacings[[a, b]].max()
    )
    return with_background(random, groups, 0)


def curves(random: Random) -> Groups:
    """Thin curves: nested rings, interlocking moons or free strokes."""
    count, rows, form = random.integers(2, 5), int(log_uniform(random, 100, 1200)), random.integers(3)
    even, blur = random.random() < 0.3, log_uniform(random, 0.01, 0.17)
    along = [np.linspace(0, 1, rows, endpoint=False) if even else random.random(rows) for _ in range(count)]
    if form == 0:
        lines = [(i + 1) * np.c_[np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)] for i, t in enumerate(along)]
    elif form == 1:
        lines = [
            1.6 * np.c_[np.cos(np.pi * t) + 1.2 * i, (-1) ** i * (np.sin(np.pi * t) - 0.2)]
            for i, t in enumerate(along[:2])
        ]
    else:
        strokes = [smooth_path(random, random.uniform(3, 12), 4) for _ in along]
        strokes = slid_together(random, strokes, lambda a, b: 1.0)
        lines = [
            np.c_[[np.interp(t * 399, np.arange(400), c) for c in s.T]].T for s, t in zip(strokes, along, strict=True)
        ]
    groups = [line + random.normal(0, blur, line.shape) for line in lines]
    return with_background(random, groups, 0.3)


def surfaces(random: Random) -> Groups:
    """In three columns, thinly sampled: nested shells around a core, stacked sheets, or a chain of rings."""
    count, form, groups = random.integers(2, 4), random.integers(3), []
    rows, blur = log_uniform(random, 200, 1000), log_uniform(random, 0.01, 0.1)
    for i in range(count):
        u, v = random.random((2, int(rows * random.uniform(1, 1.5))))
        if form == 0:
            heading = random.normal(size=(len(u), 3))
            groups.append(heading * 0.1 if i == 0 else i * heading / np.linalg.norm(heading, axis=1, keepdims=True))
        elif form == 1:
            groups.append(np.c_[4 * u, 2.5 * v, 0.5 * np.sin(5 * u) + i])
        else:
            groups.append(np.c_[np.cos(7 * u) + 1.35 * i, np.outer(np.sin(7 * u), [i % 2, 1 - i % 2])])
    return with_background(random, [group + random.normal(0, blur, group.shape) for group in groups], 0.1)


def bands(random: Random) -> Groups:
    """Blurred strokes, smooth or zigzag, that run side by side or come close, with a blob or two among them."""
    groups = []
    for _ in range(random.integers(2, 5)):
        rows, length = int(log_uniform(random, 150, 900)), log_uniform(random, 15, 90)
        corners = np.c_[np.linspace(0, length / 2, 5), np.arange(5) % 2 * length / 5]
        zigzag = np.c_[[np.interp(np.linspace(0, 4, 400), range(5), column) for column in corners.T]].T
        line = [smooth_path(random, length, 5), smooth_path(random, length, 2), zigzag, np.zeros((400, 2))][
            random.integers(4)
        ]
        along = random.beta(*[random.uniform(0.8, 2)] * 2, rows)
        groups.append(line[(399 * along).astype(int)] @ rotation(random, 2))
    gap = random.uniform(4.5, 8)
    blurs = 2 ** -random.random(len(groups))
    groups = slid_together(random, groups, lambda a, b: gap * blurs[[a, b]].mean())
    groups = [group + random.normal(0, blur, group.shape) for group, blur in zip(groups, blurs, strict=True)]
    return with_background(random, groups, 0.45)


def crossed(random: Random) -> Groups:
    """Strokes or rings that cross. No valley parts them, but cutting at the junctions beats one cluster."""
    rows, blur, groups = int(log_uniform(random, 60, 900)), log_uniform(random, 0.003, 0.08), []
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
        groups.append(np.c_[line.real, line.imag] + random.normal(0, blur, (rows, 2)))
    return with_background(random, groups, 0)


def threads(random: Random) -> Groups:
    """Long, thin arms of a spiral, sampled at random, so that each has gaps of its own."""
    count, turns, groups = random.integers(1, 4), random.uniform(1, 3), []
    spacing, blur = log_uniform(random, 0.03, 0.16), log_uniform(random, 0.003, 0.08)
    for arm in range(count):
        radii = count * np.sqrt(random.uniform(0.1, turns**2, int(min(np.pi * count * turns**2 / spacing, 1500))))
        line = radii * np.exp(2j * np.pi * (radii + arm) / count)
        groups.append(np.c_[line.real, line.imag] + random.normal(0, blur, (len(line), 2)))
    return with_background(random, groups, 0)


def necked(random: Random) -> Groups:
    """Compact filled shapes that meet at a point or a corner."""
    even, gap = random.random() < 0.6, random.uniform(0.6, 1.6)
    groups = [filled_shape(random, random.uniform(0.85, 1.15), even, 2) for _ in range(random.integers(2, 7))]
    return with_background(random, slid_together(random, groups, lambda a, b: gap), 0)


def lumpy(random: Random) -> Groups:
    """Shapes that lie well apart, but whose density wavers inside, as that of real data does."""
    groups = []
    for _ in range(random.integers(2, 7)):
        rows = filled_shape(random, 1, False)
        waves = random.normal(size=(2, 6)) / random.uniform(1.5, 4)
        if random.random() < 0.3:
            walk = np.cumsum(random.normal(size=rows.shape), axis=0)
            groups.append(0.5 * walk + random.normal(size=rows.shape))
        else:
            groups.append(rows + random.uniform(0.1, 0.3) * np.sin(rows @ waves) @ waves.T / (waves**2).sum() * 6)
    gap = random.uniform(5, 12)
    return with_background(random, slid_together(random, groups, lambda a, b: gap), 0.25)


def strips(random: Random) -> Groups:
    """Evenly filled strips with a narrow gap along their whole length, straight or closed into rings."""
    width, gap, closed = log_uniform(random, 4, 14), random.uniform(2, 4), random.random() < 0.4
    length, groups = log_uniform(random, 30, 120), []
    for index in range(random.integers(2, 6)):
        near = (index + closed / 2) * (width + gap)
        if closed:
            radii = np.sqrt(random.uniform(near**2, (near + width) ** 2, int(np.pi * width * (2 * near + width))))
            ring = radii * np.exp(2j * np.pi * random.random(len(radii)))
            groups.append(np.c_[ring.real, ring.imag])
        else:
            groups.append(random.uniform([0, near], [length, near + width], (int(length * width), 2)))
    return with_background(random, groups, 0)


def patches(random: Random) -> Groups:
    """Dense filled shapes on a sparse, even ground, with no gap between them and it."""
    shapes = [filled_shape(random, 1, False, 3) for _ in range(random.integers(1, 5))]
    gap, contrast = random.uniform(10, 25), log_uniform(random, 5, 25)
    groups = slid_together(random, shapes, lambda a, b: gap)
    rows = np.vstack(groups)
    low, high = rows.min(0) - gap, rows.max(0) + gap
    ground = random.uniform(low, high, (int(np.prod(high - low) / contrast), 2))
    return [*groups, ground[KDTree(rows).query(ground)[0] > 1]]


def whorls(random: Random) -> Groups:
    """Spiral arms that thin out towards their ends."""
    count, turns, rows = random.integers(2, 5), random.uniform(0.7, 1.8), int(log_uniform(random, 120, 700))
    blur, groups = log_uniform(random, 0.01, 0.1), []
    for arm in range(count):
        turned = 0.2 + turns * (np.arange(rows) + random.uniform(0, 4, rows)) / rows
        line = count * turned * np.exp(2j * np.pi * (turned + arm / count))
        groups.append(np.c_[line.real, line.imag] + random.normal(0, blur, (rows, 2)))
    return with_background(random, groups, 0)
