"""The rules and notes about where a baseline is from, and about results that are older than the change."""

import shlex
from collections.abc import Iterator
from datetime import date

from evalgate.gate.compare import TOLERANCE, CaseChange, Comparison, has_moved
from evalgate.gate.history.facts import HistoryFacts, Recorded, short
from evalgate.gate.noise import Noise
from evalgate.gate.pasting import after_running
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.model.run import Run
from evalgate.text import count, quote, quote_some

# A history that is this far behind the base commit, in both, is no longer being recorded.
_MOST_COMMITS_BEHIND, _MOST_DAYS_BEHIND = 10, 14
# With fewer trials in the baseline, a case that passes for once may only be lucky.
_ENOUGH_TRIALS = 4
_RECORD = "Have the default branch record its results, as the Action does with `record: true`"


def history_reasons(comparison: Comparison) -> Iterator[Reason]:
    name, evidence, history = comparison.name, comparison.evidence, comparison.evidence.history
    if history is None or evidence.run is None:
        return
    if evidence.baseline is None:
        message = "The history has no record of the base commit or any before it, so nothing was compared"
        yield reason("warn", "evidence", "no-history", message, _RECORD, name)
    is_behind = history.commits_behind >= _MOST_COMMITS_BEHIND and history.days_behind >= _MOST_DAYS_BEHIND
    if is_behind and not comparison.suite.depends_on:
        behind = f"{count(history.commits_behind, 'commit')} and {count(history.days_behind, 'day')}"
        yield reason("warn", "evidence", "old-history", f"The newest record is {behind} before the base", _RECORD, name)


def stale_reasons(comparison: Comparison) -> Iterator[Reason]:
    name, stale = comparison.name, comparison.evidence.stale
    if stale is None or not stale.unchanged:
        return
    files = quote_some(stale.unchanged, 3)
    subject = "Nothing was evaluated" if stale.is_whole_run else "Some cases were not evaluated"
    message = f"{subject}: the results in {files} are from before this change"
    if stale.touched:
        remedy = f"Run the eval again. If it gives the very same files, say so with {accept_command(name)}"
        yield reason(
            "block", "evidence", "stale", f"{message}, which edits {quote_some(stale.touched, 3)}", remedy, name
        )
    else:
        remedy = "Run the eval again; or list what it reads in `depends_on`, so that other changes skip it"
        yield reason("warn", "evidence", "stale", message, remedy, name)


def baseline_notes(comparison: Comparison, noise: Noise | None, as_of: date) -> Iterator[str]:
    name, evidence = quote(comparison.name), comparison.evidence
    if evidence.skipped:
        yield f"{name} was skipped: this change touches nothing that it depends on."
        return
    if evidence.stale and evidence.stale.left_out:
        yield f"{name} leaves out {quote_some(evidence.stale.left_out, 3)}, from before this change."
    if evidence.history and evidence.history.records:
        yield _records_used(name, evidence.history, as_of)
        yield from _about_the_base(name, evidence.history)
    elif comparison.suite.baseline and (gained := _unrecorded_gains(comparison, noise)):
        update = quote(f"evalgate baseline --update --suite {shlex.quote(comparison.name)}")
        if comparison.suite.command:
            update = after_running(update, comparison.name)
        yield (
            f"{name} does better than its baseline in {count(len(gained), 'case')}: {quote_some(gained, 3)}. "
            f"Record that with {update}, or a later change can undo it unnoticed."
        )


def _records_used(name: str, history: HistoryFacts, as_of: date) -> str:
    newest, oldest = history.records[0], history.records[-1]
    where = f"{count(history.commits_behind, 'commit')} before the base" if history.commits_behind else "the base"
    text = f"{name} is compared with the record of {quote(short(newest.commit))} ({where}, {_age(newest, as_of)})"
    if len(history.records) > 1:
        text += f" and {len(history.records) - 1:,} more, back to {quote(short(oldest.commit))} ({_age(oldest, as_of)})"
    sentences = [f"{text}."]
    for restart in history.restarts:
        cases, commit = count(restart.cases, "case"), quote(short(restart.commit))
        sentences.append(f"The trials of {cases} count from {commit}, where it seems to have got {restart.direction}.")
    if history.could_not_fetch:
        sentences.append("Newer records could not be fetched.")
    return " ".join(sentences)


def _age(record: Recorded, as_of: date) -> str:
    days = (as_of - record.date.date()).days
    return f"{count(days, 'day')} old" if days > 0 else "from today"


def _about_the_base(name: str, history: HistoryFacts) -> Iterator[str]:
    if history.decay:
        yield (
            f"Not this change's doing: on the default branch, {name} is below its last accepted level; "
            f"{history.decay.describe()}."
        )
    if history.lacks_acceptance:
        yield (
            f"The base commit accepts a change to {name} that is not recorded yet. "
            "If that is what shows here, run this again once it is."
        )


def _unrecorded_gains(comparison: Comparison, noise: Noise | None) -> list[str]:
    if noise is None:
        return []
    better = [change for change in comparison.tested if (change.drop or 0) < -TOLERANCE]
    if better and not comparison.suite.deterministic:
        better = _beyond_luck(better, noise)
    recorded = comparison.evidence.new_baseline
    return [change.id for change in better if not (recorded and _has_gain(recorded, change))]


def _beyond_luck(better: list[CaseChange], noise: Noise) -> list[CaseChange]:
    moved = [change for change in better if has_moved(change.base, change.head)]
    if noise.is_clearly_better():
        return moved or better
    return [change for change in moved if change.before.scored >= _ENOUGH_TRIALS]


def _has_gain(baseline: Run, change: CaseChange) -> bool:
    return change.id in baseline.cases and baseline.cases[change.id].mean > change.base_mean + TOLERANCE
