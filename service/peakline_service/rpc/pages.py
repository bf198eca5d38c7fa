"""Cuts the long lists of a dataset's or a job's description into pages that each fit a reply."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from peakline_client.errors import InvalidArgument

REPLY_BYTES = 4 * 2**20  # gRPC's default limit
_FRAMING_BYTES = 3  # an item's tag and length
_TOKEN_BYTES = 64


def read_token(token: str) -> tuple[int | None, int]:
    """The generation that earlier pages described, if there were any, and the items that they held."""
    if not token:
        return None, 0
    if not (numbers := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", token)):
        raise InvalidArgument("INVALID_PAGE_TOKEN", "Pass the last reply's next_page_token, or none.")
    return int(numbers[1]), int(numbers[2])


def fill_page(reply: Any, lists: Sequence[tuple[Any, Sequence[Any]]], generation: int, skipped: int) -> None:
    """`lists` pairs each repeated field within `reply` with all its items, which are texts or messages."""
    room = REPLY_BYTES - _TOKEN_BYTES - reply.ByteSize()
    items = ((field, item) for field, values in lists for item in values)
    for number, (field, item) in enumerate(islice(items, skipped, None), skipped):
        room -= _FRAMING_BYTES + (len(item.encode()) if isinstance(item, str) else item.ByteSize())
        if room < 0:
            reply.next_page_token = f"{generation}-{number}"
            return
        field.append(item)
