"""Criteria in Markdown: the rows of tables, or else the items of lists."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from evalgate.files.json_text import Located
from evalgate.files.records import field_name
from evalgate.files.source import Record, Source
from evalgate.rubric.entries import field_of
from evalgate.rubric.scales import level_named

_NUMBER = r"[-+−–]?\d{0,9}[.,]?\d{1,9}"
_WEIGHT = re.compile(
    rf"(?i)[(\[](?:(?:weight|points|w) ?[:=]? ?({_NUMBER} ?%?)|({_NUMBER}) ?(?:points?|pts?))[)\]]"
    rf"|\b(?:weight|points) ?[:=] ?({_NUMBER} ?%?)\.?$"
)
# Inside a sentence `(2019)` or `(5%)` is part of the text, so a bare number is a weight only at its start.
_LEADING_WEIGHT = re.compile(rf"[(\[]({_NUMBER} ?%?)[)\]]")
_TRAILING_WEIGHT = re.compile(r"[(\[]((?:[-+−]?\d{0,2}[.,]\d+|[-+−]?\d{1,2}|100) ?%?)[)\]]\.?$")
_CRITERIA = re.compile(r"(?i)criteria")
_PROSE = re.compile(
    r"(?i)(?:\w+ )?(?:notes?|instructions|guidance|changelog|history|references|examples|background|scale|usage)"
    r"(?: (?:for|to|on) .*)?|how to .*|see also|scoring"
)
_SEPARATORS = " :-–—"
_OTHER_FIELDS = ("severity", "tags", "examples", "example", "edge_cases", "notes", "note", "domain", "task_type")


def markdown_records(source: Source) -> list[tuple[int, Record]]:
    # Word processors put no-break spaces after bullets, where Markdown would no longer see a list.
    text = source.read_text().replace("\xa0", " ")
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    blocks = SyntaxTreeNode(MarkdownIt("commonmark", {"maxNesting": 120}).enable("table").parse(text)).children
    records = [row for block in blocks if block.type == "table" for row in _rows(block)]
    has_table = bool(records)
    for block, beside_criteria in _lists(blocks):
        items = [_item(item) for item in block.children]
        # A list without weights is prose only where the page says so. Elsewhere a missing weight is a mistake to show.
        if any("weight" in item for item in items) or not (has_table or beside_criteria):
            records += items
    return [(record.line, record) for record in sorted(records, key=lambda record: record.line)]


def _lists(blocks: list[SyntaxTreeNode]) -> Iterator[tuple[SyntaxTreeNode, bool]]:
    """Each list, and whether its headings set it apart from the criteria."""
    has_section = any(block.type == "heading" and _CRITERIA.search(_plain(block)) for block in blocks)
    headings: dict[str, str] = {}
    for block in blocks:
        if block.type == "heading":
            headings = {tag: title for tag, title in headings.items() if tag < block.tag} | {block.tag: _plain(block)}
        elif block.type.endswith("_list"):
            outside = has_section and not any(map(_CRITERIA.search, headings.values()))
            yield block, outside or any(map(_PROSE.fullmatch, headings.values()))


def _rows(table: SyntaxTreeNode) -> list[Located]:
    header, *rows = [row for part in table.children for row in part.children]
    names = [_plain(cell) for cell in header.children]
    fields = {field_of(name) for name in names}
    if "criterion" not in fields and not (fields & {"description", "label"} and fields & {"criterion_id", "weight"}):
        return []
    records = [
        _located(row, {n: text for n, c in zip(names, row.children, strict=True) if (text := _plain(c))})
        for row in rows
    ]
    return [record for record in records if record]


def _item(item: SyntaxTreeNode) -> Located:
    """`- **Name** (weight 2): text`, with fields, levels guidance or named members in a list below it."""
    record = _located(item, {})
    paragraphs = [block for block in item.children if block.type == "paragraph"]
    text = re.sub(r"^\[[ xX]\] ", "", " ".join(map(_plain, paragraphs)))
    if found := _WEIGHT.search(text):
        record["weight"] = found[1] or found[2] or found[3]
        text = _without(text, found)
    spans = (span for block in paragraphs[:1] for span in block.walk() if span.type in ("strong", "code_inline"))
    if (lead := next(spans, None)) is not None:
        name = re.split(r" ?[(\[]", _plain(lead))[0].strip(_SEPARATORS + ".")
        rest = text.removeprefix(name)
        if name and rest != text and re.match(r"\s*($|[:.(\[–—]|- )", rest):
            record["label" if lead.type == "strong" else "criterion_id"] = name
            text = rest.lstrip(" :.")
    elif named := re.match(r"([\w.-]+)(?=: | ?\(\S+\): )", text):
        record["label"], text = named[1], text[named.end() :].lstrip(" :")
    if "weight" not in record and (found := _LEADING_WEIGHT.match(text) or _TRAILING_WEIGHT.search(text)):
        record["weight"], text = found[1], _without(text, found)
    record["criterion"] = re.sub(r"^[\s:]*([-–—] )?", "", text).rstrip(_SEPARATORS)
    members = []
    for member in (member for block in item.children if block.type.endswith("_list") for member in block.children):
        key, colon, value = _plain(member).partition(":")
        # `Date (2): ...` is a member with its weight.
        is_level = not key.endswith(")") and level_named(key, value)
        if colon and (field_of(key) or field_name(key) in _OTHER_FIELDS or is_level):
            record[field_of(key) or key] = value.strip()
        else:
            members.append(_item(member))
    if any(member.keys() & {"weight", "label", "criterion_id"} for member in members):
        record["children"] = members
    elif members:
        record["guidance"] = [member["criterion"] for member in members]
    return record


def _without(text: str, found: re.Match[str]) -> str:
    return (text[: found.start()].rstrip() + text[found.end() :]).strip()


def _located(node: SyntaxTreeNode, fields: Record) -> Located:
    record = Located(fields)
    record.line = node.map[0] + 1 if node.map else 1
    return record


def _plain(node: SyntaxTreeNode) -> str:
    """The words without their markup. A `<tag>` is kept, as criteria often speak of one."""
    pieces = (
        " " if leaf.type.endswith("break") or re.match(r"<br\b|<!--", leaf.content) else leaf.content
        for leaf in node.walk()
        if leaf.type in ("text", "code_inline", "html_inline", "softbreak", "hardbreak")
    )
    return " ".join("".join(pieces).split())
