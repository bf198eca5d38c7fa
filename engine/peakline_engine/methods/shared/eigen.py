"""Leading eigenvectors of a sparse symmetric matrix whose eigenvalues lie between -1 and 1.

A block of vectors is filtered by Chebyshev polynomials (Zhou and Saad, 2006). Unlike Lanczos, a block cannot miss
a repeated eigenvalue; unlike a factorisation, it needs the same memory for any graph and can stop at any step.
"""

import numpy as np
import scipy.sparse as sp

from peakline_engine.runtime.runner import Runner

_MOST_DENSE_NODES = 300
_TOLERANCE = 1e-6
_MOST_GAIN = 1e6  # of one filter: more would drown the weaker vectors in rounding
_MOST_DEGREE = 150
_MOST_ROUNDS = 12  # what is unsettled by then is a mix of nearly equal eigenvalues, which serves as well


def block_width(count: int) -> int:
    """Spare vectors widen the gap that the filter works on."""
    return count + 8 + count // 4


def leading_vectors(matrix: sp.csr_array, known: np.ndarray, count: int, runner: Runner) -> np.ndarray:
    """The `count` eigenvectors with the largest eigenvalues, largest first, beside the orthonormal `known` ones."""
    nodes, width = matrix.shape[0], block_width(count)
    if nodes <= max(_MOST_DENSE_NODES, known.shape[1] + 2 * width):
        return np.linalg.eigh(matrix.toarray() - 3 * known @ known.T)[1][:, : -count - 1 : -1]
    # Starting in proportion to the known vectors keeps the entries of weakly tied nodes accurate.
    block, floor = np.random.default_rng(0).normal(size=(nodes, width)) * known.sum(axis=1, keepdims=True), 0.9
    for _ in range(_MOST_ROUNDS):
        block = _filtered(matrix, block, floor, runner)
        block -= known @ (known.T @ block)
        block = np.linalg.qr(block)[0]
        runner.report()
        image = matrix @ block
        values, rotation = np.linalg.eigh(block.T @ image)
        values, rotation = values[::-1], rotation[:, ::-1]
        block, floor = block @ rotation, float(np.clip(values[-1], -0.9, 1 - 1e-9))
        if np.linalg.norm(image @ rotation[:, :count] - block[:, :count] * values[:count], axis=0).max() < _TOLERANCE:
            break
    return block[:, :count]


def _filtered(matrix: sp.csr_array, block: np.ndarray, floor: float, runner: Runner) -> np.ndarray:
    """Amplify the parts of the block whose eigenvalues are above `floor`."""
    middle, half_width = (floor - 1) / 2, (floor + 1) / 2
    doubled = (matrix - middle * sp.eye_array(matrix.shape[0], format="csr")) * (2 / half_width)
    degree = min(int(np.arccosh(_MOST_GAIN) / np.arccosh((1 - middle) / half_width)), _MOST_DEGREE)
    before, block = block, doubled @ block / 2
    for _ in range(degree - 1):
        runner.report()
        after = doubled @ block
        after -= before
        before, block = block, after
    return block
