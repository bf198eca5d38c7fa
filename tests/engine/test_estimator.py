import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from peakline_engine import InvalidInput, Peakline
from tests.shapes import BLOBS


@parametrize_with_checks([Peakline()])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check is skipped
    check(estimator)


def test_noise_is_minus_one_but_keeps_a_label_in_the_result():
    fitted = Peakline().fit(np.vstack([BLOBS, [[500, 500]]]))
    assert fitted.labels_[-1] == -1
    assert fitted.result_.labels.min() == 0
    assert fitted.n_clusters_ == len(fitted.cluster_centers_) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 0}, "n_clusters should be greater than or equal to 1"),
        ({"n_clusters": 901}, "only 900 distinct rows"),
        ({"metric": "manhattan"}, "'euclidean', 'cosine' or 'haversine'"),
        ({"method": "kmeans"}, "method must be one of auto"),
        ({"metric": "cosine", "scale": "standard"}, "leave scale out"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Peakline(**options).fit(BLOBS)


def test_unknown_parameter_is_refused():
    with pytest.raises(TypeError, match="eps"):
        Peakline(eps=1)
