"""GeoJSON points as JSON records: latitude, longitude, then each feature's properties."""

import json
import re
from pathlib import Path
from typing import Any

from peakline_service.tables.formats import FileError

_IN_DEGREES = re.compile(r"CRS:?8[34]|\b(4326|4979|4258|4269|4283)\b")  # WGS 84, and datums within metres of it


def flatten_features(text: Path, *, required: bool) -> bool:
    """Rewrite the file, if it is a FeatureCollection, and say whether it was."""
    with text.open(encoding="utf-8") as file:
        if not required and not any('"FeatureCollection"' in line for line in file):
            return False
    try:
        match json.loads(text.read_text("utf-8")):
            case {"type": "FeatureCollection", "features": list(features)} as collection:
                if collection.get("crs") and not _IN_DEGREES.search(crs := json.dumps(collection["crs"])):
                    raise FileError(f"its crs is not longitude and latitude: export it in EPSG:4326, not {crs[:120]}")
                text.write_text("".join(json.dumps(_record(*each)) + "\n" for each in enumerate(features, 1)))
                return True
        problem = "not a GeoJSON FeatureCollection"
    except json.JSONDecodeError as error:
        problem, required = f"not valid JSON: {error}", required or error.msg != "Extra data"
    if required:
        raise FileError(problem)
    return False


def _record(number: int, feature: Any) -> dict[str, Any]:
    match feature:
        case {"geometry": {"type": "Point", "coordinates": [] | [_, _, *_] as position}}:
            pass
        case {"geometry": None}:
            position = []
        case _:
            found = json.dumps(feature.get("geometry", feature) if isinstance(feature, dict) else feature)
            raise FileError(f"feature {number} is not a Point ({found[:60]}). Export points, such as centroids")
    record = dict.fromkeys(("latitude", "longitude"))
    record |= zip(("longitude", "latitude", "altitude"), position, strict=False)
    record |= {"id": feature["id"]} if "id" in feature else {}
    properties = given if isinstance(given := feature.get("properties"), dict) else {}
    return record | {f"properties.{key}" if key in record else key: value for key, value in properties.items()}
