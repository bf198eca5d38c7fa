"""The engine as a scikit-learn estimator."""

import inspect
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from peakline_engine.encoding.schema import Table
from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.model.assign import Assigner
from peakline_engine.model.fitted import Model
from peakline_engine.model.result import Assignment
from peakline_engine.pipeline import describe, fit, recut
from peakline_engine.prepare.axes import longitude_first, names_axes
from peakline_engine.runtime.cores import granted_cores
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

# An option that only some methods have is None until it is given, so that the others can refuse it.
_OPTIONS = {
    name: field.default if name == "method" or name in Method.model_fields else None
    for name, field in option_fields().items()
}
_PARAMETERS = _OPTIONS | {"n_threads": None, "dask_client": None}
_TABLE = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}  # the engine names bad cells


def _needs_arrow(table: Any) -> bool:
    if hasattr(table, "iloc"):
        return table.ndim == 2 and any(dtype.kind not in "biuf" for dtype in table.dtypes)
    return hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")


class Peakline(ClusterMixin, BaseEstimator):
    """Clustering that needs no cluster count or radius, in this process.

    It takes the same keyword options as the client, `n_threads` (None or -1 for every granted core, -2 for all but
    one), and `dask_client`, a `distributed.Client` on whose cluster the neighbours are then searched.

    Under haversine, a data frame's column names say which is the latitude. An array has it first, but in `predict`
    and `assign` follows the columns of `fit`, as `cluster_centers_` does.

    Attributes
    ----------
    labels_ : a cluster for every row, 0 having the most members, or -1 for noise.
    confidence_ : from 0 to 1, how sure each row's label is.
    cluster_centers_ : one input row for each cluster.
    stability_ : from 0 to 1, how much of each cluster would survive another sample.
    cluster_ids_ : each cluster's id, which lasts from a `previous` fit. Without one, it is the label.
    changes_ : the ids that were born, died, split or merged since `previous`, or None without it.
    n_clusters_ : how many clusters there are.
    result_ : the whole `Clustering`: labels for noise too, representatives, linkage, radii and what was chosen.
    """

    n_threads: int | None
    dask_client: Any
    cluster_ids_: np.ndarray
    stability_: Any
    _next_id: int

    def __init__(self, **parameters: Any) -> None:
        if unknown := parameters.keys() - _PARAMETERS.keys():
            raise TypeError(f"Peakline has no parameter {min(unknown)}")
        self.__dict__.update(_PARAMETERS | parameters)

    # scikit-learn and editors read the parameters from the signature.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        + [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=v) for name, v in _PARAMETERS.items()]
    )

    def fit(self, X: Any, y: None = None, sample_weight: Any = None, previous: "Peakline | None" = None) -> Self:
        """A weight of 3 equals three copies of a row. A row of weight 0 is labelled, but not fitted.

        With a `previous` fitted estimator, what is borderline goes as it went there, and clusters keep their ids.
        """
        method = parse_options({name: getattr(self, name) for name in _OPTIONS})
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        runner, earlier = self._runner(), previous and previous._as_previous(X)
        if self.dask_client is not None:
            from peakline_engine.runtime.dask_remote import DaskRemote

            runner.remote = DaskRemote(self.dask_client)
        # `predict` needs the rows, which the caller may change meanwhile.
        table = self._table(X, copy=True)
        self._swapped = method.metric == "haversine" and longitude_first(getattr(self, "feature_names_in_", ()))
        model = fit(self._for_engine(table), method, runner, weights, earlier and earlier._model)
        return self._keep(model, runner, earlier)

    def recut(self, **options: Any) -> Self:
        """A fitted copy with another `level`, `n_clusters`, `resolution`, `min_cluster_size` or `noise_sensitivity`.

        It is cut from this fit's hierarchy, without another search.
        """
        check_is_fitted(self)
        runner = self._runner()
        model = recut(self._model, options, runner)
        before = self._model.method.options()
        changed = {name: value for name, value in model.method.options().items() if value != before[name]}
        return copy(self).set_params(dask_client=self.dask_client, **changed)._keep(model, runner)

    def score(self, X: Any, y: None = None) -> float:
        """From 0 to 1, without labels: how surely the rows fall into clusters that are stable and part them.

        A row scores its confidence, times its cluster's stability, times the share of the rows in other clusters.
        """
        labels, noise, confidence = self.assign(X)
        elsewhere = 1 - np.bincount(labels[~noise], minlength=self.n_clusters_) / len(labels)
        return float(confidence[~noise] @ (self.stability_ * elsewhere)[labels[~noise]] / len(labels))

    def _as_previous(self, X: Any) -> Self:
        """A copy, since an estimator may be its own `previous`."""
        check_is_fitted(self)
        if self._model.method.metric != "haversine":  # there, the names may come in either order
            validate_data(self, X, reset=False, skip_check_array=True)
        return copy(self)

    def _keep(self, model: Model, runner: Runner, earlier: "Peakline | None" = None) -> Self:
        self._model = model
        self._assigners: list[Assigner] = []  # made on first use, which must not change any attribute
        result = describe(model, runner)
        ids, changes = np.arange(len(result.sizes)), None
        self._next_id = len(ids)
        if earlier and model.succession:
            ids, self._next_id = model.succession.ids(earlier.cluster_ids_, earlier._next_id)
            changes = model.succession.changes(earlier.cluster_ids_, ids)
        assert result.per_column
        centres, columns = result.per_column.as_given(result.centres), result.per_column
        if self._swapped:
            centres, columns = centres[:, ::-1].copy(), columns.reversed()
        self.result_ = replace(result, centres=centres, per_column=columns, cluster_ids=ids, changes=changes)
        self.cluster_ids_, self.changes_, self.stability_ = ids, changes, result.stability
        self.labels_ = np.where(self.result_.noise, -1, self.result_.labels)
        self.confidence_ = self.result_.confidence
        self.cluster_centers_ = self.result_.centres
        self.n_clusters_ = len(self.result_.centres)
        return self

    def assign(self, X: Any) -> Assignment:
        """Each row's nearest cluster, whether it is noise, and the confidence. A fitted row gets its fitted answer."""
        check_is_fitted(self)
        names = list(getattr(X, "column_names", getattr(X, "columns", ())))
        if self._model.method.metric == "haversine" and longitude_first(names) != self._swapped and names_axes(names):
            X = X[names[::-1]] if hasattr(X, "iloc") else X.select(names[::-1])
        table, runner = self._for_engine(self._table(X, reset=False)), self._runner()
        if not self._assigners:
            self._assigners.append(Assigner(self._model, runner))
        return self._assigners[0].assign(table, runner)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's cluster, or -1 for noise."""
        labels, noise, _ = self.assign(X)
        return np.where(noise, -1, labels)

    def _table(self, X: Any, *, reset: bool = True, copy: bool = False) -> Table:
        if hasattr(X, "to_frame") and np.ndim(
            next((cell for cell in X if cell is not None and cell is not np.nan), 0)
        ):  # a column of vectors
            X = X.to_frame()
        if _needs_arrow(X):
            from peakline_engine.encoding.arrow import from_frame

            return from_frame(validate_data(self, X, reset=reset, skip_check_array=True))
        if str(getattr(X, "dtype", "")).endswith("bfloat16"):
            X = X.float() if hasattr(X, "float") else X.astype(np.float32)
        if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
            raise InvalidInput("NOT_A_TABLE", f"the array holds {X.dtype}: pass times as a column of a data frame")
        if np.ma.is_masked(X):
            X = X.astype(np.float64).filled(np.nan)
        rows = validate_data(self, X, reset=reset, copy=copy, **_TABLE)
        return Table.of_numbers(rows, list(getattr(self, "feature_names_in_", ())))

    def _for_engine(self, table: Table) -> Table:
        """With the latitude first."""
        return table.reversed() if self._swapped else table

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self, "missing", None) != "refuse"
        return tags

    def _runner(self) -> Runner:
        threads = 0 if self.n_threads is None else self.n_threads
        if not isinstance(threads, Integral):
            raise InvalidInput("INVALID_OPTION", f"n_threads should be a whole number or None, not {threads!r}")
        return Runner(max(granted_cores() + 1 + threads, 1) if threads < 0 else threads)

    def __sklearn_clone__(self) -> Self:
        """A Dask client cannot be copied, so clones share it."""
        without_client = copy(self).set_params(dask_client=None)
        return BaseEstimator.__sklearn_clone__(without_client).set_params(dask_client=self.dask_client)

    def __getstate__(self) -> dict[str, Any]:
        """Nor can it be pickled. The index is left out too, being quick to make again."""
        state = super().__getstate__() | {"dask_client": None}
        return state | {"_assigners": []} if "_assigners" in state else state
