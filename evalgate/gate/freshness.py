"""Whether a suite's results are about this change, and whether the change concerns the suite at all."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.gate.evidence import Staleness
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import suite_run
from evalgate.git.snapshot import Snapshot


def written_at(file: Source) -> int:
    """In nanoseconds; 0 for what is not a file."""
    return os.stat(file.name).st_mtime_ns if os.path.isfile(file.name) else 0


def leave_out_superseded(inputs: Inputs, old: Sequence[Source]) -> list[str]:
    """Old files that share a case with new ones are an earlier run. None of them may stand in for what is missing."""
    files = inputs.result_files
    new = [file for file in files if file not in old]
    if not old or not new:
        return []
    with suppress(EvalgateError):
        if _case_ids(inputs, old).isdisjoint(_case_ids(inputs, new)):
            inputs.result_files = files
            return []
    inputs.result_files = new
    return [file.name for file in old]


def _case_ids(inputs: Inputs, files: Sequence[Source]) -> set[str]:
    inputs.result_files = files
    run = suite_run(inputs)
    return set(run.cases) if run else set()


@dataclass
class Change:
    """What a change does to the files that one suite depends on. Without `depends_on`, all but the gate's own."""

    base_commit: Snapshot
    head: Inputs
    base: Inputs

    def spares_suite(self) -> bool:
        """Whether the suite need not run."""
        suite = self.head.suite
        if not suite.depends_on or suite != self.base.suite or self._touched:
            return False
        defining = [self.head.config.path(path) for path in (suite.rubric, suite.pack, *suite.sources) if path]
        return not (defining and self._changed(defining))

    def staleness(self) -> Staleness | None:
        """Also leaves the files that newer ones supersede out of the head's inputs."""
        left_out = leave_out_superseded(self.head, [file for file in self.head.result_files if self._is_old(file)])
        used = {file.name: file for file in self.head.result_files}
        if self.head.results.responses:
            used |= {file.name: file for file in self.head.found(self.head.results.responses)}
        old = [name for name, file in used.items() if self._is_old(file)]
        is_whole_run = len(old) == len(used)
        if not self._says_nothing(old, is_whole_run):
            return Staleness(left_out=left_out) if left_out else None
        touched = self._touched if self._dependencies else []
        return Staleness(unchanged=old, is_whole_run=is_whole_run, left_out=left_out, touched=touched[:20])

    def _says_nothing(self, old: list[str], is_whole_run: bool) -> bool:
        if not old or not self._touched:
            return False
        if is_whole_run:
            # An edit after the run may well be to something that the eval does not read.
            return bool(self._dependencies or self.head.results_folder) or self._tracked.issuperset(old)
        # New replies can get the same labels as the old, and new labels can be for the same replies.
        return not self.head.results.responses

    def has_only_committed_results(self) -> bool:
        return bool(self._tracked) and not self._rewritten

    def is_elsewhere(self) -> bool:
        """Whether there is a change, but not to anything that the suite depends on."""
        return self.spares_suite() and bool(self._but_own(self._changed([])))

    @cached_property
    def _dependencies(self) -> list[str]:
        """Those of the base commit too, so that a change cannot take itself out of them."""
        for pattern in self.head.dependencies:
            if not self.base_commit.repository.has_any(pattern, self.base_commit.name):
                raise EvalgateError("is in `depends_on`, but matches no file", "Correct it, or take it out", pattern)
        return sorted({*self.head.dependencies, *self.base.dependencies})

    @cached_property
    def _touched(self) -> list[str]:
        changed = self._changed(self._dependencies)
        results = [self.head.config.path(path) for path in self.head.suite.result_paths]
        return _without(changed, results) if self._dependencies else self._but_own(changed)

    def _but_own(self, paths: list[str]) -> list[str]:
        return _without(paths, [*self.head.config.all_paths, *self.base.config.all_paths])

    def _changed(self, patterns: Sequence[str]) -> list[str]:
        tree = self.head.tree.name if isinstance(self.head.tree, Snapshot) else None
        return self.base_commit.repository.changed(self.base_commit.name, tree, patterns)

    @cached_property
    def _result_patterns(self) -> list[str]:
        return [self.head.config.path(path) for path in self.head.results.result_paths]

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self.base_commit.repository.tracked(self._result_patterns))

    @cached_property
    def _rewritten(self) -> set[str]:
        return set(self._changed(self._result_patterns))

    def _is_old(self, file: Source) -> bool:
        """A committed file is old if the change leaves it alone. Any other, if it was written before the change."""
        if file.name in self._tracked:
            return file.name not in self._rewritten
        if len(self.head.result_files) == 1 and not (self._dependencies or self.head.results_folder):
            return False
        return 0 < written_at(file) < self._changed_at

    @cached_property
    def _changed_at(self) -> float:
        times = [os.stat(path).st_mtime_ns for path in self._touched if os.path.exists(path)]
        return max(times) if times else self.base_commit.repository.date_of(self.base_commit.name).timestamp() * 1e9


def _without(paths: list[str], patterns: Sequence[str]) -> list[str]:
    return [path for path in paths if not any(path == pattern or fnmatch(path, pattern) for pattern in patterns)]
