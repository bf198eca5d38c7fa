"""The engine as a scikit-learn estimator."""

import inspect
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from peakline_engine.methods import option_fields, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.pipeline import cluster
from peakline_engine.runner import Runner

# An option that only some methods have is None until it is given, so that the others can refuse it.
_OPTIONS = {
    name: field.default if name == "method" or name in Method.model_fields else None
    for name, field in option_fields().items()
}
_PARAMETERS = _OPTIONS | {"n_threads": None}


class Peakline(ClusterMixin, BaseEstimator):
    """Clustering that needs no cluster count or radius, in this process.

    It takes the same keyword options as the client, and `n_threads` (by default, every granted core).

    Attributes
    ----------
    labels_ : a cluster for every row, 0 being the largest, or -1 for noise.
    cluster_centers_ : one input row for each cluster.
    n_clusters_ : how many clusters there are.
    result_ : the whole `Clustering`, in which noise has labels too.
    """

    n_threads: int | None

    def __init__(self, **parameters: Any) -> None:
        if unknown := parameters.keys() - _PARAMETERS.keys():
            raise TypeError(f"Peakline has no parameter {min(unknown)}")
        self.__dict__.update(_PARAMETERS | parameters)

    # scikit-learn and editors read the parameters from the signature.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        + [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=v) for name, v in _PARAMETERS.items()]
    )

    def fit(self, X: Any, y: None = None) -> Self:
        method = parse_options({name: getattr(self, name) for name in _OPTIONS})
        points = validate_data(self, X, dtype=[np.float64, np.float32], order="C", ensure_all_finite=False)
        self.result_ = cluster(points, method, Runner(self.n_threads))
        self.labels_ = np.where(self.result_.noise, -1, self.result_.labels)
        self.cluster_centers_ = self.result_.centres
        self.n_clusters_ = len(self.result_.centres)
        return self
