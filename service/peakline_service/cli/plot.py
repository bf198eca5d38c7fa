"""A picture of a clustering: a histogram of one column, a scatter of two, or of more as seen from their best side."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from peakline_client import Result
from peakline_service.cli.show import counted
from peakline_service.tables.destination import replacing
from peakline_service.tables.formats import FileError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PICTURE_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_POINTS = 100_000  # more would only hide each other
MOST_NUMBERS = 10_000_000  # bounds the sample of wide rows
MOST_MARKED = 40
NOISE_COLOUR = (0.72, 0.72, 0.72)


@dataclass(frozen=True)
class View:
    """Rows on one or two axes."""

    places: np.ndarray
    names: list[str]


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_FORMATS:
        raise FileError(f"cannot draw {path}: its name must end in one of {', '.join(PICTURE_FORMATS)}")


def plot_clusters(path: Path, points: np.ndarray, names: list[str], result: Result, *, title: str, metric: str) -> None:
    size = min(len(points), MOST_POINTS, MOST_NUMBERS // points.shape[1])
    drawn = np.random.default_rng(0).choice(len(points), size, replace=False)
    sample = np.vstack([points[drawn], result.centres[:MOST_MARKED]], dtype=np.float64)
    view = _view(sample, names, metric, scaled=result.chosen.get("scale", "none") != "none")
    groups = np.where(result.noise[drawn], -1, result.labels[drawn])
    summary = f"{counted(len(result.sizes), 'cluster')} in {counted(len(points), 'row')}"
    summary += ", noise in grey" * bool(result.noise.any()) + f" ({size:,} drawn)" * (size < len(points))

    with _picture(path, f"{title}: {summary}") as axes:
        axes.set_xlabel(_drawable(view.names[0]))
        if len(view.names) == 1:
            _histogram(axes, view.places[:size, 0], groups, rows_each=len(points) / size)
            centres = np.column_stack([view.places[size:], np.full(len(sample) - size, axes.get_ylim()[1] / 25)])
        else:
            axes.set_ylabel(_drawable(view.names[1]))
            _scatter(axes, view.places[:size], groups)
            centres = view.places[size:]
        _mark(axes, centres)


def plot_decision_graph(path: Path, result: Result, *, title: str) -> None:
    """Centres stand out as dense rows that are far from any denser one."""
    assert result.density is not None and result.separation is not None
    places = np.column_stack([result.density, result.separation])
    # The few rows that stand out must all be drawn; a sample will do for the rest.
    outstanding = np.argsort(result.separation)[-MOST_POINTS // 10 :]
    drawn = np.union1d(outstanding, np.arange(0, len(places), 1 + len(places) // MOST_POINTS))
    with _picture(path, f"{title}: decision graph of {counted(len(result.sizes), 'cluster')}") as axes:
        axes.set(xlabel="density", ylabel="distance to the nearest denser row")
        _scatter(axes, places[drawn], np.where(result.noise, -1, result.labels)[drawn])
        axes.set_aspect("auto")
        _mark(axes, places[result.centre_rows[:MOST_MARKED]])


@contextmanager
def _picture(path: Path, title: str) -> Iterator["Axes"]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(8, 6), dpi=130, layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(_drawable(title), loc="left", fontsize=11)
        yield axes
        with replacing(path) as draft:
            figure.savefig(draft)


def _mark(axes: "Axes", centres: np.ndarray) -> None:
    for label, (x, y) in enumerate(centres):
        ring = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": _colours(np.array(label))}
        axes.text(x, y, str(label), ha="center", va="center", fontsize=8, alpha=0.9, bbox=ring)


def _view(points: np.ndarray, names: list[str], metric: str, *, scaled: bool) -> View:
    if metric == "haversine":
        latitude, longitude = points.T
        if np.ptp(longitude % 360) < np.ptp(longitude) / 2:  # the rows lie across longitude 180
            longitude = longitude % 360
        return View(np.column_stack([longitude, latitude]), names[::-1])
    if len(names) <= 2:
        return View(points, names)
    if metric == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    points = points - points.mean(axis=0)
    spread = points.std(axis=0) if scaled else np.abs(points).max()
    points /= np.where(spread > 0, spread, 1)
    directions = np.random.default_rng(0).normal(size=(len(names), 8))
    for _ in range(8):  # subspace iteration: a full decomposition of wide rows would take longer than clustering them
        directions = np.linalg.qr(points.T @ (points @ directions)).Q
    narrow = points @ directions
    widest = np.linalg.eigh(narrow.T @ narrow).eigenvectors[:, [-1, -2]]
    return View(
        narrow @ widest, [f"{rank} principal component of {len(names)} columns" for rank in ("first", "second")]
    )


def _scatter(axes: "Axes", places: np.ndarray, groups: np.ndarray) -> None:
    area = np.clip(25_000 / len(places), 0.8, 30)
    for layer in groups < 0, groups >= 0:
        x, y = places[layer].T
        axes.scatter(x, y, s=area, color=_colours(groups[layer]), linewidths=0, rasterized=True)
    width, height = np.ptp(places, axis=0)
    if width < 4 * height and height < 4 * width:  # likely the same unit, so keep the shapes true
        axes.set_aspect("equal", adjustable="datalim")


def _histogram(axes: "Axes", values: np.ndarray, groups: np.ndarray, *, rows_each: float) -> None:
    margin = 0.01 * (np.ptp(values) or abs(values[0]) or 1)
    edges = np.linspace(values.min() - margin, values.max() + margin, 201)
    below = np.zeros(len(edges) - 1)
    for group in np.unique(groups):
        above = below + rows_each * np.histogram(values[groups == group], edges)[0]
        axes.stairs(above, edges, baseline=below, fill=True, color=_colours(group), linewidth=0)
        below = above
    axes.set_ylabel("rows")


def _colours(groups: np.ndarray) -> np.ndarray:
    from matplotlib import colormaps

    pairs = np.delete(colormaps["tab20"](np.arange(20))[:, :3], [14, 15], axis=0)  # grey is kept for noise
    palette = np.vstack([pairs[::2], pairs[1::2], NOISE_COLOUR])
    return palette[np.where(groups < 0, -1, groups % (len(palette) - 1))]


def _drawable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
