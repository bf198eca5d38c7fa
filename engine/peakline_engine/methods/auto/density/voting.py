"""Smooth the jagged borders of basins, by letting the rows between clusters vote."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.runtime.runner import Runner, block_size

_MOST_ROUNDS = 10
_SETTLED = 0.002  # a change of share


def vote(
    home: np.ndarray, cluster: np.ndarray, ends: np.ndarray, neighbours: np.ndarray, ties: np.ndarray, runner: Runner
) -> np.ndarray:
    """Each row's basin once votes have spread along the ties. One that changes its cluster moves to a neighbour's."""
    disputed = np.zeros(len(cluster), bool)
    disputed[ends[np.not_equal(*cluster[ends.T])]] = True
    voters = np.flatnonzero(disputed.take(home))
    state = home.copy(), home.copy(), np.ones(len(home), np.float32)  # each row's basin, its rival, and its share
    tables = (neighbours, ties, cluster, int(cluster.max()) + 1, home)
    for _ in range(_MOST_ROUNDS):
        if not len(voters):
            break
        outcome = np.empty(len(voters), np.int32), np.empty(len(voters), np.int32), np.empty(len(voters), np.float32)
        runner.blocks(_poll, len(voters), voters, *tables, *state, *outcome, size=block_size(len(voters), 512))
        voters = _record(voters, home, cluster, *state, *outcome)
    return state[0]


@kernel
def _poll(
    start: int,
    stop: int,
    voters: np.ndarray,
    neighbours: np.ndarray,
    ties: np.ndarray,
    cluster: np.ndarray,
    clusters: int,
    home: np.ndarray,
    basin: np.ndarray,
    rival: np.ndarray,
    share: np.ndarray,
    new_basin: np.ndarray,
    new_rival: np.ndarray,
    new_share: np.ndarray,
) -> None:
    """Each row keeps only its two leading clusters, so the work does not grow with their number."""
    votes, named = np.zeros(clusters, np.float32), np.empty(2 * neighbours.shape[1] + 1, np.int32)
    for place in range(start, stop):
        row, count = voters[place], 1
        named[0], own, for_own = home[row], cluster[home[row]], np.float32(1e-30)
        for rank in range(neighbours.shape[1]):
            other, tie = np.uint32(neighbours[row, rank]), ties[row, rank]
            for choice, amount in ((basin[other], tie * share[other]), (rival[other], tie - tie * share[other])):
                chosen = np.uint32(cluster[np.uint32(choice)])
                if chosen == own:
                    for_own += amount
                elif amount > 0:
                    if votes[chosen] == 0:
                        named[count], count = choice, count + 1
                    votes[chosen] += amount
        votes[own] = for_own
        first = second = home[row]
        most = next_most = np.float32(0)
        for choice in named[:count]:
            amount, votes[cluster[choice]] = votes[cluster[choice]], 0
            if amount > most:
                first, second, most, next_most = choice, first, amount, most
            elif amount > next_most:
                second, next_most = choice, amount
        new_basin[place], new_rival[place], new_share[place] = first, second, most / (most + next_most)


@kernel
def _record(
    voters: np.ndarray,
    home: np.ndarray,
    cluster: np.ndarray,
    basin: np.ndarray,
    rival: np.ndarray,
    share: np.ndarray,
    new_basin: np.ndarray,
    new_rival: np.ndarray,
    new_share: np.ndarray,
) -> np.ndarray:
    """Gives the next round's voters: those of the basins that have not settled."""
    disputed = np.zeros(len(cluster), np.bool_)
    for place, row in enumerate(voters):
        moved = cluster[new_basin[place]] != cluster[basin[row]]
        disputed[home[row]] |= moved or abs(new_share[place] - share[row]) > _SETTLED
        basin[row], rival[row], share[row] = new_basin[place], new_rival[place], new_share[place]
    return voters[disputed[home[voters]]]
