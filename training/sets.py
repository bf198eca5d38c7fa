"""Labelled sets, generated or public, and the score of a clustering of one."""

import csv
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score, rand_score

from training.generators import KINDS


class Labelled(NamedTuple):
    group: str  # shapes, tables, embeddings or generated
    name: str
    points: np.ndarray
    references: np.ndarray  # a row for each accepted labelling; -1 is noise
    fold: int | None = None  # related public sets share one, and are left out of a fit together
    evidence_weight: float = 1  # within its group
    noise_weight: float = 1
    ground_may_be_cluster: bool = False

    def subset(self, rows: np.ndarray) -> "Labelled":
        return self._replace(points=self.points[rows], references=self.references[:, rows])


def public(folder: Path) -> Iterator[Labelled]:
    """The sets of `public_sets.csv`, each from `GROUP/NAME.npz` in the folder."""
    for entry in csv.DictReader(Path(__file__).with_name("public_sets.csv").read_text().splitlines()):
        path = folder / entry["group"] / f"{entry['name']}.npz"
        data = _read(path)
        if hashlib.sha256(data.points.tobytes() + data.references.tobytes()).hexdigest() != entry["sha256"]:
            raise ValueError(f"{path} does not have the checksum that public_sets.csv lists")
        yield data._replace(fold=int(entry["fold"]))


def in_folder(folder: Path, group: str) -> Iterator[Labelled]:
    return map(_read, sorted((folder / group).glob("*.npz")))


def _read(path: Path) -> Labelled:
    with np.load(path) as data:
        return Labelled(path.parent.name, path.stem, data["points"].astype("<f8"), data["labels"].astype("<i8"))


def generated(seed: int, per_kind: int) -> Iterator[Labelled]:
    for number, kind in enumerate(KINDS):
        for index in range(per_kind // 4 if kind.large else per_kind):
            groups = kind.draw(np.random.default_rng([seed, number, index]))
            labels = np.repeat([*range(len(groups) - 1), -1], [len(group) for group in groups])
            yield Labelled(
                "generated",
                kind.draw.__name__,
                np.vstack(groups),
                np.array([labels, labels + 1] if kind.ground_may_be_cluster else [labels]),
                evidence_weight=kind.evidence_weight,
                noise_weight=kind.noise_weight,
                ground_may_be_cluster=kind.ground_may_be_cluster,
            )


def agreement(reference: np.ndarray, found: np.ndarray) -> float:
    """The adjusted Rand index with each noise row as a cluster of its own; the plain index against one cluster."""
    index = adjusted_rand_score if np.ptp(reference) else rand_score
    return index(*(np.where(labels < 0, -1 - np.arange(len(labels)), labels) for labels in (reference, found)))


def score(data: Labelled, found: np.ndarray) -> float:
    return max(agreement(reference, found) for reference in data.references)
