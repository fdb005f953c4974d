"""A copy of any model with its secrets replaced."""

import typing
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from evalgate.model.result import NOT_USERS_TEXT
from evalgate.redact import Redactor

AnyModel = TypeVar("AnyModel", bound=BaseModel)


def redacted(model: AnyModel, redactor: Redactor) -> AnyModel:
    """The model itself if it has nothing to redact.

    A field of type `Any` holds a user's JSON, whose keys can show that a value is secret. Elsewhere only text changes.
    """
    text_fields, json_fields = _fields_to_redact(type(model))
    changes = {}
    for name in text_fields:
        value = getattr(model, name)
        if (clean := _redacted_value(value, redactor)) is not value:
            changes[name] = clean
    for name in json_fields:
        value = getattr(model, name)
        if value is not None and (clean := redactor.value(value)) != value:
            changes[name] = clean
    return model.model_copy(update=changes) if changes else model


def _redacted_value(value: Any, redactor: Redactor) -> Any:
    """The same object if it has nothing to redact."""
    if isinstance(value, str):
        clean = redactor.value(value)
    elif isinstance(value, BaseModel):
        return redacted(value, redactor)
    elif isinstance(value, dict):
        keys = _redacted_value(list(value), redactor)
        clean = dict(zip(keys, _redacted_value(list(value.values()), redactor), strict=True))
    elif type(value) not in (list, tuple) or not value:
        return value
    elif all(isinstance(member, str) for member in value):
        clean = type(value)(redactor.texts(value))
    else:
        clean = type(value)(_redacted_value(member, redactor) for member in value)
    return value if clean == value else clean


@cache
def _fields_to_redact(model: type[BaseModel]) -> tuple[list[str], list[str]]:
    """The fields that can hold a user's text, and those that hold a user's JSON."""
    text_fields, json_fields = [], []
    for name, field in model.model_fields.items():
        leaves = _leaf_types(field.rebuild_annotation())
        if Any in leaves:
            json_fields.append(name)
        elif not leaves <= {Literal, int, float, bool, type(None), ...}:
            text_fields.append(name)
    return text_fields, json_fields


def _leaf_types(annotation: Any) -> set[Any]:
    """The types inside any containers and unions. Our own words, whether listed or marked, count as `Literal`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return {Literal} if NOT_USERS_TEXT in arguments[1:] else _leaf_types(arguments[0])
    if origin is Literal:
        return {Literal}
    if not arguments:
        return {annotation}
    return set().union(*map(_leaf_types, arguments))
