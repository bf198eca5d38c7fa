"""Settles the borders of communities by mean-field steps: a row in doubt counts partly for each side."""

import numpy as np

from peakline_engine.kernels.grouping import without_gaps
from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.selection import uint
from peakline_engine.methods.auto.communities.network import Network
from peakline_engine.runtime.runner import Runner, block_size

_STEPS = 8
_SHARPNESS = 10.0  # a row's odds for a community grow by the factor e with each tenth of its ties that it has there
_KEPT = 3  # communities for each row, so that the work does not grow with their number
_NEGLIGIBLE = 0.01


def settled(network: Network, resolution: float, labels: np.ndarray, runner: Runner) -> np.ndarray:
    leading, shares = labels[:, None].repeat(_KEPT, axis=1), np.zeros((len(labels), _KEPT), np.float32)
    shares[:, 0], count = 1, int(labels.max()) + 1
    for _ in range(_STEPS):
        chance = resolution * np.bincount(leading.ravel(), (shares * network.volumes[:, None]).ravel(), count)
        before, leading, shares = (leading, shares), np.empty_like(leading), np.empty_like(shares)
        size = block_size(len(labels), 2048)
        runner.blocks(_step, len(labels), network, chance, *before, leading, shares, size=size)
    return without_gaps(leading[:, 0].copy())


@kernel
def _step(
    start: int,
    stop: int,
    network: Network,
    chance: np.ndarray,
    leading: np.ndarray,
    shares: np.ndarray,
    new_leading: np.ndarray,
    new_shares: np.ndarray,
) -> None:
    sums, touched, gains = np.zeros(len(chance), np.float32), np.empty(len(chance) + 1, np.uint32), np.empty(_KEPT)
    for row in range(start, stop):
        found = 0
        for entry in range(uint(network.starts[row]), uint(network.starts[row + 1])):
            other, tie = np.uint32(network.others[entry]), network.ties[entry]
            for place in range(_KEPT):
                if shares[other, place] == 0:
                    break
                community = touched[uint(found)] = np.uint32(leading[other, place])
                found += sums[community] == 0
                sums[community] += tie * shares[other, place]
        gains[:], new_leading[row] = -np.inf, leading[row, 0]
        for community in touched[:found]:
            gain, sums[community], place = sums[community] / network.volumes[row] - chance[community], 0, _KEPT
            while place and gain > gains[place - 1]:
                place -= 1
                if place < _KEPT - 1:
                    gains[place + 1], new_leading[row, place + 1] = gains[place], new_leading[row, place]
                gains[place], new_leading[row, place] = gain, community
        best, total = gains[0], 0.0
        for place in range(_KEPT):
            odds = np.exp(np.float32(_SHARPNESS * (gains[place] - best)))
            gains[place] = odds if odds > _NEGLIGIBLE else 0
            total += gains[place]
        for place in range(_KEPT):
            new_shares[row, place] = gains[place] / total
