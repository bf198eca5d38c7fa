"""Rebuilds a hierarchy so that given clusters are one of its cuts, and all else stays as it was."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.hierarchy import Hierarchy, branches, totals, untied
from peakline_engine.methods.shared.labelling import meet


def grafted(tree: Hierarchy, labels: np.ndarray, bar: float) -> Hierarchy:
    """The links above `bar` part the rows' `labels`. A leaf with rows of several clusters becomes several leaves."""
    leaf = meet(labels, tree.leaf)
    sizes, first_row = np.bincount(leaf), np.empty(leaf.max() + 1, np.int64)
    first_row[leaf] = np.arange(len(leaf))
    old, cluster = tree.leaf[first_row], labels[first_row]
    children = branches(tree.links, len(tree.rows))
    place, gaps = _dendrogram(children, totals(children, np.ones(len(tree.rows))), tree.strengths)
    place = place[old]

    by_size = np.argsort(sizes, kind="stable")
    largest = np.empty(cluster.max() + 1, np.int64)
    largest[cluster[by_size]] = by_size
    inner, outer = np.lexsort((place, cluster)), largest[np.argsort(place[largest], kind="stable")]
    inside = np.column_stack([inner[:-1], inner[1:]])[np.diff(cluster[inner]) == 0]
    between = np.column_stack([outer[:-1], outer[1:]])
    margins = np.append(
        np.minimum(_highest(gaps, place[inside]) - bar, -1e-6), np.maximum(_highest(gaps, place[between]) - bar, 1e-6)
    )
    order = np.argsort(margins, kind="stable")
    # A few rows that stayed behind in another cluster's leaf must not become a cluster at a finer cut.
    rows = tree.rows[old] * (2 * sizes > np.bincount(old, sizes)[old])
    rows[largest] = np.maximum(rows, sizes)[largest]
    links = np.vstack([inside, between]).astype(np.int32)[order]
    return tree._replace(links=links, strengths=bar + untied(margins[order]), rows=rows, leaf=leaf)


@kernel
def _dendrogram(children: np.ndarray, leaves_under: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each leaf's place in a drawing of the tree, and the strength that parts each place from the next."""
    leaves = len(children) + 1
    first, gaps = np.zeros(len(leaves_under), np.int64), np.empty(len(children))
    for link in range(len(children) - 1, -1, -1):
        left, right = children[link]
        first[left] = first[leaves + link]
        first[right] = first[left] + np.int64(leaves_under[left])
        gaps[first[right] - 1] = strengths[link]
    return first[:leaves], gaps


@kernel
def _highest(gaps: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The strength that parts the two places of each range."""
    highest = np.full(len(ranges), -1e3)
    for number, (start, stop) in enumerate(ranges):
        for gap in gaps[start:stop]:
            highest[number] = max(highest[number], gap)
    return highest
