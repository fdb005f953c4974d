"""The three pre-commit hooks. Each judges the index, and a refusal carries the command that puts it right."""

import shlex
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from evalgate.gate.config import CONFIG_NAMES, Config, today
from evalgate.gate.locate import nothing_configured, project_tree, required_sources
from evalgate.git import Repository

if TYPE_CHECKING:
    from evalgate.gate.verdict import Verdict
    from evalgate.pack.drift import Drift
    from evalgate.rubric.lint import LintResult

_INIT = "Set it up with `evalgate init`"
_MOST_NAMED_CASES = 10


class Fix(NamedTuple):
    advice: str
    command: str


def staged_lint(config_path: str | None) -> "tuple[LintResult | None, Fix | None]":
    with project_tree(config_path, staged=True) as (index, config):
        if config.file is None:
            raise nothing_configured(config, _INIT)
        sources = required_sources(config, index, config.rubric_paths)
    if not sources:
        return None, None
    from evalgate.rubric.lint import lint_rubrics

    result = lint_rubrics(sources, disable=config.lint.disable)
    files = shlex.join(sorted({finding.file for finding in result.findings if finding.severity == "error"}))
    command = f"evalgate lint {files}{_config_option(config)} && git add {files}"
    return result, None if result.ok else Fix("Correct those lines, then check and stage them:", command)


def staged_drift(config_path: str | None) -> "tuple[dict[str, Drift], Fix | None]":
    from evalgate.gate.packs import PackFiles

    with project_tree(config_path, staged=True) as (index, config):
        if config.file is None:
            raise nothing_configured(config, _INIT)
        suites = [(config.path(suite.pack), suite) for suite in config.suites.values() if suite.pack]
        drifts = {path: drift for path, suite in suites if (drift := PackFiles(config, suite, index).drift)}
    return drifts, _recompile(config) if drifts else None


def staged_verdict(config_path: str | None) -> "tuple[Verdict, Fix | None]":
    from evalgate.gate.project import decide
    from evalgate.gate.request import Request

    verdict, _, config = decide(Request(config=config_path, staged=True))
    # A merge brings in what the other branch has accepted.
    repository = Repository.around(".") if verdict.verdict == "block" else None
    if repository and (merged := repository.resolve("MERGE_HEAD")):
        verdict = decide(Request(config=config_path, staged=True, base=merged)).verdict
    blocking = [reason for reason in verdict.reasons if reason.level == "block"]
    if not blocking:
        return verdict, None
    if any(reason.code == "pack-drift" for reason in blocking):
        return verdict, _recompile(config)
    option = _config_option(config)
    if any(reason.code == "lint" for reason in blocking):
        return verdict, Fix("Correct the rubric, check it, and stage it:", f"evalgate lint{option}")
    cases = sorted({case for reason in blocking for case in reason.cases})
    regressions = all(reason.rule == "regression" for reason in blocking)
    if all(reason.cases for reason in blocking) and (regressions or len(cases) <= _MOST_NAMED_CASES):
        until = today() + timedelta(days=14)
        terms = f'--reason "Accepted until fixed" --owner "$(git config user.name)" --until {until}'
        which = "--regressed --base HEAD" if regressions else f"-- {shlex.join(cases)}"
        command = f"evalgate waive{option} {terms} {which} && git add {shlex.quote(str(config.file))}"
        return verdict, Fix("Fix the change and stage its new results. Or, to accept the failures for now:", command)
    return verdict, Fix("Fix the change, check it, and stage its new results:", f"evalgate gate --base HEAD{option}")


def _recompile(config: Config) -> Fix:
    suites = [suite for suite in config.suites.values() if suite.pack and suite.sources]
    paths = shlex.join(config.path(path) for suite in suites for path in (str(suite.pack), *suite.sources))
    return Fix("Compile the pack again and stage it:", f"evalgate compile{_config_option(config)} && git add {paths}")


def _config_option(config: Config) -> str:
    return "" if config.file in CONFIG_NAMES else f" --config {shlex.quote(str(config.file))}"
