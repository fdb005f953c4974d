"""Run the rules over rubric files."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.rubric.entries import Problem
from evalgate.rubric.finding import SEVERITIES, Finding
from evalgate.rubric.formats import Draft
from evalgate.rubric.rules import PARSE, RULES, UNUSED_DISABLE, Rule, rule_id

_SCHEMA = RULES["R000_SCHEMA"]


class LintResult(msgspec.Struct):
    """`ok` is false when a finding reaches the severity to fail on."""

    files: list[str]
    findings: list[Finding]
    ok: bool


def lint_rubrics(
    sources: Iterable[Input] | str | os.PathLike[str] | Source,
    *,
    disable: Iterable[str] = (),
    schema_only: bool = False,
    fail_on: str = "error",
) -> LintResult:
    """Findings by file and line. A file that cannot be read is a finding, so that it hides no other."""
    if fail_on not in (*SEVERITIES, "none"):
        raise EvalgateError(f"`{fail_on}` is not a severity", "Fail on info, warning, error or none")
    disabled = set(map(rule_id, disable))
    files = [Source.of(given) for given in ([sources] if isinstance(sources, str | os.PathLike | Source) else sources)]
    if not files:
        raise EvalgateError("there is no rubric to lint", "Name a file, or list it under `rubrics` in evalgate.toml")
    findings = []
    for source in files:
        found = (_finding(source, rule, problem) for rule, problem in _problems(source, disabled))
        kept = (f for f in found if f.rule_id not in disabled and (f.severity == "error" or not schema_only))
        findings += sorted(kept, key=lambda finding: (finding.line or 0, finding.row_number or 0, finding.rule_id))
    failing = () if fail_on == "none" else SEVERITIES[SEVERITIES.index(fail_on) :]
    ok = not any(finding.severity in failing for finding in findings)
    return LintResult([source.name for source in files], findings, ok)


def _problems(source: Source, disabled: set[str]) -> Iterator[tuple[Rule, Problem]]:
    try:
        draft = Draft(source)
    except EvalgateError as error:
        yield PARSE, Problem(None, f"the file {error.cause}", remedy=error.remedy, line=error.line)
        return
    exempt = {}
    for entry in draft.entries:
        for name in entry.fields.disable:
            try:
                exempt[entry, rule_id(name)] = name
            except EvalgateError as error:
                yield _SCHEMA, Problem(entry, error.cause, name, error.remedy)
    unused = dict(exempt)
    for rule in RULES.values():
        for problem in rule.check(draft) if rule.check and rule.id not in disabled else ():
            if problem.entry and (problem.entry, rule.id) in exempt:
                unused.pop((problem.entry, rule.id), None)
            else:
                yield rule, problem
    for (entry, id), name in unused.items():
        if id not in disabled and (entry, UNUSED_DISABLE.id) not in exempt:
            yield UNUSED_DISABLE, Problem(entry, f"`{id}` is disabled here, but would find nothing", name)


def _finding(source: Source, rule: Rule, problem: Problem) -> Finding:
    entry = problem.entry
    return Finding(
        criterion_id=(entry.criterion.id or None) if entry else None,
        file=source.name,
        item_id=entry.criterion.item if entry else None,
        line=entry.line if entry else problem.line,
        message=f"{problem.message[0].upper()}{problem.message[1:]}.",
        rationale=rule.rationale,
        row_number=entry.number if entry else None,
        rule_id=rule.id,
        severity=problem.severity or rule.severity,
        suggested_fix=(problem.remedy or rule.remedy) + ".",
        words=problem.words,
    )
