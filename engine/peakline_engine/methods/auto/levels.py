"""Picks up to five cuts of a tree that the data supports."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import Cuts
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS, Tree
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, Silhouettes, sample_rows
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

MOST_LEVELS = 5
_MOST_CLUSTERS = 2048  # of a level that is chosen by its silhouette
_COUNTS = np.unique(np.geomspace(2, _MOST_CLUSTERS, 40).round().astype(int))
_WIDEST_GAPS = 6  # between strengths; the counts there are tried too
_WIDE_GAP = 2.0
_SPACING = 1.4  # the least ratio between two levels' counts
_NEARLY_AS_GOOD = 0.75  # of the default's silhouette
_DIP = 0.85  # the share of its silhouette that a peak must drop to
_WELL_APART, _FEWEST_STRIPS = 0.6, 3


class View(NamedTuple):
    """A tree whose links above 0 part the clusters that the view finds, and what else it knows of levels."""

    tree: Tree
    finest_bar: float  # of the levels that are chosen by silhouette
    themes_bar: float | None = None  # of a coarser level that the view names
    tight_bar: float | None = None  # of the last level
    tight: np.ndarray | None = None  # whether each leaf lies in a tight group
    least_share: float = _NEARLY_AS_GOOD  # of the default's silhouette, for a level that is no peak


def choose_levels(space: Space, view: View, runner: Runner) -> tuple[np.ndarray, int]:
    """The bars of the levels, coarse to fine, and the default's position.

    A cut is supported if its silhouette peaks there, or is nearly as good as the default's.
    """
    tree = view.tree
    cuts = Cuts.of(tree.links, tree.strengths, tree.rows, least_island=FEWEST_ROWS)
    own, finest = cuts.count_at(0), min(cuts.count_at(view.finest_bar), _MOST_CLUSTERS)
    chosen = {own: 0.0}
    if view.tight is not None and view.tight_bar is not None:
        # Rows outside tight groups make no clusters at that level, so it has fewer than its bar suggests.
        groups = Cuts.of(tree.links, tree.strengths, tree.rows * view.tight).count_at(view.tight_bar)
        own = own if view.tight_bar else groups
        chosen, finest = {own: 0.0, groups: view.tight_bar}, min(finest, groups)
    if view.themes_bar is not None and 1 < (themes := cuts.count_at(view.themes_bar)) <= own / _SPACING:
        chosen[themes] = view.themes_bar
    if own == 1:
        return _in_order(chosen, own)
    gaps = -np.diff(tree.strengths[cuts.breakable[:finest]])
    widest = np.argsort(-gaps, kind="stable")[:_WIDEST_GAPS]
    counts = np.union1d(_COUNTS, [own, finest, *(2 + widest)])
    counts = counts[counts <= finest]
    scores, effective = _measure(space, tree, cuts, counts, runner)
    at_own = scores[np.searchsorted(counts, min(own, finest))]

    # Many strips that lie closer together than they are long, like the lines of a scan, are one thing's texture.
    whole = scores * (counts * _FEWEST_STRIPS <= own) * (effective >= _SPACING)
    if view.tight is None and at_own < FAINT_SILHOUETTE and whole.max() > _WELL_APART:
        own, at_own = int(counts[whole.argmax()]), whole.max()
        chosen[own] = cuts.bar_for(own)

    def differs(place: int, count: int) -> bool:
        """A few far rows more or less make no other level."""
        other = effective[np.searchsorted(counts, count)] if count <= finest else count
        ratios = counts[place] / count, effective[place] / other
        return all(max(ratio, 1 / ratio) >= _SPACING for ratio in ratios)

    lasting = (counts[:, None] == 2 + widest[gaps[widest] > _WIDE_GAP][:2]).any(axis=1)
    peaks = (_peaks(scores) | lasting) & (scores > FAINT_SILHOUETTE)
    supported = (scores > 0) & (effective >= _SPACING) & (peaks | (scores >= view.least_share * at_own))
    ranked = [
        place for place in np.lexsort((np.abs(np.log(counts / own)), ~peaks, ~(peaks & lasting))) if supported[place]
    ]
    sides = [iter([place for place in ranked if (counts[place] > own) == finer]) for finer in (True, False)]
    for side in sides * MOST_LEVELS:
        place = next((place for place in side if all(differs(place, count) for count in chosen)), None)
        if place is not None and len(chosen) < MOST_LEVELS:
            chosen[int(counts[place])] = cuts.bar_for(counts[place])
    return _in_order(chosen, own)


def _in_order(bars: dict[int, float], default: int) -> tuple[np.ndarray, int]:
    counts = sorted(bars)
    return np.array([bars[count] for count in counts]), counts.index(default)


@kernel
def _peaks(scores: np.ndarray) -> np.ndarray:
    """Whether each score beats those beside it, and a dip comes before any better score."""
    peaks = np.zeros(len(scores), np.bool_)
    for place, score in enumerate(scores):
        for later in scores[place + 1 :]:
            if later > score or (place and scores[place - 1] > score):
                break
            peaks[place] |= later < _DIP * score
    return peaks


def _measure(space: Space, tree: Tree, cuts: Cuts, counts: np.ndarray, runner: Runner) -> np.ndarray:
    """The silhouette of the cut at each count, and its effective count."""
    finest = cuts.clusters(counts[-1])
    silhouettes = Silhouettes(space, finest.take(tree.leaf), sample_rows(space), runner)
    clusters = map(cuts.among(finest, counts[-1]).clusters, counts)
    return np.array([(silhouettes.of(cluster), silhouettes.effective_count(cluster)) for cluster in clusters]).T
