"""Records as typed rows.

Keys match a model's fields whatever their letter case or spacing, and values are converted to the declared type
where that is unambiguous.
"""

import types
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from evalgate.errors import EvalgateError
from evalgate.files import values
from evalgate.files.names import field_name, snake_case
from evalgate.files.records import Batch, read_batches
from evalgate.files.scores import ReadBy
from evalgate.files.source import Input, Record, Source
from evalgate.text import quote, quote_some
from evalgate.validation import Id, RowModel, first_problem

RowType = TypeVar("RowType", bound=RowModel)
_Converter = Callable[[Any], Any]

_SCALAR_CONVERTERS: dict[Any, _Converter] = {
    float: values.to_number,
    int: values.to_integer,
    bool: values.to_boolean,
    date: values.to_date,
}


def read_rows(file: Input, model: type[RowType]) -> Iterator[tuple[Sequence[int], list[RowType]]]:
    """Batches of line numbers and rows."""
    source = Source.of(file)
    return typed_batches(source, read_batches(source, column_names(model)), model)


def read_numbered(file: Input, model: type[RowType]) -> Iterator[tuple[int, RowType]]:
    """`read_rows` one row at a time."""
    for lines, rows in read_rows(file, model):
        yield from zip(lines, rows, strict=True)


def typed_batches(
    source: Source, batches: Iterable[Batch], model: type[RowType]
) -> Iterator[tuple[Sequence[int], list[RowType]]]:
    for batch in batches:
        batch = mapped(source, batch, model)
        yield batch.lines, to_rows(source, batch, model)


def mapped(source: Source, batch: Batch, model: type[RowModel]) -> Batch:
    """A batch out of any wrapper such as `{"data": [...]}`, and with `--map` applied."""
    if len(batch.records) == 1 and not spellings(model, batch.records):
        batch = unwrapped(batch)
    return batch._replace(records=source.fields.apply(batch.records))


def unwrapped(batch: Batch) -> Batch:
    """The rows inside a batch's one record, if that holds a single list of objects."""
    lists = [value for value in batch.records[0].values() if is_list_of_objects(value)]
    if len(lists) != 1:
        return batch
    return Batch([getattr(record, "line", batch.lines[0]) for record in lists[0]], lists[0])


def is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(member, dict) for member in value)


def to_row(source: Source, line: int, record: Record, model: type[RowType]) -> RowType:
    """One record, taken from wherever a format keeps it."""
    return to_rows(source, Batch([line], [record]), model)[0]


def to_rows(source: Source, batch: Batch, model: type[RowType]) -> list[RowType]:
    """Validate a batch. A table's cells are all converted first; in JSON, only the values that do not fit."""
    adapter = _list_adapter(model)
    keys_by_field = spellings(model, batch.records)
    records = _under_field_names(batch.records, keys_by_field)
    if batch.from_table:
        misfits = [(index, field) for index in range(len(records)) for field in keys_by_field]
    else:
        try:
            return adapter.validate_python(records)
        except ValidationError as error:
            places = [details["loc"] for details in error.errors(include_url=False, include_context=False)]
            misfits = sorted({(int(place[0]), str(place[1])) for place in places if len(place) > 1})

    converted = [dict(record) for record in records]
    _convert(source, batch, model, converted, misfits)
    try:
        return adapter.validate_python(converted)
    except ValidationError as error:
        raise _explained(source, batch, error) from None


def _convert(
    source: Source, batch: Batch, model: type[RowModel], converted: list[Record], misfits: list[tuple[int, str]]
) -> None:
    """Convert these fields of these records, in place. One that turns out to be blank is removed."""
    convert = converters(model)
    for index, field in misfits:
        written = converted[index].get(field)
        try:
            value = None if written is None else convert[field](written)
        except ValueError as expected:
            keys = spellings(model, batch.records)[field]
            key = next(key for key in keys if batch.records[index].get(key) is not None)
            raise source.error(f"{quote(key)} is {quote(written)}", f"Write {expected}", batch.lines[index]) from None
        if value is None:
            converted[index].pop(field, None)
        else:
            converted[index][field] = value


@cache
def _list_adapter(model: type[RowType]) -> TypeAdapter[list[RowType]]:
    return TypeAdapter(list[model])  # type: ignore[valid-type]


@cache
def column_names(model: type[RowModel]) -> dict[str, str]:
    """Every accepted name with the field that it stands for, the preferred names first."""
    names = {field_name(field): field for field in model.model_fields}
    for alias, field in model.ALIASES.items():
        names.setdefault(alias, field)
    return names


def spellings(model: type[RowModel], records: Iterable[Record]) -> dict[str, list[Any]]:
    """For each field that the records have, the keys that hold it, the preferred one first."""
    return _spellings(model, frozenset().union(*records))


@lru_cache(maxsize=1024)
def _spellings(model: type[RowModel], keys: frozenset[Any]) -> dict[str, list[Any]]:
    keys_by_field: dict[str, list[Any]] = {}
    for name, field in column_names(model).items():
        for key in keys_named([name], keys):
            keys_by_field.setdefault(field, []).append(key)
    return keys_by_field


def keys_named(names: Iterable[str], keys: Collection[Any]) -> list[Any]:
    """The keys that spell any of the names, in the order of the names."""
    named = []
    for name in names:
        matching = [key for key in keys if name in _readings(str(key))]
        # A key in our own spelling comes before any other of the same name.
        named += sorted(matching, key=lambda key: (key != name, str(key)))
    return named


@lru_cache(maxsize=4096)
def _readings(key: str) -> tuple[str, str]:
    """A key as it stands, and taken as camel case."""
    return field_name(key), snake_case(key)


def _under_field_names(records: list[Record], keys_by_field: dict[str, list[Any]]) -> list[Record]:
    """The records with each field under its own name. Of several keys for one, the first that has a value counts."""
    if all(keys == [field] for field, keys in keys_by_field.items()):
        return records
    renamed: list[Record] = [{} for _ in records]
    for field, keys in keys_by_field.items():
        for key in reversed(keys):
            for record, fields in zip(records, renamed, strict=True):
                value = record.get(key)
                if value is not None and not (field in fields and values.is_blank(value)):
                    fields[field] = value
    return renamed


@cache
def converters(model: type[RowModel]) -> dict[str, _Converter]:
    return {name: _converter(field.rebuild_annotation()) for name, field in model.model_fields.items()}


def _converter(annotation: Any) -> _Converter:
    """The function that turns a value as people write it into this type, or into None if it is a blank."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation == Id:
        return lambda value: values.to_text(value).strip() or None
    if annotation is str:
        return values.to_text
    if origin is Annotated:
        return _annotated_converter(arguments)
    if origin in (typing.Union, types.UnionType):
        members = [member for member in arguments if member is not type(None)]
        return _converter(members[0] if len(members) == 1 else Any)
    if origin is Literal:
        return lambda value: value if value in arguments else field_name(str(value))
    if origin in (list, tuple, dict):
        return _unless_blank(_container_converter(origin, arguments))
    if annotation in _SCALAR_CONVERTERS:
        return _unless_blank(_SCALAR_CONVERTERS[annotation])
    return lambda value: value


def _annotated_converter(arguments: tuple[Any, ...]) -> _Converter:
    for argument in arguments:
        if isinstance(argument, ReadBy):
            return argument.convert
    return _converter(arguments[0])


def _container_converter(origin: type, arguments: tuple[Any, ...]) -> _Converter:
    if origin is not dict:
        return values.to_texts if arguments[0] in (str, Id) else values.to_json
    convert_member = _converter(arguments[1])

    def convert(written: Any) -> Any:
        members = values.to_json(written)
        if not isinstance(members, dict):
            return members
        converted = dict(members)
        for key, member in members.items():
            # What cannot be converted is left for the model, whose error names the key.
            with suppress(ValueError):
                converted[key] = convert_member(member) if isinstance(member, str) else member
        return converted

    return convert


def _unless_blank(convert: _Converter) -> _Converter:
    return lambda value: None if values.is_blank(value) else convert(value)


def _explained(source: Source, batch: Batch, error: ValidationError) -> EvalgateError:
    problem = first_problem(error)
    index = int(problem.path[0])
    if problem.missing and len(problem.path) == 2:
        field = problem.path[1]
        present = quote_some(list(batch.records[index]), 8) or "no fields"
        remedy = f"Add it, or name the field that holds it with `--map {field}=FIELD`"
        return source.error(f"a row has no `{field}` (it has {present})", remedy, batch.lines[index])
    within = f"in `{problem.path[1]}`, " if len(problem.path) > 2 else ""
    return source.error(within + problem.cause, problem.remedy, batch.lines[index])
