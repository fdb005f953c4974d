"""The inputs and outputs that explain the few cases that a report shows."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import canonical
from evalgate.gate.compare import Comparison
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.highlights import ranked_changes
from evalgate.gate.load import suite_run
from evalgate.gate.plan import SuitePlan
from evalgate.gate.suite_rules import compared, rerun_outcome
from evalgate.gate.verdict import MOST_DETAILED, CaseText
from evalgate.model.run import NO_TEXTS, Run, Texts
from evalgate.pack.model import PackCase
from evalgate.redact import Redactor
from evalgate.text import both_ends

_KEPT_CHARS, _REASON_CHARS = 400, 1000
# The worst cases of the kinds that need a look keep their whole replies, up to a limit.
_WHOLE_KINDS = ("regressed", "base_fails", "open", "errored", "new_failing", "lower")
_WHOLE_CASES, _WHOLE_CHARS = 50, 20_000


def case_texts(name: str, suite: SuitePlan, gathered: Evidence) -> dict[str, CaseText]:
    """The texts of each shown case: from the head's worst trial, and the base's best."""
    evidence = gathered.suites[name]
    head = suite.head
    if not (head.pack or _has_texts(evidence.run) or _has_texts(evidence.baseline)):
        return {}
    comparison = _after_reruns(gathered, name)
    base_run = _base_run(suite, comparison)
    pack_cases = {case.case_id: case for case in head.pack.cases} if head.pack else {}

    texts = {}
    for kind, changes in ranked_changes(comparison).items():
        for rank, change in enumerate(changes[:MOST_DETAILED]):
            most = _WHOLE_CHARS if kind in _WHOLE_KINDS and rank < _WHOLE_CASES else _KEPT_CHARS
            earlier_id = comparison.matching.earlier_ids.get(change.id, change.id)
            now, before = _worst_and_best(evidence, base_run, change.id, earlier_id)
            text = _case_text(pack_cases.get(change.id), now, before, head.redactor, most)
            if text.written_fields():
                texts[change.id] = text
    return dict(sorted(texts.items()))


def _after_reruns(gathered: Evidence, name: str) -> Comparison:
    comparison, noise = compared(gathered, name)
    if noise and (outcome := rerun_outcome(noise, gathered.config.gate.false_block_rate)):
        outcome.revise_comparison()
    return comparison


def _base_run(suite: SuitePlan, comparison: Comparison) -> Run | None:
    """A baseline holds no output, but the base commit often has the run itself."""
    baseline = comparison.evidence.baseline
    if comparison.of_kind("regressed") and suite.base and not _has_texts(baseline):
        with suppress(EvalgateError):
            return suite_run(suite.base)
    return baseline


def _worst_and_best(evidence: SuiteEvidence, base_run: Run | None, id: str, earlier_id: str) -> tuple[Texts, Texts]:
    """The head's worst trial, and the base's best: from its reruns, if those have any texts."""
    rounds = evidence.reruns.rounds if evidence.reruns else []
    worst = _trial_texts([evidence.run, *(fresh.head for fresh in rounds)], id)[0]
    best = _trial_texts([fresh.base for fresh in rounds], id)[-1]
    if best == NO_TEXTS:
        best = _trial_texts([base_run], earlier_id)[-1]
    return worst, best


def _has_texts(run: Run | None) -> bool:
    return run is not None and any(case.texts for case in run.cases.values())


def _trial_texts(runs: Sequence[Run | None], id: str) -> list[Texts]:
    """Worst first, and never empty."""
    cases = [run.cases[id] for run in runs if run and id in run.cases]
    trials = [trial for case in cases if case.texts for trial in case.each_trial()]
    return [trial.texts for trial in cases[0].with_trials(trials).worst_first()] if trials else [NO_TEXTS]


def _case_text(pack_case: PackCase | None, now: Texts, before: Texts, redactor: Redactor, most: int) -> CaseText:
    title, asked = _pack_texts(pack_case) if pack_case else (None, NO_TEXTS)
    asked, now, before = redacted_together(redactor, asked, now, before)
    question = shown(redactor, asked.input, now.input, before.input)
    has_calls = now.steps is not None or before.steps is not None
    return CaseText(
        title=shown(redactor, title) or (question if pack_case else None),
        input=question,
        expected=shown(redactor, asked.expected, now.expected, before.expected),
        output=shown(redactor, now.output, most=most),
        base_output=shown(redactor, before.output, most=most),
        error=shown(redactor, now.error),
        reason=shown(redactor, now.reason, most=min(most, _REASON_CHARS)),
        calls=_calls(redactor, now, most) if has_calls else None,
        base_calls=_calls(redactor, before, most) if has_calls else None,
    )


def _pack_texts(case: PackCase) -> tuple[str | None, Texts]:
    from evalgate.pack.checks import describe

    title = " ".join(filter(None, [*case.incidents[:1], case.title]))
    checks = "; ".join(map(describe, case.checks)) or "no error"
    return title or None, Texts(case.given, checks if case.expect is None else case.expect)


def _calls(redactor: Redactor, texts: Texts, most: int) -> str | None:
    """Such as `lookup({"order":7})`, one a line. None for a side that has no trial to show."""
    if texts == NO_TEXTS:
        return None
    from evalgate.importers.traces.steps import read_steps

    try:
        steps = read_steps(Source("steps"), json.loads(canonical(texts.steps or [])))
    except EvalgateError:
        return shown(redactor, texts.steps, most=most)
    calls = [f"{step.op}({shown(redactor, step.input) or ''})" for step in steps]
    return shown(redactor, "\n".join(calls) or "none", most=most)


def redacted_together(redactor: Redactor, *texts: Texts) -> list[Texts]:
    """A case is one record: what its input shows to be secret is so in its output too."""
    return [Texts(**fields) for fields in redactor.together(*(each._asdict() for each in texts))]


def shown(redactor: Redactor, *choices: Any, most: int = _KEPT_CHARS) -> str | None:
    """The first value that is there, as text. If that is too long, it keeps its opening and its end."""
    for value in choices:
        if value is not None:
            # Redacted whole and only then cut, because half a secret matches no pattern.
            clean = redactor.value(value)
            return both_ends(clean if isinstance(clean, str) else canonical(clean).decode(), most)
    return None
