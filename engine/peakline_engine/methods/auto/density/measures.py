"""Measure how separate the two sides of each merge are. "small" and "large" name the sides."""

import numpy as np
from numpy import arcsinh, log

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.methods.auto.density.basins import Basins
from peakline_engine.methods.auto.density.borders import (
    CLOSEST,
    COUNT,
    FLOOR,
    GROWTH,
    LENGTH,
    LENGTHS,
    LOG,
    LOG_SQUARE,
    MOMENT,
    MUTUAL,
    NEAR,
    OUTWARD,
    ROWS,
    SQUARE,
    TIE,
    VOLUME,
    Borders,
)  # fmt: skip
from peakline_engine.methods.auto.density.merging import core_density
from peakline_engine.methods.auto.density.profiles import PROFILE_NAMES, profile
from peakline_engine.methods.auto.density.sides import sum_merges
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_OF_SUMS = (
    *("valley", "step", "step size", "neck", "count neck", "near neck", "width ratio", "tie", "count", "near"),
    *("mutual", "direction", "rows", "chance", "imbalance", "regularity", "flatness", "all rows", "share", "level"),
    *("level small", "elsewhere", "elsewhere small"),
    *(f"{name} {side}" for name in ("depth", "spread", "stretch", "growth", "ties") for side in ("small", "large")),
)
NAMES = _OF_SUMS + PROFILE_NAMES
_RECORD = np.dtype([(name, "f4") for name in NAMES])


def measure(
    graph: Graph, basins: Basins, borders: Borders, children: np.ndarray, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """The two basins that stand for each merge, and a row of its measures. None depends on the data's units."""
    table = np.empty((len(children), len(NAMES)), np.float32)
    summed = runner.meanwhile(len(graph), sum_merges, borders, children)
    records = table.view(_RECORD).ravel()
    profile(graph, basins, children, records, runner)
    *sums, links = summed()
    overall = (*graph.neighbours.shape, graph.dimension, borders.inside[:, LOG].sum() / len(graph))
    runner.blocks(_from_sums, len(children), children, *sums, *overall, records)
    return links, table


@kernel
def _from_sums(
    start: int,
    stop: int,
    children: np.ndarray,
    groups: np.ndarray,
    widths: np.ndarray,
    across: np.ndarray,
    all_rows: int,
    k: int,
    dimension: float,
    usual_level: float,
    records: np.ndarray,
) -> None:
    for merge in range(start, stop):
        (a, b), seen = children[merge], records[merge]
        small, large, out, border = groups[a], groups[b], across[merge, 0], across[merge, 0] + across[merge, 1]
        tie, floor = border[TIE], log(border[FLOOR] / border[TIE] + 1e-45)
        core = core_density(small[VOLUME], small[MOMENT], small[SQUARE])
        other_core = core_density(large[VOLUME], large[MOMENT], large[SQUARE])
        # The density at the border, against that of the sides.
        seen["valley"] = arcsinh(min(core, other_core) - floor)
        seen["step"] = arcsinh(core - other_core)
        seen["step size"] = abs(seen["step"])
        # What crosses the border, against what crosses one inside the narrower side.
        seen["neck"] = min(log(min(widths[a, 0], widths[b, 0]) / tie), 8)
        seen["count neck"] = log((min(widths[a, 1], widths[b, 1]) + 1) / border[COUNT])
        seen["near neck"] = log((min(widths[a, 2], widths[b, 2]) + 0.01) / border[NEAR])
        seen["width ratio"] = abs(log(widths[a, 0] / widths[b, 0]))
        seen["tie"] = log(tie + 1e-3)
        seen["count"] = log(border[COUNT] / k)
        seen["near"] = log(border[NEAR])
        seen["mutual"] = border[MUTUAL] / border[COUNT]
        seen["direction"] = out[COUNT] / border[COUNT]
        # How much of all that chance could explain.
        seen["rows"] = log(small[ROWS])
        seen["chance"] = 1 / np.sqrt(small[ROWS])
        seen["imbalance"] = arcsinh(log(large[ROWS] / small[ROWS]))
        seen["regularity"] = (small[CLOSEST] + large[CLOSEST]) / (small[ROWS] + large[ROWS])
        seen["flatness"] = 1 / dimension
        # The merge among the other rows.
        seen["all rows"] = log(all_rows)
        seen["share"] = np.sqrt(small[ROWS] / all_rows)
        seen["level"] = arcsinh(max(core, other_core) - usual_level)
        seen["level small"] = arcsinh(small[LOG] / small[ROWS] - usual_level)
        elsewhere = max(small[OUTWARD] + large[OUTWARD] - tie, 0)
        seen["elsewhere"] = log((elsewhere + 0.01) / (small[VOLUME] + large[VOLUME] + 0.01))
        seen["elsewhere small"] = arcsinh(log((max(small[OUTWARD] - out[TIE], 0) + 0.01) / (tie + 0.01)))
        # Each side against the border.
        seen["depth small"], seen["spread small"], seen["stretch small"], seen["growth small"], seen["ties small"] = (
            _of_side(small, floor, border[LENGTH] / tie, k, dimension)
        )
        seen["depth large"], seen["spread large"], seen["stretch large"], seen["growth large"], seen["ties large"] = (
            _of_side(large, floor, border[LENGTH] / tie, k, dimension)
        )


@inlined
def _of_side(side: np.ndarray, floor: float, length: float, k: int, dimension: float) -> tuple[float, ...]:
    mean = side[LOG] / side[ROWS]
    spread = log(max(side[LOG_SQUARE] / side[ROWS] - mean**2, 0) + 0.003)
    stretch = arcsinh(min(dimension, 4) * log(length * side[VOLUME] / side[LENGTHS]))  # of the border's ties
    growth = side[GROWTH] / side[ROWS]  # rises with the side's dimension
    return arcsinh(mean - floor), spread, stretch, growth, log(side[VOLUME] / side[ROWS] / k + 1e-3)
