"""A small table of three blobs, and ways to save it."""

from pathlib import Path

import numpy as np

POINTS = np.round(
    np.repeat([[0, 0], [2000, 0], [0, 2000]], 40, axis=0) + np.random.default_rng(0).normal(0, 100, (120, 2)), 2
)


def lines(number="{:.2f}".format, delimiter=",", header=("id", "name", "x", "y")):
    rows = [[str(i), f"café {i}", number(x), number(y)] for i, (x, y) in enumerate(POINTS, 1)]
    return [delimiter.join(row) for row in [header, *rows]]


def save(text_lines, name="table.csv", end="\n", encoding="utf-8"):
    Path(name).write_bytes("".join(line + end for line in text_lines).encode(encoding))
    return name
