"""Rows of many columns, like tables, pictures and texts."""

import numpy as np
from scipy.spatial import KDTree

from training.generators.tools import (
    Groups,
    Random,
    log_uniform,
    mixture,
    with_background,
)


def measurements(random: Random) -> Groups:
    """Small tables: a few overlapping classes in several correlated columns."""
    sizes = log_uniform(random, 35, 200) * 3 ** random.random(random.integers(2, 7))
    columns = int(log_uniform(random, 4, 25))
    groups = mixture(
        random, sizes, columns, random.uniform(3.3, 6), log_uniform(random, 1.5, 5), random.choice([8, 99])
    )
    return with_background(random, groups, 0.1)


def classes(random: Random) -> Groups:
    """Like pictures or texts: curved sheets in many columns, and some rows half way to another class."""
    count, columns, latent = int(log_uniform(random, 5, 50)), 64, random.integers(6, 25)
    centres = random.normal(size=(count, 10)) @ random.normal(size=(10, columns)) / 10**0.5 * random.uniform(0.6, 1.1)
    centres += random.normal(0, random.uniform(0.1, 0.4), centres.shape)
    nearest, groups = KDTree(centres).query(centres, 4)[1][:, 1:], []
    sizes = log_uniform(random, 35, 3000 / count) * log_uniform(random, 1, 4) ** random.random(count)
    fading, mixing = np.arange(1, latent + 1) ** -random.uniform(0.2, 0.7), random.uniform(2, 10)
    for centre, others, size in zip(centres, nearest, sizes.astype(int), strict=True):
        inner = random.normal(size=(size, latent)) * fading / np.linalg.norm(fading)
        styles = random.normal(size=(1 + size // 40, latent)) * fading * random.uniform(0, 0.4)
        inner += styles[random.integers(len(styles), size=size)]
        spread = np.sin(inner @ random.normal(size=(latent, columns)) + random.uniform(0, 7, columns))
        pull = 0.6 * random.random((size, 1)) ** mixing * (centres[random.choice(others, size)] - centre)
        groups.append(
            centre + pull + (spread - spread.mean(0)) * random.uniform(0.9, 1.5) + random.normal(0, 0.2, spread.shape)
        )
    return with_background(random, groups, 0)


def topics(random: Random) -> Groups:
    """Like text embeddings: unit vectors, related topics in families, a few strong directions in each topic."""
    count, columns = int(log_uniform(random, 4, 60)), 96
    families = random.normal(size=(1 + count // 4, columns))
    apart, lumps, groups = random.uniform(0.4, 0.8), random.uniform(0, 0.45), []
    for size in (log_uniform(random, 30, 120) * 3 ** random.random(count)).astype(int):
        directions = random.normal(size=(20, columns)) * np.arange(1, 21)[:, None] ** -0.6 / 2
        spread = random.normal(size=(size, 20)) @ directions + random.normal(0, 0.3, (size, columns))
        wordings = random.normal(size=(2 + size // 30, columns)) * lumps
        spread += wordings[random.integers(len(wordings), size=size)]
        centre = 0.7 * families[random.integers(len(families))] + apart * random.normal(size=columns)
        rows = centre + spread * random.lognormal(0, 0.25, (size, 1))
        groups.append(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    return with_background(random, groups, 0.2)


def subspaces(random: Random) -> Groups:
    """Many columns, in which each cluster spreads along a few directions of its own. A few clusters hold most rows."""
    count, columns, latent = random.integers(4, 30), int(log_uniform(random, 24, 200)), random.integers(3, 14)
    sizes = 20 + log_uniform(random, 300, 1500) / np.arange(1, count + 1) ** random.uniform(0.7, 1.3)
    apart, groups = random.uniform(0.6, 1.3), []
    for size in sizes.astype(int):
        spread = random.normal(size=(size, latent)) @ random.normal(size=(latent, columns)) / latent**0.5
        groups.append(random.normal(0, apart, columns) + spread + random.normal(0, 0.25, spread.shape))
    return with_background(random, groups, 0.1)
