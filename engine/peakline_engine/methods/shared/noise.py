"""Noise is what is too sparse for its cluster. A fitted rule sets each cluster's limit from the spread of densities.

A filled shape has one density, so a little less is noise. A blob thins out by itself, so only a bump at the
sparse end, which an even background makes, lowers its limit. A cluster at that bump's level is noise as a whole.
"""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.shared.density import log_density
from peakline_engine.methods.shared.rule import Rule, fitted_rule
from peakline_engine.methods.shared.spread import PERCENTILES, Spread, measure_clusters, spread_of
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_HIGHEST_LIMIT = 2.8  # whatever the rule says, a row with 1 / 3,600 of its cluster's density is noise
_BACKGROUND_GAP = 1.9  # only a cluster with under a seventh of the usual density can be noise as a whole
_RAREST_MEMBERS = 5e-4  # the share of a blob that its tail leaves out


def flag_noise(graph: Graph, labels: np.ndarray, runner: Runner, sensitivity: float = 1.0) -> np.ndarray:
    sparse = sparseness(log_density(graph, runner), graph.dimension, labels, fitted_rule("noise"))
    return too_sparse(sparse, sensitivity) & ~graph.piles


def sparseness(density: np.ndarray, dimension: float, labels: np.ndarray, rule: Rule) -> np.ndarray:
    """How far each row's drop under its cluster's median log density passes the limit, on an arcsinh scale."""
    own = spread_of(density, labels)
    drops, measures = measure_clusters(density, dimension, labels, own)
    scaled = np.copysign(np.log(np.abs(drops) + np.sqrt(drops * drops + 1)), drops)  # arcsinh, five times as fast
    limits = _guarded(rule(measures), own, dimension)
    flagged = np.bincount(labels[scaled > limits.take(labels)], minlength=len(limits))
    return scaled - _past_own_tails(limits, own, flagged).take(labels)


def too_sparse(sparseness: np.ndarray, sensitivity: float) -> np.ndarray:
    """Twice the sensitivity about halves the limit. 0 flags nothing."""
    return sparseness > (-np.log(sensitivity) if sensitivity else np.inf)


@kernel
def _guarded(fitted: np.ndarray, own: Spread, dimension: float) -> np.ndarray:
    """The rule's limits held to what is plausible. Under 0, most of a cluster's rows are noise."""
    limits = fitted.astype(np.float32)
    lowest = min(max(0.1 * dimension, 0.5), 0.9)  # distances say less in many dimensions
    for cluster, median in enumerate(own.median):
        above, below = own.highest[cluster] - median, median - own.lowest[cluster]
        if fitted[cluster] >= 0 or own.usual - median <= _BACKGROUND_GAP:
            limits[cluster] = min(max(fitted[cluster], lowest), _HIGHEST_LIMIT)
        elif above > max(4 * below, np.log(2)):  # a dense core that is the nearest cluster to more noise than itself
            limits[cluster] = np.arcsinh(-above / 4)
    return limits


@kernel
def _past_own_tails(limits: np.ndarray, own: Spread, flagged: np.ndarray) -> np.ndarray:
    """If the clusters' own thinning explains nearly all flagged rows, the limits move to the ends of those tails."""
    last_share, ends, explained = PERCENTILES[0] / 100, limits.copy(), 0.0
    for cluster, lowest in enumerate(own.lowest):
        last_drop = own.median[cluster] - lowest
        scale = (own.low[cluster] - lowest) / np.log(PERCENTILES[1] / PERCENTILES[0]) + 1e-6  # of an exponential tail
        beyond = (np.sinh(limits[cluster]) - last_drop) / scale
        if beyond > 0:
            explained += min(own.sizes[cluster] * last_share * np.exp(-beyond), flagged[cluster])
            end = np.arcsinh(last_drop + scale * np.log(last_share / _RAREST_MEMBERS))
            ends[cluster] = max(limits[cluster], min(end, _HIGHEST_LIMIT))
    return ends if explained > 0.75 * flagged.sum() else limits
