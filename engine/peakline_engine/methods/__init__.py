"""The clustering methods, and the checking of a job's options."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from peakline_engine.errors import InvalidInput
from peakline_engine.methods.auto import Auto
from peakline_engine.methods.base import Method

METHODS: dict[str, type[Method]] = {method.name: method for method in (Auto,)}


def option_fields() -> dict[str, FieldInfo]:
    """`method` and every option of every method, for the interfaces that offer them."""
    choice: Any = (Literal[tuple(METHODS)], Field(Auto.name, description="The clustering method."))
    models = (create_model("Choice", method=choice), *METHODS.values())
    fields: dict[str, FieldInfo] = {}
    for model in models:
        for name, field in model.model_fields.items():
            fields.setdefault(name, field)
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


def _explain(fault: Mapping[str, Any], method: str) -> str:
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    option = fault["loc"][0]
    if fault["type"] == "extra_forbidden":
        owners = " and ".join(name for name, other in METHODS.items() if option in other.model_fields)
        return f"{option} is not an option of {method}" + (f", but of {owners}" if owners else "")
    return f"{option} {fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
