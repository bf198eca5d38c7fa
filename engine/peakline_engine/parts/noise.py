"""Noise is what is too sparse for its cluster. A fitted rule sets each cluster's limit from the spread of densities.

A filled shape has one density, so a little less is noise. A blob thins out by itself, so only a bump at the
sparse end, which an even background makes, lowers its limit. A cluster at that bump's level is noise as a whole.
"""

from typing import NamedTuple

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.parts.density import log_density
from peakline_engine.parts.grouping import group_rows
from peakline_engine.parts.rule import Measures, Rule, fitted_rule
from peakline_engine.runner import Runner
from peakline_engine.selection import keep_least

_HIGHEST_LIMIT = 2.8  # whatever the rule says, a row with 1 / 3,600 of its cluster's density is noise
_BACKGROUND_GAP = 1.4  # only a cluster with under a seventh of the usual density can be noise as a whole
_RAREST_MEMBERS = 5e-4  # the share of a blob that its tail leaves out
_SAMPLE_ROWS, _ALL_SAMPLE_ROWS = 1024, 32768
_OF_CLUSTER, _OF_ALL = np.array([4, 17, 50, 83, 96]), np.array([1, 4, 10, 20, 50])
_OF_DROPS, _OF_SUSPECTS = np.array([5, 20, 85, 94, 98]), np.array([10, 50, 75])


class Spread(NamedTuple):
    """Each cluster's rows, and the percentiles `_OF_CLUSTER` of their log density."""

    sizes: np.ndarray
    lowest: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray
    highest: np.ndarray


def flag_noise(graph: Graph, labels: np.ndarray, runner: Runner, sensitivity: float = 1.0) -> np.ndarray:
    return too_sparse(
        sparseness(log_density(graph, runner), graph.dimension, labels, fitted_rule("noise")), sensitivity
    )


def sparseness(density: np.ndarray, dimension: float, labels: np.ndarray, rule: Rule) -> np.ndarray:
    """How far each row's drop under its cluster's median log density passes the limit, on an arcsinh scale."""
    own = spread_of(density, labels)
    drops, measures = measure_clusters(density, dimension, labels, own)
    bent = np.copysign(np.log(np.abs(drops) + np.sqrt(drops * drops + 1)), drops)  # np.arcsinh is five times as slow
    fitted = _limits(measures, own, rule)
    flagged = np.bincount(labels[bent > fitted.take(labels)], minlength=len(fitted))
    return bent - _past_own_tails(fitted, own, flagged).take(labels)


def background(density: np.ndarray, dimension: float, labels: np.ndarray, rule: Rule) -> np.ndarray:
    """The clusters that are mostly noise."""
    own = spread_of(density, labels)
    if _percentiles(_sampled(density), _OF_ALL)[-1] - own.median.min() < np.sinh(_BACKGROUND_GAP):
        return np.zeros(len(own.sizes), bool)
    return (_limits(measure_clusters(density, dimension, labels, own)[1], own, rule) < 0) & ~_has_core(own)


def _past_own_tails(limits: np.ndarray, own: Spread, flagged: np.ndarray) -> np.ndarray:
    """If the clusters' own thinning explains most of the flagged rows, the limits move to the ends of those tails."""
    last_drop, (last_share, next_share) = own.median - own.lowest, _OF_CLUSTER[:2] / 100
    scale = (own.low - own.lowest) / np.log(next_share / last_share) + 1e-6  # of an exponential tail
    beyond = (np.sinh(limits) - last_drop) / scale
    expected = own.sizes * last_share * np.exp(-np.abs(beyond)) * (beyond > 0)
    if 2 * np.minimum(expected, flagged).sum() <= flagged.sum():
        return limits
    end = np.minimum(np.arcsinh(last_drop + scale * np.log(last_share / _RAREST_MEMBERS)), _HIGHEST_LIMIT)
    return np.maximum(limits, end, out=limits, where=beyond > 0)


def _limits(measures: Measures, own: Spread, rule: Rule) -> np.ndarray:
    """Under 0, most of the cluster is noise."""
    lowest = np.clip(0.1 / measures["flatness"], 0.5, 0.9)  # distances say less in many dimensions
    fitted = rule(measures)
    lowest[(fitted < 0) & (measures["all 50"] > _BACKGROUND_GAP)] = -np.inf
    limits = np.clip(fitted, lowest, _HIGHEST_LIMIT).astype(np.float32)
    return np.where((limits < 0) & _has_core(own), np.arcsinh((own.median - own.highest) / 4), limits)


def _has_core(own: Spread) -> np.ndarray:
    """In many dimensions a small cluster can be the nearest to more noise rows than it has members."""
    return own.highest - own.median > np.maximum(4 * (own.median - own.lowest), np.log(2))


def too_sparse(sparseness: np.ndarray, sensitivity: float) -> np.ndarray:
    """Twice the sensitivity about halves the limit. 0 flags nothing."""
    return sparseness > (-np.log(sensitivity) if sensitivity else np.inf)


def spread_of(density: np.ndarray, labels: np.ndarray) -> Spread:
    starts, members = group_rows(labels.astype(np.int32, copy=False), int(labels.max()) + 1)
    return Spread(starts[1:] - starts[:-1], *_cluster_percentiles(density, starts, members))


def measure_clusters(
    density: np.ndarray, dimension: float, labels: np.ndarray, own: Spread
) -> tuple[np.ndarray, Measures]:
    """Each row's drop, and each cluster's measures. A number in a name is a percentile."""
    sizes, every = own.sizes, np.ones(len(own.sizes))
    median, drops = own.median, own.median.take(labels) - density
    sample, rows = _sampled(density), len(density)
    suspects = sample[sample < (3 * own.high - 2 * own.highest - 1.5).take(_sampled(labels))]
    overall = _percentiles(sample, _OF_ALL)
    low, middle, high = _percentiles(suspects if len(suspects) else overall[:1] - 1, _OF_SUSPECTS)

    measures = {f"own {at}": row for at, row in zip(_OF_CLUSTER, _logged(own[1:] - median), strict=True) if at != 50}
    for at, level in zip(_OF_ALL, np.arcsinh(overall[:, None] - median), strict=True):
        measures[f"all {at}"] = level
    for at, drop in zip(_OF_DROPS, _logged(_percentiles(_sampled(drops), _OF_DROPS)), strict=True):
        measures[f"drop {at}"] = every * drop
    return drops, measures | {
        "rows": np.log(np.maximum(sizes, 1)),
        "share": np.sqrt(sizes / rows),
        "flatness": every / dimension,
        "all rows": every * np.log(rows),
        "suspects": every * np.log(len(suspects) * (1 + rows // _ALL_SAMPLE_ROWS) + 1),
        "suspects share": every * np.sqrt(len(suspects) / len(sample)),
        "suspects level": middle - median,
        "suspects distance": abs(middle - median),
        "suspects below": every * (middle - low),
        "suspects above": every * (high - middle),
    }


def _sampled(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _ALL_SAMPLE_ROWS]


def _logged(gaps: np.ndarray) -> np.ndarray:
    return np.log(np.abs(gaps) + 0.05)


def _percentiles(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.sort(values)[at * len(values) // 100]


@kernel
def _cluster_percentiles(density: np.ndarray, starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    percentiles = np.zeros((len(_OF_CLUSTER), len(starts) - 1), np.float32)
    sample, unused = np.empty(_SAMPLE_ROWS), np.empty(_SAMPLE_ROWS, np.int32)
    for cluster in range(len(starts) - 1):
        size, count = starts[cluster + 1] - starts[cluster], 0
        for member in range(starts[cluster], starts[cluster + 1], 1 + size // _SAMPLE_ROWS):
            sample[count], count = density[members[member]], count + 1
        left = count
        for place in range(len(_OF_CLUSTER) - 1 if count else -1, -1, -1):
            kept = _OF_CLUSTER[place] * count // 100 + 1
            percentiles[place, cluster], left = keep_least(sample, unused, left, kept), kept
    return percentiles
