"""Values in text that a name gives away: after a label, in a table's column or in a form's field."""

import re
from collections.abc import Iterator, Sequence

from evalgate.redact.dress import compiled
from evalgate.redact.names import ID, NUMBER, SECRET, TRAILING, Role, Tie, role_named_by, role_of

Span = tuple[int, int, str]

_SECOND_WORDS = "id|identity|identification|answer|account|word|phrase|security|insurance|licen[cs]e"
_NAME_BEFORE = r"[?&]?[\w' .-]*\Z"
_NAME_AFTER = rf"(?i)(?:'s)?(?:[ _-]?(?:{TRAILING}|{_SECOND_WORDS})(?![a-z])|_?\d\b){{0,2}}"
# A name may be closed, or qualified, before the sign that ties a value to it.
_CLOSED = r"""[\\"'`\]_]{0,9}(?: \([\w ]{1,30}\))?[ \t]{0,40}"""
_SIGN = r"(?::=|:(?!:)|=>|=(?!=))"
_VALUE_KEY = rf"""[\\"',;\s]{{1,60}}(?i:value|val)[\\"']{{0,9}} ?{_SIGN}"""
_LINKING_WORDS = r"is|was|to|be|as|now|set|has|been|will|changed|reset|still|of|at|on|ist|es|est|text|with|value"
# What may stand between a name and its value, from the surest tie to the loosest.
_TIES = (
    # A short word with more words after it is a sentence: "forgot your password: use this link".
    (
        Tie.ASSIGNED,
        rf"(?:{_CLOSED}{_SIGN}|{_VALUE_KEY})[ \t]{{0,40}}+(?!(?<=: )(?:[A-Za-z]{{1,6}}|[A-Za-z]+ \d+) [a-z])",
    ),
    (Tie.ASSIGNED, r""">(?=[^<\n]{1,200}</)|"\r?\n\r?\n(?=[^\n]{1,200}\n--)| (?:is|was|to):? (?=["'`])"""),
    (
        Tie.NEAR,
        r"(?: (?:for|of) (?:[\w@.'-]{1,40} ){0,2}?[\w@.'-]{1,40}(?=:| is | was ))?"
        rf"""(?::(?!:)|[\s|,>)\]→是为]|_(?!\w)| ==|=(?!=)|-(?=[ >])|\.(?= ?:| [A-Z]?\d{{3}})"""
        r"""|#(?=[ :])|["'`](?![^\W_])"""
        rf"""|</?\w+>|\b(?:{_LINKING_WORDS})\b){{1,60}}+""",
    ),
)
# In quotes, in an element, or bare up to a space or the next parameter of a URL.
_VALUE = (
    r"""(?!\\*["'][,}\]][\s"'\\}\]])"""
    r"""(?:\\{1,9}"([^"\\`\n]+)|"((?:[^"\\`\n]|\\.)++)|'([^'`\n]+)|`([^\s`]+)`|(?<=\w>)([^<`\n]{1,200})</"""
    r"""|([^\s"'`\\&{\[(<](?:[^\s"'`\\&<，。]|&(?![\w.%;\[\]-]{0,60}=)){0,4000}(?<![,;.)}\]&|])))"""
)
_NUMBER_VALUE = rf"""[\\"'`#]{{0,9}}({NUMBER})(?!\w)"""
_DELIMITERS = (r"[|│]", r"\t", r",(?! )", r";(?! )", r" {2,}")
_MOST_LINE_CHARS = 2000
_MOST_NEAR_CHARS = 250


def labelled_values(text: str, words: Sequence[str]) -> Iterator[Span]:
    """`words` are those of the text that may be part of a name."""
    lines = set()
    for word in words:
        for start, end in _occurrences(text, word):
            end = _end_of(compiled(_NAME_AFTER).match(text, end))
            before = compiled(_NAME_BEFORE).search(text[max(0, start - 24) : start])
            role = role_of((before[0] if before else "") + text[start:end])
            if role is None or role is ID:
                continue
            yield from _value_after(text, end, role)
            line_start = text.rfind("\n", max(0, start - _MOST_LINE_CHARS), start) + 1
            if line_start or start < _MOST_LINE_CHARS:
                lines.add(line_start)
    for line_start in lines:
        yield from _table_values(text, line_start)
    if lines and "<input" in text:
        yield from _form_values(text)


def _occurrences(text: str, word: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(word, end)) >= 0:
        end = start + len(word)
        following = text[end : end + 1]
        if not (following.isascii() and following.isalpha()):
            yield start, end


def _end_of(found: re.Match[str] | None) -> int:
    assert found is not None
    return found.end()


def _value_after(text: str, position: int, role: Role) -> Iterator[Span]:
    for tie, pattern in _TIES:
        gap = compiled(pattern).match(text, position)
        limit = position + _MOST_NEAR_CHARS if tie == Tie.NEAR else len(text)
        found = gap and compiled(_NUMBER_VALUE if role.is_number else _VALUE).match(text, gap.end(), limit)
        if gap is None or found is None or found.lastindex is None:
            continue
        # In our own messages a backtick after the name ends a quotation, and the next value is another matter.
        if "`" in gap[0] and tie == Tie.ASSIGNED:
            tie = Tie.NEAR
        if role.fits(found[found.lastindex], tie):
            yield *found.span(found.lastindex), role.kind
            return


def _table_values(text: str, line_start: int) -> Iterator[Span]:
    """A name in a table's first row is a column's. In a later row, it names the next cell."""
    for delimiter in _DELIMITERS:
        cells = _cells(text, line_start, delimiter)
        if len(cells) < 2:
            continue
        names = [text[start:end] for start, end in cells]
        roles = {column: role for column, role in enumerate(map(role_named_by, names)) if role}
        above = text.rfind("\n", 0, max(0, line_start - 1)) + 1
        is_first = line_start == 0 or len(_cells(text, above, delimiter)) != len(cells)
        # A blank cell before the first name would make a heading of any indented line of code.
        if is_first and (names[0] or delimiter != _DELIMITERS[-1]) and all(map(_is_heading, names)):
            yield from _column_values(text, line_start, delimiter, len(cells), roles)
        elif len(list(filter(None, names))) == 2 and delimiter == _DELIMITERS[0]:
            yield from _fitting(text, cells, {column + 1: role for column, role in roles.items()}, Tie.BESIDE)


def _is_heading(cell: str) -> bool:
    return compiled(r"[^=!@:\d]{0,60}\d?").fullmatch(cell) is not None


def _column_values(text: str, start: int, delimiter: str, width: int, roles: dict[int, Role]) -> Iterator[Span]:
    tie = Tie.BESIDE if delimiter == _DELIMITERS[-1] else Tie.ASSIGNED
    while roles and (start := text.find("\n", start) + 1):
        if compiled(r"[-+=|:─┼├┤ ]{3,}\r?\n").match(text, start):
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
    line = text[start : start + _MOST_LINE_CHARS].partition("\n")[0]
    cells = []
    done = 0
    # A delimiter between quotes is part of its cell.
    ends = [found.span() for found in compiled(rf'"[^"]*"|({delimiter})').finditer(line) if found[1]]
    for end, next_start in [*ends, (len(line), 0)]:
        cell = line[done:end]
        content = cell.strip(' \r"`')
        first = start + done + cell.find(content)
        cells.append((first, first + len(content)))
        done = next_start
    return cells


def _form_values(text: str) -> Iterator[Span]:
    for field in compiled(r"<input\b[^<>]{0,1000}").finditer(text):
        attributes = list(compiled(r"""([\w-]{1,40})=["']([^"'`]+)""").finditer(text, *field.span()))
        roles = [role_named_by(attribute[2]) for attribute in attributes if attribute[1] != "value"]
        role = SECRET if SECRET in roles else next(filter(None, roles), None)
        for attribute in attributes:
            if role and attribute[1] == "value" and role.fits(attribute[2], Tie.ASSIGNED):
                yield *attribute.span(2), role.kind
