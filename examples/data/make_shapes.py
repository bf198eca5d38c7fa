"""Write shapes.csv: a ring around a blob, two crescents and a wave, on a background of scattered rows."""

import csv
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


def arc(x: float, y: float, radius: float, start: float, turns: float, rows: int) -> np.ndarray:
    angles = 2 * np.pi * (start + np.linspace(0, turns, rows))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def wave(left: float, right: float, y: float, rows: int) -> np.ndarray:
    """Rows evenly spaced along the curve, so that its slopes are as dense as its crests."""
    across = np.linspace(left, right, rows)
    along = np.hypot(1, np.cos(across / 6)).cumsum()
    x = np.interp(np.linspace(along[0], along[-1], rows), along, across)
    return np.column_stack([x, y + 6 * np.sin(x / 6)])


def blurred(points: np.ndarray) -> np.ndarray:
    return random.normal(points, 0.9)


shapes = {
    "ring": blurred(arc(23, 47, 17, start=0, turns=1, rows=950)),
    "blob": random.normal((23, 47), 3, (400, 2)),
    "upper crescent": blurred(arc(64, 47, 14, start=0, turns=0.5, rows=500)),
    "lower crescent": blurred(arc(78, 50, 14, start=0.5, turns=0.5, rows=450)),
    "wave": blurred(wave(6, 94, y=13, rows=1000)),
    "background": random.uniform((0, 0), (100, 70), (200, 2)),
}
rows = [(f"{x:.2f}", f"{y:.2f}", name) for name, points in shapes.items() for x, y in points]

with Path(__file__).with_name("shapes.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["id", "x", "y", "shape"])
    writer.writerows((number, *rows[i]) for number, i in enumerate(random.permutation(len(rows)), 1))
