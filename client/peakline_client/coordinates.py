"""Which columns hold latitude and longitude, going by their names."""

import re
from collections.abc import Sequence

_LATITUDE = re.compile(r"(?<![a-z])lat(itude)?(?![a-z])|latitude")
_LONGITUDE = re.compile(r"(?<![a-z])(lon|long|lng)(?![a-z])|longitude")


def is_latitude(name: str) -> bool:
    return _LATITUDE.search(_words(name)) is not None


def is_longitude(name: str) -> bool:
    return _LONGITUDE.search(_words(name)) is not None


def has_longitude_first(names: Sequence[str]) -> bool:
    """Whether these name a pair of columns in the opposite order to the one that haversine takes."""
    if len(names) != 2:
        return False
    first, second = names
    return is_longitude(first) + is_latitude(second) > is_latitude(first) + is_longitude(second)


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
