"""A result's changes to and from the arrays of the contract's `Changes`, which are also what is stored."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from peakline_client.v1.jobs_pb2 import ChangeKind
from peakline_client.wire.fields import enum_words

Plain = tuple[Any, int, tuple[int, ...]]  # a kind, a cluster id and the related ids

_KINDS = enum_words(ChangeKind.DESCRIPTOR)
_NUMBERS = {word: number for number, word in _KINDS.items()}


def change_arrays(changes: Sequence[Plain]) -> dict[str, np.ndarray]:
    return {
        "kinds": np.array([_NUMBERS[kind] for kind, _, _ in changes], np.uint8),
        "cluster_ids": np.array([id for _, id, _ in changes], np.int64),
        "related_counts": np.array([len(related) for _, _, related in changes], np.int32),
        "related": np.array([id for _, _, related in changes for id in related], np.int64),
    }


def read_changes(arrays: Mapping[str, np.ndarray]) -> Iterator[Plain]:
    """An empty array may be missing. A kind from a newer contract stays a number."""
    names = "kinds", "cluster_ids", "related_counts", "related"
    kinds, ids, counts, related = (arrays.get(name, np.empty(0)).tolist() for name in names)
    unread = iter(related)
    for kind, id, count in zip(kinds, ids, counts, strict=True):
        yield _KINDS.get(kind, kind), id, tuple(islice(unread, count))
