"""Nearest-neighbour search, block by block."""

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search.cells import Cells
from peakline_engine.search.index import Index
from peakline_engine.search.products import Products
from peakline_engine.search.shards import find_neighbours
from peakline_engine.search.tree import Tree

__all__ = ["MOST_TREE_COLUMNS", "Cells", "Tree", "build_index", "find_neighbours", "index_type"]

MOST_TREE_COLUMNS = 12
_MOST_EXACT_WORK = 2.5e10  # pairs times columns: under a second of one core
_FEWEST_CELL_ROWS = 256


def index_type(rows: int, columns: int, search: str) -> type[Index]:
    if columns <= MOST_TREE_COLUMNS:
        return Tree
    small = rows**2 * (columns + 16) <= _MOST_EXACT_WORK
    return Products if search == "exact" or rows < _FEWEST_CELL_ROWS or (small and search == "auto") else Cells


def build_index(space: Space, k: int, runner: Runner, search: str = "auto") -> Index:
    """The index that suits the space, made for searches of about `k` neighbours."""
    return index_type(len(space), space.columns, search)(space, k, runner)
