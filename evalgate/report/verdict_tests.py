"""A verdict as the tests of a JUnit report."""

from collections.abc import Iterator

from evalgate.gate.verdict import CaseDetail, Reason, SuiteVerdict, Verdict
from evalgate.model.result import LEVELS, Level, worst_level
from evalgate.report.junit import Check, Suites, labelled
from evalgate.report.wording import headline, trial_summary

# The kinds of case that a verdict names, the most telling first.
_KINDS = ("waived", "regressed", "errored", "missing", "unscored", "open", "still_failing", "flaky", "fixed")


def verdict_suites(verdict: Verdict) -> Suites:
    """A test for the whole, one for each suite, and one for each case that the verdict names."""
    whole = _of_reasons("verdict", verdict.reasons)._replace(message=headline(verdict))
    suites = [("evalgate", [whole])]
    for suite in verdict.suites:
        reasons = [reason for reason in verdict.reasons if reason.suite == suite.name]
        suites.append((f"evalgate.{suite.name}", [_of_reasons("suite verdict", reasons), *_cases(suite, reasons)]))
    return suites


def _of_reasons(name: str, reasons: list[Reason]) -> Check:
    if (level := worst_level(reason.level for reason in reasons)) == "pass":
        return Check(name)
    detail = "\n".join(f"{reason.level}: {reason.message} {reason.remedy}" for reason in reasons)
    return Check(name, "failure", level, next(reason.message for reason in reasons if reason.level == level), detail)


def _cases(suite: SuiteVerdict, reasons: list[Reason]) -> Iterator[Check]:
    """A failure that is no reason for the verdict, being waived, flaky or old, is a skip."""
    kinds = {case: kind for kind in reversed(_KINDS) for case in getattr(suite, kind)}
    levels = _worst_levels(reasons)
    details = {case.id: case for highlight in suite.highlights for case in highlight.worst}
    crashed = set(suite.errored)
    for case, kind in sorted(kinds.items()):
        message = kind.replace("_", " ")
        detail = _detail(details[case]) if case in details else ""
        if kind == "fixed":
            yield Check(case)
        elif case in levels and kind not in ("waived", "unscored"):
            yield Check(case, "error" if case in crashed else "failure", levels[case], message, detail)
        else:
            yield Check(case, "skipped", "", message, detail)


def _worst_levels(reasons: list[Reason]) -> dict[str, Level]:
    """For each case that a warning or a block names."""
    levels: dict[str, Level] = {}
    for reason in sorted(reasons, key=lambda reason: LEVELS.index(reason.level)):
        if reason.level != "pass":
            levels.update(dict.fromkeys(reason.cases, reason.level))
    return levels


def _detail(case: CaseDetail) -> str:
    text = case.text
    return labelled(
        {
            "Why": text.reason,
            "Input": text.input,
            "Expected": text.expected,
            "Before": " ".join(filter(None, [trial_summary(case.base), text.base_output])),
            "After": " ".join(filter(None, [trial_summary(case.head), text.error or text.output])),
        }
    )
