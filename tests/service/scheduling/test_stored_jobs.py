"""Jobs and their results through two replicas."""

import numpy as np
import pandas as pd
import pytest

from peakline_engine.methods import METHODS
from tests.servers import eventually
from tests.service.rows import around, assert_same, blobs
from tests.service.stores import finished, refused, slow_job, stored

ROWS = blobs()


def test_a_job_takes_rows_by_dataset_then_producer_and_equals_one_call(one, other):
    ids, weights = np.arange(900) * 2**50, np.r_[np.ones(600), np.arange(300) % 3]
    first, second = one.create_dataset(), one.create_dataset()
    single = ROWS[300:600].astype(np.float32)
    one.append(second, ROWS[600:], ids=ids[600:], sample_weight=weights[600:])
    other.append(first, single, producer="b", ids=ids[300:600])
    one.append(first, ROWS[:300], producer="a", ids=ids[:300])
    job = one.start_job([first, one.create_dataset(), second], decision_graph=True)
    other.append(first, ROWS, producer="a", ids=ids)  # too late for the job

    expected = one.cluster([ROWS[:300], single, ROWS[600:]], sample_weight=weights, decision_graph=True)
    for client in (other, one):
        result = client.result(job)
        assert_same(result, expected)
        np.testing.assert_array_equal(result.density, expected.density)
        np.testing.assert_array_equal(result.ids, ids, strict=True)
    described = other.describe_job(job)
    assert (described.state, described.rows, described.options) == ("succeeded", 900, {"decision_graph": True})
    assert described.inputs == [(first, "a", 300), (first, "b", 300), (second, "default", 300)]


def test_a_large_result_comes_in_parts_with_its_ids(one, other):
    rows = np.tile(ROWS, (500, 3))
    ids = [f"row {row}" for row in range(len(rows))]
    job = one.start_job(stored(one, rows, ids=ids))
    result = other.result(job)
    assert result.ids.tolist() == ids
    np.testing.assert_array_equal(other.assign(job, rows).labels, result.labels)


def test_a_request_id_makes_a_repeat_harmless(one, other):
    dataset = stored(one, ROWS)
    job = one.start_job(dataset, request_id=f"on {dataset}")
    one.append(dataset, ROWS)
    assert other.start_job(dataset, request_id=job) == job
    assert [(found.id, found.rows) for found in one.list_jobs(dataset=dataset, page_size=3)] == [(job, 900)]
    with refused("ID_IN_USE"):
        other.start_job(dataset, request_id=job, n_clusters=2)


def test_a_job_that_cannot_run_is_refused_at_its_start(one):
    dataset = stored(one, ROWS)
    for reason, datasets, arguments in [
        ("DATASET_NOT_FOUND", "nowhere", {}),
        ("NO_ROWS", one.create_dataset(), {}),
        ("INVALID_DATASETS", [dataset, dataset], {}),
        ("INVALID_DATASETS", [], {}),
        ("COLUMN_MISMATCH", [dataset, stored(one, [[1]])], {}),
        ("INVALID_IDS", [dataset, stored(one, [[1, 2]], ids=["a"])], {}),
        ("INVALID_OPTION", dataset, {"n_clusters": 0}),
        ("JOB_NOT_FOUND", dataset, {"previous": "nothing"}),
        ("INVALID_OPTION", dataset, {"previous": finished(one, ROWS), "metric": "cosine"}),
    ]:
        with refused(reason):
            one.start_job(datasets, **arguments)
    assert not one.list_jobs(dataset=dataset)


def test_a_failed_job_keeps_its_reason(one, other):
    dataset = stored(one, ROWS, producer="a")
    one.append(dataset, [[1, 1], [0, 0]], producer="b")
    job = one.start_job(dataset, metric="cosine")
    with refused("ZERO_VECTOR", "row 901 .* Producer 'b' .* starts at row 900") as caught:
        other.result(job)
    assert isinstance(caught.value, ValueError)
    assert (one.watch(job).state, one.watch(job).failure.reason) == ("failed", "ZERO_VECTOR")


@pytest.mark.parametrize("end", ["cancel_job", "delete_job"])
def test_a_running_job_is_watched_and_stopped_from_the_other_replica(store, pair, one, other, end):
    job = slow_job(one)
    busy = pair.busy()
    onlooker = (one, other)[1 - busy]
    eventually(lambda: onlooker.describe_job(job).stage == "search")
    stages = []
    with refused("DEADLINE_EXCEEDED"):
        onlooker.result(job, timeout=0.5, on_progress=lambda stage, share: stages.append(stage))
    assert stages[0] == "search"
    with refused("JOB_NOT_FINISHED"):
        onlooker.assign(job, np.zeros((1, 24)))

    getattr(onlooker, end)(job)
    with refused("JOB_CANCELLED" if end == "cancel_job" else "JOB_NOT_FOUND"):
        one.result(job)
    eventually(lambda: not pair.servers[busy].metric("peakline_running_jobs"))
    eventually(lambda: len(store.paths(job)) == (2 if end == "cancel_job" else 0))  # its record and its outcome


def test_a_small_job_passes_long_ones_and_a_queued_one_misses_its_deleted_dataset(one, other):
    running = [slow_job(one), slow_job(other)]
    eventually(lambda: all(one.describe_job(job).state == "running" for job in running))
    dataset = stored(one, blobs(30_000))
    queued = one.start_job(dataset)
    assert one.cancel_job(finished(one, ROWS)).state == "succeeded"
    assert one.describe_job(queued).state == "queued"
    other.delete_dataset(dataset)
    assert [one.cancel_job(job).state for job in running] == ["cancelled"] * 2
    with refused("DATASET_DELETED"):
        one.result(queued)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_assigns_new_rows(one, other, method):
    job = finished(one, ROWS, method=method, n_clusters=3)
    result = one.result(job)
    assigned = other.assign(job, [*(result.centres + 0.01), [500, 500]])
    assert assigned.labels[:3].tolist() == assigned.cluster_ids[:3].tolist() == [0, 1, 2]
    assert assigned.noise.tolist() == [False, False, False, True]
    assert assigned.confidence[3] < assigned.confidence[:3].min()


def test_assign_checks_its_rows(one):
    job = finished(one, pd.DataFrame(ROWS, columns=["x", "y"]))
    assert one.assign(job, []).labels.shape == (0,)
    for points in ([[1, 2, 3]], pd.DataFrame(ROWS, columns=["y", "x"])):
        with refused("COLUMN_MISMATCH"):
            one.assign(job, points)
    with refused("NOT_FINITE", "row 900,"):
        one.assign(job, iter([ROWS, [[np.inf, 0]]]))


def test_recut_equals_a_new_job_and_leaves_the_first_alone(one, other):
    job = one.start_job(stored(one, ROWS, ids=np.arange(900)))
    before = one.result(job)
    recut = other.recut(job, n_clusters=2)
    np.testing.assert_array_equal(recut.labels, one.cluster(ROWS, n_clusters=2).labels)
    assert recut.ids.tolist() == list(range(900)) and "search" not in recut.seconds
    assert_same(other.result(job), before)
    with refused("INVALID_OPTION"):
        other.recut(job, metric="cosine")


def test_cluster_ids_persist_and_are_never_reused(one, other):
    def ids_at(job, *centres):
        assigned = one.assign(job, centres)
        assert assigned.cluster_ids.tolist() == other.result(job).cluster_ids[assigned.labels].tolist()
        return assigned.cluster_ids.tolist()

    a, b, c, d = (0, 0), (30, 0), (0, 30), (30, 30)
    monday = finished(one, around(a, b, c), noise_sensitivity=0)
    id_a, id_b, id_c = ids_at(monday, a, b, c)
    tuesday = finished(other, np.r_[around(d, rows=500), around((0.5, 0), c, seed=1)], previous=monday)
    assert ids_at(tuesday, a, c, d) == [id_a, id_c, 3]
    rival = finished(one, around(b, d, seed=2), previous=monday)
    assert ids_at(rival, b, d) == [id_b, 4]
    one.delete_job(monday)
    wednesday = finished(one, around(b, d, seed=3), previous=tuesday)
    assert ids_at(wednesday, b, d) == [5, 3]


def test_a_job_may_find_no_cluster(one, other):
    monday = finished(one, ROWS)
    tuesday = finished(one, ROWS, previous=monday, max_link_distance=1e-6)
    result, assigned = other.result(tuesday), other.assign(tuesday, ROWS[:2] + 0.1)
    assert set(result.labels) == {-1} and result.centres.shape == (0, 2)
    assert (result.members.tolist(), result.cluster_ids.tolist(), result.cluster_ids.dtype) == ([], [], np.int64)
    assert (result.stability.tolist(), result.has_structure) == ([], False)
    assert sorted(result.changes) == [("died", id, ()) for id in range(3)]
    assert assigned.labels.tolist() == assigned.cluster_ids.tolist() == [-1, -1] and assigned.noise.all()
    assert set(other.recut(tuesday, noise_sensitivity=2).labels) == {-1}
    assert other.result(finished(one, ROWS, previous=tuesday)).cluster_ids.tolist() == [3, 4, 5]


def test_a_haversine_job_goes_by_the_names_of_its_columns(one, other):
    places = pd.DataFrame(ROWS / 100 + [120, 60], columns=["lon", "lat"])
    job, expected = finished(one, places, metric="haversine"), one.cluster(places, metric="haversine")
    assert_same(other.result(job), expected)
    assert_same(other.recut(job, noise_sensitivity=1), expected)
    unnamed = finished(one, places.to_numpy()[:, ::-1], metric="haversine")
    for fitted, points in ((job, places), (job, places.to_numpy()), (unnamed, places)):
        np.testing.assert_array_equal(other.assign(fitted, points).labels, expected.labels)


def test_a_job_outlives_its_dataset_and_deleting_it_leaves_no_row(store, one, other):
    dataset = stored(one, ROWS)
    job = one.start_job(dataset)
    labels = one.result(job).labels
    one.delete_dataset(dataset)
    for client in (one, other):
        np.testing.assert_array_equal(client.assign(job, ROWS[:9]).labels, labels[:9])
    assert [other.delete_job(found.id) for found in other.list_jobs(dataset=dataset)] == [True]
    eventually(lambda: not store.paths(job) and not store.paths(dataset))
    with refused("JOB_NOT_FOUND"):
        one.assign(job, ROWS[:1])  # although this replica had its model in memory

    other.result(other.start_job(stored(one, [[1], [2]]), request_id=job))
    assert len(one.assign(job, [[1]]).labels) == 1
