import numpy as np
import pytest

from peakline_engine import Runner, fit, parse_options


def around(sizes, seed):
    random = np.random.default_rng(seed)
    return np.concatenate([random.normal((x, 0), size=(size, 2)) for x, size in sizes.items()])


@pytest.mark.parametrize(
    ("before", "count_before", "after", "count_after", "expected"),
    [
        pytest.param({0: 600, 30: 300}, 2, {0: 300, 30: 600}, 2, [1, 0], id="sizes swap"),
        pytest.param({0: 600, 30: 300}, 2, {1.5: 600, 60: 300}, 2, [0, -1], id="one drifts, one is replaced"),
        pytest.param({0: 300, 30: 300}, 1, {0: 300, 30: 600}, 2, [0, -1], id="split"),
        pytest.param({0: 600, 30: 300}, 2, {0: 300, 30: 600}, 1, [1], id="merger"),
        pytest.param({0: 600}, 1, {90: 600}, 1, [-1], id="nothing persists"),
    ],
)
def test_clusters_are_matched_by_what_they_share(before, count_before, after, count_after, expected):
    earlier = fit(around(before, 0), parse_options({"n_clusters": count_before, "scale": "none"}), Runner())
    rows = around(after, 1)
    later = fit(rows, parse_options({"n_clusters": count_after, "scale": "none"}), Runner(), previous=earlier)
    assert later.succession.matches.tolist() == expected


def test_nothing_is_matched_to_or_from_a_result_without_clusters():
    rows, usual, strict = around({0: 300, 30: 300}, 0), parse_options({}), parse_options({"max_link_distance": 1e-6})
    for before, after, expected in ((strict, usual, [-1, -1]), (usual, strict, [])):
        later = fit(rows, after, Runner(), previous=fit(rows, before, Runner()))
        assert later.succession.matches.tolist() == expected
