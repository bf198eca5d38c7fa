"""Points as a view of the caller's rows, so that wide rows are never copied whole."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel, summing_kernel
from peakline_engine.runtime.runner import Runner

EARTH_RADIUS_METRES = 6_371_008.8
MOST_FIELDS = 100  # a table with more, a vector counting as one, is taken as pixels or an embedding

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # a space's source, rows, factors and stretch


@dataclass(frozen=True)
class Space:
    """Point `i` is `source[rows[i]] * factors[i] * stretch`."""

    source: np.ndarray  # float32 or float64, C order, read-only
    rows: np.ndarray  # int64
    factors: np.ndarray  # float64: brings each point to length 1 under cosine
    stretch: np.ndarray  # float64: scales the columns, and brings usual distances near 1
    metric: str
    unit: float = 1.0  # a distance of 1 here, in the units of the scaled columns

    @classmethod
    def of(cls, points: np.ndarray, metric: str, runner: Runner) -> Self:
        """Every checked row, unscaled. On the sphere, chords rank neighbours as arcs do."""
        source = read_only(_on_sphere(points) if metric == "haversine" else points)
        factors = np.ones(len(source))
        if metric == "cosine":
            runner.blocks(_inverse_lengths, len(source), source, factors)
        return cls(source, np.arange(len(source)), factors, np.ones(source.shape[1]), metric)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled space carries only its own rows."""
        return _restored, (self.source[self.rows], self.factors, self.stretch, self.metric, self.unit)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> int:
        return len(self.stretch)

    @property
    def arrays(self) -> Arrays:
        """The form that kernels take."""
        return self.source, self.rows, self.factors, self.stretch

    def subset(self, points: np.ndarray | slice) -> Self:
        return type(self)(self.source, self.rows[points], self.factors[points], self.stretch, self.metric, self.unit)

    def holding(self, coordinates: np.ndarray) -> Self:
        """A space with the same units whose points are these coordinates."""
        count = len(coordinates)
        source, stretch = read_only(coordinates), np.ones(self.columns)
        return type(self)(source, np.arange(count), np.ones(count), stretch, self.metric, self.unit)

    def take(self, points: np.ndarray | slice, out: np.ndarray | None = None) -> np.ndarray:
        """Coordinates as float64."""
        part = self.subset(points)
        coordinates = np.empty((len(part), self.columns)) if out is None else out
        _gather(part.arrays, np.zeros(self.columns), np.inf, coordinates)
        return coordinates

    def centred(self, points: np.ndarray | slice, centre: np.ndarray) -> np.ndarray:
        """Offsets from `centre` as float32, clipped so that their products stay finite."""
        part = self.subset(points)
        offsets = np.empty((len(part), self.columns), np.float32)
        _gather(part.arrays, centre, 1e15, offsets)
        return offsets

    def measure(self, distances: np.ndarray) -> np.ndarray:
        """Distances as the caller's metric gives them."""
        lengths = np.asarray(distances, np.float64) * self.unit
        if self.metric == "haversine":
            return 2 * EARTH_RADIUS_METRES * np.arcsin(np.minimum(lengths / 2, 1))
        return lengths**2 / 2 if self.metric == "cosine" else lengths

    def length(self, measured: float) -> float:
        """The inverse of `measure`."""
        if self.metric == "haversine":
            return 2 * np.sin(min(measured / (2 * EARTH_RADIUS_METRES), np.pi / 2))
        return (np.sqrt(2 * measured) if self.metric == "cosine" else measured) / self.unit


def read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles again for each layout and for writable arrays, so every source gets the same ones."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view


@inlined
def locate(space: Arrays, point: int, place: np.ndarray) -> None:
    """Write the point's coordinates into `place`."""
    row, factor = np.uint64(space[1][point]), space[2][point]
    for column in range(len(place)):
        place[column] = offset_from(space[0][row, column], factor, space[3][column], 0.0)


@inlined
def squared_distance(space: Arrays, point: int, place: np.ndarray) -> float:
    """From a point to coordinates. In a `summing_kernel` it runs in SIMD steps."""
    row, factor, total = np.uint64(space[1][point]), space[2][point], 0.0
    for column in range(len(place)):
        gap = offset_from(space[0][row, column], factor, space[3][column], place[column])
        total += gap * gap
    return total


@kernel
def offset_from(value: float, factor: float, stretch: float, origin: float) -> float:
    """A source value's coordinate, less `origin`.

    It is compiled apart from the sums that use it, whose reordering would lose small gaps between large values.
    """
    return value * factor * stretch - origin


def _restored(source: np.ndarray, factors: np.ndarray, stretch: np.ndarray, metric: str, unit: float) -> Space:
    return Space(read_only(source), np.arange(len(source)), factors.copy(), stretch.copy(), metric, unit)


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees.T, dtype=np.float64)
    ring = np.cos(latitude)
    points = np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
    # Rounding to under a micrometre makes one point of a pole, and of longitudes 180 and -180.
    points += 256.0
    points -= 256.0
    return points


@summing_kernel
def _inverse_lengths(start: int, stop: int, source: np.ndarray, factors: np.ndarray) -> None:
    for row in range(start, stop):
        values = source[row]
        for shift in (1.0, 2.0**-600, 2.0**600):  # the others are for squares that overflow or vanish
            total = 0.0
            for column in range(len(values)):
                square = offset_from(values[column], 1.0, shift, 0.0) ** 2
                total += square if square == square else 0.0
            if 1e-290 < total < np.inf:
                break
        factors[row] = min(shift / np.sqrt(total), 1e308)


@kernel
def _gather(space: Arrays, centre: np.ndarray, limit: float, out: np.ndarray) -> None:
    source, rows, factors, stretch = space
    for i in range(len(rows)):
        row, factor = rows[i], factors[i]
        for column in range(len(stretch)):
            value = offset_from(source[row, column], factor, stretch[column], centre[column])
            value = value if value < limit else limit
            out[i, column] = value if value > -limit else -limit
