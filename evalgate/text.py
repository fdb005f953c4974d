"""Words in any script, and users' text inside our own sentences."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

_ASCII_WORDS = bytes(ord(c.lower()) if c.isascii() and c.isalnum() else 32 for c in map(chr, range(256)))
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_QUOTE_CHARS = 200
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


@cache
def _word_finder() -> Callable[[str], list[str]]:
    import regex

    return regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|[\p{{L}}\p{{N}}\p{{M}}]").findall


def fold(text: str) -> str:
    """Text without differences of letter case or Unicode spelling."""
    return unicodedata.normalize("NFKC", text).lower()


def words(text: str) -> list[str]:
    """Folded runs of letters, digits and marks; in scripts written without spaces, single characters."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _word_finder()(fold(text))


def quote(value: object) -> str:
    """Users' text for a message or table cell. Renderers show what is between backticks as inert text."""
    if isinstance(value, dict | list | tuple | bool | None):
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str, skipkeys=True)
    else:
        text = str(value)
    on_one_line = " ".join(text.replace("`", "ˋ").split())
    return f"`{on_one_line or ' '}`"


def quote_some(values: Sequence[object], most: int = 5) -> str:
    """The first few values, quoted, and how many more there are."""
    shown = ", ".join(map(quote, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def inert(text: str) -> str:
    """Text that neither a terminal nor a GitHub runner takes for a command."""
    text = _CONTROLS.sub(" ", text).replace("##[", "## [")
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1: :", text)


def sentence(text: str) -> str:
    """A message made safe to print, with long quotations cut."""
    return inert(re.sub("`([^`]*)`", lambda quoted: f"`{shorten(quoted[1], _QUOTE_CHARS)}`", text))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def both_ends(text: str, most: int) -> str:
    """Shortened in the middle, since a reply's opening is often only a greeting."""
    if len(text) <= most:
        return text
    opening = most // 3
    ending = most - opening - 1
    return f"{text[:opening]}…{text[len(text) - ending :]}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 case`, `2 cases`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
