"""A copy of any model with its secrets replaced."""

import dataclasses
import typing
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from evalgate.model.result import NOT_USERS_TEXT
from evalgate.redact import Redactor

AnyModel = TypeVar("AnyModel", bound=BaseModel)
# It is given texts or JSON values, and gives back the very same ones unless they change.
_Change = Callable[[list[Any]], list[Any]]

# This bounds the memory of a search, and the texts that are searched one by one after a hit.
_VALUES_AT_ONCE = 2000


def redacted(model: AnyModel, redactor: Redactor) -> AnyModel:
    """The model itself if it has nothing to redact. It is one record, so different values stay different in it.

    A field of type `Any` holds a user's JSON, whose keys can show that a value is secret. Elsewhere only text changes.
    """
    record = redactor.record(wide=True)

    def learn(values: list[Any]) -> list[Any]:
        redactor.teach(record, values)
        return values

    def replace(values: list[Any]) -> list[Any]:
        return [value if (clean := record.redact(value)) == value else clean for value in values]

    _redacted_records([model], learn)
    clean: AnyModel = _redacted_records([model], replace)[0] if record.has_secrets else model
    return clean


def _redacted_values(values: list[Any], change: _Change) -> list[Any]:
    """Each value, or a redacted copy. Those of one type are taken together, so that their texts need one search."""
    replacements: dict[int, Any] = {}
    for start in range(0, len(values), _VALUES_AT_ONCE):
        some = values[start : start + _VALUES_AT_ONCE]
        distinct = dict(zip(map(id, some), some, strict=True)).values()
        for kind in dict.fromkeys(map(type, distinct)):
            alike = [value for value in distinct if type(value) is kind]
            cleaned = _redacted_alike(kind, alike, change)
            if cleaned is not alike:
                replacements |= {id(old): new for old, new in zip(alike, cleaned, strict=True) if new is not old}
    if not replacements:
        return values
    return [replacements.get(id(value), value) for value in values]


def _redacted_alike(kind: type, values: list[Any], change: _Change) -> list[Any]:
    if issubclass(kind, str):
        return change(values)
    if issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind):
        return _redacted_records(values, change)
    if issubclass(kind, dict):
        return _redacted_mappings(values, change)
    if kind in (list, tuple):
        return _redacted_sequences(values, change)
    return values


def _redacted_sequences(sequences: list[Any], change: _Change) -> list[Any]:
    members = list(chain.from_iterable(sequences))
    clean_members = _redacted_values(members, change)
    if clean_members is members:
        return sequences
    remaining = iter(clean_members)
    return [type(sequence)(islice(remaining, len(sequence))) for sequence in sequences]


def _redacted_mappings(mappings: list[dict[Any, Any]], change: _Change) -> list[dict[Any, Any]]:
    keys = [list(mapping) for mapping in mappings]
    values = [list(mapping.values()) for mapping in mappings]
    clean_keys, clean_values = _redacted_sequences(keys, change), _redacted_sequences(values, change)
    if clean_keys is keys and clean_values is values:
        return mappings
    return [dict(zip(*pair, strict=True)) for pair in zip(clean_keys, clean_values, strict=True)]


def _redacted_records(records: list[Any], change: _Change) -> list[Any]:
    """Models or dataclasses of one type, a field at a time."""
    record_type: type = type(records[0])
    text_fields, json_fields = _fields_to_redact(record_type)
    changes: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name in (*text_fields, *json_fields):
        column = list(map(attrgetter(name), records))
        clean_column = change(column) if name in json_fields else _redacted_values(column, change)
        if clean_column is column:
            continue
        for index, clean in enumerate(clean_column):
            if clean is not column[index]:
                changes[index][name] = clean
    if not changes:
        return records
    cleaned = list(records)
    for index, fields in changes.items():
        cleaned[index] = _changed(records[index], fields)
    return cleaned


def _changed(record: Any, fields: dict[str, Any]) -> Any:
    if isinstance(record, BaseModel):
        return record.model_copy(update=fields)
    return dataclasses.replace(record, **fields)


@cache
def _fields_to_redact(record_type: type) -> tuple[list[str], list[str]]:
    """The fields that can hold a user's text, and those that hold a user's JSON."""
    if issubclass(record_type, BaseModel):
        annotations = {name: field.rebuild_annotation() for name, field in record_type.model_fields.items()}
    else:
        annotations = typing.get_type_hints(record_type, include_extras=True)
    text_fields, json_fields = [], []
    for name, annotation in annotations.items():
        leaves = _leaf_types(annotation)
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
