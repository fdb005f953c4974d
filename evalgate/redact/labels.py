"""Values in text that a name gives away: after a label, in a table's column or in a form's field."""

from collections.abc import Iterator, Sequence

from evalgate.redact.dress import compiled
from evalgate.redact.names import ID, NUMBER, SECRET, TRAILING, Role, Tie, role_named_by, role_of
from evalgate.redact.spans import Span
from evalgate.redact.tables import MOST_LINE_CHARS, table_values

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
_MOST_NEAR_CHARS = 250


def labelled_values(text: str, words: Sequence[str]) -> Iterator[Span]:
    """`words` are those of the text that may be part of a name."""
    line_starts = set()
    for word in words:
        for start, end in _occurrences(text, word):
            name, end = _name_around(text, start, end)
            role = role_of(name)
            if role is None or role is ID:
                continue
            yield from _value_after(text, end, role)
            line_start = text.rfind("\n", max(0, start - MOST_LINE_CHARS), start) + 1
            if line_start or start < MOST_LINE_CHARS:
                line_starts.add(line_start)
    for line_start in line_starts:
        yield from table_values(text, line_start)
    if line_starts and "<input" in text:
        yield from _form_values(text)


def _occurrences(text: str, word: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(word, end)) >= 0:
        end = start + len(word)
        following = text[end : end + 1]
        if not (following.isascii() and following.isalpha()):
            yield start, end


def _name_around(text: str, start: int, end: int) -> tuple[str, int]:
    """The whole name of which this word may be a part, and where it ends."""
    before = compiled(_NAME_BEFORE).search(text[max(0, start - 24) : start])
    after = compiled(_NAME_AFTER).match(text, end)
    if after:
        end = after.end()
    return (before[0] if before else "") + text[start:end], end


def _value_after(text: str, position: int, role: Role) -> Iterator[Span]:
    for tie, pattern in _TIES:
        gap = compiled(pattern).match(text, position)
        if gap is None:
            continue
        limit = position + _MOST_NEAR_CHARS if tie == Tie.NEAR else len(text)
        value = compiled(_NUMBER_VALUE if role.is_number else _VALUE).match(text, gap.end(), limit)
        if value is None or value.lastindex is None:
            continue
        # In our own messages a backtick after the name ends a quotation, and the next value is another matter.
        if "`" in gap[0] and tie == Tie.ASSIGNED:
            tie = Tie.NEAR
        if role.fits(value[value.lastindex], tie):
            yield *value.span(value.lastindex), role.kind
            return


def _form_values(text: str) -> Iterator[Span]:
    for field in compiled(r"<input\b[^<>]{0,1000}").finditer(text):
        attributes = list(compiled(r"""([\w-]{1,40})=["']([^"'`]+)""").finditer(text, *field.span()))
        roles = [role_named_by(attribute[2]) for attribute in attributes if attribute[1] != "value"]
        role = SECRET if SECRET in roles else next(filter(None, roles), None)
        for attribute in attributes:
            if role and attribute[1] == "value" and role.fits(attribute[2], Tie.ASSIGNED):
                yield *attribute.span(2), role.kind
