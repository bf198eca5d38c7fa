"""The clustering methods, and the checking of a job's options."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Literal

from pydantic import Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from peakline_engine.methods.adaptive_spectral import AdaptiveSpectral
from peakline_engine.methods.auto import Auto
from peakline_engine.methods.base import Method
from peakline_engine.methods.density_peaks import DensityPeaks
from peakline_engine.methods.natural_graph import NaturalGraph
from peakline_engine.methods.natural_peaks import NaturalPeaks
from peakline_engine.methods.self_tuning_spectral import SelfTuningSpectral
from peakline_engine.runtime.errors import InvalidInput

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (Auto, AdaptiveSpectral, SelfTuningSpectral, NaturalPeaks, DensityPeaks, NaturalGraph)
}


def option_fields() -> dict[str, FieldInfo]:
    """`method` and every option of every method, for the interfaces that offer them."""
    choice: Any = (Literal[tuple(METHODS)], Field(Auto.name, description="The clustering method."))
    fields = create_model("Choice", method=choice).model_fields | Method.model_fields
    for method in METHODS.values():
        for name, field in method.model_fields.items():
            if name not in fields:
                fields[name] = copy(field)
                fields[name].description = f"{field.description} For {_owners(name)}."
    return fields


def parse_options(values: Mapping[str, Any]) -> Method:
    """The named method with its options checked. An option that is None counts as not given."""
    given = {name: value for name, value in values.items() if value is not None}
    method = given.pop("method", Auto.name)
    if not isinstance(method, str) or method not in METHODS:
        raise InvalidInput("INVALID_OPTION", f"method must be one of {', '.join(METHODS)}, not {method!r}")
    try:
        return METHODS[method](**given)
    except ValidationError as error:
        raise InvalidInput("INVALID_OPTION", "; ".join(_explain(fault, method) for fault in error.errors())) from None


def _owners(option: str) -> str:
    return ", ".join(name for name, method in METHODS.items() if option in method.model_fields)


def _explain(fault: Mapping[str, Any], method: str) -> str:
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    option = fault["loc"][0]
    if fault["type"] == "extra_forbidden":
        owners = _owners(option)
        return f"{option} is not an option of {method}" + (f", but of {owners}" if owners else "")
    if fault["type"] == "missing":
        return f"{method} needs {option}: give it, or choose another method"
    return f"{option} {fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
