"""Which search suits some rows, and the memory that its index takes."""

from peakline_engine.neighbours.brute_force import BruteForce
from peakline_engine.neighbours.index import Index
from peakline_engine.neighbours.inverted_file import InvertedFile
from peakline_engine.neighbours.plan import WIDEST_SKETCH
from peakline_engine.neighbours.tree import Tree
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

MOST_TREE_COLUMNS = 12
_MOST_EXACT_WORK = 2.5e10  # pairs times columns: under a second of one core
_FEWEST_CELL_ROWS = 256


def build_index(space: Space, k: int, runner: Runner, search: str = "auto") -> Index:
    """The index that suits the space, made for searches of about `k` neighbours."""
    return _index_type(len(space), space.columns, search)(space, k, runner)


def index_bytes(rows: int, columns: int, search: str, threads: int) -> int:
    """What the index holds, with the scratch of so many threads that search it."""
    kind = _index_type(rows, columns, search)
    if kind is Tree:
        return rows * columns * 18  # the points twice as float64, and their boxes
    tiles = rows * 4 * (min(columns, WIDEST_SKETCH) + 1) if kind is InvertedFile else 0
    return tiles + min(rows, 4096) * columns * 12 * threads


def _index_type(rows: int, columns: int, search: str) -> type[Index]:
    if columns <= MOST_TREE_COLUMNS:
        return Tree
    small = rows**2 * (columns + 16) <= _MOST_EXACT_WORK
    exact = search == "exact" or rows < _FEWEST_CELL_ROWS or (small and search == "auto")
    return BruteForce if exact else InvertedFile
