"""A suite's baseline, from the records at and before the base commit."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evalgate.config.settings import Acceptance, Config, Suite
from evalgate.files.write import digest
from evalgate.gate.history.facts import HistoryFacts, Restart
from evalgate.gate.history.record import Entry
from evalgate.gate.history.store import Store
from evalgate.gate.history.timeline import Timeline
from evalgate.model.run import PASS, Run, tally_of

MOST_RECORDS = 30
# Records are looked for among so many commits.
MOST_COMMITS = 5000
_ENOUGH_TRIALS = 60
_MOSTLY_FAILED = 0.25


class Pooled(NamedTuple):
    """`baseline` is None if there is no record."""

    baseline: Run | None
    facts: HistoryFacts


def history_baseline(store: Store, config: Config, name: str, base: str) -> Pooled:
    """`config` is the base commit's."""
    folder = store.folder(config, name)
    names = store.names_until(folder, base, MOST_COMMITS)
    facts = HistoryFacts()
    baseline = None
    if names:
        baseline, facts = pool(store.entries(folder, names[-MOST_RECORDS:]), config.suites[name])
        newest = store.entry(folder, names[-1]).record
        facts.commits_behind = store.ancestry(base, MOST_COMMITS).index(newest.commit)
        facts.days_behind = max(0, (store.remote.repository.date_of(base) - newest.date).days)
        facts.lacks_acceptance = bool(new_acceptances(config, name, newest.acceptances))
    facts.tip, facts.could_not_fetch = store.tip, store.could_not_fetch
    return Pooled(baseline, facts)


def pool(entries: Sequence[Entry], suite: Suite) -> Pooled:
    """The records are the oldest first."""
    entries = _of_one_system(entries, suite)
    timeline = Timeline(entries, keep_absent=suite.allow_missing)
    facts = HistoryFacts(decay=entries[-1].record.decay)
    starts = [0] * len(timeline.cases)
    if suite.deterministic:
        starts = [max(index for index, trials in enumerate(letters) if trials) for letters in timeline.letters]
    elif any(entry.record.accepted for entry in entries[1:]) or _varies(timeline):
        starts = _after_shifts(timeline, facts)
    facts.mending = _mending(timeline, starts)
    facts.records = [entry.record.summary for entry in reversed(entries[min(starts) :])]
    return Pooled(timeline.pooled(starts), facts)


def _mending(timeline: Timeline, starts: Sequence[int]) -> dict[str, int]:
    mending = {}
    for case, letters, start in zip(timeline.cases, timeline.letters, starts, strict=True):
        trials = "".join(letters[start:])
        earlier = trials.rstrip(PASS)
        if earlier != trials and tally_of(earlier).failures and tally_of(earlier).pass_rate <= _MOSTLY_FAILED:
            mending[case.id] = len(trials) - len(earlier)
    return dict(sorted(mending.items()))


def _varies(timeline: Timeline) -> bool:
    return len(timeline.entries) > 1 and any(measure.series for measure in timeline.measures)


def _after_shifts(timeline: Timeline, facts: HistoryFacts) -> list[int]:
    # Imported late, as it needs NumPy.
    from evalgate.gate.history.shifts import find_shifts

    pooling = find_shifts(timeline)
    for shift in sorted(pooling.shifts, reverse=True):
        if shift.cases and shift.record >= min(pooling.starts):
            restart = Restart(
                commit=timeline.entries[shift.record].record.commit,
                direction="better" if shift.direction > 0 else "worse",
                cases=shift.cases,
                were_failing=sorted(timeline.cases[row].id for row in shift.were_failing),
            )
            facts.restarts.append(restart)
    facts.unsettled = sorted(timeline.cases[row].id for row in pooling.unsettled)
    return pooling.starts


def _of_one_system(entries: Sequence[Entry], suite: Suite) -> Sequence[Entry]:
    """The newest records, back to one of another model, task or way of scoring, and no more than are of use."""
    newest = entries[-1].record
    trials = 0.0
    for index, entry in reversed(list(enumerate(entries))):
        record = entry.record
        has_enough = trials >= (1 if suite.deterministic else _ENOUGH_TRIALS) and not suite.allow_missing
        if has_enough or record.scale != newest.scale or record.provenance.differs_from(newest.provenance):
            return entries[index + 1 :]
        trials += sum(map(len, entry.letters)) / len(entry.letters)
    return entries


def acceptances_of(config: Config, suite: str) -> list[tuple[str, Acceptance]]:
    """The config's entries that apply to a suite, each with its digest."""
    return [(digest(entry, 8), entry) for entry in config.accepted if entry.suite in (None, suite)]


def new_acceptances(config: Config, suite: str, recorded: Sequence[str]) -> list[Acceptance]:
    """Those that a record with these digests did not have."""
    earlier = Counter(recorded)
    new = []
    for key, entry in acceptances_of(config, suite):
        earlier[key] -= 1
        if earlier[key] < 0:
            new.append(entry)
    return new
