"""What stands in the place of a secret."""

import re
from collections import defaultdict

from evalgate.redact.dress import compiled

# A number tells the values of one record apart, and a hash those that nobody can guess. A name has neither.
PLACEHOLDER = r"(\[redacted-[a-z]+(?:-[0-9a-f]{12}|-[0-9]{1,9})?\])"
MARK = "[redacted-"
UNGUESSABLE = ("key", "jwt", "privatekey")
# Earlier releases hashed every value, and stored files still have such placeholders.
_OUTDATED = r"\[redacted-(?:secret|card|email)-[0-9a-f]{12}\]"


def placeholders_in(text: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(compiled(PLACEHOLDER).findall(text))) if MARK in text else []


def outdated_in(text: str) -> frozenset[str]:
    """The placeholders against which a guess can be tested."""
    return frozenset(compiled(_OUTDATED).findall(text) if MARK in text else ())


def is_numbered(placeholder: str) -> bool:
    return without_numbers(placeholder) != placeholder


def kind_of(placeholder: str) -> str:
    return placeholder[1:-1].split("-")[1]


def without_numbers(text: str) -> str:
    """The text as it would be in any record."""
    return re.sub(r"(\[redacted-[a-z]+)-[0-9]{1,9}\]", r"\1]", text) if MARK in text else text


def only_kinds(text: str) -> str:
    """The text with nothing that tells two values of a kind apart."""
    return compiled(PLACEHOLDER).sub(lambda found: f"{MARK}{kind_of(found[0])}]", text) if MARK in text else text


class Placeholders:
    """Those of one record. Values are numbered as they come, so a placeholder says nothing of its value."""

    def __init__(self, outdated: frozenset[str]) -> None:
        self._outdated = outdated
        self._by_value: dict[str, str] = {}
        self._taken: set[str] = set()
        self._last_number: defaultdict[str, int] = defaultdict(int)

    def reserve(self, text: str) -> None:
        """Those that a text has already stand for other values."""
        if MARK in text:
            self._taken.update(placeholders_in(text))
            outdated = outdated_in(text)
            if not outdated <= self._outdated:
                self._outdated |= outdated

    def of(self, value: str, kind: str) -> str:
        if value not in self._by_value:
            self._by_value[value] = self._new(value, kind)
        return self._by_value[value]

    def handed_out(self) -> list[str]:
        """Those that `of` has made, in order."""
        return list(self._by_value.values())

    def _new(self, value: str, kind: str) -> str:
        if kind in UNGUESSABLE:
            return _hashed(value, kind)
        # A value that a stored file has by its hash must still be known there.
        if self._outdated and (hashed := _hashed(value, kind)) in self._outdated:
            return hashed
        return self._numbered(kind)

    def _numbered(self, kind: str) -> str:
        while True:
            self._last_number[kind] += 1
            placeholder = f"{MARK}{kind}-{self._last_number[kind]}]"
            if placeholder not in self._taken:
                return placeholder


def _hashed(value: str, kind: str) -> str:
    import hashlib

    content = value.encode(errors="backslashreplace")
    if kind == "card" or (kind == "secret" and len(value) < 20):
        hashed = hashlib.scrypt(content, salt=b"evalgate", n=128, r=8, p=1)
    else:
        hashed = hashlib.sha256(content).digest()
    return f"{MARK}{kind}-{hashed[:6].hex()}]"
