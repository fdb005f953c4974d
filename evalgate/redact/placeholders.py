"""What stands in the place of a secret."""

import re
from collections import defaultdict

from evalgate.redact.dress import compiled

# A number tells the values of one record apart, and a hash those that nobody can guess. A name has neither.
PLACEHOLDER = r"(\[redacted-[a-z]+(?:-[0-9a-f]{12}|-[0-9]{1,9})?\])"
MARK = "[redacted-"
UNGUESSABLE = ("key", "jwt", "privatekey")


def placeholders_in(text: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(compiled(PLACEHOLDER).findall(text))) if MARK in text else []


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

    def __init__(self) -> None:
        self.given: dict[str, str] = {}
        self._taken: set[str] = set()
        self._last_number: defaultdict[str, int] = defaultdict(int)

    def reserve(self, text: str) -> None:
        """Those that a text has already stand for other values."""
        self._taken.update(placeholders_in(text))

    def of(self, value: str, kind: str) -> str:
        if value not in self.given:
            self.given[value] = _hashed(value, kind) if kind in UNGUESSABLE else self._numbered(kind)
        return self.given[value]

    def _numbered(self, kind: str) -> str:
        while True:
            self._last_number[kind] += 1
            placeholder = f"{MARK}{kind}-{self._last_number[kind]}]"
            if placeholder not in self._taken:
                return placeholder


def _hashed(value: str, kind: str) -> str:
    import hashlib

    return f"{MARK}{kind}-{hashlib.sha256(value.encode(errors='backslashreplace')).hexdigest()[:12]}]"
