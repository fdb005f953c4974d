"""Reading the head and the base commit into evidence."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.gate.config import Config
from evalgate.gate.evidence import Evidence, SuiteInputs
from evalgate.gate.load import Given, Loaded, SuiteFiles, load_results
from evalgate.gate.locate import required_sources
from evalgate.git import GitError, Snapshot, Tree, find
from evalgate.text import quote

_Part = TypeVar("_Part")
# Fields that hold a date or one of our own words, which a user's pattern might match.
_KEYWORDS = ("until", "severity", "block_severities", "check", "level", "on_failure")


class Gatherer:
    """`base` is the base commit's tree and `base_config` its config; outside git both are None."""

    def __init__(
        self,
        config: Config,
        head: Tree,
        base_config: Config | None,
        base: Snapshot | None,
        given: Mapping[str, Given],
        fields: FieldMap | None,
        absence_is_error: bool,
    ) -> None:
        self.config, self.head, self.base_config, self.base = config, head, base_config, base
        self.fields, self.absence_is_error = fields, absence_is_error
        self.redactor = config.redact.redactor()
        self.files = {
            name: SuiteFiles(config, suite, head, fields, given.get(name)) for name, suite in config.suites.items()
        }
        # A suite that is new to the config may still have its files at the base commit, as after a rename.
        known = base_config.suites if base_config else {}
        self.base_files = {
            name: SuiteFiles(base_config if base_config and name in known else config, suite, base, fields)
            for name, suite in (config.suites | known).items()
            if base is not None
        }
        self.baselines: dict[str, Loaded] = {}
        self.unreadable: list[str] = []

    def evidence(self, as_of: date) -> Evidence:
        evidence = Evidence(
            as_of=as_of,
            config=self._scrubbed(self.config),
            base_config=self.base_config and self._scrubbed(self.base_config),
            suites={},
            unreadable_at_base=self.unreadable,
        )
        self._add_rubrics(evidence)
        for name, files in self.files.items():
            try:
                evidence.suites[name] = self._suite(name, files)
            except EvalgateError as error:
                if error.file not in _broken_files(evidence):
                    raise
                evidence.suites[name] = SuiteInputs(broken_rubric=True)
        for name in sorted(self.base_files.keys() - self.files.keys()):
            # Whether a removed suite would have blocked can be told only while its files remain.
            with suppress(EvalgateError):
                old = self.base_files[name]
                evidence.suites[name] = self._suite(name, SuiteFiles(old.config, old.suite, self.head, self.fields))
        self._add_checks(evidence)
        return evidence

    def _suite(self, name: str, files: SuiteFiles) -> SuiteInputs:
        inputs = SuiteInputs(absent=[] if self.absence_is_error else files.absent)
        inputs.pack, inputs.drift = files.facts, files.drift
        if not inputs.absent:
            inputs.run = files.run and files.run.results
            if not files.given.runs:
                files.fields.require_all_found()
        self._add_baselines(name, files, inputs)
        old = self.base_files.get(name)
        if old and files.pack and not files.given.pack:
            inputs.base_pack = self._at_base(lambda: old.facts)
        if old and files.rubric and (was := self._at_base(lambda: old.rubric)) and old.ruler != files.ruler:
            inputs.base_rubric = self._scrubbed(was.bare())
        sides = [side for side in (inputs.run, inputs.baseline, inputs.new_baseline) if side is not None]
        if files.rubric and (inputs.base_rubric or any(side.ruler != files.ruler for side in sides)):
            inputs.rubric = self._scrubbed(files.rubric.bare())
        return inputs

    def _add_baselines(self, name: str, files: SuiteFiles, inputs: SuiteInputs) -> None:
        def load(*sources: Source) -> Loaded:
            return load_results(sources, files.suite.pass_threshold, self.redactor)

        own = list(files.given.baselines) or ([files.baseline_source] if files.baseline_source else [])
        inputs.baseline_gone = bool(files.suite.baseline) and not own
        committed = own if self.base is None else self._committed_baselines(name, files, own, self.base)
        if committed and len(committed) == len(own) and all(map(Source.same_content, committed, own)):
            baseline: Loaded | None = load(*own)
        else:
            baseline = self._at_base(lambda: load(*committed)) if committed else None
            if own and (new := load(*own).results) != (baseline and baseline.results):
                inputs.new_baseline = new
        if baseline is not None:
            self.baselines[name], inputs.baseline = baseline, baseline.results

    def _committed_baselines(self, name: str, files: SuiteFiles, own: list[Source], base: Snapshot) -> list[Source]:
        """What git does not hold, such as a downloaded artifact, cannot come from the base commit."""
        if files.given.baselines:
            patterns = files.given.baseline_patterns
            held = [source for pattern in patterns for source in find(base, pattern, files.fields)]
            return held + [source for source in own if not held or not base.repository.tracks(source.name)]
        path = files.suite.baseline and self.config.path(files.suite.baseline)
        if source := self.base_files[name].baseline_source or (path and base.source(path)):
            return [source]
        if path and base.repository.ignores(path):
            return files.required(str(files.suite.baseline)) if self.absence_is_error else own
        return []

    def _add_rubrics(self, evidence: Evidence) -> None:
        sources = required_sources(self.config, self.head, self.config.rubric_paths)
        if not sources:
            return
        from evalgate.rubric.lint import lint_rubrics

        findings = lint_rubrics(sources, disable=self.config.lint.disable).findings
        evidence.lint = [self._scrubbed(finding) for finding in findings]
        for source in sources:
            old = self._rubric_at_base(source.name)
            if old and not old.same_content(source) and (changes := self._rubric_changes(old, source, evidence)):
                evidence.rubric_changes[source.name] = list(map(self.redactor.text, changes))

    def _rubric_at_base(self, path: str) -> Source | None:
        """In the same place, or in the same place beside a config that has moved."""
        if self.base is None:
            return None
        moved = (self.base_config or self.config).path(os.path.relpath(path, self.config.path(".")))
        return self.base.source(path) or self.base.source(moved)

    def _rubric_changes(self, old: Source, new: Source, evidence: Evidence) -> list[str]:
        from evalgate.rubric.diff import scoring_changes
        from evalgate.rubric.formats import read_rubric

        was = None if new.name in _broken_files(evidence) else self._at_base(lambda: read_rubric(old))
        return scoring_changes(was, read_rubric(new)) if was else []

    def _add_checks(self, evidence: Evidence) -> None:
        for name, check in self.config.qa.items():
            paths = (check.input, *check.reference)
            if not self.absence_is_error and not all(find(self.head, self.config.path(path)) for path in paths):
                continue
            from evalgate.qa.checks import run_check

            fields = FieldMap(check.map)
            given, *others = required_sources(self.config, self.head, [check.input], fields)
            if others:
                cause = f"`input` of the QA check {quote(name)} matches several files"
                raise EvalgateError(cause, "Name one", self.config.file)
            result = run_check(
                check.check,
                given,
                references=required_sources(self.config, self.head, check.reference, fields),
                level=check.level,
                reviewers=check.reviewers,
                pass_threshold=check.pass_threshold,
                min_alpha=check.min_alpha,
                min_accuracy=check.min_accuracy,
                near_duplicate_threshold=check.near_duplicate_threshold,
            )
            fields.require_all_found()
            evidence.qa[name] = self._scrubbed(result)

    def _at_base(self, read: Callable[[], _Part]) -> _Part | None:
        """A file that is broken at the base commit must not stop the change that mends it."""
        try:
            return read()
        except GitError:
            raise
        except EvalgateError as error:
            label = self.base and self.base.label
            if label and (error.file or "").startswith(label) and error.file not in self.unreadable:
                self.unreadable.append(str(error.file))
            return None

    def _scrubbed(self, model: _Part) -> _Part:
        """Evidence is shared. It is redacted before judging, so that the copy gives the same fingerprint."""

        def scrub(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: member if key in _KEYWORDS else scrub(member) for key, member in value.items()}
            if isinstance(value, list | tuple):
                return type(value)(map(scrub, value))
            return self.redactor.text(value) if isinstance(value, str) else value

        plain = msgspec.to_builtins(model)
        return model if (clean := scrub(plain)) == plain else msgspec.convert(clean, type(model))


def _broken_files(evidence: Evidence) -> set[str]:
    return {finding.file for finding in evidence.lint if finding.severity == "error"}
