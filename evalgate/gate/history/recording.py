"""`evalgate record`: add the results of the checked-out commit to the history."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Literal

from evalgate.config.load import load_config
from evalgate.config.settings import Acceptance, Config, today
from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.files.tree import Disk
from evalgate.gate.compare import waived_cases
from evalgate.gate.evidence import PackFacts
from evalgate.gate.freshness import leave_out_superseded, written_at
from evalgate.gate.history.branch import Branch
from evalgate.gate.history.facts import Commit, Decay
from evalgate.gate.history.pool import MOST_RECORDS, acceptances_of, new_acceptances
from evalgate.gate.history.record import Entry, Name, entry_of, files_of
from evalgate.gate.history.remote import Remote
from evalgate.gate.history.store import Store, open_store
from evalgate.gate.history.timeline import Timeline
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import suite_run
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options, by_suite
from evalgate.gate.plan import named_sources
from evalgate.gate.rules.reason import accept_command, reason
from evalgate.gate.verdict import Reason
from evalgate.git.repository import Repository
from evalgate.model.digests import file_digest
from evalgate.model.matching import match_runs
from evalgate.model.redaction import redacted
from evalgate.model.result import Level, Result, worst_level
from evalgate.model.run import Run
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model

Status = Literal["recorded", "repeat", "skipped", "refused"]
RunCommand = Callable[[str, Inputs], None]


class RecordedSuite(Model):
    """A `repeat` has results that are in the history already. A suite is `skipped` if it did not need to run."""

    name: str
    status: Status
    cases: int = 0
    passing: int = 0
    decay: Decay | None = None


class Recording(Result):
    kind: Literal["recording"] = "recording"
    commit: Commit
    suites: list[RecordedSuite] = []
    reasons: list[Reason] = []
    notes: list[str] = []
    pushed: bool = False

    @property
    def level(self) -> Level:
        return worst_level(reason.level for reason in self.reasons)


def record(
    *,
    config: str | os.PathLike[str] | None = None,
    suites: Sequence[str] = (),
    runs: Sequence[Input] = (),
    push: bool = False,
) -> Recording:
    """Add the results of `HEAD` to the branch `evalgate-history`. It blocks if the branch has decayed."""
    return record_results(Options(config=config, suites=suites, runs=runs), load_config(config), push)


def record_results(
    options: Options, written: Config, push: bool, run: RunCommand | None = None, is_scheduled: bool = False
) -> Recording:
    """`run` makes the results of a suite that has a command. On a schedule, also if nothing has changed."""
    config = options.laid_over(written, standalone=False, without=options.other_suites(written))
    if not config.suites:
        raise nothing_configured(written, "Run `evalgate init` first")
    repository = Repository.around(config.path("."))
    commit = repository.resolve("HEAD") if repository else None
    if repository is None or commit is None:
        raise EvalgateError("there is no commit to record results for", "Run this in a git repository, after a commit")

    remote = Remote(repository)
    recording = Recording(commit=commit)
    files: dict[str, bytes] = {}
    runs = by_suite(options.runs, config)
    with open_store(remote, to_write=True) as store:
        for name, suite in config.suites.items():
            inputs = Inputs(config, suite, Disk(), options.fields).with_kept_results(name)
            inputs.named_runs = named_sources(runs[name], inputs.fields)
            if suite.has_results or inputs.named_runs:
                recorder = _SuiteRecorder(name, inputs, store, recording, bool(options.suites), is_scheduled)
                files |= recorder.files(run)
    if not recording.suites:
        raise EvalgateError("has no suite with results to record", "Give a suite a `run`", config.file)

    branch = Branch(remote)
    if files:
        branch.add(files, f"Record {commit}")
    if push:
        branch.push()
        recording.pushed = True
    return recording


@dataclass
class _SuiteRecorder:
    name: str
    inputs: Inputs
    store: Store
    recording: Recording
    is_named: bool
    is_scheduled: bool

    def files(self, run_command: RunCommand | None) -> dict[str, bytes]:
        """What to add to the branch. What became of the suite is added to the recording."""
        if self.inputs.absent and self._may_be_absent():
            return self._done("skipped")
        self._check_work_tree()
        if run_command and self.inputs.suite.command and not self.inputs.named_runs:
            run_command(self.name, self.inputs)
        self._leave_out_old_files()
        run = suite_run(self.inputs) or Run()
        if refusal := self._refusal(run):
            self.recording.reasons.append(refusal)
            return self._done("refused", run)
        if self._is_repeat(run) and not self._accepted:
            return self._done("repeat", run, self._recent[-1].record.decay)
        entry = self._entry(run)
        self._done("recorded", run, entry.record.decay)
        return files_of(entry, self._folder)

    def _done(self, status: Status, run: Run | None = None, decay: Decay | None = None) -> dict[str, bytes]:
        suite = RecordedSuite(name=self.name, status=status, decay=decay)
        if run is not None:
            suite.cases = len(run.cases)
            suite.passing = sum(cases for tally, cases in run.tallies.items() if tally.always_passes)
        self.recording.suites.append(suite)
        if decay is not None:
            self.recording.reasons.append(decay_reason(self.name, decay))
        return {}

    @property
    def _repository(self) -> Repository:
        return self.store.remote.repository

    @cached_property
    def _folder(self) -> str:
        return self.store.folder(self.inputs.config, self.name)

    @cached_property
    def _names(self) -> list[Name]:
        return self.store.names_until(self._folder, self.recording.commit)

    @cached_property
    def _recent(self) -> list[Entry]:
        return self.store.entries(self._folder, self._names[-MOST_RECORDS:])

    @cached_property
    def _accepted(self) -> list[Acceptance]:
        earlier = self._recent[-1].record.acceptances if self._recent else None
        return [] if earlier is None else new_acceptances(self.inputs.config, self.name, earlier)

    @cached_property
    def _waived(self) -> set[str]:
        return waived_cases(self.inputs.config, self.name, today())

    def _may_be_absent(self) -> bool:
        """If nothing that it depends on has changed since its last record, or it is not the history that judges it."""
        suite = self.inputs.suite
        if suite.depends_on and self._recent and not (suite.command and self.is_scheduled):
            recorded = self._recent[-1].record.commit
            if not self._repository.resolve(recorded):
                self.store.remote.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", recorded)
            return not self._repository.changed(recorded, None, self.inputs.dependencies)
        others_have_history = any(other.history for other in self.inputs.config.suites.values())
        return others_have_history and not (suite.history or self.is_named)

    def _check_work_tree(self) -> None:
        """The results are taken to be those of the commit."""
        results = {source.name for path in self.inputs.suite.result_paths for source in self.inputs.found(path)}
        changed = self._repository.changed("HEAD", None, self.inputs.dependencies)
        edited = [path for path in changed if path not in results]
        if edited and self.inputs.dependencies:
            cause = f"{quote(self.name)} depends on {quote_some(edited, 3)}, which the commit has otherwise"
            raise EvalgateError(cause, "Commit or undo that, and run the eval again")
        note = f"The results count as the commit's, though there are changes to {quote_some(edited, 3)}."
        if edited and note not in self.recording.notes:
            self.recording.notes.append(note)

    def _leave_out_old_files(self) -> None:
        committed_at = self._repository.date_of(self.recording.commit).timestamp() * 1e9
        old = []
        for file in self.inputs.result_files:
            is_tracked = self._repository.tracks(file.name)
            predates_commit = not is_tracked and 0 < written_at(file) < committed_at
            if self._was_recorded(file, by_content=is_tracked) or predates_commit:
                old.append(file)
        if left_out := leave_out_superseded(self.inputs, old):
            self.recording.notes.append(f"Left out, as newer results take their place: {quote_some(left_out)}.")

    def _was_recorded(self, file: Source, by_content: bool) -> bool:
        """Two runs can give the same content, but are not written at the same time."""
        digest = self._digest(file)
        times = [entry.record.files[digest] for entry in self._recent if digest in entry.record.files]
        return bool(times) if by_content else written_at(file) in times

    @cached_property
    def _digest(self) -> Callable[[Source], str]:
        return cache(lambda file: file_digest(file, self.inputs.redactor))

    def _is_repeat(self, run: Run) -> bool:
        """The same content is the same run at one commit, and if it is committed, has timings or is cached."""
        if self._recent and len(run.cached) == len(run.cases):
            return True
        at_this_commit = [entry for entry in self._recent if entry.record.commit == self.recording.commit]
        has_timings = any(case.latency for case in run.cases.values())
        for file in self.inputs.result_files:
            by_content = has_timings or self._repository.tracks(file.name)
            is_here = any(self._digest(file) in entry.record.files for entry in at_this_commit)
            if not is_here and not self._was_recorded(file, by_content):
                return False
        return True

    def _refusal(self, run: Run) -> Reason | None:
        if not run.is_scored or run.is_outage(self._waived):
            message = f"Not recorded, as {run.outage_share() if run.cases else 1:.0%} of it crashed or went unscored"
            return reason("block", "evidence", "outage", message, "Run the eval again", self.name)
        if not self._recent or self._accepted or self.inputs.suite.allow_missing:
            return None
        newest = self._recent[-1]
        earlier = Timeline([newest]).pooled([0] * len(newest.letters))
        absent = match_runs(earlier, run).carried_over(earlier).cases.keys() - run.cases.keys() - self._waived
        pack = PackFacts.of(self.inputs.pack) if self.inputs.pack else None
        missing = sorted(id for id in absent if not (pack and pack.retired(id)))
        if not missing:
            return None
        message = f"Not recorded, as it lacks {count(len(missing), 'case')} of the last record"
        remedy = f"Run them; or, if they are gone for good, merge a change with {accept_command(self.name)}"
        return reason("block", "evidence", "missing", message, remedy, self.name, missing)

    def _entry(self, run: Run) -> Entry:
        inputs = self.inputs
        entry = entry_of(run, inputs.low_criteria(), self.recording.commit, datetime.now(UTC))
        entry.record.files = {self._digest(file): written_at(file) for file in inputs.result_files}
        entry.record.acceptances = [key for key, _ in acceptances_of(inputs.config, self.name)]
        entry.record.accepted = [redacted(acceptance, inputs.redactor) for acceptance in self._accepted]
        if self._names:
            # Imported late, as it needs NumPy.
            from evalgate.gate.history.decay import find_decay

            read = cache(lambda position: self.store.entry(self._folder, self._names[position]))
            entry.record.decay = find_decay(self._names, read, entry, self._waived, inputs.suite.deterministic)
        return entry


def decay_reason(suite: str, decay: Decay) -> Reason:
    message = f"Beyond noise, the default branch is below its last accepted level: {decay.describe()}."
    fallen = f" It fell in {count(len(decay.cases), 'case')}: {quote_some(decay.cases, 3)}." if decay.cases else ""
    first_step = "Pin the model's version, or adapt to it" if decay.is_drift else "Mend those cases, or revert"
    return Reason(
        level="block",
        rule="regression",
        code="provider-drift" if decay.is_drift else "decay",
        message=message + fallen,
        remedy=f"{first_step}; or merge a change with {accept_command(suite)}.",
        suite=suite,
        cases=decay.cases,
    )
