"""UNPORTED: `files.rows` and `files.documents` take the place of this module, which goes with its last user.

A model is a `msgspec.Struct`. It may have a class variable `ALIASES` of other names for its fields. Keys match
whatever their letter case or spacing, and values are converted to the declared type where that is unambiguous.
"""

import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.records import Batch, read_batches
from evalgate.files.source import Input, Record, Source
from evalgate.text import quote, quote_some

Id = Annotated[str, msgspec.Meta(min_length=1)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]

Model = TypeVar("Model", bound=msgspec.Struct)

_CONVERTERS: dict[Any, Callable[[Any], Any]] = {
    float: values.to_number,
    int: values.to_integer,
    bool: values.to_boolean,
    date: values.to_date,
}


def read_rows(given: Input, model: type[Model]) -> Iterator[tuple[Sequence[int], list[Model]]]:
    """Batches of line numbers and rows."""
    source = Source.of(given)
    return typed_batches(source, read_batches(source, column_names(model)), model)


def read_numbered(given: Input, model: type[Model]) -> Iterator[tuple[int, Model]]:
    """`read_rows` one row at a time."""
    for lines, rows in read_rows(given, model):
        yield from zip(lines, rows, strict=True)


def typed_batches(
    source: Source, batches: Iterable[Batch], model: type[Model]
) -> Iterator[tuple[Sequence[int], list[Model]]]:
    for batch in batches:
        batch = unwrapped(batch, model)
        records = source.fields.apply(batch.records)
        yield batch.lines, _convert(source, batch._replace(records=records), model)


def to_row(source: Source, line: int, record: Record, model: type[Model]) -> Model:
    """One record, taken from wherever a format keeps it."""
    return _convert(source, Batch([line], [record]), model)[0]


@cache
def column_names(model: type[msgspec.Struct]) -> dict[str, str]:
    """Every accepted name with the field it stands for, the preferred names first."""
    fields = {field_name(name): name for name in model.__struct_encode_fields__}
    return fields | {alias: field for alias, field in getattr(model, "ALIASES", {}).items() if alias not in fields}


def unwrapped(batch: Batch, model: type[msgspec.Struct]) -> Batch:
    """`{"data": [...]}` around the rows is not a row."""
    if len(batch.records) == 1:
        record = batch.records[0]
        lists = [v for v in record.values() if isinstance(v, list) and v and all(isinstance(m, dict) for m in v)]
        if len(lists) == 1 and not any(field_name(str(key)) in column_names(model) for key in record):
            return Batch([getattr(member, "line", batch.lines[0]) for member in lists[0]], lists[0])
    return batch


def _convert(source: Source, batch: Batch, model: type[Model]) -> list[Model]:
    keys = set().union(*batch.records)
    spellings = _spellings(model, frozenset(keys))
    if not batch.from_table and all(found == [field] for field, found in spellings.items()):
        try:
            return msgspec.convert(batch.records, list[model])  # type: ignore[valid-type]
        except msgspec.ValidationError:
            pass
    records: list[Record] = [{} for _ in batch.records]
    for field, found in spellings.items():
        for key in reversed(found):
            for record, value in zip(records, _column(source, batch, key, *_field_types(model)[field]), strict=True):
                if value is not None:
                    record[field] = value
    try:
        return msgspec.convert(records, list[model])  # type: ignore[valid-type]
    except msgspec.ValidationError as error:
        raise _explained(source, batch, records, str(error)) from None


def _column(source: Source, batch: Batch, key: Any, kind: Any, convert: Callable[[Any], Any]) -> list[Any]:
    """One key's values, converted only if they do not fit already, and in a table only once each."""
    column = [record.get(key) for record in batch.records]
    if not batch.from_table:
        with suppress(msgspec.ValidationError):
            msgspec.convert(column, kind)
            return column
    converted = []
    for value in (distinct := dict.fromkeys(column)) if batch.from_table else column:
        try:
            converted.append(None if value is None else convert(value))
        except ValueError as expected:
            line = next(line for line, given in zip(batch.lines, column, strict=True) if given is value)
            raise source.error(f"{quote(key)} is {quote(value)}", f"Write {expected}", line) from None
    return list(map(dict(zip(distinct, converted, strict=True)).get, column)) if batch.from_table else converted


@cache
def _spellings(model: type[msgspec.Struct], keys: frozenset[Any]) -> dict[str, list[Any]]:
    """For each field that the records have, the keys that hold it, the preferred one first."""
    names = column_names(model)
    rank = {name: index for index, name in enumerate(names)}
    known = [(name, key) for key in keys if (name := _known_name(str(key), names))]
    found: dict[str, list[Any]] = {}
    for name, key in sorted(known, key=lambda pair: (rank[pair[0]], pair[0] != pair[1], pair[1])):
        found.setdefault(names[name], []).append(key)
    return found


def _known_name(key: str, names: dict[str, str]) -> str | None:
    camel_split = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key)
    return next((name for name in (field_name(key), field_name(camel_split)) if name in names), None)


@cache
def _field_types(model: type[msgspec.Struct]) -> dict[str, tuple[Any, Callable[[Any], Any]]]:
    """For each field, the type of a column of it and its converter."""
    fields = msgspec.structs.fields(model)
    return {f.encode_name: (types.GenericAlias(list, f.type | None), _converter(f.type)) for f in fields}


def _converter(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind == Id:
        return lambda value: values.to_text(value).strip() or None
    if origin is Annotated:
        return _converter(arguments[0])
    if origin in (typing.Union, types.UnionType):
        members = [member for member in arguments if member is not type(None)]
        return _converter(members[0] if len(members) == 1 else Any)
    if origin is Literal:
        return lambda value: field_name(value) if isinstance(value, str) and value not in arguments else value
    if kind is str:
        return values.to_text
    convert: Callable[[Any], Any]
    if origin in (list, tuple, dict):
        convert = values.to_texts if origin is not dict and arguments[0] in (str, Id) else values.to_json
    elif kind in _CONVERTERS:
        convert = _CONVERTERS[kind]
    else:
        return lambda value: value
    return lambda value: None if values.is_blank(value) else convert(value)


def _explained(source: Source, batch: Batch, records: list[Record], message: str) -> EvalgateError:
    problem, _, place = message.rpartition(" - at `$[")
    index, _, path = place.rstrip("`").partition("]")
    line, field = batch.lines[int(index)], path.lstrip(".")
    if not field and (missing := re.search(r"required field `(.+)`", problem)):
        present = quote_some(list(batch.records[int(index)]), 8) or "no fields"
        remedy = f"Add it, or name the field that holds it with `--map {missing[1]}=FIELD`"
        return source.error(f"a row has no `{missing[1]}` (it has {present})", remedy, line)
    shown = f" is {quote(records[int(index)][field])}" if field in records[int(index)] else " is invalid"
    return source.error(f"`{field or 'a row'}`{shown} ({_lower(problem)})", "Correct the value", line)


def to_model(source: Source, document: Any, model: type[Model]) -> Model:
    """A document in one of evalgate's own formats, where a wrong key or type is a mistake to point out."""
    try:
        return msgspec.convert(document, model, strict=False, dec_hook=lambda kind, value: kind.model_validate(value))
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        place = f" at {path.replace('$.', '')}" if path else ""
        unknown = re.search(r"unknown field `(.+)`", problem)
        remedy = suggest(unknown[1], model.__struct_encode_fields__) if unknown and not path else "Correct it"
        raise source.error(_lower(problem) + place, remedy) from None


def _lower(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
