"""A pack's release report, and the sentences about its cases that `compile` and `replay` also print."""

from collections import Counter
from collections.abc import Collection, Sequence

from evalgate.model.severity import SEVERITIES
from evalgate.pack.checks import describe
from evalgate.pack.model import PackCase, PackRubric
from evalgate.pack.release import PackReport
from evalgate.report.document import Block, Bullets, Document, Fold, Heading, Paragraph, Table
from evalgate.text import count, quote, quote_some

_ORIGINS = {"trace-failure": "failing trace", "golden-path": "golden trace"}


def document(report: PackReport) -> Document:
    blocks: list[Block] = [
        Paragraph(f"{cases_summary(report.cases)} Each is open until a run shows it passing."),
        Bullets(_reasons(report)),
        *case_blocks(report.cases),
    ]
    if warning := expectation_warning(report.cases):
        blocks.append(Paragraph(warning, "warn"))
    blocks += rubric_blocks(report.rubrics)
    return Document(f"Pack {quote(report.name)}: {report.level} without a run", blocks, report.level)


def cases_summary(cases: Sequence[PackCase]) -> str:
    severities = Counter(case.severity for case in cases)
    split = ", ".join(f"{severities[name]:,} {name}" for name in SEVERITIES if severities[name])
    entrypoints = count(len({case.entrypoint for case in cases}), "entrypoint")
    return f"{count(len(cases), 'case')} ({split}) over {entrypoints}."


def expectation_warning(cases: Sequence[PackCase]) -> str | None:
    """The warning about cases that state no expectation, if there are any."""
    ids = [case.case_id for case in cases if case.needs_expectation]
    if not ids:
        return None
    return (
        f"{count(len(ids), 'case has', 'cases have')} no expectation, so any new answer without an error passes: "
        f"{quote_some(ids)}. Add `expected`, `checks` or `criteria` to the trace or incident."
    )


def unchecked_warning(keys: Collection[str]) -> str:
    return (
        f"Nothing checks {quote_some(sorted(keys))} of the traces. If an expectation is meant, write it under "
        "`expected`, `checks` or `criteria`, or name its key as in `--map criteria=KEY`."
    )


def case_blocks(cases: Sequence[PackCase]) -> list[Block]:
    rows = []
    for case in cases:
        question = "" if case.given is None else quote(case.given)
        rows.append(
            [quote(case.case_id), case.severity, quote(case.entrypoint), _origin(case), question, _expects(case)]
        )
    return [Heading("Cases"), Table(["Case", "Severity", "Entrypoint", "Origin", "Input", "Expects"], rows)]


def rubric_blocks(rubrics: Sequence[PackRubric]) -> list[Block]:
    rows = []
    for rubric in rubrics:
        for criterion in rubric.criteria:
            weight = f"{criterion.weight:.3f}"
            rows.append([quote(rubric.entrypoint), quote(criterion.key), weight, quote(criterion.description)])
    if not rows:
        return []
    return [Fold("Rubrics", [Table(["Entrypoint", "Criterion", "Weight", "Asks"], rows)])]


def _reasons(report: PackReport) -> list[Paragraph]:
    assessment, policy = report.assessment, report.policy
    reasons = []
    if assessment.blocking:
        cases = count(len(assessment.blocking), "case")
        reasons.append(Paragraph(f"{cases} at a blocking severity: {quote_some(assessment.blocking)}.", "block"))
    if assessment.serious:
        cases = count(len(assessment.serious), "serious case")
        reasons.append(Paragraph(f"{cases}: {quote_some(assessment.serious)}.", "warn"))
    thresholds = f"it warns from {policy.warn_threshold:g} and blocks from {policy.block_threshold:g}"
    reasons.append(Paragraph(f"Risk is {assessment.risk_score:.3f}; {thresholds}.", assessment.by_risk))
    return reasons


def _origin(case: PackCase) -> str:
    if case.title:
        return f"{quote_some(case.incidents, 3)} {quote(case.title)}".strip()
    if case.incidents:
        return quote_some(case.incidents, 3)
    return _ORIGINS.get(case.origin) or quote(case.origin)


def _expects(case: PackCase) -> str:
    expectations = [quote(describe(check)) for check in case.checks]
    if case.expect is not None:
        expectations.insert(0, quote(case.expect))
    return ", ".join(expectations) or "no error"
