"""Gathering what is not about one suite: lint findings, changes to rubrics, and QA checks."""

import os
from collections.abc import Sequence
from contextlib import suppress

from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.files.tree import find
from evalgate.gate.locate import required_sources
from evalgate.gate.plan import Plan
from evalgate.qa.checks import CheckResult, run_check
from evalgate.rubric.finding import Finding
from evalgate.text import quote


def lint_findings(config: Config, rubrics: list[Source]) -> list[Finding]:
    if not rubrics:
        return []
    from evalgate.rubric.lint import lint_rubrics

    return lint_rubrics(rubrics, disable=config.lint.disable).findings


def lint_as_before(plan: Plan) -> list[Finding]:
    """The errors in rubrics that this change stops checking, or checks by fewer rules."""
    before, config = plan.base_config, plan.config
    if before is None or (before.lint, before.rubric_paths) == (config.lint, config.rubric_paths):
        return []
    rubrics = [source for path in before.rubric_paths for source in find(plan.head, before.path(path))]
    with suppress(EvalgateError):
        return [finding for finding in lint_findings(before, rubrics) if finding.severity == "error"]
    return []


def rubric_changes(plan: Plan, rubrics: Sequence[Source]) -> dict[str, list[str]]:
    """By file, for those that score differently than at the base commit."""
    by_file = {}
    for rubric in rubrics:
        if changes := _scoring_changes(plan, rubric):
            by_file[rubric.name] = changes
    return by_file


def _scoring_changes(plan: Plan, rubric: Source) -> list[str]:
    """At the base commit, the rubric may stand beside a config that has moved."""
    if plan.base is None:
        return []
    beside_config = os.path.relpath(rubric.name, plan.config.path("."))
    old = plan.base.source(rubric.name) or plan.base.source((plan.base_config or plan.config).path(beside_config))
    if old is None or old.same_content(rubric):
        return []
    from evalgate.rubric.diff import scoring_changes
    from evalgate.rubric.formats import read_rubric

    before = plan.read_at_base(lambda: read_rubric(old))
    return scoring_changes(before, read_rubric(rubric)) if before else []


def qa_checks(plan: Plan) -> dict[str, CheckResult]:
    results = {}
    for name in plan.config.qa:
        if result := _check(plan, plan.config, name):
            results[name] = result
    return results


def checks_as_before(plan: Plan) -> dict[str, CheckResult]:
    """The QA checks that this change removes or alters, as they were, where their files are still there."""
    if plan.base_config is None:
        return {}
    results = {}
    for name, check in plan.base_config.qa.items():
        with suppress(EvalgateError):
            if check != plan.config.qa.get(name) and (result := _check(plan, plan.base_config, name)):
                results[name] = result
    return results


def _check(plan: Plan, config: Config, name: str) -> CheckResult | None:
    """None outside CI if one of its files is absent."""
    check = config.qa[name]
    paths = (check.input, *check.reference, *filter(None, [check.gold]))
    if not plan.options.in_ci and not all(find(plan.head, config.path(path)) for path in paths):
        return None
    fields = FieldMap(check.map)
    files = {}
    for key in ("input", "gold") if check.gold else ("input",):
        files[key], *others = required_sources(config, plan.head, [getattr(check, key)], fields)
        if others:
            raise EvalgateError(f"`{key}` of the QA check {quote(name)} matches several files", "Name one", config.file)
    result = run_check(
        check.check,
        files["input"],
        gold=files.get("gold"),
        references=required_sources(config, plan.head, check.reference, fields),
        level=check.level,
        reviewers=check.reviewers,
        criteria=check.criteria,
        min_items=check.min_items,
        pass_threshold=check.pass_threshold,
        min_alpha=check.min_alpha,
        min_accuracy=check.min_accuracy,
        near_duplicate_threshold=check.near_duplicate_threshold,
    )
    fields.require_all_found()
    return result
