"""Secrets and personal data become placeholders, from which nothing that can be guessed can be recovered."""

import copy
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.redact.find import Finder
from evalgate.redact.placeholders import MARK, PLACEHOLDER, outdated_in, without_numbers
from evalgate.redact.record import Record
from evalgate.text import quote

__all__ = ["PLACEHOLDER", "Names", "Record", "Redactor", "indistinct"]

# This bounds the memory of a quick look, and the values that are searched one by one after a hit.
_VALUES_AT_ONCE = 500


class Redactor:
    """Replaces what `patterns` and the built-in rules find, unless an `allow` pattern matches all of it."""

    def __init__(self, patterns: Sequence[str] = (), allow: Sequence[str] = ()) -> None:
        self._finder = Finder(patterns, allow)
        self._outdated: frozenset[str] = frozenset()

    def continuing(self, stored: str) -> "Redactor":
        """One that gives a value the hashed placeholder that an earlier release gave it in this text, if any."""
        other = copy.copy(self)
        other._outdated = outdated_in(stored)
        return other

    def record(self, *values: Any, wide: bool = False) -> Record:
        """A record that has learnt these values."""
        record = Record(self._finder, self._outdated, wide=wide)
        for value in values:
            record.learn(value)
        return record

    def text(self, text: str) -> str:
        redacted: str = self.record(text).redact(text) if self._finder.may_find(text) else text
        return redacted

    def value(self, value: Any) -> Any:
        """A JSON value, in which a key can also show that what it holds is secret."""
        return self.text(value) if isinstance(value, str) else self.together(value)[0]

    def together(self, *values: Any) -> Sequence[Any]:
        """The values as the parts of one record. Earlier ones get the lower numbers."""
        if self.is_clean(values):
            return values
        record = self.record(*values)
        return [record.redact(value) for value in values]

    def teach(self, record: Record, values: Sequence[Any]) -> None:
        """Have a record learn many values, of which few have anything to redact."""
        for position in self.suspects(values):
            record.learn(values[position])

    def suspects(self, values: Sequence[Any]) -> Iterator[int]:
        """The positions of the values that may hold a secret or a placeholder."""
        for start in range(0, len(values), _VALUES_AT_ONCE):
            some = values[start : start + _VALUES_AT_ONCE]
            text = _flattened(some)
            numbers = range(len(some)) if text is None else self._finder.suspect_lines(text)
            for number in numbers:
                yield start + number

    def name(self, name: str) -> str:
        """An id or the like, which must come out the same in every record."""
        return without_numbers(self.text(name))

    def is_clean(self, value: Any) -> bool:
        """A quick look at a whole value or model. False only means that it may hold something to redact."""
        text = _flattened([value])
        return text is not None and not self._finder.may_find(text)


class Names:
    """Redacts names by which things are paired, and refuses two that only a secret tells apart."""

    def __init__(self, redactor: Redactor, plural: str, remedy: str) -> None:
        self._redactor, self._plural, self._remedy = redactor, plural, remedy
        self._originals: dict[str, str] = {}

    def redacted(self, name: str) -> str:
        safe = self._redactor.name(name)
        if MARK in safe and self._originals.setdefault(safe, name) != name:
            raise indistinct(self._plural, safe, self._remedy)
        return safe


def indistinct(plural: str, redacted: object, remedy: str) -> EvalgateError:
    cause = f"two {plural} differ only in a secret or in personal data, and would both be {quote(redacted)}"
    return EvalgateError(cause, f"{remedy}, or list values that may be shown under `allow` in [redact]")


def _flattened(values: Sequence[Any]) -> str | None:
    """A line with all the words of each value."""
    try:
        return str(_encoder().encode_lines(values)[:-1], "utf-8")
    except (TypeError, UnicodeError):
        return None


@cache
def _encoder() -> Any:
    import msgspec

    return msgspec.json.Encoder(enc_hook=_plain)


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
