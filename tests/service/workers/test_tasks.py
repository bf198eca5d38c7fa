from peakline_engine import Runner, Table, fit, parse_options
from peakline_service.workers.shared_memory import SharedMemory
from peakline_service.workers.tasks import Assign, BuildAssigner, Recut
from tests.service.rows import assert_same_groups, photos


def test_the_assigners_of_a_model_and_of_its_recut_share_its_memory():
    (rows, person, _), memory, runner = photos(), SharedMemory(), Runner(1)
    table = Table.of_numbers(rows)
    model = memory.put(fit(table, parse_options({"level": 0}), runner))
    own, fine = (BuildAssigner(memory, model, level).run(runner) for level in (None, -1))
    assert_same_groups(Assign(memory, own, table, 0).run(runner).labels, person)
    expected = Recut(memory, model, {"level": -1}).run(runner).labels
    assert Assign(memory, fine, table, 0).run(runner).labels.tolist() == expected.tolist()
