"""The inputs and outputs that explain the few cases a report shows."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files.write import canonical
from evalgate.gate.gather import Gatherer
from evalgate.gate.verdict import CaseText, SuiteVerdict
from evalgate.pack.model import Case
from evalgate.redact import Redactor
from evalgate.run import Row
from evalgate.text import shorten

_KEPT_CHARS = 400


def case_texts(suite: SuiteVerdict, gatherer: Gatherer) -> dict[str, CaseText]:
    shown = {case.id for highlight in suite.highlights for case in highlight.worst}
    files = gatherer.files[suite.name]
    if not shown:
        return {}
    head = _by_score(files.run.rows if not files.absent and files.run else [], shown)
    base = _by_score(gatherer.baselines[suite.name].rows if suite.name in gatherer.baselines else [], shown)
    if not base and suite.regressed and (old := gatherer.base_files.get(suite.name)):
        # A baseline holds no output, but the base commit often has the run itself.
        with suppress(EvalgateError):
            base = _by_score(old.run.rows if old.run else [], shown)
    pinned = {case.case_id: case for case in files.pack.cases} if files.pack else {}

    texts = {}
    for case in sorted(shown):
        now, before = head.get(case, [Row(case)])[0], base.get(case, [Row(case)])[-1]
        title, given, expect = _pinned_texts(pinned[case]) if case in pinned else (None, None, None)
        inputs, expected = (given, now.input, before.input), (expect, now.expected, before.expected)
        parts = ((title,), inputs, expected, (now.output,), (before.output,), (now.error,))
        if (text := CaseText(*(_shown(choices, files.redactor) for choices in parts))) != CaseText():
            texts[case] = text
    return texts


def _pinned_texts(case: Case) -> tuple[str | None, Any, Any]:
    from evalgate.pack.checks import describe

    title = " ".join(filter(None, [*case.incidents[:1], case.title]))
    checks = "; ".join(map(describe, case.checks)) or "no error"
    return title or None, case.given, checks if case.expect is None else case.expect


def _by_score(runs: Sequence[Sequence[Row]], cases: set[str]) -> dict[str, list[Row]]:
    """Each case's trials, worst first."""
    found: dict[str, list[Row]] = {}
    for row in chain(*runs):
        if row.id in cases:
            found.setdefault(row.id, []).append(row)
    for rows in found.values():
        rows.sort(key=lambda row: (not row.error, row.passed is not False, row.score or 0, str(row.output), row.error))
    return found


def _shown(choices: Sequence[Any], redactor: Redactor) -> str | None:
    value = next((choice for choice in choices if choice is not None), None)
    if value is None:
        return None
    # Redacted whole and only then cut, because half a secret matches no pattern.
    clean = redactor.value(value)
    return shorten(clean if isinstance(clean, str) else canonical(clean).decode(), _KEPT_CHARS)
