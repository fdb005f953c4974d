"""Text without its dress: colour codes, escapes, markup and look-alike characters."""

import re
from bisect import bisect_right
from functools import cache, lru_cache

_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
_FULL_WIDTH = "\uff0b\uff0d-\uff1a\uff1d\uff20-\uff3a\uff3f\uff41-\uff5a"
_DRESS = (
    r"(?=[\x1b\\&%<*\x80-\uffff])(?:"
    rf"(?P<nothing>(?:\x1b|\\{{1,8}}(?:u001[bB]|x1[bB]|033|e))\[[0-9;]{{0,40}}[A-Za-z]|[{_INVISIBLE}]|\*\*"
    r"|</?(?:b|i|u|em|strong|code|kbd|mark|span|wbr|t[dhr](?=[ >])(?<!/t.))(?: [^<>`\n]{0,200})?>)"
    r"|(?P<cell></t[dh]>\s{0,80})|(?P<line></tr>\s{0,80}|<br ?/?>)"
    r"|\\{1,8}(?P<escape>u[0-9a-fA-F]{4}|[nrt!-/:-@\[\]^_{|}~])"
    r"|(?P<entity>&(?:amp;)?#?\w{2,8};)|%(?:25)?(?P<percent>[2-7][0-9A-Fa-f])"
    rf"|(?P<dash>[\u2010-\u2015\u2212])|(?P<quote>[\u201c\u201d])|[\u00a0\u2000-\u200a\u202f\u3000{_FULL_WIDTH}])"
)
# The dress that can hide a word or a shape from a quick look. The rest only stands around them.
_DISGUISES = {
    "\x1b": r"\x1b\[",
    "\\": r"\\(?:u00[1-7]|u200|u[fF][fF]|x1|033|e\[|[_.@+-])",
    "&": r"&(?:#|amp;#|commat|nbsp|[mn]dash|period|lowbar)",
    "%": r"%[2-7][0-9A-Fa-f]",
}
_STAND_INS = {"nothing": "", "cell": "|", "line": "\n", "dash": "-", "quote": '"'}
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are compiled when they are first needed, which for clean text is never."""
    return re.compile(pattern, re.ASCII)


def may_be_disguised(text: str) -> bool:
    for mark, pattern in _DISGUISES.items():
        if mark in text and compiled(pattern).search(text):
            return True
    return not text.isascii() and compiled(f"[{_INVISIBLE}{_FULL_WIDTH}]").search(text) is not None


def undressed(text: str) -> str:
    return compiled(_DRESS).sub(lambda dress: _meaning(dress[0]), text)


class Undressed:
    """The plain text, and the way back from a place in it to the same place in the original."""

    def __init__(self, original: str) -> None:
        # Each piece is a stretch that was kept, or what one piece of dress stands for.
        self._starts: list[int] = []
        self._origins: list[tuple[int, int | None]] = []
        self._pieces: list[str] = []
        self._length = 0
        done = 0
        for dress in compiled(_DRESS).finditer(original):
            self._add(original[done : dress.start()], done, None)
            self._add(_meaning(dress[0]), *dress.span())
            done = dress.end()
        self._add(original[done:], done, None)
        self.text = "".join(self._pieces)

    def _add(self, piece: str, start: int, end_of_dress: int | None) -> None:
        if piece:
            self._starts.append(self._length)
            self._origins.append((start, end_of_dress))
            self._pieces.append(piece)
            self._length += len(piece)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, position: int) -> tuple[int, int]:
        piece = bisect_right(self._starts, position) - 1
        start, end_of_dress = self._origins[piece]
        if end_of_dress is not None:
            return start, end_of_dress
        start += position - self._starts[piece]
        return start, start + 1


@lru_cache(maxsize=1024)
def _meaning(dress: str) -> str:
    """The plain text that one piece of dress stands for."""
    import unicodedata

    match = compiled(_DRESS).match(dress)
    if match is None or match.lastgroup is None:
        return unicodedata.normalize("NFKC", dress)
    kind = match.lastgroup
    if kind in _STAND_INS:
        return _STAND_INS[kind]
    if kind == "percent":
        return chr(int(match[kind], 16))
    if kind == "entity":
        from html import unescape

        character = unescape(unescape(dress))
    elif len(match[kind]) > 1:
        character = chr(int(match[kind][1:], 16))
    else:
        character = _ESCAPED.get(match[kind], match[kind])
    return undressed(character) if len(character) == 1 else dress
