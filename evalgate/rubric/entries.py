"""The criteria in a rubric file's records, however they are nested, with their lines and before any check."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.rubric.fields import Fields, field_of
from evalgate.rubric.finding import Severity
from evalgate.rubric.model import Criterion
from evalgate.rubric.scales import level_named, read_levels

MAX_DEPTH = 50

_MEMBER_LISTS = ("sub_tasks", "children", "subcriteria", "sub_criteria")
_ITEM_LISTS = ("items", "cases", "data", "rows", "records")
_SECTION_LISTS = ("dimensions", "sections", "categories", "checks")
_CRITERIA_LISTS = ("criteria", "rubrics", "rubric", *_SECTION_LISTS)
# These may as well list a criterion's tags, so they hold criteria only when they hold objects.
_LISTS_OF_OBJECTS = (*_SECTION_LISTS, "items")
_ITEM_ID_KEYS = ("item_id", "prompt_id", "case_id")
_PROMPT_KEYS = ("input", "prompt", "question")
_ABOUT_SCORES = re.compile(r"rubric|scor(?:e|ing)|scale|level|anchor|rating|grad(?:e|ing)|descriptor|band")
_SCALE_FIELDS = ("scoring_type", "score_levels", "min_score", "max_score")


@dataclass(eq=False)
class Entry:
    """One criterion in a file. A `Draft` fills in its `fields` and its `criterion`."""

    line: int
    record: Record
    item: str | None
    parent: "Entry | None"
    number: int = 0
    fields: Fields = field(default_factory=Fields)
    criterion: Criterion = field(default_factory=lambda: Criterion(id="", text=""))

    @property
    def has_weight(self) -> bool:
        return not values.is_blank(self.fields.weight)


class Problem(NamedTuple):
    """Something wrong with a rubric. What is left out comes from the lint rule."""

    entry: Entry | None
    message: str
    words: str = ""
    remedy: str = ""
    severity: Severity | None = None
    line: int | None = None
    key: str = ""  # the field at fault, where the rule does not imply it


def find_entries(source: Source, records: Sequence[tuple[int, Record]]) -> list[Entry]:
    """The criteria in a file's top-level records, numbered from 1, each group before its members."""
    entries: list[Entry] = []
    for line, record in records:
        entries += _entries_in(source, line, record, None, is_one_of_many=len(records) > 1)
    for number, entry in enumerate(entries, 1):
        entry.number = number
    return entries


def lists_others(record: Record) -> bool:
    """Whether a record holds criteria or items."""
    return _list_key(record, (*_CRITERIA_LISTS, *_ITEM_LISTS, *_MEMBER_LISTS)) is not None


def _entries_in(source: Source, line: int, record: Record, item: str | None, is_one_of_many: bool) -> Iterator[Entry]:
    """The entries of an object that may be a whole rubric, one item's rubric, or a criterion."""
    if _maps_ids_to_criteria(record):
        record = {"criteria": record}
    key = _rubric_key(record)
    if key is None:
        yield from _with_members(source, line, record, item, parent=None, depth=0)
        return

    item = _item_id(record, is_one_of_many, default=item)
    listed = record[key]
    if isinstance(listed, dict) and _list_key(listed, _CRITERIA_LISTS):
        yield from _entries_in(source, line, listed, item, is_one_of_many=False)
        return
    for member_line, member in _members(source, line, record, key):
        if field_name(key) in _ITEM_LISTS or member.keys() & _ITEM_ID_KEYS:
            yield from _entries_in(source, member_line, member, item, is_one_of_many=True)
        else:
            yield from _with_members(source, member_line, member, item, parent=None, depth=0)


def _maps_ids_to_criteria(record: Record) -> bool:
    """`{"facts": {...}, "tone": {...}}`, with no key around them."""
    if not record or _list_key(record, (*_CRITERIA_LISTS, *_ITEM_LISTS)):
        return False
    return all(isinstance(value, dict) and not field_of(key) for key, value in record.items())


def _rubric_key(record: Record) -> str | None:
    """The key under which a rubric lists its criteria or items. An object with a weight is a criterion instead."""
    fields = set(map(field_of, record))
    if "weight" in fields:
        return None
    key = _list_key(record, _CRITERIA_LISTS)
    if key is None and "criterion" not in fields:
        return _list_key(record, _ITEM_LISTS)
    return key


def _item_id(record: Record, is_one_of_many: bool, default: str | None) -> str | None:
    """The item that a rubric is for. The `id` of a lone rubric without a prompt names the rubric itself."""
    id_names_an_item = is_one_of_many or record.keys() & _PROMPT_KEYS
    for key in (*_ITEM_ID_KEYS, "id") if id_names_an_item else _ITEM_ID_KEYS:
        if isinstance(record.get(key), str | int):
            return values.to_text(record[key]).strip()
    return default


def _with_members(
    source: Source, line: int, record: Record, item: str | None, parent: Entry | None, depth: int
) -> Iterator[Entry]:
    """A criterion's entry and then, if it is a group, those of its members."""
    members_key = _list_key(record, (*_MEMBER_LISTS, *_CRITERIA_LISTS, "items"))
    without_members = {}
    for key, value in record.items():
        if _describes_scores(key, value):
            without_members["score_levels"] = value
        elif key != members_key:
            without_members[key] = value
    entry = Entry(line, source.fields.apply([without_members])[0], item, parent)
    yield entry

    if members_key is None:
        return
    for member_line, member in _members(source, line, record, members_key):
        if depth >= MAX_DEPTH:
            raise source.error("is nested too deeply", f"Keep groups within {MAX_DEPTH} levels", member_line)
        yield from _with_members(source, member_line, member, item, entry, depth + 1)


def _list_key(record: Record, names: Collection[str]) -> str | None:
    """The key, among these names, under which a record lists others."""
    for key, value in record.items():
        if not isinstance(value, list | dict):
            continue
        name = field_name(str(key))
        if name not in names or _describes_scores(key, value):
            continue
        if name not in _LISTS_OF_OBJECTS or _holds_objects(value):
            return key
    return None


def _holds_objects(listed: list[Any] | Record) -> bool:
    members = listed.values() if isinstance(listed, dict) else listed
    return bool(members) and all(isinstance(member, dict) for member in members)


def _describes_scores(key: str, value: Any) -> bool:
    """Whether this lists numbered levels under a name of its own, as `scoring: {1: ..., 5: ...}` does."""
    if not isinstance(value, dict | list | str) or field_of(key) or not _ABOUT_SCORES.search(str(key).lower()):
        return False
    # Under `rubric`, objects with points are criteria.
    if field_name(str(key)) in _CRITERIA_LISTS and not _maps_to_texts(value):
        return False
    try:
        levels = read_levels(value)
    except ValueError:
        return False
    is_numbered = not isinstance(value, dict) or all(level_named(str(name), "") for name in value)
    return is_numbered and len(levels) > 1 and all(level.value is not None and level.description for level in levels)


def _maps_to_texts(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(text, str) for text in value.values())


def _members(source: Source, line: int, holder: Record, key: str) -> Iterator[tuple[int, Record]]:
    """The members of a list or of a mapping by id, each with what it takes from its holder."""
    listed = holder[key]
    named = listed.items() if isinstance(listed, dict) else [(None, member) for member in listed]
    scale = {name: value for name, value in holder.items() if _states_scale(name, value)}
    weights = {}
    if isinstance(holder.get("weights"), dict):
        weights = {str(name): weight for name, weight in holder["weights"].items()}

    for name, member in named:
        record = _as_record(name, member)
        if record is None:
            raise source.error("has a criterion that is neither an object nor text", "Write it as either", line)
        if scale and not _has_scale(record):
            record = scale | record
        if weights:
            record = _listed_weight(record, weights) | record
        yield getattr(member, "line", line), record


def _as_record(name: str | None, member: Any) -> Record | None:
    """A member that is written as an object, as its text or, under its name, as its weight."""
    if isinstance(member, dict):
        record = member
    elif isinstance(member, str):
        record = {"criterion": member}
    elif name is not None and type(member) in (int, float):
        record = {"label": name, "weight": member}
    else:
        return None
    return record if name is None else {"criterion_id": name, **record}


def _has_scale(record: Record) -> bool:
    return any(_states_scale(key, value) for key, value in record.items())


def _states_scale(key: str, value: Any) -> bool:
    return field_of(key) in _SCALE_FIELDS or _describes_scores(key, value)


def _listed_weight(record: Record, weights: Record) -> Record:
    """The `weight` that a holder's `weights` gives to a member's id or name, if any."""
    for key, value in record.items():
        if field_of(key) in ("criterion_id", "label") and str(value) in weights:
            return {"weight": weights[str(value)]}
    return {}
