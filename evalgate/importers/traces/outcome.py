"""Whether a plain trace or a transcript failed. docs/traces.md has the rule as a table."""

from functools import lru_cache
from typing import Any

from evalgate.errors import suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Source
from evalgate.importers.traces.fields import Summary
from evalgate.model.json_values import same_output
from evalgate.model.row import PASS_THRESHOLD
from evalgate.model.trace import Trace, has_unretried_error
from evalgate.text import quote

_PASSED = ("passed", "ok", "success", "pass", "succeeded", "successful", "completed", "done", "true")
_FAILED = ("failed", "error", "fail", "failure", "errored", "exception", "timeout", "timed_out", "crashed", "false")
_UNDECIDED = ("unknown", "unset", "skipped", "cancelled", "canceled", "pending", "running", "nan", *values.BLANKS)
# Whether each word means a failure.
_WORDS = dict.fromkeys(_PASSED, False) | dict.fromkeys(_FAILED, True) | dict.fromkeys(_UNDECIDED, None)
# A dump says the same few words on every line.
_as_word = lru_cache(maxsize=256)(field_name)


def word_says_failed(source: Source, written: Any, field: str, line: int | None) -> bool | None:
    """Read a trace's `outcome` or a step's `status`. None if it decides nothing; an unknown word is refused."""
    word = _as_word(str(written))
    if word not in _WORDS:
        raise source.error(f"`{field}` is {quote(written)}", suggest(word, ("passed", "ok", "failed", "error")), line)
    return _WORDS[word]


def _status_says_failed(status: Any) -> bool | None:
    """Read a trace's `status`, which may also be an HTTP code or any other word."""
    if status is None:
        return None
    word = _as_word(str(status))
    if len(word) == 3 and word.isdecimal() and word >= "500":
        return True
    return _WORDS.get(word)


class FailureRule:
    """Judges the records of one source. `fail_below` is the lowest passing score, where scores are not 0 to 1."""

    def __init__(self, source: Source, fail_below: float | None) -> None:
        self._source, self._fail_below = source, fail_below
        mapped = source.fields.paths.keys()
        # A score or verdict that the user pointed at outranks what the record says of itself.
        self._score_is_chosen = fail_below is not None or not mapped.isdisjoint(("score", "reward"))
        self._overrules_outcome = self._score_is_chosen or not mapped.isdisjoint(("passed", "success", "is_correct"))

    def failed(self, record: Summary, trace: Trace, base: Trace | None, line: int) -> bool:
        """`trace` is what the record became, and `base` what its transcript or its spans gave."""
        stated = self.stated_failure(record, trace.error, line)
        if stated is not None:
            return stated
        if base is not None:
            return base.failed
        if trace.expected is not None and trace.actual is not None and not same_output(trace.expected, trace.actual):
            return True
        return has_unretried_error(trace.steps)

    def stated_failure(self, record: Summary, error: str | None, line: int) -> bool | None:
        """Whether the record says that it failed. None if it says neither, so that its content has to decide."""
        outcome = word_says_failed(self._source, record.outcome, "outcome", line)
        if outcome is not None:
            return outcome or (self._overrules_outcome and self._graded_low(record, line) is True)
        # A healthy status only says that the call completed, and so any sign of failure overrules it.
        signs = (self._graded_low(record, line), _status_says_failed(record.status))
        if True in signs or error is not None:
            return True
        return False if False in signs else None

    def _graded_low(self, record: Summary, line: int) -> bool | None:
        """What `passed` says, or else the score; the other way round if the user chose the score."""
        by_score = self.is_low(record.score, line)
        has_verdict = str(record.passed).lower() in values.BOOLEANS
        if by_score is None or (has_verdict and not self._score_is_chosen):
            return self.is_low(record.passed, line)
        return by_score

    def is_low(self, score: Any, line: int) -> bool | None:
        """Whether a score, or a word such as `false`, is a failure. None for a blank."""
        if values.is_blank(score) or score != score:
            return None
        word = str(score).strip().lower()
        if word.isalpha() and word in values.BOOLEANS:
            return not values.BOOLEANS[word]
        try:
            number = values.to_number(score)
        except ValueError as expected:
            raise self._source.error(f"a trace's score is {quote(score)}", f"Write {expected}", line) from None
        if self._fail_below is not None:
            return number < self._fail_below
        if number > 1:
            remedy = "Say where failure starts on this scale with `--fail-below SCORE`"
            raise self._source.error(f"a trace's score is {quote(score)}, which is above 1", remedy, line)
        return number < PASS_THRESHOLD
