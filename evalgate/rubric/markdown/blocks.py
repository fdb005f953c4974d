"""The criteria, fields and levels in one Markdown list or table."""

import re

from markdown_it.tree import SyntaxTreeNode

from evalgate.files.json_text import Located
from evalgate.files.names import field_name
from evalgate.files.source import Record
from evalgate.rubric.fields import field_of, is_total
from evalgate.rubric.markdown import weights
from evalgate.rubric.markdown.nodes import SEPARATORS, cells, is_list, plain_text, record_at, table_rows
from evalgate.rubric.scales import are_grades, level_named

TOTAL = re.compile(r"(?i)(?:sub)?total(?: points| weight)?")
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_AFTER_A_MARKED_NAME = re.compile(r"\s*($|[:.(\[–—]|- )")
_ONE_WORD_NAME = re.compile(r"[\w.-]+(?=: | ?\(\S+\): )")
_LEADING_SEPARATORS = re.compile(r"^[\s:]*([-–—] )?")
_OTHER_FIELDS = ("severity", "tags", "examples", "example", "edge_cases", "notes", "note", "domain", "task_type")

# What stands before and after a colon.
_Pair = tuple[str, str | None]


def table_criteria(block: SyntaxTreeNode) -> list[Located]:
    """A record for each row. Nothing for a block that is not a table of criteria."""
    if block.type != "table":
        return []
    header, *rows = table_rows(block)
    columns = cells(header)
    if not _are_columns_of_criteria(columns):
        return []
    records = []
    for row in rows:
        filled = {column: text for column, text in zip(columns, cells(row), strict=True) if text}
        if filled:
            records.append(record_at(row, filled))
    if records and is_total(records[-1]):
        records.pop()
    return records


def _are_columns_of_criteria(columns: list[str]) -> bool:
    fields = set(map(field_of, columns))
    if "criterion" in fields:
        return True
    return bool(fields & {"description", "label"} and fields & {"criterion_id", "weight"})


def list_criteria(block: SyntaxTreeNode) -> list[Located]:
    """A record for each item. Nothing for a block that is not a list."""
    if not is_list(block):
        return []
    records = [_item_record(item) for item in block.children]
    if records and TOTAL.fullmatch(records[-1].get("label", "") + records[-1]["criterion"]):
        records.pop()
    return records


def _item_record(item: SyntaxTreeNode) -> Located:
    """Read `- **Name** (weight 2): text`, and the list below it."""
    record = record_at(item, {})
    paragraphs = [block for block in item.children if block.type == "paragraph"]
    text = _CHECKBOX.sub("", " ".join(map(plain_text, paragraphs)))
    text = weights.take_weight(record, text, weights.NAMED)
    marked = _first_marked_span(paragraphs[0]) if paragraphs else None
    text = _take_plain_name(record, text) if marked is None else _take_marked_name(record, text, marked)
    if "weight" not in record:
        text = weights.take_weight(record, text, weights.LEADING, weights.TRAILING, weights.SET_OFF)
    record["criterion"] = _LEADING_SEPARATORS.sub("", text).rstrip(SEPARATORS)
    _take_sublists(record, item)
    return record


def _first_marked_span(paragraph: SyntaxTreeNode) -> SyntaxTreeNode | None:
    for span in paragraph.walk():
        if span.type in ("strong", "code_inline"):
            return span
    return None


def _take_marked_name(record: Record, text: str, span: SyntaxTreeNode) -> str:
    """Move a leading name in bold, or id in code, into the record, and return the rest of the text."""
    before_brackets = re.split(r" ?[(\[]", plain_text(span))[0]
    name = before_brackets.strip(SEPARATORS + ".")
    if not name or not text.startswith(name) or not _AFTER_A_MARKED_NAME.match(text, len(name)):
        return text
    record["label" if span.type == "strong" else "criterion_id"] = name
    return text.removeprefix(name).lstrip(" :.")


def _take_plain_name(record: Record, text: str) -> str:
    """Move a leading `Name (2):` or `name:` into the record, and return the rest of the text."""
    weighted = weights.AFTER_A_NAME.match(text)
    if weighted and "weight" not in record:
        record["label"] = weighted["name"]
        record["weight"] = weighted["in_brackets"] or weighted["share"]
        return text[weighted.end() :]
    if name := _ONE_WORD_NAME.match(text):
        record["label"] = name[0]
        return text[name.end() :].lstrip(" :")
    return text


def _take_sublists(record: Record, item: SyntaxTreeNode) -> None:
    """Add the bullets below an item to its record: as fields, as levels, and the rest as members or guidance."""
    others = []
    for block in filter(is_list, item.children):
        others += [_item_record(bullet) for bullet in take_fields(record, block)]
    if any(other.keys() & {"weight", "label", "criterion_id"} for other in others):
        record["children"] = others
    elif others:
        record["guidance"] = [other["criterion"] for other in others]


def take_fields(record: Record, bullets: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    """Move the items that are fields or levels into the record, and return the others."""
    others = []
    pairs = _pairs(bullets)
    levels = _levels(pairs)
    for item, (key, value) in zip(bullets.children, pairs, strict=True):
        is_field = value is not None and (field_of(key) or field_name(key) in _OTHER_FIELDS)
        if is_field or key in levels:
            record[field_of(key) or key] = (value or "").strip()
        else:
            others.append(item)
    return others


def block_levels(block: SyntaxTreeNode) -> Record:
    """The levels of a list in which every item is one, or of a table whose first column is the score."""
    pairs: list[_Pair] = []
    if is_list(block):
        pairs = _pairs(block)
    elif block.type == "table":
        header, *rows = map(cells, table_rows(block))
        if field_name(header[0]) in ("score", "level", "rating"):
            pairs = [(row[0], " ".join(row[1:])) for row in rows]
    levels = _levels(pairs)
    return levels if all(key in levels for key, _ in pairs) else {}


def _pairs(bullets: SyntaxTreeNode) -> list[_Pair]:
    parts = [plain_text(item).partition(":") for item in bullets.children]
    return [(key, value if colon else None) for key, colon, value in parts]


def _levels(pairs: list[_Pair]) -> Record:
    """The pairs that are levels. `Date (2): ...` is a member with its weight, unless such names run as grades do."""
    levels = {key: level for key, text in pairs if text and (level := level_named(key, text))}
    weighted_names = [key for key in levels if key.endswith(")") and not key[:1].isdigit()]
    members = () if are_grades([levels[key] for key in weighted_names]) else weighted_names
    return {key: level.description for key, level in levels.items() if key not in members}
