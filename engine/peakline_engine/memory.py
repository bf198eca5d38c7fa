"""How much memory a job needs, known before it starts."""

from peakline_engine.methods.base import Method
from peakline_engine.search import Cells, Tree, index_type

_BOOKKEEPING_BYTES = 80  # hashes, permutations, weights and the result, for each row
_THREAD_BYTES = 8 << 20


def estimate_memory(rows: int, columns: int, itemsize: int, method: Method, threads: int) -> int:
    """The job's peak in bytes, its input included. Equal rows are merged, so they need less."""
    rows, columns = int(rows), int(columns)  # NumPy's integers could overflow
    given = rows * columns * itemsize
    if method.metric == "haversine":
        columns, given = 3, given + rows * 24
    kind = index_type(rows, columns, method.search)
    if kind is Tree:
        index = rows * columns * 18
    else:
        index = min(rows, 4096) * columns * 12 * threads + (rows * 4 * min(columns + 1, 193) if kind is Cells else 0)
    edges = rows * min(method.neighbour_count(max(rows, 1), columns), rows)
    graph = 8 * edges + rows * _BOOKKEEPING_BYTES
    # A search by shards first holds float64 squares.
    working = max(8 * edges, method.working_bytes(max(rows, 1), columns))
    return given + index + graph + working + threads * _THREAD_BYTES
