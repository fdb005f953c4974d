"""One suite's files as they stand in one tree: on disk, in the index or in a commit."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from evalgate.config.settings import Config, Suite
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.files.tree import Disk, Tree, find
from evalgate.gate.kept import kept_folder
from evalgate.gate.locate import required_sources
from evalgate.importers.detect import detect
from evalgate.model.direction import Directions
from evalgate.redact import Redactor

if TYPE_CHECKING:
    from evalgate.pack.drift import Drift
    from evalgate.pack.model import Pack
    from evalgate.rubric.model import Rubric


@dataclass
class Inputs:
    """Files named on the command line take the place of the suite's own. Each part is read when first asked for."""

    config: Config
    suite: Suite
    tree: Tree
    command_line_map: FieldMap | None = None
    named_runs: Sequence[Source] = ()
    named_pack: Sequence[Source] = ()  # a pack, or its sources
    results_folder: str | None = None  # where the results of the suite's command are, in place of its own paths

    def with_kept_results(self, name: str) -> "Inputs":
        """With what `evalgate run` made of this commit, unless the suite's own result files are newer."""
        if self.suite.command:
            folder = kept_folder(self.config, name)
            own = [source.name for path in self.suite.result_paths for source in self.found(path)]
            is_there = isinstance(self.tree, Disk) and os.path.isdir(folder)
            is_newest = is_there and all(os.path.getmtime(path) <= os.path.getmtime(folder) for path in own)
            self.read_from(folder if is_newest or not self.suite.result_paths else None)
        return self

    def read_from(self, results_folder: str | None) -> None:
        self.results_folder = results_folder
        self.__dict__.pop("absent", None)

    @property
    def results(self) -> Suite:
        """The suite with the paths that its results really have. Labels and predictions go by their files' names."""
        if self.results_folder is None:
            return self.suite
        anywhere = os.path.join(glob.escape(os.path.relpath(self.results_folder, self.config.path("."))), "**")
        paths = {key: getattr(self.suite, key) for key in ("responses", "labels", "predictions")}
        moved = {key: os.path.join(anywhere, os.path.basename(path)) for key, path in paths.items() if path}
        return self.suite.model_copy(update=moved or {"run": (anywhere,)})

    @cached_property
    def fields(self) -> FieldMap:
        return FieldMap(self.suite.map, self.command_line_map, self.suite.scale)

    @cached_property
    def redactor(self) -> Redactor:
        return self.config.redact.redactor()

    @cached_property
    def directions(self) -> Directions:
        """For the suite's run, once it has been read."""
        return Directions(self.suite.lower_is_better, self.suite.higher_is_better)

    def required(self, *patterns: str) -> list[Source]:
        return required_sources(self.config, self.tree, patterns, self.fields)

    def found(self, pattern: str) -> list[Source]:
        return find(self.tree, self.config.path(pattern), self.fields)

    @property
    def dependencies(self) -> list[str]:
        """The patterns of `depends_on`, as seen from the working directory."""
        return [self.config.path(pattern) for pattern in self.suite.depends_on]

    def low_criteria(self) -> list[str]:
        """Those that are better low, once the run has been read."""
        if self.rubric is not None:
            return sorted(key for key, criterion in self.rubric.leaves.items() if criterion.weight < 0)
        return sorted(self.directions.low_criteria)

    @cached_property
    def result_files(self) -> Sequence[Source]:
        """The files that hold the trials. It can be set to fewer, to leave out those that are old or repeated."""
        if self.suite.command and self.absent and not os.path.isdir(self.results_folder or ""):
            cause = "a suite's `command` has not been run for this commit"
            raise EvalgateError(cause, "Use `evalgate run`, or give the Action `run-evals: true`", self.config.file)
        return self.named_runs or self.required(*self.results.trial_paths)

    @cached_property
    def absent(self) -> list[str]:
        """The configured result files that the tree does not have."""
        if self.named_runs:
            return []
        return [path for path in self.results.result_paths if not self.found(path)]

    @cached_property
    def baseline_file(self) -> Source | None:
        return self.tree.source(self.config.path(self.suite.baseline), self.fields) if self.suite.baseline else None

    @cached_property
    def rubric(self) -> "Rubric | None":
        if self.suite.rubric is None:
            return None
        from evalgate.rubric.formats import read_rubric

        return read_rubric(self.required(self.suite.rubric)[0].unmapped())

    @cached_property
    def pack(self) -> "Pack | None":
        if not (self.named_pack or self.suite.pack or self.suite.sources):
            return None
        from evalgate.pack.model import read_pack

        if len(self.named_pack) == 1 and detect(self.named_pack[0]).kind == "pack":
            return read_pack(self.named_pack[0].unmapped())
        if self.suite.pack and not self.named_pack:
            return read_pack(self.required(self.suite.pack)[0].unmapped())
        sources = self.named_pack or self.required(*self.suite.sources)
        pack = self._compiled(sources)
        if not pack.cases:
            cause = "has no failing trace, golden trace or incident, so there is nothing to judge"
            raise sources[0].error(cause, "Check the file; to compare results, use `--run` and `--baseline`")
        return pack

    @cached_property
    def drift(self) -> "Drift | None":
        """How the pack differs from what its sources compile to, if it does."""
        if self.named_pack or not (self.suite.pack and self.suite.sources and self.pack):
            return None
        from evalgate.pack.drift import pack_drift

        return pack_drift(self.pack, self._compiled(self.required(*self.suite.sources), self.pack)) or None

    def _compiled(self, sources: Sequence[Source], previous: "Pack | None" = None) -> "Pack":
        from evalgate.pack.compile import compile_pack
        from evalgate.pack.model import DEFAULT_NAME

        name = previous.name if previous else DEFAULT_NAME
        return compile_pack(sources, name=name, redactor=self.redactor, previous=previous)
