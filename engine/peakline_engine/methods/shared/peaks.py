"""Each row's separation from denser rows, which with its density makes the decision graph."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.methods.shared.cutoff import cutoff_radius, density_within
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.prepare.space import Arrays, locate, squared_distance
from peakline_engine.runtime.runner import Runner

_MOST_SCANNED_QUERIES = 24  # for more, building an index is faster


class Peaks(NamedTuple):
    density: np.ndarray
    order: np.ndarray  # the rows by falling density, ties to the lower row
    rank: np.ndarray  # each row's place in that order
    parent: np.ndarray  # the nearest row that ranks earlier; the top row is its own
    separation: np.ndarray  # the distance to it; for the top row, to the farthest row

    def by_prominence(self) -> np.ndarray:
        """The rows by falling density times separation, ties by rank. The top row is the first."""
        return self.order[np.argsort(-(self.density * self.separation)[self.order], kind="stable")]


def peaks_bytes(rows: int) -> int:
    """The most that a density and its peaks hold."""
    return 130 * rows


def usual_pair_share(rows: int) -> float:
    """2%, or on few rows enough for about 8 neighbours each."""
    return min(0.5, max(0.02, 8 / max(rows - 1, 1)))


def decision_graph(graph: Graph, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """Density and separation, for methods that have none of their own."""
    density = density_within(graph, cutoff_radius(graph, usual_pair_share(len(graph))), runner, gaussian=True)
    return density, find_peaks(graph, density, runner).separation


def find_peaks(graph: Graph, density: np.ndarray, runner: Runner) -> Peaks:
    rows = len(graph)
    order, rank = np.argsort(-density, kind="stable"), np.empty(rows, np.int64)
    rank[order] = np.arange(rows)
    peaks = Peaks(density, order, rank, np.arange(rows), np.full(rows, np.inf))
    runner.blocks(_first_earlier, rows, graph.neighbours, graph.distances, rank, peaks.parent, peaks.separation)
    _search_earlier(graph, peaks, np.flatnonzero(np.isinf(peaks.separation)), 0, rows, runner)
    top = order[0]
    peaks.separation[top] = 0
    farthest = max(runner.blocks(_farthest, rows, graph.space.arrays, top))
    peaks.separation[top] = max(farthest, peaks.separation.max())  # the lists' distances are rounded
    return peaks


def _search_earlier(graph: Graph, peaks: Peaks, queries: np.ndarray, first: int, last: int, runner: Runner) -> None:
    """Offer the ranks from `first` to `last` to the queries among them. Halving the range keeps this near n log n."""
    ranks = peaks.rank[queries]
    if len(queries) <= _MOST_SCANNED_QUERIES:
        work = (graph.space.arrays, peaks.order[first:last], queries, ranks - first)
        for found, distances in runner.blocks(_scan, last - first, *work, size=16384):
            _offer(peaks, queries, found, distances)
        return
    middle = (first + last) // 2
    later = queries[ranks >= middle]
    if len(later):
        earlier = np.sort(peaks.order[first:middle])
        _offer(peaks, later, *nearest_among(graph.space, earlier, later, graph.search, runner))
    _search_earlier(graph, peaks, queries[ranks < middle], first, middle, runner)
    _search_earlier(graph, peaks, later, middle, last, runner)


def _offer(peaks: Peaks, queries: np.ndarray, found: np.ndarray, distances: np.ndarray) -> None:
    nearer = distances < peaks.separation[queries]
    peaks.parent[queries[nearer]], peaks.separation[queries[nearer]] = found[nearer], distances[nearer]


@kernel
def _first_earlier(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    rank: np.ndarray,
    parent: np.ndarray,
    separation: np.ndarray,
) -> None:
    for row in range(start, stop):
        for place in range(neighbours.shape[1]):
            if rank[neighbours[row, place]] < rank[row]:
                parent[row], separation[row] = neighbours[row, place], distances[row, place]
                break


@summing_kernel
def _scan(
    start: int, stop: int, space: Arrays, rows: np.ndarray, queries: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest among the rows before its end."""
    found, least = np.empty(len(queries), np.int64), np.full(len(queries), np.inf)
    coordinates = np.empty(len(space[3]))
    for place in range(start, stop):
        locate(space, rows[place], coordinates)
        for query in range(len(queries)):
            if place < ends[query]:
                distance = np.sqrt(squared_distance(space, queries[query], coordinates))
                if distance < least[query]:
                    found[query], least[query] = rows[place], distance
    return found, least


@summing_kernel
def _farthest(start: int, stop: int, space: Arrays, origin: int) -> float:
    most, coordinates = 0.0, np.empty(len(space[3]))
    locate(space, origin, coordinates)
    for row in range(start, stop):
        most = max(most, squared_distance(space, row, coordinates))
    return np.sqrt(most)
