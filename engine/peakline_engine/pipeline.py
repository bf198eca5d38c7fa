"""The one path from rows to clusters, which every interface takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peakline_engine.encoding.encoder import Encoder
from peakline_engine.encoding.fitting import encode
from peakline_engine.encoding.rounding import unrounded
from peakline_engine.encoding.schema import Table
from peakline_engine.kernels.grouping import sum_by
from peakline_engine.methods import parse_options
from peakline_engine.methods.base import Earlier, Method, Partition
from peakline_engine.methods.shared.agreement import agreement
from peakline_engine.methods.shared.peaks import decision_graph
from peakline_engine.model.assign import Assigner
from peakline_engine.model.columns import PerColumn
from peakline_engine.model.fitted import Clusters, Model, Points
from peakline_engine.model.matching import match_clusters, recall
from peakline_engine.model.result import Clustering
from peakline_engine.model.summary import summarise
from peakline_engine.model.voting import spacing
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.prepare.checks import check_weights
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

_MOST_VALUES_ON_ONE_THREAD = 4096  # waking another takes longer than it saves
_COUNT_OPTIONS = ("n_clusters", "resolution", "level")
RECUT_OPTIONS = (*_COUNT_OPTIONS, "min_cluster_size", "noise_sensitivity")


def cluster(
    points: np.ndarray, method: Method, runner: Runner | None = None, weights: np.ndarray | None = None
) -> Clustering:
    runner = runner or Runner()
    return describe(fit(points, method, runner, weights), runner)


def fit(
    table: Table | np.ndarray,
    method: Method,
    runner: Runner,
    weights: np.ndarray | None = None,
    previous: Model | None = None,
) -> Model:
    """Cluster a table, or a float32 or float64 array. Its rows are only read, and may be a memory map.

    A `previous` model shapes the labels, and the new one's `succession` says which of its clusters persist.
    """
    table = table if isinstance(table, Table) else Table.of_numbers(table)
    if len(table.rows) == 0:
        raise InvalidInput("NO_ROWS", "there are no rows to cluster: send at least one")
    if weights is not None:
        check_weights(weights, len(table.rows))
    if previous and previous.method.metric != method.metric:
        raise InvalidInput("INVALID_OPTION", f"metric must be {previous.method.metric}, as it was for the previous job")
    if table.rows.size <= _MOST_VALUES_ON_ONE_THREAD:
        runner.threads = 1
    with one_blas_thread:
        graph, given, encoder, points, chosen = _prepare(table, method, weights, runner)
        with runner.stage("cluster"):
            earlier = recall(previous, points, table.schema, runner) if previous else None
            partition = _completed(_partition(graph, method, earlier, runner), graph, method, runner)
            clusters = summarise(given, graph.weights, partition, method, runner)
            succession = match_clusters(earlier, clusters, graph.weights) if earlier else None
    separation = None if partition.separation is None else graph.space.measure(partition.separation)
    points = points._replace(density=partition.density, separation=separation)
    chosen = _chosen(chosen, partition, clusters)
    return Model(method, chosen, encoder, points, clusters, partition.hierarchy or {}, succession=succession)


def recut(model: Model, options: Mapping[str, Any], runner: Runner | None = None) -> Model:
    """The model with other options, from its hierarchy. One that other rules made is first fitted again."""
    runner = runner or Runner()
    changes = {name: value for name, value in options.items() if value is not None}
    if others := changes.keys() - RECUT_OPTIONS:
        raise InvalidInput("INVALID_OPTION", f"{min(others)} needs a new job: a recut takes {', '.join(RECUT_OPTIONS)}")
    if not model.hierarchy:
        raise InvalidInput("NO_HIERARCHY", "this job kept no hierarchy: only auto does, given more rows than clusters")
    dropped = dict.fromkeys(_COUNT_OPTIONS) if changes.keys() & _COUNT_OPTIONS else {}
    if "n_clusters" in changes:
        dropped["max_link_distance"] = None  # the links beyond it still break first
    method = parse_options(model.method.options() | dropped | changes)
    _require_points(len(model.points.weights), method)
    if not model.is_current:
        model = fit(model.table(slice(None)), model.method, runner, _row_weights(model.points))
    weights = model.points.weights
    with one_blas_thread, runner.stage("cluster"):
        partition = _trivial(len(weights), method) or method.cut(model.hierarchy, weights)
        clusters = summarise(model.space(runner), weights, partition, method, runner)
    chosen = _chosen(model.chosen, partition, clusters)
    return replace(model, method=method, chosen=chosen, clusters=clusters, succession=None)


def describe(model: Model, runner: Runner) -> Clustering:
    """The model's answer for each input row."""
    points, clusters = model.points, model.clusters
    with runner.stage("describe"):
        labels, noise, border, confidence = (
            runner.take(values, points.point_of)
            for values in (clusters.labels, clusters.noise, clusters.border, clusters.confidence)
        )
        density, separation = (
            None if values is None else runner.take(values, points.point_of).astype(np.float64)
            for values in (points.density, points.separation)
        )
        incomplete, evidence = _incomplete_rows(model, runner)
        confidence[incomplete] *= evidence
        if len(unfitted := np.flatnonzero(points.point_of < 0)):
            assigned = Assigner(model, runner).assign(model.table(unfitted), runner)
            labels[unfitted], noise[unfitted], confidence[unfitted] = assigned
            for values in (border, density, separation):
                if values is not None:
                    values[unfitted] = 0
        representatives = points.rows[clusters.representatives]
        centres = points.input[representatives[:, 0]].astype(np.float64)
        per_column = PerColumn.of(model.encoder, centres)
        found = len(centres) > 0
        return Clustering(
            labels=labels,
            noise=noise,
            border=border,
            confidence=confidence,
            density=density,
            separation=separation,
            centres=centres,
            centre_rows=representatives[:, 0].copy(),
            representatives=representatives,
            sizes=np.bincount(labels) if found else np.empty(0, np.int64),
            weights=sum_by(clusters.labels, points.weights) if found else np.empty(0),
            radii=model.scaled(Space.of(points.encoded_rows[:0], model.method.metric, runner)).measure(clusters.radii),
            stability=clusters.stability,
            linkage=clusters.linkage,
            chosen=model.chosen,
            seconds=runner.seconds,
            per_column=per_column,
            incomplete_rows=len(incomplete),
            unplaced_rows=int(np.count_nonzero(evidence == 0)),
        )


def _incomplete_rows(model: Model, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """The input rows with a gap, and the evidence that each has."""
    if not model.encoder.missing.any():
        return np.empty(0, np.int64), np.empty(0, np.float32)
    rows = np.flatnonzero(np.isnan(model.points.input).any(axis=1))
    return rows, model.evidence(model.encoder.expand(model.points.input[rows], runner))


class _Prepared(NamedTuple):
    graph: Graph
    given: Space  # the graph's points, which differ from these only where rounding was undone
    encoder: Encoder
    points: Points
    chosen: dict[str, Any]


def _prepare(table: Table, method: Method, row_weights: np.ndarray | None, runner: Runner) -> _Prepared:
    with runner.stage("prepare"):
        encoder, (space, weights, point_of), scale, encoded = encode(table, method, row_weights, runner)
        _require_points(len(space), method)
    k = min(method.neighbour_count(len(space), space.columns), len(space) - 1)
    with runner.stage("index"):
        index = build_index(space, k, runner, method.search)
        if moved := method.undoes_rounding() and unrounded(space, encoder, index, k):
            index, encoder = build_index(moved[0], k, runner, method.search), replace(encoder, unrounded=moved[1])
    with runner.stage("search"):
        graph = Graph(index.space, runner.take(weights, index.order), *find_neighbours(index, k, runner), method.search)
    place = np.full(len(graph) + 1, -1, np.int32)  # the last entry keeps -1 as it is
    place[index.order] = np.arange(len(graph), dtype=np.int32)
    points = Points(
        input=table.rows,
        encoded=encoded,
        point_of=runner.take(place, point_of),
        rows=runner.take(space.rows, index.order),
        weights=graph.weights,
        stretch=space.stretch,
        unit=np.array([space.unit]),
        spacing=spacing(graph.distances),
        dimension=np.array([graph.dimension]),
    )
    chosen = {"method": method.name, "neighbours": k, "scale": scale, "search": "exact", "recall": 1.0}
    chosen["searched_on"] = runner.remote.place if runner.remote else "local"
    if index.recall is not None:
        chosen |= {"search": "approximate", "recall": index.recall}
    if moved:
        return _Prepared(graph, space.subset(index.order), encoder, points, chosen | {"unrounded": True})
    return _Prepared(graph, graph.space, encoder, points, chosen)


def _chosen(earlier: dict[str, Any], partition: Partition, clusters: Clusters) -> dict[str, Any]:
    """With the partition's own choices and levels. Where a method offers no levels, its answer is the only one."""
    levels, level = (list(partition.levels), partition.level) if partition.levels else ([0], 0)
    chosen = {name: value for name, value in earlier.items() if name != "level"} | partition.chosen
    if level is None:
        return chosen | {"levels": levels}
    levels[level] = len(clusters.radii)  # a cluster may have had no members
    return chosen | {"levels": levels, "level": level}


def _row_weights(points: Points) -> np.ndarray:
    """Equal rows are merged anyway, so the first of them can carry the weight of all."""
    weights = np.zeros(len(points.input))
    weights[points.rows] = points.weights
    return weights


def _require_points(count: int, method: Method) -> None:
    if method.n_clusters and method.n_clusters > count:
        raise InvalidInput(
            "TOO_FEW_ROWS", f"n_clusters is {method.n_clusters}, but there are only {count} distinct rows"
        )


def _partition(graph: Graph, method: Method, earlier: Earlier | None, runner: Runner) -> Partition:
    if trivial := _trivial(len(graph), method):
        return trivial
    return method.follow(graph, earlier, runner) if earlier else method.fit(graph, runner)


def _trivial(count: int, method: Method) -> Partition | None:
    """A cluster for each point, where nothing else is possible."""
    if count not in (1, method.n_clusters):
        return None
    return Partition(np.arange(count), np.zeros(count, bool), confidence=np.ones(count))


def _completed(partition: Partition, graph: Graph, method: Method, runner: Runner) -> Partition:
    """The partition with a confidence, and a decision graph if asked for, where the method gave none."""
    if partition.confidence is None:
        partition = replace(partition, confidence=agreement(graph, partition.labels, runner))
    if not method.decision_graph:
        return replace(partition, density=None, separation=None)
    if partition.density is None:
        density, separation = decision_graph(graph, runner) if len(graph) > 1 else np.zeros((2, 1))
        return replace(partition, density=density, separation=separation)
    return partition
