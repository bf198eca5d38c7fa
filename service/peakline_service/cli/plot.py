"""A picture of a clustering: a histogram of one column, a scatter of two, or of more as seen from their best side."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from peakline_client import Result
from peakline_service.cli.show import counted
from peakline_service.tables.destination import replacing
from peakline_service.tables.formats import FileError
from peakline_service.tables.reading import Rows, Used

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

PICTURE_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_POINTS = 100_000  # more would only hide each other
MOST_NUMBERS = 10_000_000  # bounds the sample of wide rows
MOST_MARKED = 40
NOISE_COLOUR = (0.72, 0.72, 0.72)
MOST_CATEGORIES = 40  # of a column, that get a name on its axis or a direction of their own
LONGEST_NAME = 30
MICROSECONDS_A_DAY = 86_400e6


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_FORMATS:
        raise FileError(f"cannot draw {path}: its name must end in one of {', '.join(PICTURE_FORMATS)}")


def plot_clusters(path: Path, rows: Rows, result: Result, *, title: str, metric: str) -> None:
    total, width = rows.points.shape
    size = min(total, MOST_POINTS, MOST_NUMBERS // width)
    drawn = np.random.default_rng(0).choice(total, size, replace=False)
    sample = rows.points[np.append(drawn, result.centre_rows[:MOST_MARKED])].astype(np.float64)
    places, columns = _view(sample, rows, metric, scaled=result.chosen.get("scale", "none") != "none")
    places, centres = places[:size], places[size:]
    whole = ~np.isnan(places).any(axis=1)
    places, groups = places[whole], np.where(result.noise, -1, result.labels)[drawn[whole]]
    summary = f"{counted(len(result.sizes), 'cluster')} in {counted(total, 'row')}"
    summary += ", noise in grey" * bool(result.noise.any()) + f" ({len(places):,} drawn)" * (len(places) < total)

    with _picture(path, f"{title}: {summary}") as axes:
        if len(places) and len(columns) == 1:
            _histogram(axes, places[:, 0], groups, rows_each=total / size)
            centres = np.column_stack([centres, np.full(len(centres), axes.get_ylim()[1] / 25)])
        elif len(places):
            _scatter(axes, places, groups)
        for axis, column in zip((axes.xaxis, axes.yaxis), columns, strict=False):
            _name_axis(axis, column)
        if any(column.kind != "number" for column in columns):
            axes.set_aspect("auto")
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
        if np.isnan([x, y]).any():
            continue
        ring = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": _colours(np.array(label))}
        axes.text(x, y, str(label), ha="center", va="center", fontsize=8, alpha=0.9, bbox=ring)


def _view(points: np.ndarray, rows: Rows, metric: str, *, scaled: bool) -> tuple[np.ndarray, list[Used]]:
    """Rows on one or two axes, with NaN where a gap leaves no place for one, and what each axis shows."""
    columns = [column for column in rows.used for _ in range(column.width)]
    columns = [column._replace(title=name) for column, name in zip(columns, rows.axes, strict=True)]
    if metric == "haversine":
        latitude, longitude = points.T
        known = longitude[~np.isnan(longitude)]
        if len(known) and np.ptp(known % 360) < np.ptp(known) / 2:  # the rows lie across longitude 180
            longitude = longitude % 360
        return np.column_stack([longitude, latitude]), columns[::-1]
    if len(columns) <= 2:
        return np.column_stack(list(map(_along_axis, points.T, columns))), columns
    if metric == "cosine":
        points = points / np.sqrt(np.nansum(points**2, axis=1, keepdims=True)).clip(min=np.finfo(float).tiny)
    is_category = np.array([column.kind == "category" for column in columns])
    scaled |= any(column.kind in ("category", "time") for column in columns)
    numbers = np.ma.masked_invalid(points[:, ~is_category])
    numbers -= numbers.mean(axis=0)
    if numbers.count():
        numbers /= numbers.std(axis=0) if scaled else np.abs(numbers).max()
    places = _principal_components(np.hstack([numbers.filled(0), *map(_one_hot, points.T[is_category])]))
    return places, [Used(f"{rank} principal component of {len(columns)} columns") for rank in ("first", "second")]


def _along_axis(values: np.ndarray, column: Used) -> np.ndarray:
    if column.kind in ("category", "flag"):  # spread out, or the rows would hide each other
        return values + np.random.default_rng(list(column.title.encode())).uniform(-0.25, 0.25, len(values))
    return values / MICROSECONDS_A_DAY if column.kind == "time" else values


def _name_axis(axis: "Axis", column: Used) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axis.set_label_text(_drawable(column.title))
    if column.kind == "time":
        first, last = np.clip(axis.get_view_interval(), -719_162, 2_932_896)  # the days of the years 1 to 9999
        axis.set_view_interval(first, last, ignore=True)
        axis.set_major_locator(locator := AutoDateLocator())
        axis.set_major_formatter(ConciseDateFormatter(locator))
    elif column.kind in ("category", "flag"):
        names = ["false", "true"] if column.kind == "flag" else column.texts.dictionary.to_pylist()
        ticks = range(0, len(names), 1 + len(names) // MOST_CATEGORIES)
        turn = 90 * (axis is axis.axes.xaxis and len(names) > 6)
        axis.set_ticks(ticks, [_drawable(names[tick][:LONGEST_NAME]) for tick in ticks], rotation=turn)


def _one_hot(codes: np.ndarray) -> np.ndarray:
    found, counts = np.unique(codes, return_counts=True)
    flags = codes[:, None] == found[np.argsort(-counts)[:MOST_CATEGORIES]]
    return flags - flags.mean(axis=0)


def _principal_components(points: np.ndarray) -> np.ndarray:
    directions = np.random.default_rng(0).normal(size=(points.shape[1], 8))
    for _ in range(8):  # subspace iteration: a full decomposition of wide rows would take longer than clustering them
        directions = np.linalg.qr(points.T @ (points @ directions)).Q
    narrow = points @ directions
    return narrow @ np.linalg.eigh(narrow.T @ narrow).eigenvectors[:, [-1, -2]]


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
