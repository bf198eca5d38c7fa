"""Step 4: measure how separate the two sides of each merge are. "small" and "large" name the sides."""

import numpy as np
from numpy import arcsinh, log, maximum, minimum

from peakline_engine.graph import Graph
from peakline_engine.methods.auto import borders as sums
from peakline_engine.methods.auto.basins import Basins
from peakline_engine.methods.auto.borders import COUNT, NEAR, OUTWARD, ROWS, TIE, VOLUME, Borders
from peakline_engine.methods.auto.merging import core_density
from peakline_engine.methods.auto.profiles import profiles
from peakline_engine.methods.auto.sides import sum_merges
from peakline_engine.parts.rule import Measures
from peakline_engine.runner import Runner


def measure(
    graph: Graph, basins: Basins, borders: Borders, children: np.ndarray, runner: Runner
) -> tuple[np.ndarray, list[Measures]]:
    """The two basins that stand for each merge, and the merges' measures, block by block."""
    summed = runner.meanwhile(len(graph), sum_merges, borders, children)
    from_afar = profiles(graph, basins, children, runner)
    groups, widths, across, links = summed()
    usual = borders.inside[:, sums.LOG].sum() / len(graph)

    def block(start: int, stop: int) -> Measures:
        pairs = children[start:stop].T
        measures = _from_sums(graph, usual, groups[pairs], widths[pairs], across[start:stop])
        measures |= {name: values[start:stop] for name, values in from_afar.items()}
        return dict(zip(measures, np.array(list(measures.values()), np.float32), strict=True))

    return links, runner.blocks(block, len(children)) or [block(0, 0)]


def _from_sums(graph: Graph, usual: float, groups: np.ndarray, widths: np.ndarray, across: np.ndarray) -> Measures:
    """None depends on the data's units. `usual` is the rows' mean log density."""
    sides, (out, back) = groups.transpose(2, 0, 1).copy(), across.transpose(1, 2, 0).copy()
    small, border, k = sides[:, 0], out + back, graph.neighbours.shape[1]
    rows, tie, both, every = sides[ROWS], border[TIE], sides.sum(1), np.ones(len(across))
    core = core_density(sides[VOLUME], sides[sums.MOMENT], sides[sums.SQUARE])
    floor, mean = log(border[sums.FLOOR] / tie + 1e-45), sides[sums.LOG] / rows
    tie_width, count_width, near_width = widths.transpose(2, 0, 1)
    stretch = border[sums.LENGTH] / tie * sides[VOLUME] / sides[sums.LENGTHS]

    of_each_side = {
        "depth": arcsinh(mean - floor),
        "spread": log(maximum(sides[sums.LOG_SQUARE] / rows - mean**2, 0) + 0.003),
        "stretch": arcsinh(min(graph.dimension, 4) * log(stretch)),  # of the border's ties against the side's own
        "growth": sides[sums.GROWTH] / rows,  # rises with the side's dimension
        "ties": log(sides[VOLUME] / rows / k + 1e-3),
    }
    measures = {
        # The density at the border, against that of the sides.
        "valley": arcsinh(minimum(*core) - floor),
        "step": arcsinh(core[0] - core[1]),
        "step size": arcsinh(abs(core[0] - core[1])),
        # What crosses the border, against what crosses one inside the narrower side.
        "neck": minimum(log(minimum(*tie_width) / tie), 8),
        "count neck": log((minimum(*count_width) + 1) / border[COUNT]),
        "near neck": log((minimum(*near_width) + 0.01) / border[NEAR]),
        "width ratio": abs(log(tie_width[0] / tie_width[1])),
        "tie": log(tie + 1e-3),
        "count": log(border[COUNT] / k),
        "near": log(border[NEAR]),
        "mutual": border[sums.MUTUAL] / border[COUNT],
        "direction": out[COUNT] / border[COUNT],
        # How much of all that chance could explain.
        "rows": log(rows[0]),
        "chance": rows[0] ** -0.5,
        "imbalance": arcsinh(log(rows[1] / rows[0])),
        "regularity": both[sums.CLOSEST] / both[ROWS],
        "flatness": every / graph.dimension,
        # The merge among the other rows.
        "all rows": every * log(len(graph)),
        "share": np.sqrt(rows[0] / len(graph)),
        "level": arcsinh(maximum(*core) - usual),
        "level small": arcsinh(mean[0] - usual),
        "elsewhere": log((maximum(both[OUTWARD] - tie, 0) + 0.01) / (both[VOLUME] + 0.01)),
        "elsewhere small": arcsinh(log((maximum(small[OUTWARD] - out[TIE], 0) + 0.01) / (tie + 0.01))),
    }
    for name, values in of_each_side.items():
        measures[f"{name} small"], measures[f"{name} large"] = values
    return measures
