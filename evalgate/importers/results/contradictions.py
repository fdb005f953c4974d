"""Fields of plain rows that say opposite things throughout a file, so that choosing between them would be a guess."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.records import Batch
from evalgate.files.rows import keys_named
from evalgate.files.source import Source
from evalgate.model.row import Row
from evalgate.text import quote

# Among fewer rows, passes can score below failures by chance.
_ENOUGH_ROWS = 10
_GRADED = ("correct", "is_correct", "resolved", "exact_match")
_REMEDIES = {
    ("passed", "score"): "Say which counts with `--map passed=passed` or `--map score=score`, or set `lower_is_better`",
    ("passed", "error"): "Leave `error` empty where nothing went wrong, or let it count with `--map error=error`",
}


class Contradictions:
    """Counts, for each pair of fields, the rows that have both and the rows in which they disagree."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._together: Counter[tuple[str, str]] = Counter()
        self._opposed: Counter[tuple[str, str]] = Counter()
        self._first_lines: dict[tuple[str, str], int] = {}
        self._best_pass, self._worst_failure = -1.0, 2.0

    def count(self, batch: Batch, keys_by_field: dict[str, list[Any]], rows: Sequence[Row]) -> None:
        if "passed" not in keys_by_field or self._is_settled():
            return
        verdict_keys = keys_by_field["passed"]
        if field_name(str(verdict_keys[0])) == "success":
            self._refuse_if_it_only_ran(batch, verdict_keys[0], rows)
        for line, record, row in zip(batch.lines, batch.records, rows, strict=True):
            for other in verdict_keys[1:]:
                verdicts = {
                    values.BOOLEANS.get(str(record.get(key)).strip().lower()) for key in (verdict_keys[0], other)
                }
                if None not in verdicts:
                    self._add((verdict_keys[0], other), len(verdicts) > 1, line)
            if row.passed and "error" in keys_by_field:
                self._add(("passed", "error"), row.error is not None, line)
            if row.passed is not None and row.score is not None and row.error is None:
                self._add_score(row.passed, row.score, line)

    def _refuse_if_it_only_ran(self, batch: Batch, key: str, rows: Sequence[Row]) -> None:
        """`success` often says that the call returned, beside a field that says whether the answer was right."""
        for other in keys_named(_GRADED, frozenset().union(*batch.records)):
            for line, record, row in zip(batch.lines, batch.records, rows, strict=True):
                if row.passed and values.BOOLEANS.get(str(record.get(other)).lower()) is False:
                    remedy = f"Say which counts with `--map passed={other}` or `--map passed={key}`"
                    raise self._source.error(f"{quote(key)} and {quote(other)} disagree", remedy, line)

    def _is_settled(self) -> bool:
        """Whether `--map` names the field that counts."""
        paths = self._source.fields.paths
        return "passed" in paths or paths.get("score") == "score" or paths.get("error") == "error"

    def _add_score(self, passed: bool, score: float, line: int) -> None:
        self._add(("passed", "score"), score == (0 if passed else 1), line)
        self._first_lines.setdefault(("score", "passed"), line)
        if passed:
            self._best_pass = max(self._best_pass, score)
        else:
            self._worst_failure = min(self._worst_failure, score)

    def _add(self, fields: tuple[str, str], opposed: bool, line: int) -> None:
        self._together[fields] += 1
        if opposed:
            self._opposed[fields] += 1
            self._first_lines.setdefault(fields, line)

    def refuse(self) -> None:
        for (one, other), opposed in self._opposed.items():
            if opposed > 1 and 2 * opposed > self._together[one, other]:
                cause = f"{quote(one)} and {quote(other)} contradict each other in {opposed:,} rows"
                remedy = _REMEDIES.get(
                    (one, other), f"Say which counts with `--map passed={one}` or `--map passed={other}`"
                )
                raise self._source.error(cause, remedy, self._first_lines[one, other])
        if 0 <= self._best_pass < self._worst_failure <= 1 and self._together["passed", "score"] >= _ENOUGH_ROWS:
            cause = "every row that passed has a lower `score` than every row that failed"
            raise self._source.error(cause, _REMEDIES["passed", "score"], self._first_lines["score", "passed"])
