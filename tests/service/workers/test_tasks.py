from peakline_engine import Runner, fit, parse_options
from peakline_service.workers.shared_memory import SharedMemory
from peakline_service.workers.tasks import Assign, BuildAssigner, Recut
from tests.service.rows import blobs


def test_the_assigners_of_a_model_and_of_its_recut_share_its_memory():
    rows, memory, runner = blobs(), SharedMemory(), Runner(1)
    model = memory.put(fit(rows, parse_options({}), runner))
    whole, coarse = (BuildAssigner(memory, model, options).run(runner) for options in ({}, {"n_clusters": 2}))
    assert set(Assign(memory, whole, rows).run(runner).labels) == {0, 1, 2}
    expected = Recut(memory, model, {"n_clusters": 2}).run(runner).labels
    assert Assign(memory, coarse, rows).run(runner).labels.tolist() == expected.tolist()
