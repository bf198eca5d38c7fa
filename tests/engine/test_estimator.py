import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.metrics import adjusted_rand_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from peakline_engine import InvalidInput, Peakline
from tests.shapes import BLOB_LABELS, BLOBS, blobs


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
        ({"n_threads": 1.5}, "n_threads should be a whole number"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Peakline(**options).fit(BLOBS)


def test_unknown_parameter_is_refused():
    with pytest.raises(TypeError, match="eps"):
        Peakline(eps=1)


@pytest.mark.parametrize("threads", [-1, -2, -1000])
def test_negative_threads_count_back_from_all_cores(threads):
    points = blobs([[0, 0], [20, 0]], 5000)  # enough for several blocks
    np.testing.assert_array_equal(
        Peakline(n_threads=threads).fit(points).predict(points), Peakline().fit_predict(points)
    )


def test_a_grid_search_routes_sample_weight():
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            make_pipeline(Peakline().set_fit_request(sample_weight=True)),
            {"peakline__resolution": [1, 2]},
            scoring=make_scorer(adjusted_rand_score),
            cv=KFold(2, shuffle=True, random_state=0),
            error_score="raise",
        ).fit(BLOBS, BLOB_LABELS, sample_weight=BLOB_LABELS + 1)
    assert search.best_estimator_[-1].result_.weights.tolist() == [900, 600, 300]


@pytest.mark.parametrize("names", [("lon", "lat"), ("pickupLng", "pickupLat"), ("Longitude", "north")])
def test_column_names_say_which_is_the_latitude(names):
    places = blobs([[60, 10], [35, 139]], [300, 200], 0.1)
    expected, frame = Peakline(metric="haversine").fit(places), pd.DataFrame(places[:, ::-1], columns=names)
    fitted = Peakline(metric="haversine").fit(frame)
    np.testing.assert_array_equal(fitted.result_.radii, expected.result_.radii)
    np.testing.assert_array_equal(fitted.cluster_centers_, expected.cluster_centers_[:, ::-1])
    for table in (frame, frame.iloc[:, ::-1]):
        np.testing.assert_array_equal(fitted.predict(table), expected.labels_)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(fitted.predict(frame.to_numpy()), expected.labels_)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(expected.predict(frame), expected.labels_)
