"""Where a file keeps its rows: one a record, or inside a document, beside the run's own id and totals."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from evalgate.files.names import field_name
from evalgate.files.records import Batch, read_batches
from evalgate.files.rows import column_names, is_list_of_objects, spellings
from evalgate.files.source import ABSENT, NOWHERE, Record, Source, dig
from evalgate.model.row import Row
from evalgate.text import quote_some

WHOLE_DOCUMENT = "."
# What the list of a run's rows is called, as opposed to a case's own list of checks.
_ROW_LISTS = {"results", "cases", "test_cases", "test_results", "rows", "samples", "items", "records", "examples"}
_PARTS_OF_A_CASE = {*column_names(Row), "checks", "assertions", "messages", "tool_calls"}
_OUTCOME_LISTS: dict[str, Record] = {
    **{name: {"passed": True} for name in ("passed", "passing", "resolved", "solved", "succeeded", "correct")},
    **{name: {"passed": False} for name in ("failed", "failing", "unresolved", "unsolved", "incorrect", "empty_patch")},
    **{name: {"error": "error"} for name in ("error", "errored", "errors")},
    **{name: {"passed": None} for name in ("skipped", "incomplete")},
}
_DEEPEST = 3


def row_batches(source: Source) -> Iterator[Batch]:
    """The rows as they are written, before any field is mapped."""
    batches = read_batches(source, column_names(Row))
    first, second = next(batches, None), next(batches, None)
    if first is None:
        return
    is_document = second is None and len(first.records) == 1
    for batch in chain(filter(None, (first, second)), batches):
        yield rows_in(source, batch, is_document)


def rows_in(source: Source, batch: Batch, is_document: bool) -> Batch:
    """`is_document` says that the batch's one record is the whole file."""
    path = source.fields.paths.get("rows")
    if path == NOWHERE:
        source.fields.found.add("rows")
        return batch
    if batch.from_table:
        return batch
    if path is not None:
        inner = _inner_rows(batch, path)
        if inner.records:
            source.fields.found.add("rows")
            return inner
    if is_document and (rows := _rows_of_document(source, batch.records[0])):
        return Batch([batch.lines[0]] * len(rows), rows)
    return batch


def _inner_rows(batch: Batch, path: str) -> Batch:
    """The rows at a path in each record, with that record's line."""
    lines, rows = [], []
    for line, record in zip(batch.lines, batch.records, strict=True):
        for row in rows_at(record, path, record):
            lines.append(line)
            rows.append(row)
    return Batch(lines, rows)


def rows_at(value: Any, path: str, parent: Record | None = None) -> list[Record]:
    """The rows at a path, in which `*` is every member. A row also gets its `key` in an object, and its `parent`."""
    before, star, after = path.partition("*")
    value = dig(value, before.strip(".")) if before.strip(".") else value
    if star:
        return [row for member in _members(value) for row in rows_at(member, after, member)]
    rows = _tabulated(value) or _members(value)
    if parent is None or value is parent:
        return rows
    around = {key: each for key, each in parent.items() if each is not value and not isinstance(each, list)}
    return [{"parent": around} | row for row in rows]


def _members(value: Any) -> list[Record]:
    if isinstance(value, dict):
        return [{"key": key} | (each if isinstance(each, dict) else {"value": each}) for key, each in value.items()]
    return value if is_list_of_objects(value) else []


def _rows_of_document(source: Source, document: Record) -> list[Record] | None:
    """None if the document is a row itself, or has none."""
    if rows := _tabulated(document):
        return rows
    lists = dict(lists_in(document))
    is_row = "id" in _fields(source, [document])
    path = _list_of_results(source, lists, is_row)
    if path is not None:
        return lists[path]
    named = [path for path in lists if _is_named_as_rows(path)]
    if is_row:
        # A run's own id and score make no case, even if its rows go by other names.
        is_a_line = source.records is not None or source.suffix in (".jsonl", ".ndjson")
        if is_a_line or _is_a_case(document):
            return None
        candidates = named
    else:
        candidates = named or list(lists)
    return lists[candidates[0]] if len(candidates) == 1 else None


def _list_of_results(source: Source, lists: dict[str, list[Record]], is_in_a_row: bool) -> str | None:
    """The path of the list whose members have ids and results. Refuses to choose, if there is a choice."""
    paths = [path for path, rows in lists.items() if _are_results(source, rows)]
    if not paths:
        return None
    if len(paths) > 1 or (is_in_a_row and not _is_named_as_rows(paths[0])):
        remedy = f"Say which holds the cases with `--map rows={paths[0]}`, or that none does with `--map rows=-`"
        raise source.error(f"has results under {quote_some(paths)}", remedy)
    return paths[0]


def _is_named_as_rows(path: str) -> bool:
    return field_name(path.rpartition(".")[2]) in _ROW_LISTS


def lists_in(document: Record, prefix: str = "") -> Iterator[tuple[str, list[Record]]]:
    """Each list of objects with its path, but for those that are part of one case."""
    for key, value in document.items():
        if field_name(str(key)) in _PARTS_OF_A_CASE:
            continue
        rows = value if is_list_of_objects(value) else _tabulated(value)
        if rows:
            yield f"{prefix}{key}", rows
        elif isinstance(value, dict) and prefix.count(".") < _DEEPEST:
            yield from lists_in(value, f"{prefix}{key}.")


def _fields(source: Source, records: list[Record]) -> set[str]:
    mapped = {field for field in source.fields.paths if source.fields.column(field, records) is not ABSENT}
    return {*spellings(Row, records), *mapped}


def _is_a_case(document: Record) -> bool:
    return not spellings(Row, [document]).keys().isdisjoint(("input", "output", "trial"))


def _are_results(source: Source, records: list[Record]) -> bool:
    fields = _fields(source, records)
    return "id" in fields and not fields.isdisjoint(("score", "passed"))


def _tabulated(value: Any) -> list[Record]:
    """The rows of `columns` and `data`, as pandas, MLflow and W&B write a table, or of lists named by outcome."""
    if not isinstance(value, dict):
        return []
    columns, data = value.get("columns"), value.get("data", value.get("rows"))
    if isinstance(columns, list) and isinstance(data, list):
        if all(isinstance(cells, list) and len(cells) == len(columns) for cells in data):
            return [dict(zip(map(str, columns), cells, strict=True)) for cells in data]
        return []
    return _listed_by_outcome(value)


def _listed_by_outcome(document: Record) -> list[Record]:
    lists = []
    for key, members in document.items():
        name, _, _ = field_name(str(key)).replace("_cases", "_ids").replace("_tests", "_ids").partition("_ids")
        if name in _OUTCOME_LISTS and isinstance(members, list):
            lists.append((_OUTCOME_LISTS[name], members))
    # One list alone is not the whole run, and a case may list the checks that it passed and failed.
    verdicts = {outcome.get("passed") for outcome, _ in lists}
    if not verdicts >= {True, False} or _is_a_case(document):
        return []
    rows = []
    for outcome, members in lists:
        if not all(type(member) in (str, int, dict) for member in members):
            return []
        rows += [outcome | (member if isinstance(member, dict) else {"id": member}) for member in members]
    return rows
