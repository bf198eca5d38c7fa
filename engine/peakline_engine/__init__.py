"""Peakline's engine: arrays in, arrays out."""

from typing import TYPE_CHECKING, Any

from peakline_engine.errors import Cancelled, InvalidInput
from peakline_engine.memory import estimate_memory
from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.pipeline import cluster
from peakline_engine.result import Clustering
from peakline_engine.rows.checks import check_rows
from peakline_engine.runner import Runner, granted_cores
from peakline_engine.warm import warm_up

if TYPE_CHECKING:
    from peakline_engine.estimator import Peakline

__all__ = [
    "Cancelled",
    "Clustering",
    "InvalidInput",
    "Method",
    "Peakline",
    "Runner",
    "check_rows",
    "cluster",
    "estimate_memory",
    "granted_cores",
    "option_fields",
    "parse_options",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the service and its workers can save.
    if name == "Peakline":
        from peakline_engine.estimator import Peakline

        return Peakline
    raise AttributeError(name)
