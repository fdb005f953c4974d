"""`evalgate trend`: what the history shows, by suite and by case."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import fmean, median
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evalgate.config.load import load_config
from evalgate.config.settings import Acceptance, Config
from evalgate.errors import EvalgateError
from evalgate.gate.history.facts import Decay, Recorded
from evalgate.gate.history.record import Entry, Name
from evalgate.gate.history.remote import Remote
from evalgate.gate.history.store import Store, open_store
from evalgate.gate.history.timeline import Timeline
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options
from evalgate.git.repository import Repository
from evalgate.model.result import OwnText, Result
from evalgate.model.run import Tally, mean_of, tally_of
from evalgate.stats.states import FAILING, FLAKY, PASSING, likeliest_states
from evalgate.text import count, quote
from evalgate.validation import Model

GRID_RECORDS = 60
EventKind = Literal["broke", "mended", "turned flaky"]
_EVENTS: dict[int, EventKind] = {FAILING: "broke", PASSING: "mended", FLAKY: "turned flaky"}


class Point(Recorded):
    """One record's figures. `cost` is the mean of a trial, and `latency` the median."""

    model: str | None
    cases: int
    pass_rate: float | None
    mean: float | None
    cost: float | None
    latency: float | None


class Event(Recorded):
    """`before` and `after` are passes and trials, as far as the case's previous and next event."""

    case: str
    kind: EventKind
    before: tuple[int, int]
    after: tuple[int, int]


class AcceptedAt(Recorded):
    entry: Acceptance


class SuiteTrend(Model):
    """`points` are the oldest first, and the other lists the newest first.

    `grid` has each case that did not always pass in the last 60 records, with a letter for each of them: `P` all trials
    passed, `F` none did, `M` some did, `-` none was scored.
    """

    name: str
    points: list[Point]
    events: list[Event] = []
    accepted: list[AcceptedAt] = []
    decay: Decay | None = None
    grid: dict[str, OwnText] = {}


class Trend(Result):
    kind: Literal["trend"] = "trend"
    suites: list[SuiteTrend]
    notes: list[str]


def trend(*, config: str | os.PathLike[str] | None = None, suites: Sequence[str] = (), ref: str | None = None) -> Trend:
    """The records of a commit and those before it; by default, of the default branch."""
    return trend_of(load_config(config), suites, ref)


def trend_of(config: Config, suites: Sequence[str], ref: str | None) -> Trend:
    others = Options(suites=suites).other_suites(config)
    if not config.suites:
        raise nothing_configured(config, "Run `evalgate init` first")
    repository = Repository.around(config.path("."))
    commit = _newest_commit(repository, ref) if repository else None
    if repository is None or commit is None:
        raise EvalgateError("there is no commit, and so no history", "Run this in a git repository")
    found = Trend(suites=[], notes=[])
    with open_store(Remote(repository)) as store:
        for name in sorted(config.suites.keys() - others):
            folder = store.folder(config, name)
            names = store.names_until(folder, commit)
            found.suites.append(_suite_trend(name, store, folder, names))
            if elsewhere := len(store.names(folder)) - len(names):
                records = count(elsewhere, "record")
                found.notes.append(f"{quote(name)} has {records} of other commits. If they are newer, `git fetch`.")
        if store.could_not_fetch:
            found.notes.append("Newer records could not be fetched.")
    return found


def _newest_commit(repository: Repository, ref: str | None) -> str | None:
    """The default branch, or `HEAD` if that has all of it."""
    if ref is not None:
        return repository.obtain(ref)
    default = repository.default_branch()
    return default if default and repository.merge_base(default) != default else repository.resolve("HEAD")


def _suite_trend(name: str, store: Store, folder: str, names: Sequence[Name]) -> SuiteTrend:
    suite = SuiteTrend(name=name, points=[])
    entries = []
    for record_name in names:
        entry = store.entry(folder, record_name)
        suite.points.append(_point(entry))
        # Only the letters are needed from here on, and the rest is most of the memory.
        entry.record = entry.record.model_copy(update={"scores": [], "criteria": {}, "latency": [], "cost": []})
        entries.append(entry)
    if entries:
        timeline = Timeline(entries, keep_absent=True)
        suite.events = _events(timeline)
        suite.accepted = _acceptances(entries)
        suite.decay = entries[-1].record.decay
        suite.grid = _grid(timeline)
    return suite


def _point(entry: Entry) -> Point:
    record = entry.record
    scored = Counter({letters: cases for letters, cases in Counter(entry.letters).items() if tally_of(letters).scored})
    passes = sum(tally_of(letters).pass_rate * cases for letters, cases in scored.items())
    scores = passes
    for values, letters in zip(record.scores, entry.letters, strict=False):
        if values:
            scores += (mean_of(values) or 0) - tally_of(letters).pass_rate
    costs = list(chain.from_iterable(filter(None, record.cost)))
    latencies = list(chain.from_iterable(filter(None, record.latency)))
    return Point(
        commit=record.commit,
        date=record.date,
        model=record.provenance.model,
        cases=len(entry.letters),
        pass_rate=round(passes / scored.total(), 6) if scored.total() else None,
        mean=round(scores / scored.total(), 6) if scored.total() else None,
        cost=float(f"{fmean(costs):.4g}") if costs else None,
        latency=float(f"{median(latencies):.4g}") if latencies else None,
    )


def _events(timeline: Timeline) -> list[Event]:
    rows = [row for row, letters in enumerate(timeline.letters) if tally_of("".join(set(letters))).flickers]
    if not rows:
        return []
    passes, failures = _passes_and_failures([timeline.letters[row] for row in rows])
    plainly_flaky = sum(_is_plainly_flaky(timeline.letters[row]) for row in rows)
    states = likeliest_states(passes, failures, plainly_flaky / len(timeline.cases))

    events = []
    for index, row in enumerate(rows):
        bounds = [0, *(np.flatnonzero(np.diff(states[index])) + 1).tolist(), states.shape[1]]
        trials = passes[index] + failures[index]
        counts = [
            (int(passes[index, start:end].sum()), int(trials[start:end].sum())) for start, end in pairwise(bounds)
        ]
        for point, (before, after) in zip(bounds[1:-1], pairwise(counts), strict=True):
            record, kind = timeline.entries[point].record, _EVENTS[states[index, point]]
            case = timeline.cases[row].id
            event = Event(commit=record.commit, date=record.date, case=case, kind=kind, before=before, after=after)
            events.append((-point, case, event))
    return [event for _, _, event in sorted(events, key=lambda found: found[:2])]


def _passes_and_failures(letters_by_case: Sequence[Sequence[str]]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each has a row for a case and a column for a record. The same letters are tallied only once."""
    tallies = {letters: tally_of(letters) for letters in set().union(*letters_by_case)}
    passes_of = {letters: tally.scored - tally.failures for letters, tally in tallies.items()}
    failures_of = {letters: tally.failures for letters, tally in tallies.items()}
    passes = [list(map(passes_of.__getitem__, by_record)) for by_record in letters_by_case]
    failures = [list(map(failures_of.__getitem__, by_record)) for by_record in letters_by_case]
    return np.array(passes, dtype=np.int32), np.array(failures, dtype=np.int32)


def _is_plainly_flaky(letters_by_record: Sequence[str]) -> bool:
    """Whether a case both passed and failed in one record, or turned more often than breaking and mending would."""
    marks = "".join(map(_mark, map(tally_of, letters_by_record))).replace("-", "")
    return "M" in marks or marks.count("PF") + marks.count("FP") > 2


def _mark(tally: Tally) -> str:
    if not tally.scored:
        return "-"
    if tally.flickers:
        return "M"
    return "F" if tally.always_fails else "P"


def _grid(timeline: Timeline) -> dict[str, str]:
    """The cases that changed most lately come first."""
    grid = {}
    for case, letters in zip(timeline.cases, timeline.letters, strict=True):
        marks = "".join(_mark(tally_of(trials)) for trials in letters[-GRID_RECORDS:])
        if marks.strip("P-"):
            grid[case.id] = marks
    return dict(sorted(grid.items(), key=lambda item: (-len(item[1].rstrip(item[1][-1])), item[0])))


def _acceptances(entries: Sequence[Entry]) -> list[AcceptedAt]:
    """Two jobs that ran at once may both have found an acceptance to be new."""
    found = []
    for earlier, entry in pairwise(entries):
        record = entry.record
        if record.acceptances != earlier.record.acceptances:
            found += [AcceptedAt(commit=record.commit, date=record.date, entry=each) for each in record.accepted]
    return found[::-1]
