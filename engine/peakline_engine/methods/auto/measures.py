"""Step 4: measure how separate the two sides of each merge are."""

import numpy as np

from peakline_engine.jit import kernel
from peakline_engine.methods.auto import borders as sums
from peakline_engine.methods.auto.borders import COUNT, NEAR, OUTWARD, ROWS, TIE, VOLUME, Borders
from peakline_engine.methods.auto.merging import core_density
from peakline_engine.methods.auto.profiles import line_up, profile


@kernel
def sum_merges(borders: Borders, children: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each group's sums and widths; each merge's sums from either side, and the basins at its strongest border."""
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
    widths[:count, 0] = 1.08 * groups[:count, VOLUME] / np.sqrt(groups[:count, ROWS])
    for merge in range(merges):
        (small, large), union = children[merge], count + merge
        for column in range(groups.shape[1]):
            groups[union, column] = groups[small, column] + groups[large, column]
        groups[union, OUTWARD] -= across[merge, 0, TIE] + across[merge, 1, TIE]
        share = groups[small, ROWS] / groups[union, ROWS]
        for kind, column in enumerate((TIE, COUNT, NEAR)):
            usual = share * widths[small, kind] + (1 - share) * widths[large, kind]
            widths[union, kind] = max(usual, across[merge, 0, column] + across[merge, 1, column])
    return groups, widths, across, links


def measure(graph, basins, borders, children, runner):
    groups, widths, across, links = sum_merges(borders, children)
    dimension, k = basins.dimension, graph.neighbours.shape[1]
    sizes = groups[:, ROWS].astype(np.int64)
    order, first = line_up(children, sizes, basins.starts, basins.members)
    seen = np.empty((len(children), 8))
    runner.blocks(
        profile, len(children), graph.space.arrays, graph.weights, children, sizes, order, first, seen, size=512
    )
    s, l = groups[children[:, 0]].T, groups[children[:, 1]].T
    ws, wl = widths[children[:, 0]].T, widths[children[:, 1]].T
    out, back = across[:, 0].T, across[:, 1].T
    both = out + back
    tie = both[TIE]
    total = groups[: len(groups) - len(children)].sum(0)
    d = min(dimension, 4)
    log = np.log
    cs, cl = (core_density.py_func(g[VOLUME], g[sums.MOMENT], g[sums.SQUARE]) for g in (s, l))
    floor = log(both[sums.FLOOR] / tie + 1e-45)
    ms, ml = s[sums.LOG] / s[ROWS], l[sums.LOG] / l[ROWS]
    length = both[sums.LENGTH] / tie
    soft = lambda x: np.arcsinh(x)
    neck = log(np.minimum(ws[0], wl[0]) / tie)
    one = np.ones(len(tie))
    return links, {
        "valley": soft(np.minimum(cs, cl) - floor),
        "neck": np.minimum(neck, 8),
        "flatness": one / dimension,
        "step": soft(cs - cl),
        "abs step": soft(abs(cs - cl)),
        "mean valley small": soft(ms - floor),
        "mean valley large": soft(ml - floor),
        "spread small": log(np.maximum(s[sums.LOG_SQUARE] / s[ROWS] - ms**2, 0) + 0.003),
        "spread large": log(np.maximum(l[sums.LOG_SQUARE] / l[ROWS] - ml**2, 0) + 0.003),
        "level": soft(np.maximum(cs, cl) - total[sums.LOG] / total[ROWS]),
        "level small": soft(ms - total[sums.LOG] / total[ROWS]),
        "rows": log(s[ROWS]),
        "chance": s[ROWS] ** -0.5,
        "imbalance": soft(log(l[ROWS] / s[ROWS])),
        "all rows": one * log(total[ROWS]),
        "share": np.sqrt(s[ROWS] / total[ROWS]),
        "tie": log(tie + 1e-3),
        "count": log(both[COUNT] / k),
        "near": log(both[NEAR]),
        "mutual": both[sums.MUTUAL] / both[COUNT],
        "direction": out[COUNT] / both[COUNT],
        "count neck": log((np.minimum(ws[1], wl[1]) + 1) / both[COUNT]),
        "near neck": log((np.minimum(ws[2], wl[2]) + 0.01) / both[NEAR]),
        "wide neck": log(np.maximum(ws[0], wl[0]) / np.minimum(ws[0], wl[0])),
        "stretch small": soft(d * log(length * s[VOLUME] / s[sums.LENGTHS])),
        "stretch large": soft(d * log(length * l[VOLUME] / l[sums.LENGTHS])),
        "growth small": s[sums.GROWTH] / s[ROWS],
        "growth large": l[sums.GROWTH] / l[ROWS],
        "regularity": (s[sums.CLOSEST] + l[sums.CLOSEST]) / (s[ROWS] + l[ROWS]),
        "tie small": log(s[VOLUME] / s[ROWS] / k + 1e-3),
        "tie large": log(l[VOLUME] / l[ROWS] / k + 1e-3),
        "elsewhere": log((np.maximum(s[OUTWARD] + l[OUTWARD] - tie, 0) + 0.01) / (s[VOLUME] + l[VOLUME] + 0.01)),
        "elsewhere small": soft(log((np.maximum(s[OUTWARD] - out[TIE], 0) + 0.01) / (tie + 0.01))),
        "dip2": seen[:, 0],
        "dipz2": soft(seen[:, 1]),
        "dip4": seen[:, 2],
        "dipz4": soft(seen[:, 3]),
        "apart": seen[:, 4],
        "dev ratio": seen[:, 5],
        "reach small": seen[:, 6],
        "reach large": seen[:, 7],
    }
