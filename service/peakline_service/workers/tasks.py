"""Everything that a worker can be asked to compute. A task is pickled, and its open files go with it."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

import numpy as np

from peakline_engine import Assigner, Assignment, Clustering, Method, Model, Runner, Table, describe, fit, recut
from peakline_service.workers.dask_link import DaskEndpoint, DaskLink
from peakline_service.workers.shared_memory import Shared, SharedMemory
from peakline_service.workers.spool import RowShape, SpooledRows

Answer = TypeVar("Answer", covariant=True)

KEEP_MAPPED_SECONDS = 1.0
"""Mapping a model's pages takes longer than most assigns, so a worker keeps them; but briefly, as jobs get deleted."""

_mapped_assigners: dict[UUID, Assigner] = {}
_dask = DaskLink()  # a process keeps its connection from one task to the next


class Task(Protocol[Answer]):
    def run(self, runner: Runner) -> Answer: ...


class Fitted(NamedTuple):
    clustering: Clustering
    model: Model | None  # without its input rows, which the server has


class Previous(NamedTuple):
    """A stored model for a fit to follow."""

    memory: SharedMemory
    model: Shared[Model]
    shape: RowShape  # of its rows


@dataclass(frozen=True)
class Fit:
    rows: SpooledRows
    weights: np.ndarray | None
    method: Method
    wants_model: bool
    dask: DaskEndpoint | None
    previous: Previous | None = None

    def run(self, runner: Runner) -> Fitted:
        runner.remote = _dask.remote(self.dask)
        earlier = self.previous.memory.get(self.previous.model) if self.previous else None
        model = fit(self.rows.table(), self.method, runner, self.weights, earlier)
        bare = replace(model, points=model.points._replace(input=np.empty(0))) if self.wants_model else None
        return Fitted(describe(model, runner), bare)


@dataclass(frozen=True)
class Recut:
    memory: SharedMemory
    model: Shared[Model]
    options: Mapping[str, Any]

    def run(self, runner: Runner) -> Clustering:
        return describe(recut(self.memory.get(self.model), self.options, runner), runner)


@dataclass(frozen=True)
class BuildAssigner:
    """Of the model as it is or, with a `level`, of its recut. It is left in the model's memory."""

    memory: SharedMemory
    model: Shared[Model]
    level: int | None

    def run(self, runner: Runner) -> Shared[Assigner]:
        model = self.memory.get(self.model)
        if self.level is not None:
            model = recut(model, {"level": self.level}, runner)
        return self.memory.put(Assigner(model, runner))


@dataclass(frozen=True)
class Assign:
    memory: SharedMemory
    assigner: Shared[Assigner]
    table: Table
    first_row: int

    def run(self, runner: Runner) -> Assignment:
        if not (assigner := _mapped_assigners.get(id := self.assigner.id)):
            assigner = _mapped_assigners[id] = self.memory.get(self.assigner)
            threading.Timer(KEEP_MAPPED_SECONDS, _mapped_assigners.pop, [id]).start()
        return assigner.assign(self.table, runner, self.first_row)
