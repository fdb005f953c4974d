"""What a hook tells someone whose commit it refuses: advice, and the command that follows it."""

import shlex
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from evalgate.config.settings import CONFIG_NAMES, Config, today

if TYPE_CHECKING:
    from evalgate.gate.verdict import Reason, Verdict
    from evalgate.rubric.finding import Finding

_MOST_NAMED_CASES = 10


class Fix(NamedTuple):
    advice: str
    command: str


def lint_fix(findings: Sequence["Finding"], config: Config) -> Fix:
    files = shlex.join(sorted({finding.file for finding in findings if finding.severity == "error"}))
    command = f"evalgate lint {files}{_config_option(config)} && git add {files}"
    return Fix("Correct those lines, then check and stage them:", command)


def drift_fix(config: Config) -> Fix:
    suites = [suite for suite in config.suites.values() if suite.pack and suite.sources]
    paths = shlex.join(config.path(path) for suite in suites for path in (str(suite.pack), *suite.sources))
    return Fix("Compile the pack again and stage it:", f"evalgate compile{_config_option(config)} && git add {paths}")


def verdict_fix(verdict: "Verdict", config: Config) -> Fix:
    blocking = [reason for reason in verdict.reasons if reason.level == "block"]
    codes = {reason.code for reason in blocking}
    option = _config_option(config)
    if "pack-drift" in codes:
        return drift_fix(config)
    if "lint" in codes:
        return Fix("Correct the rubric, check it, and stage it:", f"evalgate lint{option}")

    stage = f"git add {shlex.quote(str(config.file))}"
    owner = '--owner "$(git config user.name)"'
    if codes == {"passes-by-change"} and not blocking[0].cases:
        command = f'evalgate accept{option} --reason "Changes the gate on purpose" {owner} && {stage}'
        return Fix("Undo the change to the gate. Or accept it, in your own words:", command)

    which = _what_to_waive(blocking)
    if which is None:
        return Fix("Fix the change, check it, and stage its new results:", f"evalgate gate --base HEAD{option}")
    terms = f'--reason "Accepted until fixed" {owner} --until {today() + timedelta(days=14)}'
    command = f"evalgate waive{option} {terms} {which} && {stage}"
    return Fix("Fix the change and stage its new results. Or, to accept the failures for now:", command)


def _what_to_waive(blocking: Sequence["Reason"]) -> str | None:
    """The arguments of `waive` that cover every reason. None if there are none, or too many cases to list."""
    if not all(reason.cases for reason in blocking):
        return None
    if all(reason.rule == "regression" for reason in blocking):
        suites = {str(reason.suite) for reason in blocking}
        only_suite = f" --suite {shlex.quote(min(suites))}" if len(suites) == 1 else ""
        return f"--regressed --base HEAD{only_suite}"
    cases = sorted({case for reason in blocking for case in reason.cases})
    return f"-- {shlex.join(cases)}" if len(cases) <= _MOST_NAMED_CASES else None


def _config_option(config: Config) -> str:
    return "" if config.file in CONFIG_NAMES else f" --config {shlex.quote(str(config.file))}"
