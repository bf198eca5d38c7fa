"""Labelled sets from the battery and from generators, and their score."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score, rand_score

from training import kinds


class Labelled(NamedTuple):
    group: str  # shapes, tables, embeddings, generated or own
    name: str
    points: np.ndarray
    references: np.ndarray  # a row for each accepted labelling; -1 is noise

    def part(self, rows: np.ndarray) -> "Labelled":
        return self._replace(points=self.points[rows], references=self.references[:, rows])


def public(battery: Path) -> Iterator[Labelled]:
    for group in ("shapes", "tables", "embeddings"):
        for path in sorted((battery / group).glob("*.npz")):
            with np.load(path) as data:
                yield Labelled(group, path.stem, data["points"].astype(np.float64), data["labels"].astype(np.int64))


def generated(battery: Path, seed: int) -> Iterator[Labelled]:
    """The sets that the battery's generate.py writes for this seed, then those of our own kinds."""
    for number, kind in enumerate(runpy.run_path(str(battery / "generate.py"))["KINDS"]):
        for index in range(24):
            parts, name = kind(np.random.default_rng([seed, number, index])), kind.__name__
            labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
            if name == "mixed":
                labels[labels == len(parts) - 1] = -1
            references = [labels, labels - 1] if name == "steps" else [labels]
            yield Labelled("generated", name, np.vstack(parts), np.array(references))
    for name, points, labels in kinds.generate(seed):
        yield Labelled("own", name, points, labels[None])


def agreement(reference: np.ndarray, found: np.ndarray) -> float:
    """The adjusted Rand index with each noise row as a cluster of its own; the plain index against one cluster."""
    index = adjusted_rand_score if np.ptp(reference) else rand_score
    return index(*(np.where(labels < 0, -1 - np.arange(len(labels)), labels) for labels in (reference, found)))


def score(data: Labelled, found: np.ndarray) -> float:
    return max(agreement(reference, found) for reference in data.references)
