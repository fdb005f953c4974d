"""The user's own patterns, which get only so much time."""

import time
from collections.abc import Sequence

from evalgate.errors import EvalgateError
from evalgate.text import quote

# A pattern starts with this much, and earns more for each text than a sound one needs.
_SECONDS = 2.0
_SECONDS_A_TEXT, _SECONDS_A_CHARACTER = 50e-6, 5e-6


class Pattern:
    def __init__(self, written: str) -> None:
        # Unlike `re`, it can be stopped.
        import regex

        self._written = written
        self._compiled = regex.compile(written)
        self._seconds_left = _SECONDS

    def spans(self, text: str, *, whole: bool = False) -> Sequence[tuple[int, int]]:
        allowed = min(self._seconds_left, _SECONDS) + _SECONDS_A_TEXT + _SECONDS_A_CHARACTER * len(text)
        started = time.process_time()
        try:
            if whole:
                return [(0, len(text))] if self._compiled.fullmatch(text, timeout=allowed) else []
            return [found.span() for found in self._compiled.finditer(text, timeout=allowed)]
        except TimeoutError:
            cause = f"in [redact], the pattern {quote(self._written)} takes too long"
            raise EvalgateError(cause, "Remove the repetition inside a repetition") from None
        finally:
            self._seconds_left = max(0, allowed - (time.process_time() - started))
