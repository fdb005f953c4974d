"""Run the rules over rubric files."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.model.result import Level, Result
from evalgate.rubric.draft import Draft
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.finding import SEVERITIES, Finding, Severity
from evalgate.rubric.formats import read_draft
from evalgate.rubric.rules import PARSE, RULES, SCHEMA, UNUSED_DISABLE, Rule, rule_id
from evalgate.validation import Model

FailOn = Severity | Literal["none"]
_FIELD_OF_RULE = {
    "R003": "examples",
    "R004": "weight",
    "R005": "criterion_id",
    "R011": "weight",
    "R013": "score_levels",
}


class LintResult(Result):
    """`ok` is false when a finding reaches the severity to fail on."""

    kind: Literal["lint"] = "lint"
    files: list[str]
    findings: list[Finding]
    ok: bool

    @property
    def level(self) -> Level:
        if not self.ok:
            return "block"
        return "warn" if any(finding.severity != "info" for finding in self.findings) else "pass"


class Issue(Model):
    """An error, as EvalKit's `validate-rubric` writes it."""

    error: str
    field: str | None
    path: str
    row_number: int | None
    suggested_fix: str


class Validation(LintResult):
    """The result of `--schema-only`."""

    valid: bool
    issues: list[Issue]


def lint_rubrics(
    files: Iterable[Input] | str | os.PathLike[str] | Source,
    *,
    disable: Iterable[str] = (),
    schema_only: bool = False,
    fail_on: FailOn = "error",
) -> LintResult:
    """Lint one rubric or several. A file that cannot be read is a finding, so that it hides no other."""
    failing = _severities_from(fail_on)
    disabled = set(map(rule_id, disable))
    if isinstance(files, str | os.PathLike | Source):
        files = [files]
    sources = [Source.of(file) for file in files]
    if not sources:
        raise EvalgateError("there is no rubric to lint", "Name a file, or list it under `rubrics` in evalgate.toml")

    findings = []
    for source in sources:
        findings += _lint_file(source, disabled)
    if schema_only:
        findings = [finding for finding in findings if finding.severity == "error"]
    ok = not any(finding.severity in failing for finding in findings)
    names = [source.name for source in sources]
    if schema_only:
        return Validation(files=names, findings=findings, ok=ok, valid=not findings, issues=list(map(_issue, findings)))
    return LintResult(files=names, findings=findings, ok=ok)


def _issue(finding: Finding) -> Issue:
    return Issue(
        error=finding.message,
        field=finding.field or _FIELD_OF_RULE.get(finding.rule_id[:4]),
        path=finding.file,
        row_number=finding.row_number,
        suggested_fix=finding.suggested_fix,
    )


def _severities_from(lowest: FailOn) -> Collection[Severity]:
    if lowest == "none":
        return ()
    if lowest not in SEVERITIES:
        raise EvalgateError(f"`{lowest}` is not a severity", "Fail on info, warning, error or none")
    return SEVERITIES[SEVERITIES.index(lowest) :]


def _lint_file(source: Source, disabled: set[str]) -> list[Finding]:
    """One file's findings, by line."""
    try:
        draft = read_draft(source)
    except EvalgateError as error:
        problem = Problem(None, f"the file {error.cause}", remedy=error.remedy, line=error.line)
        return [_finding(source, PARSE, problem)]
    findings = []
    for rule, problem in _problems(draft, disabled):
        if rule.id not in disabled:
            findings.append(_finding(source, rule, problem))
    return sorted(findings, key=lambda finding: (finding.line or 0, finding.row_number or 0, finding.rule_id))


def _problems(draft: Draft, disabled: set[str]) -> Iterator[tuple[Rule, Problem]]:
    """What the rules find, but for what a criterion's own `disable` exempts, and what is wrong with those lists."""
    # The name under which each entry disables each rule.
    exemptions: dict[tuple[Entry | None, str], str] = {}
    for entry in draft.entries:
        for name in entry.fields.disable:
            try:
                exemptions[entry, rule_id(name)] = name
            except EvalgateError as error:
                yield SCHEMA, Problem(entry, error.cause, name, error.remedy)

    used = set()
    for rule in RULES.values():
        if rule.check is None or rule.id in disabled:
            continue
        for problem in rule.check(draft):
            if (problem.entry, rule.id) in exemptions:
                used.add((problem.entry, rule.id))
            else:
                yield rule, problem
    for problem in _unused_exemptions(exemptions, used, disabled):
        yield UNUSED_DISABLE, problem


def _unused_exemptions(
    exemptions: dict[tuple[Entry | None, str], str], used: set[tuple[Entry | None, str]], disabled: set[str]
) -> Iterator[Problem]:
    for (entry, exempted), name in exemptions.items():
        may_be_unused = exempted in disabled or (entry, UNUSED_DISABLE.id) in exemptions
        if (entry, exempted) not in used and not may_be_unused:
            yield Problem(entry, f"`{exempted}` is disabled here, but would find nothing", name)


def _finding(source: Source, rule: Rule, problem: Problem) -> Finding:
    finding = Finding(
        field=problem.key,
        file=source.name,
        line=problem.line,
        message=f"{problem.message[0].upper()}{problem.message[1:]}.",
        rationale=rule.rationale,
        rule_id=rule.id,
        severity=problem.severity or rule.severity,
        suggested_fix=f"{problem.remedy or rule.remedy}.",
        words=problem.words,
    )
    if entry := problem.entry:
        finding.criterion_id = entry.criterion.id or None
        finding.item_id = entry.criterion.item
        finding.line = entry.line
        finding.row_number = entry.number
    return finding
