"""Levels, through every call that takes one."""

import asyncio

import numpy as np
import pytest

from peakline_client import AsyncClient
from tests.service.rows import assert_same, assert_same_groups, blobs, photos
from tests.service.stores import finished, refused, stored

ROWS, PERSON, PHOTO = photos()
NEW_ROWS = ROWS + 0.001


@pytest.fixture(scope="module")
def people(client):
    """A job whose own level is the coarsest."""
    return finished(client, ROWS, level=0)


@pytest.mark.parametrize(("level", "truth"), [(0, PERSON), (-1, PHOTO)])
def test_every_way_in_gives_the_same_level(client, people, level, truth):
    result = client.cluster(ROWS, level=level)
    assert_same_groups(result.labels, truth)
    assert result.levels[level] == len(result.sizes) and result.level == level % len(result.levels)
    assert_same(client.cluster(iter([ROWS]), level=level), result)
    assert_same(client.result(finished(client, ROWS, level=level)), result)
    assert_same(client.recut(people, level=level), result)


def test_the_default_is_a_level_and_another_count_is_none(client, people):
    default = client.cluster(ROWS)
    assert_same(client.recut(people, level=default.level), default)
    between = client.recut(people, n_clusters=7)
    assert (between.level, between.levels) == (None, default.levels)


@pytest.mark.parametrize("count", [0, 1, len(ROWS)])
def test_assign_at_another_level_has_the_labels_of_its_recut_and_no_ids(client, people, count):
    before, recut = client.result(people), client.recut(people, level=-1)
    assigned = client.assign(people, NEW_ROWS[:count], level=-1)
    np.testing.assert_array_equal(assigned.labels, recut.labels[:count])
    assert assigned.cluster_ids is None and not assigned.noise.any()
    assert_same(client.result(people), before)
    np.testing.assert_array_equal(client.assign(people, NEW_ROWS).labels, before.labels)


def test_lasting_ids_are_those_of_the_level_that_a_job_began_with(client):
    earlier = finished(client, ROWS[PERSON > 0], level=-1)
    job = finished(client, ROWS, level=-1, previous=earlier)
    first, result = client.result(earlier), client.result(job)
    ids = result.cluster_ids[result.labels]
    assert len(set(ids)) == 60
    np.testing.assert_array_equal(ids[PERSON > 0], first.cluster_ids[first.labels])
    for level in (None, -1, np.int64(result.level)):
        np.testing.assert_array_equal(client.assign(job, NEW_ROWS, level=level).cluster_ids, ids)
    assert client.assign(job, NEW_ROWS, level=0).cluster_ids is None


def test_a_job_that_was_cut_elsewhere_has_ids_at_no_level(client):
    assigned = client.assign(finished(client, ROWS, n_clusters=7), NEW_ROWS, level=0)
    assert_same_groups(assigned.labels, PERSON)
    assert assigned.cluster_ids is None


def test_one_row_at_a_level_that_was_used_needs_no_worker(server, client, people):
    labels = client.assign(people, NEW_ROWS, level=-1).labels
    tasks = server.metric("peakline_stage_seconds_count", stage="queue")
    for level in (-1, len(client.result(people).levels) - 1):
        assert client.assign(people, NEW_ROWS[:1], level=level).labels == labels[0]
    assert server.metric("peakline_stage_seconds_count", stage="queue") == tasks > 0


def test_the_asynchronous_client(server):
    async def calls():
        async with AsyncClient(server.address) as client:
            await client.append(dataset := await client.create_dataset(), ROWS)
            await client.result(job := await client.start_job(dataset, level=0))
            fine = [client.cluster(ROWS, level=-1), client.recut(job, level=-1), client.assign(job, NEW_ROWS, level=-1)]
            return await asyncio.gather(client.result(job), *fine)

    coarse, *fine = asyncio.run(calls())
    assert_same_groups(coarse.labels, PERSON)
    for found in fine:
        assert_same_groups(found.labels, PHOTO)


def test_a_level_that_is_not_there_is_refused(client, people):
    levels = client.result(people).levels
    for level, message in ((len(levels), "4, .*60"), (-len(levels) - 1, "4, .*60"), (1.5, "whole"), (True, "whole")):
        for call in (
            lambda level: client.cluster(ROWS, level=level),
            lambda level: client.result(client.start_job(stored(client, ROWS), level=level)),
            lambda level: client.recut(people, level=level),
            lambda level: client.assign(people, NEW_ROWS, level=level),
        ):
            with refused("INVALID_OPTION", message):
                call(level)
    with refused("INVALID_OPTION", "conflicts"):
        client.recut(people, level=0, n_clusters=3)


def test_another_method_has_one_level(client):
    rows = blobs()
    result = client.result(job := finished(client, rows, method="density_peaks"))
    assert (result.levels, result.level) == ([3], 0)
    for level in (0, -1):
        np.testing.assert_array_equal(client.assign(job, rows, level=level).cluster_ids, result.labels)
    with refused("NO_HIERARCHY"):
        client.assign(job, rows, level=1)
