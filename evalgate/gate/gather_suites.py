"""Reading each suite's run, baseline, pack, rubric and gold labels, at the head and at the base."""

from collections.abc import Sequence
from functools import partial

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.gate.evidence import PackFacts, SuiteEvidence
from evalgate.gate.freshness import Change
from evalgate.gate.history.facts import HistoryFacts
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import suite_run
from evalgate.gate.plan import Plan, SuitePlan
from evalgate.git.command import GitError
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.model.direction import Directions
from evalgate.model.gold import GoldItem
from evalgate.model.run import Run
from evalgate.rubric.model import Rubric


def suites_now(plan: Plan, broken_rubrics: set[str]) -> dict[str, SuiteEvidence]:
    suites = {}
    for name, suite in plan.suites.items():
        try:
            suites[name] = _suite(plan, suite)
        except EvalgateError as error:
            if error.file not in broken_rubrics:
                raise
            suites[name] = SuiteEvidence.model_construct(broken_rubric=True)
    return suites


def suites_as_before(plan: Plan) -> dict[str, SuiteEvidence]:
    """The base commit's reading of this change's files. Where they are gone or unreadable, only its side is left."""
    suites = {}
    for name, suite in plan.suites_as_before.items():
        try:
            suites[name] = _suite(plan, suite)
        except GitError:
            raise
        except EvalgateError:
            suites[name] = _base_side_only(plan, suite)
    return suites


def _base_side_only(plan: Plan, suite: SuitePlan) -> SuiteEvidence:
    evidence = SuiteEvidence.model_construct()
    _add_history(plan, suite, evidence)
    if evidence.baseline is None:
        evidence.baseline = plan.read_at_base(partial(_load_baseline, suite, suite.baselines))
    evidence.base_pack = _base_pack(plan, suite)
    evidence.base_gold = _base_gold(plan, suite)
    return evidence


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
    if suite.ran == "skipped":
        evidence.skipped, evidence.absent = True, [suite.name]
        return
    change = _change_to_check(plan, suite)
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


def _change_to_check(plan: Plan, suite: SuitePlan) -> Change | None:
    """None where the results cannot be older than the change: they were named, or have just been made."""
    head = suite.head
    if plan.base and suite.base and head.suite.has_results and not head.named_runs and not suite.ran:
        return Change(plan.base, head, suite.base)
    return None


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
    return plan.read_at_base(partial(_gold, base)) if base.found(base.suite.gold) else None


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
    pack = plan.read_at_base(lambda: base.pack) if base and not suite.head.named_pack else None
    return PackFacts.of(pack) if pack else None


def _add_rubrics(plan: Plan, suite: SuitePlan, rubric: Rubric, evidence: SuiteEvidence) -> None:
    base = suite.base
    ruler = rubric.scoring_digest()
    base_rubric = plan.read_at_base(lambda: base.rubric) if base else None
    if base_rubric and base_rubric.scoring_digest() != ruler:
        evidence.base_rubric = base_rubric.bare()
    runs = (evidence.run, evidence.baseline, evidence.new_baseline)
    if evidence.base_rubric or any(run and run.ruler != ruler for run in runs):
        evidence.rubric = rubric.bare()


def _baselines(plan: Plan, suite: SuitePlan) -> tuple[Run | None, Run | None]:
    """The baseline to judge by, and this change's own where that differs."""
    on_head = _load_baseline(suite, suite.head_baselines)
    pairs = zip(suite.baselines, suite.head_baselines, strict=False)
    if len(suite.baselines) == len(suite.head_baselines) and all(one.same_content(other) for one, other in pairs):
        return on_head, None
    baseline = plan.read_at_base(lambda: _load_baseline(suite, suite.baselines))
    return baseline, None if on_head == baseline else on_head


def _load_baseline(suite: SuitePlan, sources: Sequence[Source]) -> Run | None:
    for source in sources:
        if source.records is None and not source.head:
            raise source.error(
                "is empty, and so is no baseline", "Record it with `evalgate baseline`, or restore it from git"
            )
    settings = suite.head.suite
    directions = Directions(settings.lower_is_better, settings.higher_is_better)
    return load_run(sources, settings.pass_threshold, suite.head.redactor, directions) if sources else None
