"""Peakline's engine: arrays in, arrays out."""

from typing import TYPE_CHECKING, Any

from peakline_engine.assign import Assigner
from peakline_engine.errors import Cancelled, InvalidInput
from peakline_engine.memory import estimate_memory
from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.model import Model
from peakline_engine.pipeline import cluster, describe, fit, recut
from peakline_engine.result import Assignment, Clustering
from peakline_engine.rows.checks import check_rows, check_weights
from peakline_engine.runner import Runner, granted_cores
from peakline_engine.warm import warm_up

if TYPE_CHECKING:
    from peakline_engine.estimator import Peakline

__all__ = [
    "Assigner",
    "Assignment",
    "Cancelled",
    "Clustering",
    "InvalidInput",
    "Method",
    "Model",
    "Peakline",
    "Runner",
    "check_rows",
    "check_weights",
    "cluster",
    "describe",
    "estimate_memory",
    "fit",
    "granted_cores",
    "option_fields",
    "parse_options",
    "recut",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the service and its workers can save.
    if name == "Peakline":
        from peakline_engine.estimator import Peakline

        return Peakline
    raise AttributeError(name)
