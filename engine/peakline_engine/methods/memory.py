"""How much memory a job needs, known before it starts."""

from peakline_engine.methods.base import Method
from peakline_engine.neighbours.choice import index_bytes
from peakline_engine.prepare.space import MOST_FIELDS

_BOOKKEEPING_BYTES = 80  # hashes, permutations, weights and the result, for each row
_THREAD_BYTES = 8 << 20


def estimate_memory(rows: int, columns: int, itemsize: int, method: Method, threads: int, encoded: int = 0) -> int:
    """The job's peak in bytes, its input included. Equal rows are merged, so they need less.

    Rows with gaps or categories are copied, into so many `encoded` columns. Narrow ones may be, for their logarithms.
    """
    rows, columns = int(rows), int(columns)  # NumPy's integers could overflow
    given = rows * columns * itemsize
    if encoded or (method.metric == "euclidean" and columns <= MOST_FIELDS):
        columns = encoded or columns
        given += rows * columns * 8 * (2 if encoded else 1)
    if method.metric == "haversine":
        columns, given = 3, given + rows * 24
    index = index_bytes(rows, columns, method.search, threads)
    edges = rows * min(method.neighbour_count(max(rows, 1), columns), rows)
    graph = 8 * edges + rows * _BOOKKEEPING_BYTES
    # A search by shards first holds float64 squares.
    working = max(8 * edges, method.working_bytes(max(rows, 1), columns))
    return given + index + graph + working + threads * _THREAD_BYTES
