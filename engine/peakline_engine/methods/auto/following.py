"""Keeps the clusters of a previous job, except where a fresh tree is sure that the rows have changed."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import rel_entr

from peakline_engine.kernels.grouping import without_gaps
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.base import Earlier
from peakline_engine.methods.shared.labelling import connected_parts, meet
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_MOSTLY = 0.6
_NOVEL = 0.2  # of the way from the usual share of new rows to all
_SURPRISE = 2.0  # that a crowd of new rows needs, in logs of the count of rows
_LEAST_CROWD = 0.05  # of the mean cluster's rows
_LOYALTY = 0.2  # a kept row leaves its cluster once another has this share more of its neighbours
_NEIGHBOURS, _ROUNDS = 15, 4


class Fresh(NamedTuple):
    """Each row's group in three nested cuts of a fresh tree, and its noise flag."""

    surely_apart: np.ndarray
    labels: np.ndarray
    surely_together: np.ndarray
    noise: np.ndarray
    communities: bool  # whether the groups overlap in many dimensions


def followed(graph: Graph, earlier: Earlier, fresh: Fresh, runner: Runner) -> np.ndarray:
    """The rows' clusters, numbered without gaps."""
    members = ~fresh.noise
    # Communities pass over a small new topic, so the fresh tree has no say on a crowd. Density finds one by itself.
    crowd = _crowds(graph, earlier, fresh) if fresh.communities else np.full(len(graph), -1)
    labels = _with_births(earlier, fresh, crowd)
    labels = _with_splits(labels, fresh.surely_apart, members)
    labels = np.where(crowd >= 0, labels.max() + 1 + labels, _with_mergers(labels, fresh.surely_together, members))
    loyalty = np.where(crowd >= 0, 1, np.float32(_LOYALTY) * (earlier.kept & ~earlier.noise))
    for _ in range(_ROUNDS):
        before, labels = labels, np.empty_like(labels)
        offered = _commonest(fresh.surely_together, before, members)[0][fresh.surely_together]
        runner.blocks(_reconsider, len(graph), graph.neighbours, before, offered, loyalty, labels, size=32768)
    return without_gaps(labels)


def _commonest(groups: np.ndarray, labels: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's commonest label, and that label's share. Rows that are not `counted` only break ties."""
    table = coo_array((counted + 1e-9, (groups, labels)))
    table.sum_duplicates()
    ascending = np.argsort(table.data, kind="stable")
    commonest, most = np.zeros(table.shape[0], np.int32), np.zeros(table.shape[0])
    commonest[table.row[ascending]], most[table.row[ascending]] = table.col[ascending], table.data[ascending]
    return commonest, most / table.sum(axis=1).clip(1e-9)


def _mean(groups: np.ndarray, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values & counted) / np.bincount(groups, counted).clip(1)


def _with_births(earlier: Earlier, fresh: Fresh, crowd: np.ndarray) -> np.ndarray:
    """A fresh cluster is born if it was mostly noise, and so is a crowd of new rows."""
    unknown = (_mean(fresh.labels, earlier.noise, ~fresh.noise) > 0.5)[fresh.labels]
    born = np.where(crowd >= 0, fresh.labels.max() + 1 + crowd, -1)
    born[unknown] = fresh.labels[unknown]
    return without_gaps(np.where(born >= 0, earlier.clusters + born, earlier.labels).astype(np.int32))


def _crowds(graph: Graph, earlier: Earlier, fresh: Fresh) -> np.ndarray:
    """Each row's crowd, or -1. In a crowd, new rows have far more new neighbours than chance would give them."""
    new, near = ~(earlier.kept | fresh.noise), graph.neighbours[:, :_NEIGHBOURS]
    usual, share = 1 - earlier.kept.mean(), 1 - earlier.kept[near].mean(axis=1)
    crowded = share > usual + _NOVEL * (1 - usual)
    # A cluster that only grew has most of its kept rows among the new ones.
    novel = new & crowded & (_mean(earlier.labels, crowded, earlier.kept & ~earlier.noise) < 0.5)[earlier.labels]
    if not novel.any():
        return np.full(len(graph), -1)
    part = connected_parts(near, np.where(novel, 0, -1))
    surprise = np.bincount(part, novel * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual)))
    large = np.bincount(part) >= _LEAST_CROWD * len(graph) / earlier.clusters
    return np.where((large & (surprise > _SURPRISE * np.log(len(graph))))[part], part, -1)


def _with_splits(labels: np.ndarray, apart: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A part splits off if it is surely apart from its cluster's largest, and no other cluster lives there."""
    home, (host, share) = _commonest(labels, apart, members)[0], _commonest(apart, labels, members)
    leaving = (home[labels] != apart) & (host[apart] == labels) & (share[apart] > _MOSTLY)
    return meet(labels, np.where(leaving, apart + 1, 0))


def _with_mergers(labels: np.ndarray, together: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A cluster joins another if most of its rows are surely together with more rows of that one."""
    hosts = _commonest(together, labels, members)[0][together]
    host, share = _commonest(labels, hosts, members)
    return np.where(share[labels] > _MOSTLY, host[labels], labels)


@kernel
def _reconsider(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    labels: np.ndarray,
    offered: np.ndarray,
    loyalty: np.ndarray,
    chosen: np.ndarray,
) -> None:
    k = min(_NEIGHBOURS, neighbours.shape[1])
    for row in range(start, stop):
        lead = 0
        for other in neighbours[row, : k * (offered[row] != labels[row])]:
            lead += int(labels[other] == offered[row]) - int(labels[other] == labels[row])
        chosen[row] = offered[row] if lead > loyalty[row] * k else labels[row]
