"""The engine as a scikit-learn estimator."""

import inspect
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from peakline_engine.assign import Assigner
from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.pipeline import describe, fit
from peakline_engine.result import Assignment
from peakline_engine.runner import Runner

# An option that only some methods have is None until it is given, so that the others can refuse it.
_OPTIONS = {
    name: field.default if name == "method" or name in Method.model_fields else None
    for name, field in option_fields().items()
}
_PARAMETERS = _OPTIONS | {"n_threads": None, "dask_client": None}
_TABLE = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}  # the engine names bad cells


class Peakline(ClusterMixin, BaseEstimator):
    """Clustering that needs no cluster count or radius, in this process.

    It takes the same keyword options as the client, `n_threads` (by default, every granted core), and `dask_client`,
    a `distributed.Client` on whose cluster the neighbours are then searched.

    Attributes
    ----------
    labels_ : a cluster for every row, 0 being the largest, or -1 for noise.
    confidence_ : from 0 to 1, how sure each row's label is.
    cluster_centers_ : one input row for each cluster.
    n_clusters_ : how many clusters there are.
    result_ : the whole `Clustering`: labels for noise too, representatives, linkage, radii and what was chosen.
    """

    n_threads: int | None
    dask_client: Any

    def __init__(self, **parameters: Any) -> None:
        if unknown := parameters.keys() - _PARAMETERS.keys():
            raise TypeError(f"Peakline has no parameter {min(unknown)}")
        self.__dict__.update(_PARAMETERS | parameters)

    # scikit-learn and editors read the parameters from the signature.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        + [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=v) for name, v in _PARAMETERS.items()]
    )

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """A weight of 3 equals three copies of a row. A row of weight 0 is labelled, but not fitted."""
        method = parse_options({name: getattr(self, name) for name in _OPTIONS})
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        runner = Runner(self.n_threads)
        if self.dask_client is not None:
            from peakline_engine.dask_remote import DaskRemote

            runner.remote = DaskRemote(self.dask_client)
        # `predict` needs the rows, which the caller may change meanwhile.
        self._model = fit(validate_data(self, X, copy=True, **_TABLE), method, runner, weights)
        self._assigners: list[Assigner] = []  # made on first use, which must not change any attribute
        self.result_ = describe(self._model, runner)
        self.labels_ = np.where(self.result_.noise, -1, self.result_.labels)
        self.confidence_ = self.result_.confidence
        self.cluster_centers_ = self.result_.centres
        self.n_clusters_ = len(self.result_.centres)
        return self

    def assign(self, X: Any) -> Assignment:
        """Each row's nearest cluster, whether it is noise, and the confidence. A fitted row gets its fitted answer."""
        check_is_fitted(self)
        rows, runner = validate_data(self, X, reset=False, **_TABLE), Runner(self.n_threads)
        if not self._assigners:
            self._assigners.append(Assigner(self._model, runner))
        return self._assigners[0].assign(rows, runner)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's cluster, or -1 for noise."""
        labels, noise, _ = self.assign(X)
        return np.where(noise, -1, labels)

    def __sklearn_clone__(self) -> Self:
        """A Dask client cannot be copied, so clones share it."""
        return type(self)(**self.get_params())

    def __getstate__(self) -> dict[str, Any]:
        """Nor can it be pickled. The index is left out too, being quick to make again."""
        state = super().__getstate__() | {"dask_client": None}
        return state | {"_assigners": []} if "_assigners" in state else state
