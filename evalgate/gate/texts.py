"""The inputs and outputs that explain the few cases that a report shows."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files.write import canonical
from evalgate.gate.evidence import Evidence
from evalgate.gate.highlights import ranked_changes
from evalgate.gate.load import suite_run
from evalgate.gate.plan import SuitePlan
from evalgate.gate.suite_rules import compared, rerun_outcome
from evalgate.gate.verdict import MOST_DETAILED, CaseText
from evalgate.model.run import NO_TEXTS, Run, Texts
from evalgate.pack.model import PackCase
from evalgate.redact import Redactor
from evalgate.text import shorten

_KEPT_CHARS = 400


def case_texts(name: str, suite: SuitePlan, gathered: Evidence) -> dict[str, CaseText]:
    """The texts of each shown case: from the head's worst trial, and the base's best."""
    evidence = gathered.suites[name]
    head, base_run = suite.head, evidence.baseline
    if not (head.pack or _has_texts(evidence.run) or _has_texts(base_run)):
        return {}
    comparison, noise = compared(gathered, name)
    if noise and (outcome := rerun_outcome(noise, gathered.config.gate.false_block_rate)):
        outcome.revise_comparison()
    rounds = evidence.reruns.rounds if evidence.reruns else []
    if comparison.of_kind("regressed") and suite.base and not _has_texts(base_run):
        # A baseline holds no output, but the base commit often has the run itself.
        with suppress(EvalgateError):
            base_run = suite_run(suite.base)
    pack_cases = {case.case_id: case for case in head.pack.cases} if head.pack else {}

    texts = {}
    for changes in ranked_changes(comparison).values():
        for change in changes[:MOST_DETAILED]:
            now = _trial_texts([evidence.run, *(fresh.head for fresh in rounds)], change.id)[0]
            before = _trial_texts([fresh.base for fresh in rounds], change.id)[-1]
            if before == NO_TEXTS:
                before = _trial_texts([base_run], comparison.matching.earlier_ids.get(change.id, change.id))[-1]
            text = _case_text(pack_cases.get(change.id), now, before, head.redactor)
            if text.written_fields():
                texts[change.id] = text
    return dict(sorted(texts.items()))


def _has_texts(run: Run | None) -> bool:
    return run is not None and any(case.texts for case in run.cases.values())


def _trial_texts(runs: Sequence[Run | None], id: str) -> list[Texts]:
    """Worst first, and never empty."""
    cases = [run.cases[id] for run in runs if run and id in run.cases]
    trials = [trial for case in cases if case.texts for trial in case.each_trial()]
    return [trial.texts for trial in cases[0].with_trials(trials).worst_first()] if trials else [NO_TEXTS]


def _case_text(pack_case: PackCase | None, now: Texts, before: Texts, redactor: Redactor) -> CaseText:
    title, asked = _pack_texts(pack_case) if pack_case else (None, NO_TEXTS)
    values = {
        "input": _first(asked.input, now.input, before.input),
        "expected": _first(asked.expected, now.expected, before.expected),
        "title": title,
        "output": now.output,
        "base_output": before.output,
        "error": now.error,
    }
    return CaseText(**shown(redactor, values))


def _first(*choices: Any) -> Any:
    return next((value for value in choices if value is not None), None)


def _pack_texts(case: PackCase) -> tuple[str | None, Texts]:
    from evalgate.pack.checks import describe

    title = " ".join(filter(None, [*case.incidents[:1], case.title]))
    checks = "; ".join(map(describe, case.checks)) or "no error"
    return title or None, Texts(case.given, checks if case.expect is None else case.expect)


def shown(redactor: Redactor, values: dict[str, Any]) -> dict[str, Any]:
    """Those of one case's values that are there, as short texts."""
    # Redacted whole and only then cut, because half a secret matches no pattern.
    clean = dict(zip(values, redactor.together(*values.values()), strict=True))
    return {
        label: shorten(value if isinstance(value, str) else canonical(value).decode(), _KEPT_CHARS)
        for label, value in clean.items()
        if value is not None
    }
