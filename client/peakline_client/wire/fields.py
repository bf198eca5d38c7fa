"""Messages of plain values, such as `Options` and `Choices`, as dictionaries. A new field needs no code here."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from peakline_client.errors import InvalidArgument

Flat = TypeVar("Flat", bound=Message)

_EXPECTED = {
    FieldDescriptor.CPPTYPE_BOOL: "True or False",
    FieldDescriptor.CPPTYPE_DOUBLE: "a number",
    FieldDescriptor.CPPTYPE_INT32: "a whole number that fits 32 bits",
}


def to_message(kind: type[Flat], values: Mapping[str, Any]) -> Flat:
    """A message with these values: None is left out, and "auto" stands for METHOD_AUTO."""
    message = kind()
    fields = message.DESCRIPTOR.fields_by_name
    for name, value in values.items():
        if name not in fields:
            raise InvalidArgument("INVALID_OPTION", f"There is no option {name!r}. Choose from {', '.join(fields)}.")
        if value is not None:
            _set(message, fields[name], value.item() if isinstance(value, np.generic) else value)
    return message


def to_dict(message: Message) -> dict[str, Any]:
    """The fields that are set. An enum value from a newer contract stays a number."""
    return {field.name: _plain(field, value) for field, value in message.ListFields() if value or not field.enum_type}


def _plain(field: Any, value: Any) -> Any:
    if field.is_repeated:
        return list(value)
    return enum_words(field.enum_type).get(value, value) if field.enum_type else value


def _set(message: Message, field: Any, value: Any) -> None:
    if field.is_repeated:
        getattr(message, field.name).extend(value)
        return
    if field.enum_type:
        numbers = {word: number for number, word in enum_words(field.enum_type).items()}
        if not isinstance(value, str) or value not in numbers:
            raise _wrong_value(field.name, f"one of {', '.join(numbers)}", value)
        setattr(message, field.name, numbers[value])
        return
    if isinstance(value, bool) == (field.cpp_type == FieldDescriptor.CPPTYPE_BOOL):
        with suppress(TypeError, ValueError):
            setattr(message, field.name, value)
            return
    raise _wrong_value(field.name, _EXPECTED.get(field.cpp_type, "of its type in the contract"), value)


def _wrong_value(name: str, expected: str, value: Any) -> InvalidArgument:
    return InvalidArgument("INVALID_OPTION", f"{name} must be {expected}, not {value!r}.")


@cache
def enum_words(enum: EnumDescriptor) -> dict[int, str]:
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number}
