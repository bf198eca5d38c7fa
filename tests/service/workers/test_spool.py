import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakline_engine import InvalidInput, Table, parse_options
from peakline_service.workers.spool import MEMORY_BYTES, RowShape, Spool

AUTO = parse_options({})
CHUNKS = st.lists(st.tuples(st.sampled_from([0, 1, 7, 30_000, 100_000]), st.sampled_from(["f4", "f8"])), max_size=5)


@settings(max_examples=60)
@given(CHUNKS)
def test_every_value_is_kept_in_order(shapes):
    random = np.random.default_rng(0)
    chunks = [np.ones((1, 3), "f4"), *(random.random((rows, 3), dtype) for rows, dtype in shapes)]
    spool = Spool(AUTO)
    for chunk in chunks:
        spool.add(Table.of_numbers(chunk))
    expected = np.concatenate([chunk for chunk in chunks if len(chunk)])
    assert isinstance(spool.contents().source, bytes) == (expected.nbytes <= MEMORY_BYTES)
    rows = spool.contents().view()
    spool.close()
    np.testing.assert_array_equal(rows, expected, strict=True)


def test_a_bad_chunk_is_named_by_its_place_in_the_whole_and_not_kept():
    spool = Spool(AUTO)
    spool.add(Table.of_numbers(np.ones((5, 2))))
    with pytest.raises(InvalidInput, match="row 6, column 1"):
        spool.add(Table.of_numbers(np.array([[0, 0], [0, np.inf]])))
    assert spool.shape == RowShape(5, 2, 8)


def test_sizes_pass_32_bits():
    assert Spool(AUTO).shape_with(np.broadcast_to(np.float32(1), (5_000_000, 768))).nbytes == 15_360_000_000
