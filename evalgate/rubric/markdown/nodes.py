"""What a parsed Markdown node says, and where."""

import re

from markdown_it.tree import SyntaxTreeNode

from evalgate.files.json_text import Located
from evalgate.files.source import Record

# What may stand between a name, a weight and a text.
SEPARATORS = " :-–—"
_HTML_BREAK_OR_COMMENT = re.compile(r"<br\b|<!--")


def is_list(block: SyntaxTreeNode) -> bool:
    return block.type in ("bullet_list", "ordered_list")


def table_rows(table: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    """The header, and then the other rows."""
    return [row for part in table.children for row in part.children]


def cells(row: SyntaxTreeNode) -> list[str]:
    return [plain_text(cell) for cell in row.children]


def record_at(node: SyntaxTreeNode, fields: Record) -> Located:
    """A record that knows the node's line."""
    record = Located(fields)
    record.line = node.map[0] + 1 if node.map else 1
    return record


def plain_text(node: SyntaxTreeNode) -> str:
    """The words without their markup. A `<tag>` is kept, as criteria often speak of one."""
    pieces = []
    for leaf in node.walk():
        if leaf.type in ("softbreak", "hardbreak"):
            pieces.append(" ")
        elif leaf.type in ("text", "code_inline", "html_inline"):
            pieces.append(" " if _HTML_BREAK_OR_COMMENT.match(leaf.content) else leaf.content)
    return " ".join("".join(pieces).split())
