"""The rules about results that are missing, unscored or crashed."""

import shlex
from collections.abc import Iterator

from evalgate.gate.compare import ABSENT, Comparison, ids
from evalgate.gate.noise import Harm
from evalgate.gate.rules.reason import reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.text import count, quote, quote_some


def evidence_reasons(comparison: Comparison, harm: Harm | None) -> Iterator[Reason]:
    name, evidence = comparison.name, comparison.evidence
    if evidence.absent:
        instead = "no baseline can stand in"
        if comparison.baseline_stands_in:
            instead = "the baseline's last known results stand in"
        message = f"There is no {quote_some(evidence.absent)}, and {instead}"
        yield reason("warn", "evidence", "not-run", message, "Run the eval first, or leave this suite to CI", name)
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
    yield from _outages(comparison, None if comparison.suite.deterministic else harm)
    yield from _nothing_to_fail(comparison)


def _missing_cases(comparison: Comparison) -> Iterator[Reason]:
    missing = ids(comparison.unwaived("missing"))
    if missing and not comparison.suite.allow_missing:
        message = f"The run lacks {len(missing):,} of the baseline's {count(len(comparison.base.cases), 'case')}"
        remedy = (
            "Run them; for a deliberate subset pass `--allow-missing`, "
            "or drop them for good with `evalgate baseline --allow-missing`"
        )
        yield reason("block", "evidence", "missing", message, remedy, comparison.name, missing)
    elif comparison.has_both_sides and comparison.run.is_scored and not comparison.paired:
        level: Level = "block" if comparison.of_kind("missing") else "warn"
        message = "No case is scored in both the run and the baseline"
        remedy = "Check that the baseline has results, and that it names its cases as the run does"
        yield reason(level, "evidence", "no-overlap", message, remedy, comparison.name)


def _outages(comparison: Comparison, harm: Harm | None) -> Iterator[Reason]:
    name = comparison.name
    half = sum(change.head is not ABSENT and not change.waived for change in comparison.changes) / 2
    if unscored := comparison.unwaived("unscored"):
        wholly_unscored = sum(not change.head.tally.scored for change in unscored)
        level: Level = "block" if wholly_unscored > half else "warn"
        message = f"{count(len(unscored), 'case')} went unscored, as after a grader outage, a skip or a missing label"
        yield reason(level, "evidence", "unscored", message, "Score them and run the gate again", name, ids(unscored))

    beyond_noise = harm is not None and harm.crashes <= harm.rate
    if crashed := comparison.unwaived("errored" if beyond_noise else "newly_errored"):
        level = "block" if beyond_noise or len(crashed) > half else "warn"
        message = f"{count(len(crashed), 'case')} crashed" + (", beyond the suite's noise" if beyond_noise else "")
        remedy = "Fix the error, or run them again if it was an outage"
        yield reason(level, "evidence", "crashed", message, remedy, name, ids(crashed))


def _nothing_to_fail(comparison: Comparison) -> Iterator[Reason]:
    name, suite, evidence = comparison.name, comparison.suite, comparison.evidence
    if evidence.baseline_gone and evidence.baseline is None:
        message = f"The baseline {quote(suite.baseline)} does not exist, so nothing was compared"
        remedy = f"Record it with `evalgate baseline --suite {shlex.quote(name)}` and commit it"
        yield reason("warn", "evidence", "no-baseline", message, remedy, name)
    elif not (suite.baseline or evidence.baseline or evidence.pack or suite.min_pass_rate or suite.min_mean):
        message = "There is no baseline, pack or floor, so no score could fail"
        remedy = "Give a baseline, or set `min_pass_rate`"
        yield reason("warn", "evidence", "nothing-to-compare", message, remedy, name)
