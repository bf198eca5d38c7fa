"""Small tables of three blobs, and ways to save them."""

from pathlib import Path

import numpy as np
import pandas as pd

POINTS = np.round(
    np.repeat([[0, 0], [2000, 0], [0, 2000]], 40, axis=0) + np.random.default_rng(0).normal(0, 100, (120, 2)), 2
)


def mixed():
    """The blobs with a category, a flag and a time, and a gap in each."""
    group = np.arange(120) // 40
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).assign(
        kind=np.array(["small", "none", "très grand"])[group],
        open=(group == 1).astype(object),
        since=pd.Timestamp("2024-01-01") + pd.to_timedelta(group * 2400 + np.arange(120) * 7 % 50, "h"),
    )
    for place in range(5):
        frame.iloc[7 + 20 * place, place] = None
    return frame


def lines(number="{:.2f}".format, delimiter=",", header=("id", "name", "x", "y")):
    rows = [[str(i), f"café {i}", number(x), number(y)] for i, (x, y) in enumerate(POINTS, 1)]
    return [delimiter.join(row) for row in [header, *rows]]


def save(text_lines, name="table.csv", end="\n", encoding="utf-8"):
    Path(name).write_bytes("".join(line + end for line in text_lines).encode(encoding))
    return name
