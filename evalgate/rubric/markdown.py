"""Criteria in Markdown: the rows of tables, the items of lists, and headings that have a weight or a scale."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from evalgate.files.json_text import Located
from evalgate.files.names import field_name
from evalgate.files.source import Record, Source
from evalgate.rubric.entries import field_of, is_total
from evalgate.rubric.scales import level_named

_NUMBER = r"[-+−–]?\d{0,9}[.,]?\d{1,9}"
_WEIGHT = re.compile(
    rf"(?i)[(\[](?:(?:weight|points|w) ?[:=]? ?({_NUMBER} ?%?)|({_NUMBER}) ?(?:points?|pts?))[)\]]"
    rf"|\b(?:weight|points) ?[:=] ?({_NUMBER} ?%?)\.?$"
)
# Inside a sentence `(2019)` or `(5%)` is part of the text, so a bare number is a weight only at an end or after a name.
_LEADING_WEIGHT = re.compile(rf"[(\[]({_NUMBER} ?%?)[)\]]|[-–—] ({_NUMBER} ?%)(?=: |$)|([-+−]\d\d?):? (?=[A-Z])")
_SMALL = r"(?:[-+−]?\d{0,2}[.,]\d+|[-+−]?\d{1,2}|100)"
_TRAILING_WEIGHT = re.compile(rf"[(\[]({_SMALL} ?%?)[)\]]\.?$")
_AFTER_A_NAME = re.compile(rf"([^:()]{{1,40}}?)(?: ?\(({_SMALL} ?%?)\)| [-–—] ({_SMALL} ?%))(?:: | [-–—] )")
_SET_OFF_WEIGHT = re.compile(
    rf"(?i)(?:^|^[-–—] |[,:] | [-–—] )(?:weight ({_NUMBER} ?%?)|({_NUMBER}) ?(?:points?|pts?))(?=\.?$|: )"
)
_SHARE = re.compile(rf"(?::| [-–—]) ({_SMALL} ?%)$")
_CRITERIA = re.compile(r"(?i)criteria")
_PROSE = re.compile(
    r"(?i)(?:\w+ )?(?:notes?|instructions|guidance|changelog|history|references|examples|background|scale|usage)"
    r"(?: (?:for|to|on) .*)?|how to .*|see also|scoring"
)
_TOTAL = re.compile(r"(?i)(?:sub)?total(?: points| weight)?")
_SEPARATORS = " :-–—"
_OTHER_FIELDS = ("severity", "tags", "examples", "example", "edge_cases", "notes", "note", "domain", "task_type")


def markdown_records(source: Source) -> list[tuple[int, Record]]:
    # Word processors put no-break spaces after bullets, where Markdown would no longer see a list.
    text = source.read_text().replace("\xa0", " ")
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), text)
    blocks = SyntaxTreeNode(MarkdownIt("commonmark", {"maxNesting": 120}).enable("table").parse(text)).children
    sections = list(_sections(blocks))
    has_table = any(section.has_table for section in sections)
    # One heading over a list such as `1: ...` may be a title over numbered criteria; several are criteria with levels.
    by_levels = sum(section.has_levels for section in sections) > 1
    page = Located()
    owners = {"h0": page}
    for section in sections:
        owners = {tag: owner for tag, owner in owners.items() if tag < section.tag}
        members = owners[max(owners)].setdefault("children", [])
        if "weight" in section.record or (by_levels and section.has_levels):
            members.append(_as_criterion(section))
            owners[section.tag] = section.record
        else:
            members += _criteria(section.blocks, weighted_only=has_table or section.is_prose)
    return [(record.line, record) for record in page["children"]]


class _Section(NamedTuple):
    """A heading, read as a criterion, and the blocks up to the next one."""

    tag: str
    record: Located
    blocks: list[SyntaxTreeNode]
    is_prose: bool

    @property
    def has_table(self) -> bool:
        return any(map(_rows, self.blocks))

    @property
    def has_levels(self) -> bool:
        return not self.is_prose and any(map(_levels, self.blocks))


def _sections(blocks: list[SyntaxTreeNode]) -> Iterator[_Section]:
    """A section is prose when its headings set it apart from the criteria."""
    headings = [block for block in blocks if block.type == "heading"]
    names_criteria = any(_CRITERIA.search(_plain(heading)) for heading in headings)
    has_title = [heading.tag for heading in headings].count("h1") == 1 and headings[0].tag == "h1"
    titles: dict[str, str] = {}
    section = _Section("h1", Located(), [], names_criteria)
    for block in blocks:
        if block.type == "heading":
            yield section
            record = _heading(block)
            if has_title and block.tag == "h1":
                # The weight in a title is the page's total.
                record.pop("weight", None)
            titles = {tag: title for tag, title in titles.items() if tag < block.tag} | {block.tag: record["label"]}
            outside = names_criteria and not any(map(_CRITERIA.search, titles.values()))
            section = _Section(block.tag, record, [], outside or any(map(_PROSE.fullmatch, titles.values())))
        else:
            section.blocks.append(block)
    yield section


def _as_criterion(section: _Section) -> Located:
    """The first paragraph is its text, and a list or table holds its levels, fields or members."""
    record, others = section.record, []
    for block in section.blocks:
        if block.type == "paragraph":
            record.setdefault("criterion", _plain(block))
        elif levels := _levels(block):
            record.update(levels)
        else:
            if block.type.endswith("_list"):
                block.children = _take_fields(record, block)
            others.append(block)
    record["children"] = _criteria(others, weighted_only=section.has_table)
    return record


def _criteria(blocks: list[SyntaxTreeNode], weighted_only: bool) -> list[Located]:
    """A list without weights is prose only where the page says so. Elsewhere a missing weight is a mistake to show."""
    records = []
    for block in blocks:
        items = [_item(item) for item in block.children] if block.type.endswith("_list") else []
        if items and _TOTAL.fullmatch(f"{items[-1].get('label', '')}{items[-1]['criterion']}"):
            items.pop()
        records += items if any("weight" in item for item in items) or not weighted_only else []
        records += _rows(block)
    return records


def _heading(heading: SyntaxTreeNode) -> Located:
    """`## 1. Accuracy (60%)`."""
    record, name = _located(heading, {}), re.sub(r"^\d+[.)] ", "", _plain(heading))
    if (
        found := _WEIGHT.search(name)
        or _TRAILING_WEIGHT.search(name)
        or _SET_OFF_WEIGHT.search(name)
        or _SHARE.search(name)
    ):
        name = _take_weight(record, name, found)
    record["label"] = name.strip(_SEPARATORS)
    if _PROSE.fullmatch(record["label"]) or _TOTAL.fullmatch(record["label"]):
        record.pop("weight", None)
    return record


def _levels(block: SyntaxTreeNode) -> Record:
    """The levels of a list in which every item is one, or of a table whose first column is the score."""
    pairs = []
    if block.type.endswith("_list"):
        pairs = [_plain(item).partition(":")[::2] for item in block.children]
    elif block.type == "table":
        header, *rows = [list(map(_plain, row.children)) for part in block.children for row in part.children]
        pairs = [(row[0], " ".join(row[1:])) for row in rows if field_name(header[0]) in ("score", "level", "rating")]
    return {key: text.strip() for key, text in pairs} if all(_is_level(*pair) for pair in pairs) else {}


def _is_level(key: str, text: str) -> bool:
    # `Date (2): ...` is a member with its weight.
    return bool(text and (key[:1].isdigit() or not key.endswith(")")) and level_named(key, text))


def _rows(table: SyntaxTreeNode) -> list[Located]:
    """Nothing for a block that is not a table of criteria."""
    if table.type != "table":
        return []
    header, *rows = [row for part in table.children for row in part.children]
    names = [_plain(cell) for cell in header.children]
    fields = {field_of(name) for name in names}
    if "criterion" not in fields and not (fields & {"description", "label"} and fields & {"criterion_id", "weight"}):
        return []
    records = [
        _located(row, {n: text for n, c in zip(names, row.children, strict=True) if (text := _plain(c))})
        for row in rows
    ]
    records = [record for record in records if record]
    return records[:-1] if records and is_total(records[-1]) else records


def _item(item: SyntaxTreeNode) -> Located:
    """`- **Name** (weight 2): text`, with fields, levels guidance or named members in a list below it."""
    record = _located(item, {})
    paragraphs = [block for block in item.children if block.type == "paragraph"]
    text = re.sub(r"^\[[ xX]\] ", "", " ".join(map(_plain, paragraphs)))
    if found := _WEIGHT.search(text):
        text = _take_weight(record, text, found)
    spans = (span for block in paragraphs[:1] for span in block.walk() if span.type in ("strong", "code_inline"))
    if (lead := next(spans, None)) is not None:
        name = re.split(r" ?[(\[]", _plain(lead))[0].strip(_SEPARATORS + ".")
        rest = text.removeprefix(name)
        if name and rest != text and re.match(r"\s*($|[:.(\[–—]|- )", rest):
            record["label" if lead.type == "strong" else "criterion_id"] = name
            text = rest.lstrip(" :.")
    elif "weight" not in record and (named := _AFTER_A_NAME.match(text)):
        record["label"], record["weight"], text = named[1], named[2] or named[3], text[named.end() :]
    elif named := re.match(r"([\w.-]+)(?=: | ?\(\S+\): )", text):
        record["label"], text = named[1], text[named.end() :].lstrip(" :")
    found = _LEADING_WEIGHT.match(text) or _TRAILING_WEIGHT.search(text) or _SET_OFF_WEIGHT.search(text)
    if found and "weight" not in record:
        text = _take_weight(record, text, found)
    record["criterion"] = re.sub(r"^[\s:]*([-–—] )?", "", text).rstrip(_SEPARATORS)
    lists = (block for block in item.children if block.type.endswith("_list"))
    members = [_item(member) for block in lists for member in _take_fields(record, block)]
    if any(member.keys() & {"weight", "label", "criterion_id"} for member in members):
        record["children"] = members
    elif members:
        record["guidance"] = [member["criterion"] for member in members]
    return record


def _take_fields(record: Record, bullets: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    """Move the items that are fields or levels into the record, and return the others."""
    others = []
    for item in bullets.children:
        key, colon, value = _plain(item).partition(":")
        if colon and (field_of(key) or field_name(key) in _OTHER_FIELDS or _is_level(key, value)):
            record[field_of(key) or key] = value.strip()
        else:
            others.append(item)
    return others


def _take_weight(record: Record, text: str, found: re.Match[str]) -> str:
    """Move the weight into the record, and return the rest of the text."""
    record["weight"] = next(filter(None, found.groups()))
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
