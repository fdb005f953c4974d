"""The criteria of a Markdown page: rows of tables, items of lists, and headings that have a weight or a scale."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from evalgate.files.json_text import Located
from evalgate.files.source import Record, Source
from evalgate.rubric.markdown import weights
from evalgate.rubric.markdown.blocks import TOTAL, block_levels, list_criteria, table_criteria, take_fields
from evalgate.rubric.markdown.nodes import SEPARATORS, is_list, plain_text, record_at

_FRONT_MATTER = re.compile(r"(?s)\A---\n.*?\n---\n")
_PROSE_TITLE = re.compile(
    r"(?i)(?:\w+ )?(?:notes?|instructions|guidance|changelog|history|references|examples|background|scale|usage)"
    r"(?: (?:for|to|on) .*)?|how to .*|see also|scoring"
)


class _Section(NamedTuple):
    """A heading, read as a criterion, and the blocks up to the next one. `depth` is 2 for `##`."""

    depth: int
    record: Located
    blocks: list[SyntaxTreeNode]
    is_prose: bool

    @property
    def has_table(self) -> bool:
        return any(map(table_criteria, self.blocks))

    @property
    def has_levels(self) -> bool:
        return not self.is_prose and any(map(block_levels, self.blocks))


def markdown_records(source: Source) -> list[tuple[int, Record]]:
    """The top-level criteria with their lines. A group has its members under `children`."""
    sections = _sections(_parse(source.read_text()))
    page_has_table = any(section.has_table for section in sections)
    # One heading over a list such as `1: ...` may be a title over numbered criteria; several are criteria with levels.
    levels_make_criteria = sum(section.has_levels for section in sections) > 1

    top_level: list[Located] = []
    open_groups: list[_Section] = []
    for section in sections:
        open_groups = [group for group in open_groups if group.depth < section.depth]
        members = open_groups[-1].record["children"] if open_groups else top_level
        if "weight" in section.record or (levels_make_criteria and section.has_levels):
            members.append(_as_criterion(section))
            open_groups.append(section)
        else:
            members += _criteria(section.blocks, weighted_only=page_has_table or section.is_prose)
    return [(record.line, record) for record in top_level]


def _parse(text: str) -> list[SyntaxTreeNode]:
    """The top-level blocks. Front matter becomes empty lines, so that the others keep their numbers."""
    # Word processors put no-break spaces after bullets, where Markdown would no longer see a list.
    text = text.replace("\xa0", " ")
    text = _FRONT_MATTER.sub(lambda front: "\n" * front[0].count("\n"), text)
    parser = MarkdownIt("commonmark", {"maxNesting": 120}).enable("table")
    return SyntaxTreeNode(parser.parse(text)).children


def _sections(blocks: list[SyntaxTreeNode]) -> list[_Section]:
    """Split a page at its headings. The first section is what comes before them."""
    headings = [block for block in blocks if block.type == "heading"]
    has_criteria_heading = any(_names_criteria(plain_text(heading)) for heading in headings)
    title = _title(headings)

    sections = [_Section(1, Located(), [], is_prose=has_criteria_heading)]
    path: dict[int, str] = {}
    for block in blocks:
        if block.type != "heading":
            sections[-1].blocks.append(block)
            continue
        depth = int(block.tag.removeprefix("h"))
        record = _heading_record(block, is_title=block is title)
        path = {above: name for above, name in path.items() if above < depth}
        path[depth] = record["label"]
        sections.append(_Section(depth, record, [], _is_prose(list(path.values()), has_criteria_heading)))
    return sections


def _title(headings: list[SyntaxTreeNode]) -> SyntaxTreeNode | None:
    """The first heading, if it is the only one with a single `#`."""
    topmost = [heading for heading in headings if heading.tag == "h1"]
    return headings[0] if topmost and topmost == headings[:1] else None


def _names_criteria(heading: str) -> bool:
    return "criteria" in heading.lower()


def _is_prose(path: list[str], has_criteria_heading: bool) -> bool:
    """Whether a section's heading, or one above it, sets it apart from the criteria."""
    if has_criteria_heading and not any(map(_names_criteria, path)):
        return True
    return any(map(_PROSE_TITLE.fullmatch, path))


def _heading_record(heading: SyntaxTreeNode, is_title: bool) -> Located:
    """Read `## 1. Accuracy (60%)`."""
    record = record_at(heading, {})
    text = re.sub(r"^\d+[.)] ", "", plain_text(heading))
    text = weights.take_weight(record, text, weights.NAMED, weights.TRAILING, weights.SET_OFF, weights.SHARE)
    name = text.strip(SEPARATORS)
    record["label"] = name
    # The weight in a title is the page's total.
    if is_title or TOTAL.fullmatch(name) or _PROSE_TITLE.fullmatch(name):
        record.pop("weight", None)
    return record


def _as_criterion(section: _Section) -> Located:
    """A heading's record, with the first paragraph as its text, and the levels, fields and members below it."""
    record = section.record
    member_blocks = []
    for block in section.blocks:
        if block.type == "paragraph":
            record.setdefault("criterion", plain_text(block))
        elif levels := block_levels(block):
            record.update(levels)
        else:
            if is_list(block):
                block.children = take_fields(record, block)
            member_blocks.append(block)
    record["children"] = _criteria(member_blocks, weighted_only=section.has_table)
    return record


def _criteria(blocks: list[SyntaxTreeNode], weighted_only: bool) -> list[Located]:
    """The criteria of tables and lists. With `weighted_only`, a list without any weight is taken as prose."""
    records = []
    for block in blocks:
        items = list_criteria(block)
        if not weighted_only or any("weight" in item for item in items):
            records += items
        records += table_criteria(block)
    return records
