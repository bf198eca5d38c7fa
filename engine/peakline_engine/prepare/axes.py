"""Tells latitude from longitude by the names of two columns."""

import re
from collections.abc import Sequence

_LATITUDE = re.compile(r"(?<![a-z])lat(?![a-z])|latitude")
_LONGITUDE = re.compile(r"(?<![a-z])(lon|long|lng)(?![a-z])|longitude")


def names_axes(names: Sequence[object]) -> bool:
    """Whether the names tell the two apart."""
    return len(names) == 2 and _leaning(names[0]) != _leaning(names[1])


def longitude_first(names: Sequence[object]) -> bool:
    return len(names) == 2 and _leaning(names[0]) > _leaning(names[1])


def _leaning(name: object) -> int:
    """1 for a name of the longitude, such as `pickupLng`, -1 for one of the latitude, and otherwise 0."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    return bool(_LONGITUDE.search(words)) - bool(_LATITUDE.search(words))
