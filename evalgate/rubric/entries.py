"""The criteria of a rubric file as they are written, with their lines, before anything is checked."""

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, Literal

import msgspec

from evalgate.files import json_text, values
from evalgate.files.names import field_name
from evalgate.files.records import format_of, read_batches
from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import Finite, Id, column_names
from evalgate.rubric.finding import Severity
from evalgate.rubric.model import Criterion
from evalgate.rubric.scales import level_named

MAX_DEPTH = 50

Format = Literal["evalkit", "rubric-spec", "json-rows", "other"]

_MEMBERS = ("sub_tasks", "children", "subcriteria", "sub_criteria")
_COLLECTIONS = ("items", "cases", "data", "rows", "records")
# These may as well list a criterion's tags, so they hold criteria only when they hold objects.
_GROUPINGS = ("dimensions", "sections", "categories", "checks")
_LISTS = ("criteria", "rubrics", "rubric", *_GROUPINGS)
_SCALE = {"scoring_type", "score_levels", "min_score", "max_score"}
_EVALKIT_ONLY = {"domain", "task_type", "edge_cases", "disagreement_risk"}


class Fields(msgspec.Struct):
    """The fields that evalgate itself uses."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("id", "key"), "criterion_id"),
        **dict.fromkeys(("text", "criterion_text", "requirements", "requirement", "criteria"), "criterion"),
        **dict.fromkeys(("name", "title"), "label"),
        **dict.fromkeys(("points", "weighting", "weight_(%)", "weight_%"), "weight"),
        **dict.fromkeys(("prompt_id", "case_id"), "item_id"),
        **dict.fromkeys(("scale_type", "scale"), "scoring_type"),
        **dict.fromkeys(("anchors", "levels"), "score_levels"),
        "question": "description",
        "parent": "parent_id",
    }

    criterion_id: Id | None = None
    criterion: str | None = None
    description: str | None = None
    label: str | None = None
    weight: Any = None
    effective_weight: Finite | None = None
    item_id: Id | None = None
    parent_id: Id | None = None
    scoring_type: Any = None
    score_levels: Any = None
    min_score: Finite | None = None
    max_score: Finite | None = None
    disable: tuple[str, ...] = ()


class Entry(msgspec.Struct, eq=False):
    """One criterion in a file. `fields` and `criterion` are filled in when it is checked."""

    line: int
    record: Record
    item: str | None = None
    parent: "Entry | None" = None
    number: int = 0
    fields: Fields = msgspec.field(default_factory=Fields)
    criterion: Criterion = msgspec.field(default_factory=lambda: Criterion(id="", text=""))


class Problem(msgspec.Struct):
    """Something wrong with a rubric. What is left out comes from the rule."""

    entry: Entry | None
    message: str
    words: str = ""
    remedy: str = ""
    severity: Severity | None = None
    line: int | None = None


@cache
def field_of(key: str) -> str | None:
    """The field of ours that a key in the file stands for."""
    return column_names(Fields).get(field_name(key))


def read_entries(source: Source) -> tuple[Format, Record, list[Entry]]:
    """The file's format, its top-level object and its criteria, each group before its members."""
    if source.suffix in (".md", ".markdown"):
        from evalgate.rubric.markdown import markdown_records

        kind, records = "markdown", markdown_records(source)
    else:
        kind = format_of(source)
        located = kind == "json" and source.records is None and not json_text.is_json_lines(source)
        batches = read_batches(source, column_names(Fields), located=located, totals=True)
        records = [pair for batch in batches for pair in zip(batch.lines, batch.records, strict=True)]
    if kind == "table" and records and is_total(records[-1][1]):
        records.pop()
    entries = [entry for line, record in records for entry in _top_level(source, line, record, None, len(records) > 1)]
    for number, entry in enumerate(entries, 1):
        entry.number = number
    top = records[0][1] if records else {}
    if str(top.get("version")).startswith("auraone-rubric") or {"rubric_id", "judge_prompt_contract"} <= top.keys():
        return "rubric-spec", top, entries
    if kind != "json" or any("item_id" in row or _holder(row, _LISTS + _COLLECTIONS + _MEMBERS) for _, row in records):
        return "other", top, entries
    evalkit = any(len(_EVALKIT_ONLY & record.keys()) > 1 for _, record in records)
    return "evalkit" if evalkit else "json-rows", top, entries


def is_total(row: Record) -> bool:
    """The row that sums up a table's weights."""
    words = [str(cell).strip(" :").lower() for key, cell in row.items() if cell and field_of(key) != "weight"]
    return words in ([], ["total"], ["subtotal"], ["sum"], ["grand total"], ["total points"], ["total weight"])


def _top_level(source: Source, line: int, record: Record, item: str | None, several: bool) -> Iterator[Entry]:
    """An object that lists criteria and has no weight of its own is a whole rubric, or one item's."""
    known = {field_of(str(key)) for key in record}
    key = _holder(record, _LISTS) or (None if "criterion" in known else _holder(record, _COLLECTIONS))
    if key is None and known == {None} and all(isinstance(value, dict) for value in record.values()):
        key, record = "criteria", {"criteria": record}
    if key is None or "weight" in known:
        yield from _nested(source, line, record, item, None, 0)
        return
    one_of_many = several or bool(record.keys() & {"input", "prompt", "question"})
    for name in ("item_id", "prompt_id", "case_id", "id")[: 4 if one_of_many else 3]:
        if isinstance(record.get(name), str | int):
            item = values.to_text(record[name]).strip()
            break
    if isinstance(record[key], dict) and _holder(record[key], _LISTS):
        yield from _top_level(source, line, record[key], item, False)
        return
    for member_line, member in _members(source, line, record, key):
        if field_name(key) in _COLLECTIONS or member.keys() & {"item_id", "prompt_id", "case_id"}:
            yield from _top_level(source, member_line, member, item, True)
        else:
            yield from _nested(source, member_line, member, item, None, 0)


def _nested(
    source: Source, line: int, record: Record, item: str | None, parent: Entry | None, depth: int
) -> Iterator[Entry]:
    key = _holder(record, (*_MEMBERS, *_LISTS, "items"))
    own = {"score_levels" if _is_scale(name, value) else name: value for name, value in record.items() if name != key}
    entry = Entry(line, source.fields.apply([own])[0], item, parent)
    yield entry
    for member_line, member in _members(source, line, record, key) if key else ():
        if depth >= MAX_DEPTH:
            raise source.error("is nested too deeply", f"Keep groups within {MAX_DEPTH} levels", member_line)
        yield from _nested(source, member_line, member, item, entry, depth + 1)


def _holder(record: Record, names: tuple[str, ...]) -> str | None:
    """The key, among these names, under which a record lists others."""
    for key, value in record.items():
        if isinstance(value, list | dict) and (name := field_name(str(key))) in names and not _is_scale(key, value):
            members = value.values() if isinstance(value, dict) else value
            if name not in (*_GROUPINGS, "items") or (value and all(isinstance(member, dict) for member in members)):
                return key
    return None


def _is_scale(key: str, value: Any) -> bool:
    """A criterion's `rubric: {1: ..., 5: ...}` describes its scores."""
    if key != "rubric" or not isinstance(value, dict) or len(value) < 2:
        return False
    return all(isinstance(text, str) and level_named(str(name), text) for name, text in value.items())


def _members(source: Source, line: int, holder: Record, key: str) -> Iterator[tuple[int, Record]]:
    """A list of objects or sentences, or a mapping of ids to either or to weights.

    The holder's scale goes to each member that has none, and its `weights` to the members that they name.
    """
    given, listed = holder[key], holder.get("weights")
    weights = {str(name): weight for name, weight in listed.items()} if isinstance(listed, dict) else {}
    scale = {name: value for name, value in holder.items() if field_of(str(name)) in _SCALE}
    for name, member in given.items() if isinstance(given, dict) else ((None, member) for member in given):
        if isinstance(member, dict | str):
            record = {"criterion": member} if isinstance(member, str) else member
        elif name is not None and type(member) in (int, float):
            record = {"label": name, "weight": member}
        else:
            raise source.error("has a criterion that is neither an object nor text", "Write it as either", line)
        if name is not None:
            record = {"criterion_id": name, **record}
        if scale and not any(field_of(str(own)) in _SCALE or _is_scale(own, record[own]) for own in record):
            record = scale | record
        if weights:
            names = [str(value) for own, value in record.items() if field_of(str(own)) in ("criterion_id", "label")]
            if found := [weights[named] for named in names if named in weights]:
                record = {"weight": found[0]} | record
        yield getattr(member, "line", line), record
