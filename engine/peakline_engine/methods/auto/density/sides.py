"""Carries the sums of basins and borders up the tree, to the two sides of every merge."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.density.borders import COUNT, NEAR, OUTWARD, ROWS, TIE, VOLUME, Borders
from peakline_engine.methods.auto.density.merging import basin_width, merged_width


@kernel
def sum_merges(borders: Borders, children: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each group's sums and widths; each merge's sums from either side, and the basins at its strongest border.

    A group's width is what usually crosses a border inside it: by strength of ties, by their count, and by nearness.
    """
    count, merges = len(borders.inside), len(children)
    # A forest over the basins, smaller side under larger, in which each basin knows when it stopped being a root.
    root, above, when = np.arange(count + merges), np.arange(count), np.full(count, merges)
    for merge in range(merges):
        small, large = root[children[merge, 0]], root[children[merge, 1]]
        root[count + merge], above[small], when[small] = large, large, merge
    across, strongest = np.zeros((merges, 2, borders.across.shape[1])), np.zeros(merges, np.float32)
    links, widths = np.empty((merges, 2), np.int32), np.zeros((count + merges, 3))
    for border in range(len(borders.ends)):
        a, b, merge, side = np.int64(borders.ends[border, 0]), np.int64(borders.ends[border, 1]), 0, 0
        for kind, column in enumerate((TIE, COUNT, NEAR)):
            widths[a, kind] += borders.across[border, column] / 2
        while a != b:
            if when[a] < when[b]:
                merge, side, a = when[a], 0, above[a]
            else:
                merge, side, b = when[b], 1, above[b]
        for column in range(across.shape[2]):
            across[merge, side, column] += borders.across[border, column]
        if borders.across[border, TIE] > strongest[merge]:
            strongest[merge] = borders.across[border, TIE]
            links[merge, side], links[merge, 1 - side] = borders.ends[border, 0], borders.ends[border, 1]
    groups = np.empty((count + merges, borders.inside.shape[1]))
    groups[:count] = borders.inside
    widths[:count, 0] = basin_width(groups[:count, VOLUME], groups[:count, ROWS])
    for merge in range(merges):
        (small, large), union = children[merge], count + merge
        for column in range(groups.shape[1]):
            groups[union, column] = groups[small, column] + groups[large, column]
        groups[union, OUTWARD] -= across[merge, 0, TIE] + across[merge, 1, TIE]
        for kind, column in enumerate((TIE, COUNT, NEAR)):
            crossing = across[merge, 0, column] + across[merge, 1, column]
            widths[union, kind] = merged_width(
                crossing, widths[small, kind], groups[small, ROWS], widths[large, kind], groups[large, ROWS]
            )
    return groups, widths, across, links
