"""The one path from rows to clusters, which every interface takes."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from peakline_engine.errors import InvalidInput
from peakline_engine.graph import Graph
from peakline_engine.methods.base import Method, Partition
from peakline_engine.result import Clustering
from peakline_engine.rows.checks import check_rows
from peakline_engine.rows.distinct import distinct_rows
from peakline_engine.rows.scaling import scaled
from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search import build_index
from peakline_engine.summary import summarise

_thread_pools = cache(ThreadpoolController)


def cluster(points: np.ndarray, method: Method, runner: Runner | None = None) -> Clustering:
    """Cluster a float32 or float64 table, which is only read and may be a memory map."""
    runner = runner or Runner()
    # Blocks bring the threads. BLAS's own would compete with them, and round differently as their number changes.
    with _thread_pools().limit(limits=1):
        return _cluster(points, method, runner)


def _cluster(points: np.ndarray, method: Method, runner: Runner) -> Clustering:
    with runner.stage("prepare"):
        if len(points) == 0:
            raise InvalidInput("NO_ROWS", "there are no rows to cluster: send at least one")
        runner.blocks(lambda start, stop: check_rows(points[start:stop], method.metric, start), len(points), size=32768)
        every_row = Space.of(points, method.metric, runner)
        firsts, point_of = distinct_rows(every_row, runner)
        if method.n_clusters and method.n_clusters > len(firsts):
            raise InvalidInput(
                "TOO_FEW_ROWS", f"n_clusters is {method.n_clusters}, but there are only {len(firsts)} distinct rows"
            )
        weights = np.bincount(point_of).astype(np.float64)
        space, scale = scaled(every_row.subset(firsts), weights, method.scale, runner)

    k = min(method.neighbour_count(len(space)), len(space) - 1)
    with runner.stage("index"):
        index = build_index(space, k, runner, method.search)
    with runner.stage("search"), runner.until(1.0):
        graph = Graph(index.space, weights[index.order], *index.search(k, runner))
    with runner.stage("cluster"):
        partition = _partition(graph, method, runner)

    with runner.stage("describe"):
        clusters = summarise(graph, partition, runner)
        place = np.empty_like(index.order)
        place[index.order] = np.arange(len(place))
        point_of = place[point_of]
        labels, centre_rows = clusters.labels[point_of], firsts[index.order[clusters.centres]]
        search = "exact" if index.recall is None else "approximate"
        chosen = {"method": method.name, "neighbours": k, "scale": scale, "search": search}
        return Clustering(
            labels=labels,
            noise=partition.noise[point_of],
            centres=points[centre_rows].astype(np.float64),
            centre_rows=centre_rows,
            sizes=np.bincount(labels),
            radii=clusters.radii,
            chosen=chosen | {"recall": 1.0 if index.recall is None else index.recall} | partition.chosen,
            seconds=runner.seconds,
        )


def _partition(graph: Graph, method: Method, runner: Runner) -> Partition:
    if len(graph) in (1, method.n_clusters):
        return Partition(np.arange(len(graph)), np.zeros(len(graph), bool))
    return method.fit(graph, runner)
