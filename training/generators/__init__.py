"""Kinds of labelled data that are drawn at random."""

from collections.abc import Callable
from typing import NamedTuple

from training.generators import blobs, shapes, wide
from training.generators.tools import Groups, Random


class Kind(NamedTuple):
    draw: Callable[[Random], Groups]
    evidence_weight: float = 1  # how much each set counts in the fit of that rule
    noise_weight: float = 1
    large: bool = False  # so a quarter as many sets are drawn
    ground_may_be_cluster: bool = False  # its background is as rightly one cluster as noise


KINDS = [
    Kind(shapes.solids, noise_weight=3),
    Kind(shapes.inlaid, noise_weight=3),
    Kind(shapes.drawn),
    Kind(shapes.curves),
    Kind(shapes.surfaces),
    Kind(shapes.bands),
    Kind(shapes.crossed),
    Kind(shapes.threads),
    Kind(shapes.necked),
    Kind(shapes.lumpy, evidence_weight=0.3),
    Kind(shapes.strips, evidence_weight=2),
    Kind(shapes.patches, evidence_weight=2, ground_may_be_cluster=True),
    Kind(shapes.whorls, evidence_weight=2),
    Kind(blobs.ellipses),
    Kind(blobs.packed),
    Kind(blobs.series),
    Kind(blobs.clouds, noise_weight=3),
    Kind(blobs.contrasts, noise_weight=3),
    Kind(blobs.sprinkled),
    Kind(blobs.overlapping, evidence_weight=2),
    Kind(blobs.crowds, evidence_weight=2, large=True),
    Kind(blobs.sprawl, evidence_weight=2, noise_weight=10, large=True),
    Kind(blobs.throngs, large=True),
    Kind(blobs.trails),
    Kind(blobs.whole, evidence_weight=3),
    Kind(blobs.handfuls, evidence_weight=2),
    Kind(blobs.rounded),
    Kind(blobs.vast, evidence_weight=4, large=True),
    Kind(blobs.specks, evidence_weight=2),
    Kind(wide.measurements),
    Kind(wide.classes),
    Kind(wide.topics),
    Kind(wide.subspaces, evidence_weight=2),
]
