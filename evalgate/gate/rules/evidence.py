"""The rules about results that are missing, unscored or crashed."""

import shlex
from collections.abc import Iterator, Sequence

from evalgate.gate.compare import ABSENT, CaseChange, Comparison, ids
from evalgate.gate.noise import Noise
from evalgate.gate.rules.criteria import missing_criteria
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.model.run import Run
from evalgate.text import count, quote, quote_some


def evidence_reasons(comparison: Comparison, noise: Noise | None) -> Iterator[Reason]:
    name, evidence = comparison.name, comparison.evidence
    if evidence.absent and not evidence.skipped:
        instead = "no baseline can stand in"
        if comparison.baseline_stands_in:
            instead = "the baseline's last known results stand in"
        message = f"There is no {quote_some(evidence.absent)}, and {instead}"
        first_step = "Run the eval first"
        if comparison.suite.command:
            first_step = "Use `evalgate run`"
            message = f"Its command has not been run for this commit, and {instead}"
        yield reason("warn", "evidence", "not-run", message, f"{first_step}, or leave this suite to CI", name)
    if evidence.broken_rubric:
        message = "Nothing was scored, because the rubric cannot be read"
        yield reason("block", "evidence", "not-scored", message, "Correct it", name)
    if evidence.run is None:
        return
    if not evidence.run.cases:
        remedy = "Check that the eval ran and wrote its results"
        yield reason("block", "evidence", "empty-run", "The run has no results", remedy, name)
        return
    yield from _missing_cases(comparison)
    yield from _old_ids(comparison)
    yield from _outages(comparison, None if comparison.suite.deterministic or comparison.was_settled else noise)
    yield from missing_criteria(comparison)
    yield from _unfit_baseline(comparison)
    yield from _nothing_to_fail(comparison)
    if evidence.reruns and evidence.reruns.base_is_baseline:
        yield from _base_as_baseline(comparison, evidence.reruns.environment)


def _missing_cases(comparison: Comparison) -> Iterator[Reason]:
    missing = ids(comparison.unwaived("missing"))
    if missing and not comparison.suite.allow_missing:
        message = f"The run lacks {len(missing):,} of the baseline's {count(len(comparison.base.cases), 'case')}"
        record = "" if comparison.evidence.is_from_history else "`evalgate baseline --allow-missing` and "
        remedy = (
            "Run them; for a deliberate subset pass `--allow-missing`, "
            f"or drop them for good with {record}{accept_command(comparison.name)}"
        )
        if _names_cases_otherwise(comparison):
            message = f"The baseline has other ids for {count(len(missing), 'case')}, and predates pairing by content"
            remedy = f"If you upgraded evalgate, take the new ids with {record}{accept_command(comparison.name)}"
        yield reason("block", "evidence", "missing", message, remedy, comparison.name, missing)
    elif comparison.has_both_sides and comparison.run.is_scored and not comparison.paired:
        level: Level = "block" if comparison.of_kind("missing") else "warn"
        message = "No case is scored in both the run and the baseline"
        remedy = "Check that the baseline has results, and that it names its cases as the run does"
        yield reason(level, "evidence", "no-overlap", message, remedy, comparison.name)


def _names_cases_otherwise(comparison: Comparison) -> bool:
    """Whether a tool's cases go by other ids than in a baseline that an earlier release wrote without digests."""
    provenance = comparison.run.provenance
    if not (provenance and provenance.tool) or len(comparison.of_kind("new")) < len(comparison.of_kind("missing")):
        return False
    has_digests = [any(case.digest for case in run.cases.values()) for run in (comparison.base, comparison.head)]
    return has_digests == [False, True]


def _old_ids(comparison: Comparison) -> Iterator[Reason]:
    if comparison.matching.by_scorer and comparison.evidence.new_baseline is None:
        message = "The baseline has a case for each scorer. They are now the criteria of one, and were compared as such"
        remedy = f"Record it again with `evalgate baseline --suite {shlex.quote(comparison.name)}`"
        if comparison.evidence.is_from_history:
            remedy = "Once the default branch is recorded with this release, it is no longer listed"
        remedy += ". A waiver now names the case without its `[scorer]`"
        yield reason("warn", "evidence", "old-ids", message, remedy, comparison.name)


def _outages(comparison: Comparison, noise: Noise | None) -> Iterator[Reason]:
    """Whatever the baseline is like, a run that mostly crashed or went unscored shows nothing."""
    name = comparison.name
    level: Level = "block" if comparison.run.is_outage(comparison.waived) else "warn"
    if unscored := comparison.unwaived("unscored"):
        message = f"{count(len(unscored), 'case')} went unscored, as after a grader outage, a skip or a missing label"
        remedy = "Score them and run the gate again, or waive those that are skipped on purpose"
        yield reason(level, "evidence", "unscored", message, remedy, name, ids(unscored))

    beyond_noise = noise is not None and noise.p_crashes <= noise.rate
    newly_crashed = comparison.unwaived("newly_errored")
    present = (
        sum(change.head is not ABSENT and not change.waived for change in comparison.changes) if newly_crashed else 0
    )
    if beyond_noise or 2 * len(newly_crashed) > present:
        level = "block"
    if crashed := comparison.unwaived("errored") if level == "block" else newly_crashed:
        message = f"{count(len(crashed), 'case')} crashed" + (", beyond the suite's noise" if beyond_noise else "")
        remedy = "Fix the error, or run them again if it was an outage"
        yield reason(level, "evidence", "crashed", message, remedy, name, ids(crashed))


def _unfit_baseline(comparison: Comparison) -> Iterator[Reason]:
    name, evidence = comparison.name, comparison.evidence
    baseline, new_baseline = evidence.baseline, evidence.new_baseline
    record = f"`evalgate baseline --suite {shlex.quote(name)}`"
    if evidence.run_is_baseline:
        message = "The run and the baseline are the same file, so nothing was compared"
        yield reason("block", "evidence", "same-file", message, "Point `run` at the eval's results", name)
    if new_baseline is not None and new_baseline.is_outage(comparison.waived):
        message = "Most of the new baseline crashed or went unscored"
        yield reason("block", "evidence", "baseline-outage", message, f"Run the eval again, then {record}", name)
    elif baseline is not None and baseline.is_outage(comparison.waived):
        message = "Most of the baseline crashed or went unscored, so little could be compared with it"
        remedy = f"Record it again from a sound run with {record}, and merge that"
        yield reason("warn", "evidence", "baseline-outage", message, remedy, name)
    if baseline is not None and comparison.paired and (turned := _turned_on_one_side(baseline, comparison.run)):
        message = f"Only one of the run and the baseline takes lower to be better for {quote_some(turned)}"
        first_step = "Say" if evidence.is_from_history else f"Record the baseline again with {record}, and say"
        remedy = f"{first_step} why with {accept_command(name)}"
        yield reason("block", "evidence", "direction-changed", message, remedy, name)


def _turned_on_one_side(baseline: Run, run: Run) -> list[str]:
    return sorted(set(baseline.inverted) ^ set(run.inverted))


def _base_as_baseline(comparison: Comparison, changed_set_up: Sequence[str]) -> Iterator[Reason]:
    name = comparison.name
    if changed_set_up:
        message = f"There is no baseline, and the base was run with this change's {quote_some(changed_set_up, 3)}"
        remedy = "For harm from those to show, set `history = true` or commit a baseline"
        yield reason("warn", "evidence", "shared-set-up", message, remedy, name)
    # A run of the base that was cut short looks just like a change that adds cases.
    if uncompared := [change for change in comparison.changes if _fails_without_base(change) and not change.waived]:
        message = f"There is no baseline, and the base gave no result for {count(len(uncompared), 'failing case')}"
        remedy = "Run this again if the base's run was cut short; for new cases, fix them or merge"
        yield reason("warn", "evidence", "base-incomplete", message, remedy, name, ids(uncompared))


def _fails_without_base(change: CaseChange) -> bool:
    base_has_result = change.before.scored > change.before.crashes
    both_crash = change.before.crashes > 0 and change.after.crashes > 0
    return change.after.failures > 0 and not base_has_result and not both_crash


def _nothing_to_fail(comparison: Comparison) -> Iterator[Reason]:
    name, suite, evidence = comparison.name, comparison.suite, comparison.evidence
    if evidence.baseline_gone and evidence.baseline is None and not suite.history:
        message = f"The baseline {quote(suite.baseline)} does not exist, so nothing was compared"
        remedy = f"Record it with `evalgate baseline --suite {shlex.quote(name)}` and commit it"
        yield reason("warn", "evidence", "no-baseline", message, remedy, name)
    elif evidence.reruns and not (suite.has_baseline or evidence.baseline or evidence.pack):
        message = "There is no baseline, and the base commit could not be run, so nothing was compared"
        remedy = "Once the suite is merged, the base commit has it; or set `history = true`"
        yield reason("warn", "evidence", "nothing-to-compare", message, remedy, name)
    elif not (suite.has_baseline or evidence.baseline or evidence.pack or suite.has_floor):
        message = "There is no baseline, pack or floor, so no score could fail"
        remedy = "Give a baseline, or set `min_pass_rate`"
        yield reason("warn", "evidence", "nothing-to-compare", message, remedy, name)
