"""Values that are redacted together, so that a secret found in one is replaced in all, by one placeholder."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from evalgate.redact.dress import compiled, undressed
from evalgate.redact.find import Finder
from evalgate.redact.names import ID, SECRET, TOKEN, Tie
from evalgate.redact.placeholders import MARK, PLACEHOLDER, UNGUESSABLE, Placeholders
from evalgate.redact.spans import Span, merged, search_plainly
from evalgate.redact.structure import ANYWHERE, Place, list_places, object_places

# These are found wherever they stand, and need not be remembered.
_SELF_EVIDENT = ("email", *UNGUESSABLE)
_MANY_SECRETS = 500


class Record:
    """Every value is shown to `learn` before the first is given to `redact`.

    A `wide` one, such as a whole report, has too many words in it to look for a secret that is also a word.
    """

    def __init__(self, finder: Finder, outdated: frozenset[str], *, wide: bool = False) -> None:
        self.placeholders = Placeholders(outdated)
        self.has_secrets = False
        self._finder, self._wide = finder, wide
        self._kinds_by_secret: dict[str, str] = {}
        self._spans_by_text: dict[str, list[Span] | None] = {}
        self._secret_lengths: set[int] = set()

    def learn(self, value: Any, place: Place = ANYWHERE) -> None:
        if isinstance(value, dict):
            for key, inner in object_places(value, place):
                if key not in self._spans_by_text:
                    self.learn(key)
                self.learn(value[key], inner)
        elif isinstance(value, list | tuple):
            for member, inner in zip(value, list_places(value, place), strict=True):
                self.learn(member, inner)
        elif text := _as_text(value, place):
            self.placeholders.reserve(text)
            for start, end, kind in self._spans(text, place):
                self._remember(text[start:end], kind)
            if self._spans_by_text.get(text) is not None and (inside := parsed(text)) is not None:
                self.learn(inside)

    def redact(self, value: Any, place: Place = ANYWHERE) -> Any:
        if not self.has_secrets:
            return value
        if isinstance(value, dict):
            members = {}
            for key, inner in object_places(value, place):
                name = self._replaced(key, ANYWHERE, is_key=True) if isinstance(key, str) else key
                members[key] = name, self.redact(value[key], inner)
            # Numbers are given in the order of the sorted keys, but the object keeps its own.
            return dict(members[key] for key in value)
        if isinstance(value, list | tuple):
            return [self.redact(member, inner) for member, inner in zip(value, list_places(value, place), strict=True)]
        if isinstance(value, str):
            return self._string(value, place)
        text = _as_text(value, place)
        if not text:
            return value
        redacted = self._replaced(text, place)
        return value if redacted == text else redacted

    def _string(self, text: str, place: Place) -> str:
        """JSON text loses what its parsed value would, and is written anew only if the text's own rules miss that."""
        if not (self._kinds_by_secret or place.role or self._spans_by_text.get(text) is not None):
            return text
        inside = parsed(text)
        if inside is None or self._whole(text, place):
            return self._replaced(text, place)
        wanted = self.redact(inside)
        redacted = self._replaced(text, place)
        return redacted if parsed(redacted) == wanted else json.dumps(wanted, ensure_ascii=False)

    def _replaced(self, text: str, place: Place, is_key: bool = False) -> str:
        spans = self._spans(text, place)
        if self._kinds_by_secret:
            spans = merged([*spans, *search_plainly(text, lambda plain: self._recurrences(plain, is_key))])
        if not spans:
            return text
        parts: list[str] = []
        done = 0
        for start, end, kind in spans:
            parts += text[done:start], self.placeholders.of(undressed(text[start:end]), kind)
            done = end
        redacted = "".join([*parts, text[done:]])
        # A placeholder can bring what stood beside it to light, and a second call must have nothing to change.
        return self._replaced(redacted, place, is_key)

    def _spans(self, text: str, place: Place) -> list[Span]:
        if place.role is ID and text.isdigit() and not self._finder.patterns:
            return []
        if text not in self._spans_by_text:
            self._spans_by_text[text] = self._finder.spans(text)
        whole = place.role and self._whole(text, place)
        spans = self._spans_by_text[text] or []
        return merged([*spans, *whole]) if whole else spans

    def _whole(self, text: str, place: Place) -> list[Span]:
        """The value, if its place shows that it is secret. Of a header, the scheme stays."""
        role, tie = place.role, place.tie
        if role is None:
            return []
        start = 0
        if role is TOKEN and (scheme := compiled(r"(?i)(?:bearer|basic|token) +").match(text)):
            role, start = SECRET, scheme.end()
        value = text[start:]
        if MARK in value and not compiled(PLACEHOLDER).sub("", value).strip():
            return []
        if not role.fits(value, tie) or self._finder.allows(value):
            return []
        return [(start, len(text), role.kind)]

    def _remember(self, secret: str, kind: str) -> None:
        self.has_secrets = True
        if kind in _SELF_EVIDENT or "`" in secret:
            return
        for spelling in (secret, undressed(secret)):
            is_long_enough = len(spelling) >= (3 if spelling.isdigit() else 4)
            if _is_distinctive(spelling) or (is_long_enough and not self._wide):
                self._kinds_by_secret.setdefault(spelling, kind)
                self._secret_lengths.add(len(spelling))

    def _recurrences(self, text: str, is_key: bool) -> Iterator[Span]:
        for secret in self._candidates(text):
            start = text.find(secret)
            while start >= 0:
                end = start + len(secret)
                if _is_distinctive(secret) or (not is_key and _stands_alone(text, start, end)):
                    yield start, end, self._kinds_by_secret[secret]
                start = text.find(secret, end)

    def _candidates(self, text: str) -> Iterable[str]:
        """The secrets that the text may have. With many, it is quicker to look up each slice of the text."""
        if len(self._kinds_by_secret) < _MANY_SECRETS:
            return self._kinds_by_secret
        slices = (
            text[start : start + length] for length in self._secret_lengths for start in range(len(text) - length + 1)
        )
        return self._kinds_by_secret.keys() & slices


def _is_distinctive(secret: str) -> bool:
    """Whether nothing else would be spelt like it, even inside a longer word."""
    if secret.isdigit():
        return len(secret) >= 9
    return len(secret) >= 16 or (len(secret) >= 6 and SECRET.fits(secret, Tie.NEAR))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the stretch is no part of a longer word or number."""
    starts_anew = compiled(r"(?<!\w)(?<!\d[.-])").match(text, start) is not None
    return starts_anew and not compiled(r"\w|[.-]\d").match(text, end)


def _as_text(value: Any, place: Place) -> str:
    """Empty for a value that cannot be a secret. A number can be a card, or what its place says."""
    if isinstance(value, str):
        return value
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or place.role is ID:
        return ""
    above, below = (99, 10**40) if place.role else (10**13, 10**16)
    return str(value) if above < value < below else ""


def parsed(text: str) -> Any:
    """The object or list that a text is, if it is JSON."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    import msgspec

    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
