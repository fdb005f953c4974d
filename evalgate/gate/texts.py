"""The inputs and outputs that explain the few cases that a report shows."""

from contextlib import suppress
from datetime import date
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files.write import canonical
from evalgate.gate.compare import Comparison, waived_cases
from evalgate.gate.evidence import SuiteEvidence
from evalgate.gate.highlights import ranked_changes
from evalgate.gate.load import suite_run
from evalgate.gate.plan import SuitePlan
from evalgate.gate.verdict import MOST_DETAILED, CaseText
from evalgate.model.run import NO_TEXTS, Run, Texts
from evalgate.pack.model import PackCase
from evalgate.redact import Redactor
from evalgate.text import shorten

_KEPT_CHARS = 400


def case_texts(name: str, suite: SuitePlan, evidence: SuiteEvidence, as_of: date) -> dict[str, CaseText]:
    """The texts of each shown case: from the head's worst trial, and the base's best."""
    head, base_run = suite.head, evidence.baseline
    if not (head.pack or _has_texts(evidence.run) or _has_texts(base_run)):
        return {}
    comparison = Comparison(name, head.suite, evidence, waived_cases(head.config, name, as_of))
    if comparison.of_kind("regressed") and suite.base and not _has_texts(base_run):
        # A baseline holds no output, but the base commit often has the run itself.
        with suppress(EvalgateError):
            base_run = suite_run(suite.base)
    pack_cases = {case.case_id: case for case in head.pack.cases} if head.pack else {}

    texts = {}
    for changes in ranked_changes(comparison).values():
        for change in changes[:MOST_DETAILED]:
            now = _trial_texts(evidence.run, change.id)[0]
            before = _trial_texts(base_run, comparison.matching.earlier_ids.get(change.id, change.id))[-1]
            text = _case_text(pack_cases.get(change.id), now, before, head.redactor)
            if text.written_fields():
                texts[change.id] = text
    return dict(sorted(texts.items()))


def _has_texts(run: Run | None) -> bool:
    return run is not None and any(case.texts for case in run.cases.values())


def _trial_texts(run: Run | None, id: str) -> list[Texts]:
    """Worst first, and never empty."""
    case = run.cases.get(id) if run else None
    return [trial.texts for trial in case.worst_first()] if case and case.texts else [NO_TEXTS]


def _case_text(pack_case: PackCase | None, now: Texts, before: Texts, redactor: Redactor) -> CaseText:
    title, asked = _pack_texts(pack_case) if pack_case else (None, NO_TEXTS)
    return CaseText(
        title=shown(redactor, title),
        input=shown(redactor, asked.input, now.input, before.input),
        expected=shown(redactor, asked.expected, now.expected, before.expected),
        output=shown(redactor, now.output),
        base_output=shown(redactor, before.output),
        error=shown(redactor, now.error),
    )


def _pack_texts(case: PackCase) -> tuple[str | None, Texts]:
    from evalgate.pack.checks import describe

    title = " ".join(filter(None, [*case.incidents[:1], case.title]))
    checks = "; ".join(map(describe, case.checks)) or "no error"
    return title or None, Texts(case.given, checks if case.expect is None else case.expect)


def shown(redactor: Redactor, *choices: Any) -> str | None:
    """The first value that is there, as a short text."""
    for value in choices:
        if value is not None:
            # Redacted whole and only then cut, because half a secret matches no pattern.
            clean = redactor.value(value)
            return shorten(clean if isinstance(clean, str) else canonical(clean).decode(), _KEPT_CHARS)
    return None
