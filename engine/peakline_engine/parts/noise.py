"""Noise is what is too sparse for its cluster. A fitted rule sets each cluster's limit from the spread of densities.

A filled shape has one density, so a little less is noise. A blob thins out by itself, so only a bump at the
sparse end, which an even background makes, lowers its limit. A cluster at that bump's level is noise as a whole.
"""

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.parts.density import intrinsic_dimension, log_density
from peakline_engine.parts.grouping import group_rows
from peakline_engine.parts.rule import Measures, Rule, fitted_rule
from peakline_engine.runner import Runner

_HIGHEST_LIMIT = 2.8  # whatever the rule says, a row with 1 / 3,600 of its cluster's density is noise
_BACKGROUND_GAP = 1.4  # only a cluster with under a seventh of the usual density can be noise as a whole
_SAMPLE_ROWS = 1024
_OF_CLUSTER, _OF_ALL = np.array([4, 17, 50, 83, 96]), np.array([1, 4, 10, 20, 50])
_OF_DROPS, _OF_SUSPECTS = np.array([5, 20, 85, 94, 98]), np.array([10, 50, 75])


def flag_noise(graph: Graph, labels: np.ndarray, runner: Runner, sensitivity: float = 1.0) -> np.ndarray:
    dimension = intrinsic_dimension(graph)
    return too_sparse(
        sparseness(log_density(graph, dimension, runner), dimension, labels, fitted_rule("noise")), sensitivity
    )


def sparseness(density: np.ndarray, dimension: float, labels: np.ndarray, rule: Rule) -> np.ndarray:
    """How far each row's drop under its cluster's median log density passes the limit, on an arcsinh scale."""
    drops, measures = measure_clusters(density, dimension, labels)
    return np.arcsinh(drops) - limits(measures, rule).take(labels)


def limits(measures: Measures, rule: Rule) -> np.ndarray:
    """Under 0, most of the cluster is noise."""
    lowest = np.clip(0.1 / measures["flatness"], 0.5, 0.9)  # distances say less in many dimensions
    fitted = rule(measures)
    lowest[(fitted < 0) & (measures["all 50"] > _BACKGROUND_GAP)] = -np.inf
    return np.clip(fitted, lowest, _HIGHEST_LIMIT).astype(np.float32)


def too_sparse(sparseness: np.ndarray, sensitivity: float) -> np.ndarray:
    """Twice the sensitivity about halves the limit. 0 flags nothing."""
    return sparseness > (-np.log(sensitivity) if sensitivity else np.inf)


def measure_clusters(density: np.ndarray, dimension: float, labels: np.ndarray) -> tuple[np.ndarray, Measures]:
    """Each row's drop, and each cluster's measures. A number in a name is a percentile."""
    count, step = int(labels.max()) + 1, 1 + len(labels) // (32 * _SAMPLE_ROWS)
    starts, members = group_rows(labels.astype(np.int32, copy=False), count)
    own, sizes, every = _cluster_percentiles(density, starts, members), np.diff(starts), np.ones(count)
    median, drops = own[2], own[2].take(labels) - density
    sample, rows = density[::step], len(density)
    suspects = sample[sample < (3 * own[3] - 2 * own[4] - 1.5).take(labels[::step])]
    overall = _percentiles(sample, _OF_ALL)
    low, middle, high = _percentiles(suspects if len(suspects) else overall[:1] - 1, _OF_SUSPECTS)

    measures = {f"own {at}": row for at, row in zip(_OF_CLUSTER, _logged(own - median), strict=True) if at != 50}
    for at, level in zip(_OF_ALL, np.arcsinh(overall[:, None] - median), strict=True):
        measures[f"all {at}"] = level
    for at, drop in zip(_OF_DROPS, _logged(_percentiles(drops[::step], _OF_DROPS)), strict=True):
        measures[f"drop {at}"] = every * drop
    return drops, measures | {
        "rows": np.log(np.maximum(sizes, 1)),
        "share": np.sqrt(sizes / rows),
        "flatness": every / dimension,
        "all rows": every * np.log(rows),
        "suspects": every * np.log(len(suspects) * step + 1),
        "suspects share": every * np.sqrt(len(suspects) / len(sample)),
        "suspects level": middle - median,
        "suspects distance": abs(middle - median),
        "suspects below": every * (middle - low),
        "suspects above": every * (high - middle),
    }


def _logged(gaps: np.ndarray) -> np.ndarray:
    return np.log(np.abs(gaps) + 0.05)


def _percentiles(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.sort(values)[at * len(values) // 100]


@kernel
def _cluster_percentiles(density: np.ndarray, starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    percentiles = np.zeros((len(_OF_CLUSTER), len(starts) - 1), np.float32)
    for cluster in range(len(starts) - 1):
        rows = members[starts[cluster] : starts[cluster + 1]]
        sample = np.sort(density[rows[:: 1 + len(rows) // _SAMPLE_ROWS]])
        for place in range(len(_OF_CLUSTER) if len(sample) else 0):
            percentiles[place, cluster] = sample[_OF_CLUSTER[place] * len(sample) // 100]
    return percentiles
