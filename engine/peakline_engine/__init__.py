"""Peakline's engine: arrays in, arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peakline_engine.encoding.encoder import expanded_columns
from peakline_engine.encoding.fitting import check_table
from peakline_engine.encoding.schema import Schema, Table
from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.methods.memory import estimate_memory
from peakline_engine.model.assign import Assigner
from peakline_engine.model.columns import PerColumn
from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Assignment, Change, Clustering, Succession
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS
from peakline_engine.pipeline import RECUT_OPTIONS, cluster, describe, fit, recut
from peakline_engine.prepare.checks import check_rows, check_weights
from peakline_engine.runtime.cores import granted_cores, one_blas_thread
from peakline_engine.runtime.errors import Cancelled, InvalidInput
from peakline_engine.runtime.runner import Remote, Runner, block_ranges
from peakline_engine.warming import warm_up

if TYPE_CHECKING:
    from peakline_engine.encoding.ipc import from_ipc as from_ipc
    from peakline_engine.estimator import Peakline
    from peakline_engine.runtime.dask_remote import DaskRemote as DaskRemote
    from peakline_engine.runtime.dask_remote import worker_threads as worker_threads

# Imported on first use: scikit-learn and Arrow take time that the service can save, and Dask may not be installed.
_LAZY = {
    "Peakline": "estimator",
    "from_ipc": "encoding.ipc",
    "DaskRemote": "runtime.dask_remote",
    "worker_threads": "runtime.dask_remote",
}

__all__ = [
    "MOST_TREE_COLUMNS",
    "RECUT_OPTIONS",
    "Assigner",
    "Assignment",
    "Cancelled",
    "Change",
    "Clustering",
    "InvalidInput",
    "Method",
    "Model",
    "Peakline",
    "PerColumn",
    "Remote",
    "Runner",
    "Schema",
    "Succession",
    "Table",
    "block_ranges",
    "check_rows",
    "check_table",
    "check_weights",
    "cluster",
    "describe",
    "estimate_memory",
    "expanded_columns",
    "fit",
    "granted_cores",
    "one_blas_thread",
    "option_fields",
    "parse_options",
    "recut",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
