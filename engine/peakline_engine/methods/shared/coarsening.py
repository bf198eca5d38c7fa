"""Shrinks a similarity graph by merging rows along its strongest edges, so that weak cuts survive."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from peakline_engine.kernels.jit import kernel
from peakline_engine.runtime.runner import Runner

_MERGING_SHARE = 0.75


def coarsen(similarity: sp.csr_array, nodes: int, runner: Runner) -> tuple[sp.csr_array, np.ndarray]:
    """The summed similarities between about `nodes` groups of rows, or more if no edge is left, and each row's group.

    In each round, the groups that are least self-contained join the neighbour that they are most tied to.
    So groups grow evenly, and a small cluster that is already one group stays apart.
    """
    node_of = np.arange(similarity.shape[0])
    while (count := similarity.shape[0]) > nodes:
        partner, leak = np.arange(count), np.zeros(count)
        edges = (similarity.indptr, similarity.indices, similarity.data)
        runner.blocks(_strongest_ties, count, *edges, np.sqrt(similarity @ np.ones(count, np.float32)), partner, leak)
        if not leak.any():
            break
        joining = min(int(np.ceil(_MERGING_SHARE * np.count_nonzero(leak))), count - nodes)
        joiners = np.argsort(-leak, kind="stable")[:joining]
        runner.report()
        joins = sp.coo_array((np.ones(joining), (joiners, partner[joiners])), (count, count))
        _, groups = connected_components(joins, directed=False)
        similarity, node_of = _contract(similarity, groups, runner), groups[node_of]
        if joining == count - nodes:
            break
    return similarity, node_of


def _contract(similarity: sp.csr_array, groups: np.ndarray, runner: Runner) -> sp.csr_array:
    membership = sp.csr_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1, dtype=np.int32)))
    members = membership.T.tocsr()
    parts = runner.blocks(
        lambda start, stop: members[start:stop] @ similarity @ membership, members.shape[0], size=32768
    )
    return sp.vstack(parts, format="csr")


@kernel
def _strongest_ties(
    start: int,
    stop: int,
    starts: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    root_degrees: np.ndarray,
    partner: np.ndarray,
    leak: np.ndarray,
) -> None:
    """Each node's partner, and the share of its similarity that leaves it."""
    for node in range(start, stop):
        strongest, outside, total = 0.0, 0.0, 0.0
        for edge in range(starts[node], starts[node + 1]):
            total += values[edge]
            if others[edge] != node:
                outside += values[edge]
                tie = values[edge] / root_degrees[others[edge]]
                if tie > strongest:
                    partner[node], strongest = others[edge], tie
        leak[node] = outside / total
