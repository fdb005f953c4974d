"""Values in a table of text that a heading, or the cell before them, gives away."""

from collections.abc import Iterator

from evalgate.redact.dress import compiled
from evalgate.redact.names import Role, Tie, role_named_by
from evalgate.redact.spans import Span

MOST_LINE_CHARS = 2000
_BARS, _SPACES = r"[|│]", r" {2,}"
_DELIMITERS = (_BARS, r"\t", r",(?! )", r";(?! )", _SPACES)
_RULED_LINE = r"[-+=|:─┼├┤ ]{3,}\r?\n"


def table_values(text: str, line_start: int) -> Iterator[Span]:
    """A name in a table's first row is a column's. In a later row, it names the next cell."""
    for delimiter in _DELIMITERS:
        cells = _cells(text, line_start, delimiter)
        if len(cells) < 2:
            continue
        names = [text[start:end] for start, end in cells]
        roles = {column: role for column, role in enumerate(map(role_named_by, names)) if role}
        if _is_first_row(text, line_start, delimiter, len(cells)) and _are_headings(names, delimiter):
            yield from _column_values(text, line_start, delimiter, len(cells), roles)
        elif delimiter == _BARS and len(names) - names.count("") == 2:
            roles_of_next = {column + 1: role for column, role in roles.items()}
            yield from _fitting(text, cells, roles_of_next, Tie.BESIDE)


def _is_first_row(text: str, line_start: int, delimiter: str, width: int) -> bool:
    if line_start == 0:
        return True
    above = text.rfind("\n", 0, line_start - 1) + 1
    return len(_cells(text, above, delimiter)) != width


def _are_headings(names: list[str], delimiter: str) -> bool:
    # A blank cell before the first name would make a heading of any indented line of code.
    if delimiter == _SPACES and not names[0]:
        return False
    return all(map(compiled(r"[^=!@:\d]{0,60}\d?").fullmatch, names))


def _column_values(text: str, start: int, delimiter: str, width: int, roles: dict[int, Role]) -> Iterator[Span]:
    """From the lines below the one at `start`, for as long as they have its width."""
    tie = Tie.BESIDE if delimiter == _SPACES else Tie.ASSIGNED
    while roles and (start := text.find("\n", start) + 1):
        if compiled(_RULED_LINE).match(text, start):
            continue
        cells = _cells(text, start, delimiter)
        if len(cells) != width:
            return
        yield from _fitting(text, cells, roles, tie)


def _fitting(text: str, cells: list[tuple[int, int]], roles: dict[int, Role], tie: Tie) -> Iterator[Span]:
    for column, (start, end) in enumerate(cells):
        value = text[start:end]
        if column in roles and value and "`" not in value and '"' not in value and roles[column].fits(value, tie):
            yield start, end, roles[column].kind


def _cells(text: str, start: int, delimiter: str) -> list[tuple[int, int]]:
    """The start and end of each cell of a line, without its padding and quotes."""
    line = text[start : start + MOST_LINE_CHARS].partition("\n")[0]
    cells = []
    done = 0
    # A delimiter between quotes is part of its cell.
    gaps = [match.span() for match in compiled(rf'"[^"]*"|({delimiter})').finditer(line) if match[1]]
    for end, next_start in [*gaps, (len(line), 0)]:
        cell = line[done:end]
        content = cell.strip(' \r"`')
        first = start + done + cell.find(content)
        cells.append((first, first + len(content)))
        done = next_start
    return cells
