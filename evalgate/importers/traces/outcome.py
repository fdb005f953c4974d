"""Whether a plain trace or a transcript failed. docs/traces.md has the rule as a table."""

from functools import lru_cache
from typing import Any

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Source
from evalgate.importers.traces.fields import Summary
from evalgate.model.json_values import same_json, same_output
from evalgate.model.row import PASS_THRESHOLD
from evalgate.model.trace import Trace, has_unretried_error
from evalgate.score.checks import holds_of_recording
from evalgate.text import quote

_PASSING = ("passed", "ok", "success", "pass", "succeeded", "successful", "completed", "done", "true")
_FAILING = ("failed", "error", "fail", "failure", "errored", "exception", "timeout", "timed_out", "crashed", "false")
_UNDECIDED = ("unknown", "unset", "skipped", "cancelled", "canceled", "pending", "running", "nan", *values.BLANKS)
# Whether each word means a failure.
_WORDS = dict.fromkeys(_PASSING, False) | dict.fromkeys(_FAILING, True) | dict.fromkeys(_UNDECIDED, None)
# What a record says of itself, from the worst to the best: that it failed, nothing, a healthy `status`, a healthy
# `outcome`, or a good grade. Any sign of failure outweighs the rest.
_FAILURE, _NOTHING, _COMPLETED, _PASSED, _GRADED = range(5)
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


def _differs(expected: Any, actual: Any) -> bool:
    return expected is not None and actual is not None and not same_output(expected, actual)


class FailureRule:
    """Judges the records of one source. `fail_below` is the lowest passing score, where scores are not 0 to 1."""

    def __init__(self, source: Source, fail_below: float | None) -> None:
        self._source, self._fail_below = source, fail_below
        # A score that the user pointed at outranks the record's own `passed`.
        self._score_is_chosen = fail_below is not None or not source.fields.paths.keys().isdisjoint(("score", "reward"))

    def failed(self, record: Summary, trace: Trace, base: Trace | None, line: int) -> bool:
        """`trace` is what the record became, and `base` what its transcript or its spans gave."""
        assurance = self._assurance(record, trace.error, line)
        if assurance == _FAILURE:
            return True
        # A golden trace is right because someone says so.
        if not (trace.golden and assurance > _NOTHING):
            # A transcript shows every call, even if there was none.
            steps = trace.steps if trace.steps or base is not None else None
            if any(holds_of_recording(check, trace.actual, steps) is False for check in trace.checks):
                return True
            # A grader may have accepted other words than the expected ones.
            if assurance < _GRADED and _differs(trace.expected, trace.actual):
                return True
        if assurance > _COMPLETED or (assurance == _COMPLETED and trace.actual is not None):
            return False
        return has_unretried_error(trace.steps) if base is None else base.failed

    def surely_passed(self, record: Summary, line: int) -> bool:
        """Whether `failed` would be false whatever else the record holds."""
        assurance = self._assurance(record, values.to_error(record.error), line)
        if assurance <= _NOTHING or record.checks:
            return False
        if assurance == _GRADED:
            return True
        if record.expected is not None:
            return same_json(record.expected, record.actual)
        return assurance == _PASSED or not (values.is_blank(record.actual) or record.actual != record.actual)

    def _assurance(self, record: Summary, error: str | None, line: int) -> int:
        by_outcome = word_says_failed(self._source, record.outcome, "outcome", line)
        if by_outcome or error is not None:
            return _FAILURE
        by_status = _status_says_failed(record.status)
        by_grade = None
        if record.score is not None or record.passed is not None:
            by_grade = self._graded_low(record, line, has_outcome=by_outcome is not None)
        if by_grade or by_status:
            return _FAILURE
        if by_grade is not None:
            return _GRADED
        if by_outcome is not None:
            return _PASSED
        return _NOTHING if by_status is None else _COMPLETED

    def _graded_low(self, record: Summary, line: int, has_outcome: bool) -> bool | None:
        """What `passed` says, or else the score; the other way round if the user chose the score."""
        try:
            by_score = self.is_low(record.score, line)
        except EvalgateError:
            # Beside an outcome, a score on some other scale need not be understood, unless the user asks for it.
            if not has_outcome or self._score_is_chosen:
                raise
            by_score = None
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
