"""Reading a plan's files into evidence. It is complete and redacted before anything judges it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.files.tree import find
from evalgate.gate.evidence import Evidence, PackFacts, SuiteEvidence
from evalgate.gate.freshness import Change
from evalgate.gate.history.facts import HistoryFacts
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import suite_run
from evalgate.gate.locate import required_sources
from evalgate.gate.plan import Plan, SuitePlan
from evalgate.gate.texts import case_texts
from evalgate.git.command import GitError
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.model.direction import Directions
from evalgate.model.gold import GoldItem
from evalgate.model.redaction import redacted
from evalgate.model.run import Run
from evalgate.qa.checks import CheckResult, run_check
from evalgate.rubric.finding import Finding
from evalgate.rubric.model import Rubric
from evalgate.text import quote

_Part = TypeVar("_Part")


def gather(plan: Plan, add_reruns: Callable[[Evidence], None] | None = None) -> Evidence:
    rubrics = required_sources(plan.config, plan.head, plan.config.rubric_paths)
    lint = _lint(plan.config, rubrics)
    broken_rubrics = {finding.file for finding in lint if finding.severity == "error"}
    rubric_changes = {}
    for rubric in rubrics:
        if rubric.name not in broken_rubrics and (changes := _rubric_changes(plan, rubric)):
            rubric_changes[rubric.name] = changes
    suites = _suites(plan, broken_rubrics)

    checks = {name: _check(plan, plan.config, name) for name in plan.config.qa}
    notes = []
    if plan.base is None and not plan.standalone and any(suite.baseline for suite in suites.values()):
        notes.append("There is no base commit, so baselines were read from this change's own files.")
    evidence = Evidence.model_construct(
        as_of=plan.as_of,
        config=_with_case_names_redacted(plan.config),
        suites=suites,
        base=plan.base.name if plan.base else None,
        base_config=plan.base_config and _with_case_names_redacted(plan.base_config),
        suites_elsewhere=plan.suites_elsewhere if plan.other_suites else None,
        accepted=plan.accepted,
        suites_as_before=_suites_as_before(plan),
        qa_as_before=_checks_as_before(plan),
        lint_as_before=_lint_as_before(plan),
        rubric_changes=rubric_changes,
        unreadable_at_base=plan.unreadable_at_base,
        lint=lint,
        qa={name: result for name, result in checks.items() if result},
        notes=notes,
    )
    if add_reruns:
        add_reruns(evidence)
    for name, suite in plan.suites.items():
        if not suites[name].broken_rubric:
            suites[name].texts = case_texts(name, suite, evidence)
    # Evidence is shared. It is redacted before it is judged, so that the copy gives the same fingerprint.
    return redacted(evidence, plan.config.redact.redactor())


def _with_case_names_redacted(config: Config) -> Config:
    """A waiver may name a case as the results do, and has to name it as the run does."""
    if not config.waivers:
        return config
    name = config.redact.redactor().name
    waivers = [waiver.model_copy(update={"case": name(waiver.case)}) for waiver in config.waivers]
    return config.model_copy(update={"waivers": type(config.waivers)(waivers)})


def _suites(plan: Plan, broken_rubrics: set[str]) -> dict[str, SuiteEvidence]:
    suites = {}
    for name, suite in plan.suites.items():
        try:
            suites[name] = _suite(plan, suite)
        except EvalgateError as error:
            if error.file not in broken_rubrics:
                raise
            suites[name] = SuiteEvidence.model_construct(broken_rubric=True)
    return suites


def _suites_as_before(plan: Plan) -> dict[str, SuiteEvidence]:
    """The base commit's reading of this change's files. Where they are gone or unreadable, only its side is left."""
    suites = {}
    for name, suite in plan.suites_as_before.items():
        try:
            suites[name] = _suite(plan, suite)
        except GitError:
            raise
        except EvalgateError:
            suites[name] = SuiteEvidence.model_construct()
            _add_history(plan, suite, suites[name])
            if suites[name].baseline is None:
                suites[name].baseline = _at_base(plan, partial(_load, suite, suite.baselines))
            suites[name].base_pack = _base_pack(plan, suite)
            suites[name].base_gold = _base_gold(plan, suite)
    return suites


def _suite(plan: Plan, suite: SuitePlan) -> SuiteEvidence:
    head = suite.head
    evidence = SuiteEvidence.model_construct(drift=head.drift)
    if head.pack:
        evidence.pack = PackFacts.of(head.pack)
    _add_run(plan, suite, evidence)
    evidence.lower_is_better = head.low_criteria()
    _add_history(plan, suite, evidence)
    if not evidence.is_from_history:
        evidence.baseline, evidence.new_baseline = _baselines(plan, suite)
        evidence.baseline_gone = bool(head.suite.baseline) and not suite.head_baselines
        evidence.run_is_baseline = _run_is_baseline(head)
    evidence.base_pack = _base_pack(plan, suite) if head.pack else None
    if head.rubric is not None:
        _add_rubrics(plan, suite, head.rubric, evidence)
    return evidence


def _add_run(plan: Plan, suite: SuitePlan, evidence: SuiteEvidence) -> None:
    head = suite.head
    change = None
    if suite.ran == "skipped":
        evidence.skipped, evidence.absent = True, [suite.name]
        return
    if plan.base and suite.base and head.suite.has_results and not head.named_runs and not suite.ran:
        change = Change(plan.base, head, suite.base)
    # In CI an absent file is otherwise an error, which reading it raises.
    if head.absent and not suite.ran:
        evidence.skipped = change is not None and change.spares_suite()
        if evidence.skipped or not plan.options.in_ci:
            evidence.absent = head.absent
            return
    if change is not None:
        evidence.stale = change.staleness()
        evidence.skipped = change.is_elsewhere() and change.has_only_committed_results()
    evidence.gold = _gold(head)
    if (base_gold := _base_gold(plan, suite)) != evidence.gold:
        evidence.base_gold = base_gold
    evidence.run = suite_run(head)
    evidence.cached = len(evidence.run.cached) if evidence.run else 0


def _gold(inputs: Inputs) -> list[GoldItem] | None:
    if inputs.suite.gold is None:
        return None
    from evalgate.qa.correction import read_gold

    return [item for source in inputs.required(inputs.suite.gold) for item in read_gold(source, inputs.rubric)]


def _base_gold(plan: Plan, suite: SuitePlan) -> list[GoldItem] | None:
    """Gold that stands among the results is new with each run, and so is no part of the gate."""
    base = suite.base
    if base is None or not base.suite.gold or base.suite.gold in base.suite.result_paths:
        return None
    return _at_base(plan, partial(_gold, base)) if base.found(base.suite.gold) else None


def _add_history(plan: Plan, suite: SuitePlan, evidence: SuiteEvidence) -> None:
    if not suite.uses_history:
        return
    evidence.history = HistoryFacts()
    if plan.history and plan.base and suite.base:
        from evalgate.gate.history.pool import history_baseline

        evidence.baseline, evidence.history = history_baseline(
            plan.history, suite.base.config, suite.name, plan.base.name
        )


def _run_is_baseline(head: Inputs) -> bool:
    if head.baseline_file is None or head.named_runs:
        return False
    runs = [source for path in head.suite.run for source in head.found(path)]
    # Committed results can be their own baseline, which then comes from the base commit. A baseline file cannot.
    return any(run.name == head.baseline_file.name and detect(run).kind == "baseline" for run in runs)


def _base_pack(plan: Plan, suite: SuitePlan) -> PackFacts | None:
    base = suite.base
    pack = _at_base(plan, lambda: base.pack) if base and not suite.head.named_pack else None
    return PackFacts.of(pack) if pack else None


def _add_rubrics(plan: Plan, suite: SuitePlan, rubric: Rubric, evidence: SuiteEvidence) -> None:
    base = suite.base
    ruler = rubric.scoring_digest()
    base_rubric = _at_base(plan, lambda: base.rubric) if base else None
    if base_rubric and base_rubric.scoring_digest() != ruler:
        evidence.base_rubric = base_rubric.bare()
    runs = (evidence.run, evidence.baseline, evidence.new_baseline)
    if evidence.base_rubric or any(run and run.ruler != ruler for run in runs):
        evidence.rubric = rubric.bare()


def _baselines(plan: Plan, suite: SuitePlan) -> tuple[Run | None, Run | None]:
    """The baseline to judge by, and this change's own where that differs."""
    on_head = _load(suite, suite.head_baselines)
    pairs = zip(suite.baselines, suite.head_baselines, strict=False)
    if len(suite.baselines) == len(suite.head_baselines) and all(one.same_content(other) for one, other in pairs):
        return on_head, None
    baseline = _at_base(plan, lambda: _load(suite, suite.baselines))
    return baseline, None if on_head == baseline else on_head


def _load(suite: SuitePlan, sources: Sequence[Source]) -> Run | None:
    for source in sources:
        if source.records is None and not source.head:
            raise source.error(
                "is empty, and so is no baseline", "Record it with `evalgate baseline`, or restore it from git"
            )
    settings = suite.head.suite
    directions = Directions(settings.lower_is_better, settings.higher_is_better)
    return load_run(sources, settings.pass_threshold, suite.head.redactor, directions) if sources else None


def _lint_as_before(plan: Plan) -> list[Finding]:
    """The errors in rubrics that this change stops checking, or checks by fewer rules."""
    before, config = plan.base_config, plan.config
    if before is None or (before.lint, before.rubric_paths) == (config.lint, config.rubric_paths):
        return []
    rubrics = [source for path in before.rubric_paths for source in find(plan.head, before.path(path))]
    with suppress(EvalgateError):
        return [finding for finding in _lint(before, rubrics) if finding.severity == "error"]
    return []


def _checks_as_before(plan: Plan) -> dict[str, CheckResult]:
    """The QA checks that this change removes or alters, as they were, where their files are still there."""
    results = {}
    for name, check in plan.base_config.qa.items() if plan.base_config else ():
        with suppress(EvalgateError):
            if check != plan.config.qa.get(name) and (result := _check(plan, plan.base_config or plan.config, name)):
                results[name] = result
    return results


def _lint(config: Config, rubrics: list[Source]) -> list[Finding]:
    if not rubrics:
        return []
    from evalgate.rubric.lint import lint_rubrics

    return lint_rubrics(rubrics, disable=config.lint.disable).findings


def _rubric_changes(plan: Plan, rubric: Source) -> list[str]:
    """How a rubric scores differently than at the base commit, where it may stand beside a config that has moved."""
    if plan.base is None:
        return []
    beside_config = os.path.relpath(rubric.name, plan.config.path("."))
    old = plan.base.source(rubric.name) or plan.base.source((plan.base_config or plan.config).path(beside_config))
    if old is None or old.same_content(rubric):
        return []
    from evalgate.rubric.diff import scoring_changes
    from evalgate.rubric.formats import read_rubric

    before = _at_base(plan, lambda: read_rubric(old))
    return scoring_changes(before, read_rubric(rubric)) if before else []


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


def _at_base(plan: Plan, read: Callable[[], _Part]) -> _Part | None:
    """None for a file that is broken at the base commit, which must not stop the change that mends it."""
    try:
        return read()
    except GitError:
        raise
    except EvalgateError as error:
        file = error.file or ""
        if plan.base and file.startswith(plan.base.label) and file not in plan.unreadable_at_base:
            plan.unreadable_at_base.append(file)
        return None
