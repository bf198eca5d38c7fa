"""Picks up to five cuts of a tree that the data supports."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import Cuts, plain_cuts
from peakline_engine.methods.auto.hierarchy import PER_DOUBLING, Tree, held
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, PLAIN_SILHOUETTE, Silhouettes, sample_rows
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

MOST_LEVELS = 5
_MOST_CLUSTERS = 2048  # of a level that is chosen by its silhouette
_COUNTS = np.unique(np.geomspace(2, _MOST_CLUSTERS, 40).round().astype(int))
_WIDEST_GAPS = 6  # between the strengths of links; the counts there are tried too
_LASTING = 2.0  # the gap of a cut that lasts over many resolutions
_SPACING = 1.4  # the least ratio between two levels' counts
_NEARLY_AS_GOOD = 0.1  # under the default's silhouette
_DIP = 0.85  # the share of its silhouette that a peak must drop to
# How many times as many clusters the default has, and how much worse its silhouette is, when they are only texture:
_TEXTURE_OF_SHAPES, _TEXTURE_OF_TABLES = (3, 0.45), (_SPACING, 0.2)


class View(NamedTuple):
    """A tree whose links above 0 part the clusters that a view finds, and what else the view knows of levels."""

    tree: Tree
    finest_bar: float = -PER_DOUBLING  # of the levels that are chosen by silhouette
    themes_bar: float | None = None  # of a coarser level
    tight_bar: float | None = None  # of the last level; 0 if the tight groups are the view's own clusters
    tight: np.ndarray | None = None  # whether each row lies in a tight group


class _Tried(NamedTuple):
    """Some cuts of a tree, coarse to fine."""

    counts: np.ndarray
    silhouettes: np.ndarray
    effective_counts: np.ndarray
    lasting: np.ndarray

    def place(self, count: int) -> int:
        return min(int(np.searchsorted(self.counts, count)), len(self.counts) - 1)

    def differ(self, count: int, other: int) -> bool:
        """A few far rows more or less make no other level, so the effective counts must differ too."""
        a, b = (self.effective_counts[self.place(n)] if n <= self.counts[-1] else n for n in (count, other))
        return max(count / other, other / count) >= _SPACING and max(a / b, b / a) >= _SPACING


def choose_levels(space: Space, view: View, noise: np.ndarray, runner: Runner) -> tuple[np.ndarray, int, np.ndarray]:
    """The bars of the levels, coarse to fine, the default's position, and the rows in a last level's tight groups."""
    tree = view.tree._replace(rows=held(view.tree, ~noise))
    cuts = plain_cuts(tree)
    own, finest = cuts.count_at(0), min(cuts.count_at(view.finest_bar), _MOST_CLUSTERS)
    bars, tight = {own: 0.0}, np.zeros(len(noise), bool)
    if view.tight is not None and view.tight_bar is not None:
        # Rows outside tight groups make no clusters at that level, so it has fewer than its bar suggests.
        groups = Cuts.of(tree.links, tree.strengths, held(view.tree, view.tight)).count_at(view.tight_bar)
        own = own if view.tight_bar else groups
        if groups > own or not view.tight_bar:
            bars, tight, finest = {own: 0.0, groups: view.tight_bar}, view.tight, min(finest, groups)
    if view.themes_bar is not None and 1 < (themes := cuts.count_at(view.themes_bar)) <= own / _SPACING:
        bars[themes] = view.themes_bar
    if own > 1:
        tried = _try_cuts(space, tree, cuts, own, finest, runner)
        own = own if tight.any() else _whole_things(tried, own, space.columns)
        bars.setdefault(own, cuts.bar_for(own))
        for count in _supported(tried, own):
            if len(bars) < MOST_LEVELS and all(tried.differ(count, other) for other in bars):
                bars[count] = cuts.bar_for(count)
    counts = sorted(bars)
    return np.array([bars[count] for count in counts]), counts.index(own), tight


def _try_cuts(space: Space, tree: Tree, cuts: Cuts, own: int, finest: int, runner: Runner) -> _Tried:
    gaps = -np.diff(tree.strengths[cuts.breakable[:finest]])  # the first is the one at two clusters
    widest = np.argsort(-gaps, kind="stable")[:_WIDEST_GAPS]
    counts = np.array(sorted(count for count in {*_COUNTS, own, finest, *(2 + widest)} if count <= finest))
    cluster = cuts.clusters(finest)
    silhouettes = Silhouettes(space, cluster.take(tree.leaf), sample_rows(space), runner)
    coarser = map(cuts.among(cluster, finest).clusters, counts)
    scores = np.array([(silhouettes.of(one), silhouettes.effective_count(one)) for one in coarser]).T.copy()
    lasting = (counts[:, None] == 2 + widest[gaps[widest] > _LASTING][:2]).any(axis=1)
    return _Tried(counts, scores[0], scores[1], lasting)


def _whole_things(tried: _Tried, own: int, columns: int) -> int:
    """The default count. Strips that lie closer than they are long, like a scan's lines, are one thing's texture.

    In up to three columns they may be shapes in their own right, so it takes more.
    """
    fewest_strips, far_better = _TEXTURE_OF_SHAPES if columns <= 3 else _TEXTURE_OF_TABLES
    whole = tried.silhouettes * (tried.counts * fewest_strips <= own) * (tried.effective_counts >= _SPACING)
    texture = whole.max() > max(PLAIN_SILHOUETTE, tried.silhouettes[tried.place(own)] + far_better)
    return int(tried.counts[whole.argmax()]) if texture else own


def _supported(tried: _Tried, own: int) -> list[int]:
    """The counts whose silhouette peaks, or is nearly as good as the default's. Peaks come first, and then the others
    from the default outwards, so that finer and coarser ones take turns.
    """
    counts, scores, effective, lasting = tried
    peaks = (_peaks(scores) | lasting) & (scores > FAINT_SILHOUETTE)
    good = peaks | (scores >= max(scores[tried.place(own)] - _NEARLY_AS_GOOD, 0))
    order = np.lexsort((np.abs(np.log(counts / own)), ~peaks, ~(peaks & lasting)))
    return counts[order[(good & (effective >= _SPACING))[order]]].tolist()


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
