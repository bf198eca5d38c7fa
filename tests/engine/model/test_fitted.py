"""A model holds all that is needed to use it later."""

import numpy as np
import pytest

from peakline_engine import Assigner, Model, Runner, Table, cluster, describe, fit, parse_options, recut
from peakline_engine.methods import METHODS
from tests.shapes import BLOB_LABELS, BLOBS, same_partition


def fitted(rows=BLOBS, weights=None, **options):
    return fit(rows, parse_options(options), Runner(), weights)


@pytest.mark.parametrize("method", METHODS)
def test_every_option_is_kept(method):
    chosen = parse_options({"method": method, "n_clusters": 3})
    assert chosen.options().keys() == {"method", *METHODS[method].model_fields}
    assert chosen.options()["noise_sensitivity"] == 1
    assert parse_options(chosen.options()).options() == chosen.options()


def test_a_current_model_is_recut_without_a_search():
    model, runner = fitted(), Runner()
    recut(Model.from_arrays(model.to_arrays(), model.method, model.chosen), {"n_clusters": 2}, runner)
    assert list(runner.seconds) == ["cluster"]


@pytest.mark.parametrize("version", [{}, {"rules.version": np.array([1000])}], ids=["unstated", "later"])
def test_a_model_of_other_rules_keeps_its_answers_and_is_fitted_again_for_a_recut(version):
    rows, weights = np.vstack([BLOBS, BLOBS[:50], [[3, 3]]]), np.r_[BLOB_LABELS + 1, np.ones(50), 0]
    model = fitted(rows, weights)
    arrays = {name: array for name, array in model.to_arrays().items() if name.startswith(("points", "clusters"))}
    arrays["clusters.labels"] = 2 - arrays["clusters.labels"]
    other = Model.from_arrays(arrays | {"hierarchy.unknown": np.zeros(1)} | version, model.method, model.chosen)

    labels = 2 - describe(model, Runner()).labels
    np.testing.assert_array_equal(describe(other, Runner()).labels, labels)
    np.testing.assert_array_equal(Assigner(other).assign(Table.of_numbers(rows)).labels, labels)
    again = describe(recut(other, {"n_clusters": 2}), Runner())
    expected = cluster(rows, parse_options({"n_clusters": 2}), weights=weights)
    for name in ("labels", "noise", "confidence", "weights", "centre_rows"):
        np.testing.assert_array_equal(getattr(again, name), getattr(expected, name))


def test_a_count_replaces_the_link_limit_in_a_recut():
    model = fitted(max_link_distance=3)
    assert same_partition(describe(recut(model, {"n_clusters": 3}), Runner()).labels, BLOB_LABELS)
    assert len(describe(recut(model, {"n_clusters": 2}), Runner()).sizes) == 2


def test_a_model_without_clusters_can_be_recut():
    model = fitted(min_cluster_size=400)
    assert len(describe(model, Runner()).sizes) == 0
    assert same_partition(describe(recut(model, {"min_cluster_size": 100}), Runner()).labels, BLOB_LABELS)
    assert len(describe(recut(model, {"resolution": 2}), Runner()).sizes) == 0
