"""Keeps datasets within `--max-dataset-values`."""

from peakline_client.errors import ResourceExhausted
from peakline_service.storage.catalogue import Entry
from peakline_service.storage.datasets import Datasets

UNCOUNTED_SHARE = 0.01
REMEMBERED_DATASETS = 10_000


class DatasetSizes:
    """Counting asks the store about every producer, so a replica adds a small share of the limit between counts."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._step = int(limit * UNCOUNTED_SHARE)
        self._allowances: dict[Entry, int] = {}  # values that may be added before the next count

    def require_room(
        self, datasets: Datasets, dataset: Entry, producer: str, offset: int | None, shape: tuple[int, ...]
    ) -> None:
        """Rows that a chunk replays take no room. This blocks."""
        rows, columns = shape
        if len(self._allowances) >= REMEMBERED_DATASETS:
            self._allowances.clear()
        if (left := self._allowances.get(dataset, self._step) - rows * columns) >= 0:
            self._allowances[dataset] = left
            return
        frozen, fixed = datasets.freeze(dataset)
        replayed = 0 if offset is None else max(0, frozen.row_counts.get(producer, 0) - offset)
        added = max(0, rows - replayed)
        values = sum(frozen.row_counts.values()) * fixed.column_count + added * columns
        self._allowances[dataset] = max(0, min(self._step, self._limit - values))
        if added and values > self._limit:
            raise ResourceExhausted(
                "DATASET_FULL",
                f"The dataset would hold {values:,} values, but the limit is {self._limit:,}. "
                "Use another dataset, or raise the server's --max-dataset-values.",
            )
