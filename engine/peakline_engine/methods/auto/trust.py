"""How sure each row's label is."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.hierarchy import Hierarchy

_DOUBT_PER_SPARSENESS = 3  # a row at the limit of noise has half its confidence


def confidence(tree: Hierarchy, labels: np.ndarray, tight: bool) -> np.ndarray:
    if tight:
        return _agreement(labels, tree.nearby, 1)
    return _agreement(labels, tree.nearby, tree.nearby.shape[1]) / (1 + np.exp(_DOUBT_PER_SPARSENESS * tree.sparseness))


@kernel
def _agreement(labels: np.ndarray, nearby: np.ndarray, count: int) -> np.ndarray:
    """From 1 where a row's first `count` nearby rows are all in its cluster. The root lets a few others count."""
    shares, steps = np.empty(len(labels), np.float32), 1 - np.sqrt(np.arange(count + 1) / (2 * count))
    for row, label in enumerate(labels):
        against = 0
        for place in range(count):
            against += labels[np.uint32(nearby[row, place])] != label
        shares[row] = steps[against]
    return shares
