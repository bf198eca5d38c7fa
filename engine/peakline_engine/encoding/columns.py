"""Decides how each column is treated under the Euclidean metric."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakline_engine.encoding.encoder import Encoder, Treatment
from peakline_engine.encoding.gaps import Donors
from peakline_engine.encoding.profiles import Profiles, profiles_of
from peakline_engine.encoding.scaling import MOST_COORDINATES, in_mixed_units, near_one, ranges, rescaled
from peakline_engine.encoding.schema import Kind, Schema, no_categories
from peakline_engine.encoding.weighing import borne_out, factor, widest_step
from peakline_engine.methods.base import Method
from peakline_engine.prepare.distinct import Distinct
from peakline_engine.prepare.space import MOST_FIELDS, Space, read_only
from peakline_engine.runtime.runner import Runner

SAMPLE_ROWS, _WIDE_SAMPLE_ROWS = 1024, 256
_FEWEST_ROWS = 16  # fewer show no units
_VECTOR_WORTH = 8  # the most columns that a vector counts for
_LEAST_BORNE_OUT = 0.05
_CATEGORIES_LEAD = 2  # with this much more evidence than the numbers, they make the groups
_STRAY_FLAGS = 1 / 8  # of the columns; so few are the dim pixels of an image
_SCORE_ROOM = 2  # a score's steps may be this much wider than a category's, and still not part the rows
_FARTHEST = 1e100  # that a wild cell may lie once it is scaled, so that its square stays finite
_FEWEST_IDS = 8
_SPARSE, _FULL = 0.2, 0.7  # a column's share of the cells that the fullest one has


class Treated(NamedTuple):
    encoder: Encoder
    space: Space  # of the expanded rows, which still have their gaps
    scale: str
    held_back: np.ndarray  # the expanded columns of categories and scores that must not part the rows by themselves


def treat_columns(schema: Schema, points: Distinct, method: Method, runner: Runner) -> Treated:
    space, scale = points.space, method.auto_scale if method.scale == "auto" else method.scale
    kinds = schema.kinds
    if (kinds[1:] == Kind.COMPONENT).all() and kinds[0] == Kind.VECTOR:
        kinds = np.full_like(kinds, Kind.NUMBER)  # a lone vector is an array
    fields = np.cumsum(kinds != Kind.COMPONENT) - 1
    narrow = bool(fields[-1] < MOST_FIELDS)
    sample = space.source[space.rows[: SAMPLE_ROWS if narrow else _WIDE_SAMPLE_ROWS]]
    adapts = scale == "auto" and narrow and len(sample) >= _FEWEST_ROWS and not method.states_distance()
    found, (low, half_ranges) = profiles_of(sample, narrow), ranges(space, runner)

    varying = half_ranges > 0
    flags = found.is_flag & (low == 0) & (half_ranges == 0.5) & (kinds == Kind.NUMBER)
    flags &= adapts and method.undoes_rounding()
    numbers = varying & ~flags & (kinds != Kind.CATEGORY)
    knees = found.knee * (numbers & (kinds == Kind.NUMBER) & adapts)
    unlike = method.scale == "auto" and scale != "minmax" and _are_unlike(kinds[numbers], fields[numbers])
    mixed = unlike or (scale == "auto" and _are_mixed(kinds, found, numbers, len(sample), method))
    if not mixed and 2 * np.count_nonzero(knees) < np.count_nonzero(numbers):
        knees[:] = 0
    if scale == "auto" or mixed:
        scale = "standard" if mixed or knees.any() else "none"
    if scale == "none" and 0 < np.count_nonzero(flags) < _STRAY_FLAGS * len(kinds) and _are_counts(sample[:, numbers]):
        numbers, flags = numbers | flags, np.zeros_like(flags)

    keys = {column: _keys(schema, column, points) for column in np.flatnonzero(kinds == Kind.CATEGORY).tolist()}
    encoder = replace(Encoder.unchanged(schema), knees=knees, keys=keys)
    if (expanded := encoder.expand(space.source, runner)) is not space.source:
        space = replace(space, source=read_only(expanded), stretch=np.ones(expanded.shape[1]))
        sample = expanded[space.rows[: len(sample)]]
        found, (low, half_ranges) = profiles_of(sample, narrow), ranges(space, runner)
    sources = encoder.sources
    coded = ((flags | (kinds == Kind.CATEGORY)) & varying)[sources]
    if not numbers.any():
        scale, coded = "none", np.zeros_like(coded)
    if scale == "none":
        space = near_one(space, sample[:, ~coded], low, half_ranges * ~coded)
    else:
        space = rescaled(space, points.weights, scale, found, runner)
    stretch, held_back = space.stretch, np.zeros_like(coded)
    in_vector = np.isin(kinds, (Kind.VECTOR, Kind.COMPONENT))[sources] if unlike else held_back
    if in_vector.any():
        stretch = np.where(in_vector, _vector_stretch(found.deviation, fields[sources]), stretch)
    presence = _presence(found.known, varying[sources])
    stretch, single = stretch * presence, numbers[sources] & ~in_vector & (adapts and scale == "standard")
    weighed = single & (np.count_nonzero(numbers & (kinds != Kind.COMPONENT)) > MOST_COORDINATES)
    scores = single & (found.step > 0) & method.undoes_rounding()
    scores &= np.count_nonzero(numbers[sources] & ~scores & (presence > 0)) > 1
    if (weighed | scores | coded).any():
        columns = _Columns(sources, fields[sources], numbers[sources], coded, weighed, scores)
        stretch, held_back = _weighed(sample, found, stretch, columns, runner)

    stretch = np.minimum(stretch, _FARTHEST / np.maximum(half_ranges, 1e-200))
    spreads = np.sqrt(np.bincount(sources, np.square(found.deviation * stretch * found.known), len(kinds)))
    treatments = np.where(numbers, Treatment.UNCHANGED if scale == "none" else Treatment.SCALED, Treatment.ONE_HOT)
    treatments[knees > 0] = Treatment.LOGARITHM
    treatments[~varying | (np.bincount(sources, stretch, len(kinds)) == 0)] = Treatment.IGNORED
    weights = spreads / spreads.sum() if spreads.any() else encoder.weights
    encoder = replace(encoder, treatments=treatments.astype(np.int8), weights=weights)
    return _without_ignored(
        Treated(encoder, replace(space, stretch=stretch), scale, held_back), coded | (presence == 0)
    )


def _are_unlike(kinds: np.ndarray, fields: np.ndarray) -> bool:
    """Times and vectors have other units than anything beside them."""
    return bool((kinds != Kind.NUMBER).any() and (kinds != Kind.TIME).any() and np.ptp(fields))


def _presence(known: np.ndarray, varying: np.ndarray) -> np.ndarray:
    """How much each column counts for the cells that it has. One that is mostly filled in would show the filling."""
    fullest = known.max(where=varying, initial=0)
    return ((known / fullest - _SPARSE) / (_FULL - _SPARSE)).clip(0, 1) if fullest else np.ones(len(known))


def _are_mixed(kinds: np.ndarray, found: Profiles, numbers: np.ndarray, rows: int, method: Method) -> bool:
    if (kinds[numbers] != Kind.NUMBER).any():  # only times, or one vector
        return False
    shown = numbers & (found.extent > 0)
    return rows >= _FEWEST_ROWS and in_mixed_units(
        found.extent[shown], found.clumpiness[shown], likely_coordinates=method.states_distance()
    )


def _are_counts(sample: np.ndarray) -> bool:
    return not (sample % 1 > 0).any() and not (np.abs(sample) > 255).any()


def _keys(schema: Schema, column: int, points: Distinct) -> np.ndarray:
    cells = points.space.source[points.space.rows, column]
    known = ~np.isnan(cells)
    keys, place = np.unique(cells[known], return_inverse=True)
    rows = np.bincount(place, np.maximum(points.weights[known], 1))
    if (once := np.count_nonzero(rows < 2)) >= _FEWEST_IDS and once > rows.sum() / 2:
        raise no_categories(schema.title(column), f"has {once:,} texts that occur only once")
    return keys


def _vector_stretch(deviations: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """One factor for all of a vector, which keeps its shape."""
    worth = np.minimum(np.bincount(fields), _VECTOR_WORTH)
    return np.sqrt(worth / np.bincount(fields, deviations**2).clip(1e-290))[fields]


class _Columns(NamedTuple):
    """Each has a value for every expanded column."""

    sources: np.ndarray
    fields: np.ndarray
    numbers: np.ndarray
    coded: np.ndarray  # categories and flags
    weighed: np.ndarray  # the numbers that count by how far they are borne out
    scores: np.ndarray  # the numbers with a few steps


def _weighed(
    sample: np.ndarray, found: Profiles, stretch: np.ndarray, columns: _Columns, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """The stretch with each column's weight, and the columns that are held back."""
    sources, fields, numbers, coded, weighed, scores = columns
    spread = float(np.linalg.norm((found.deviation * stretch)[numbers])) or 1.0
    full_step = spread * np.sqrt(2 / min(int(numbers.sum()), MOST_FIELDS))
    stretch, filled = np.where(coded, full_step, stretch), sample.astype(np.float64)
    filled[(sample < found.low) | (sample > found.high)] = np.nan
    known = ~np.isnan(filled)
    Donors(filled, stretch, sources).fill(filled, runner)
    starts = np.flatnonzero(np.diff(fields, prepend=-1, append=-1))
    shares = borne_out(filled * stretch, known, starts)
    share = shares.repeat(np.diff(starts))
    # A column that holds groups by itself needs no other to bear it out.
    stretch = stretch * np.where(weighed, factor(np.maximum(share, found.clumpiness)), 1)
    if scores.any():
        measured = numbers & ~scores
        widest = _SCORE_ROOM * widest_step(filled[:, measured] * stretch[measured], runner) or np.inf
        stretch[scores] = np.minimum(stretch[scores], widest / found.step[scores].clip(1e-200))
    if not coded.any():
        return stretch, scores
    if shares @ coded[starts[:-1]] > np.count_nonzero(numbers) + _CATEGORIES_LEAD:
        return np.where(coded, full_step * factor(share), stretch), scores
    step = widest_step(filled[:, numbers] * stretch[numbers], runner) or full_step
    return np.where(coded, step * factor(share) * (share >= _LEAST_BORNE_OUT), stretch), scores | coded


def _without_ignored(treated: Treated, dispensable: np.ndarray) -> Treated:
    """Rows that differ only in an ignored column must become one point."""
    encoder, space, scale, held_back = treated
    if (kept := ~dispensable | (space.stretch > 0)).all():
        return treated
    keys = {**encoder.keys, **dict.fromkeys(encoder.sources[~kept].tolist(), np.empty(0))}
    source = read_only(space.source.compress(kept, axis=1).astype(np.float64, copy=False))
    space = replace(space, source=source, stretch=space.stretch[kept])
    return Treated(replace(encoder, keys=keys), space, scale, held_back[kept])
