"""Secrets and personal data become stable placeholders."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"


class Redactor:
    """Replaces what `patterns` and the built-in patterns match, unless an `allow` pattern matches all of it."""

    def __init__(self, patterns: Sequence[str] = (), allow: Sequence[str] = ()) -> None:
        self._patterns, self._allow = [_EMAIL, *patterns], allow

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = re.sub(pattern, self._placeholder, text)
        return text

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.value(member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(member) for member in value]
        return self.text(value) if isinstance(value, str) else value

    def _placeholder(self, found: re.Match[str]) -> str:
        if any(re.fullmatch(pattern, found[0]) for pattern in self._allow):
            return found[0]
        return f"[redacted-{hashlib.sha256(found[0].encode()).hexdigest()[:12]}]"
