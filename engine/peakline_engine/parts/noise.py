"""The rule by which rows are flagged as noise: they are too sparse for their cluster, and too many to be its tail."""

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.parts.density import intrinsic_dimension, log_density
from peakline_engine.parts.grouping import group_rows
from peakline_engine.runner import Runner

FALSE_DISCOVERIES = 0.1  # the share of flagged rows that may be a cluster's own tail
TAIL_WIDTH, THINNEST_TAIL, EDGE = 1.5, 0.1, 0.3
_SAMPLE_ROWS = 512


def flag_noise(graph: Graph, labels: np.ndarray, runner: Runner, sensitivity: float = 1.0) -> np.ndarray:
    density = log_density(graph, intrinsic_dimension(graph), runner)
    return too_sparse(sparseness(density, labels), sensitivity)


def sparseness(density: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Minus the log of the chance that a true member of the row's cluster is this sparse.

    A cluster's log density tails off exponentially. Its denser half, which noise leaves alone, tells how fast.
    """
    medians, uppers = _quantiles(density, *group_rows(labels.astype(np.int32, copy=False), int(labels.max()) + 1))
    widths = np.maximum(TAIL_WIDTH * (uppers - medians), THINNEST_TAIL)
    return ((medians - EDGE).take(labels) - density) / widths.take(labels)


def too_sparse(sparseness: np.ndarray, sensitivity: float) -> np.ndarray:
    """Benjamini and Hochberg's test: the more rows are sparse, the less it takes. A sensitivity of 0 flags none."""
    scores = sparseness * np.float32(sensitivity)
    suspects = -np.sort(-scores[scores > -np.log(FALSE_DISCOVERIES)])
    passed = suspects[suspects > np.log(len(scores) / FALSE_DISCOVERIES / np.arange(1, len(suspects) + 1))]
    return scores >= passed.min(initial=np.inf)


@kernel
def _quantiles(density: np.ndarray, starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each cluster's median density, and the one that a sixth of its rows exceed."""
    quantiles = np.zeros((2, len(starts) - 1), np.float32)
    for cluster in range(len(starts) - 1):
        rows = members[starts[cluster] : starts[cluster + 1]]
        sample = np.sort(density[rows[:: 1 + len(rows) // _SAMPLE_ROWS]])
        if len(sample):
            quantiles[0, cluster], quantiles[1, cluster] = sample[len(sample) // 2], sample[len(sample) * 5 // 6]
    return quantiles
