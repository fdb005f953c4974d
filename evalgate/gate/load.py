"""From a suite's files to its results."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.files.write import digest
from evalgate.gate.baseline import is_baseline, read_baseline
from evalgate.gate.config import Config, Suite
from evalgate.gate.evidence import PackFacts
from evalgate.gate.packs import PackFiles
from evalgate.gate.results import Results, collect
from evalgate.git import Tree, find
from evalgate.importers.results import read_run
from evalgate.redact import Redactor
from evalgate.rubric.model import Rubric
from evalgate.run import PASS_THRESHOLD, Row


class Given(NamedTuple):
    """Inputs named on the command line, which take the place of a suite's own."""

    runs: Sequence[Source] = ()
    baselines: Sequence[Source] = ()
    pack: Sequence[Source] = ()
    baseline_patterns: Sequence[str] = ()  # as typed, since they may match other files at the base commit


class Loaded(NamedTuple):
    results: Results
    rows: Sequence[Sequence[Row]]


def load_results(
    sources: Sequence[Source], pass_threshold: float = PASS_THRESHOLD, redactor: Redactor | None = None
) -> Loaded:
    """Baseline files and any tool's result files, together."""
    baselines = list(filter(is_baseline, sources))
    stored = list(map(read_baseline, baselines))
    runs = [read_run(source) for source in sources if source not in baselines]
    if len(stored) == 1 and not runs:
        return Loaded(stored[0].at_threshold(pass_threshold), [])
    rulers = {results.ruler for results in stored}
    ruler = rulers.pop() if len(rulers) == 1 and not runs else None
    return gather_rows([*(results.rows() for results in stored), *runs], pass_threshold, redactor, ruler)


def gather_rows(
    runs: Sequence[Sequence[Row]], pass_threshold: float, redactor: Redactor | None, ruler: str | None = None
) -> Loaded:
    """Ids and other names end up in baselines and comments, so a secret in one is replaced here."""
    results = collect(runs, pass_threshold, ruler)
    others = {*results.groups.values(), *chain(*results.tags.values()), *chain(*results.criteria.values())}
    names = "\n".join(chain(results.outcomes, others))
    if redactor is None or redactor.text(names) == names:
        return Loaded(results, runs)
    for row in chain(*runs):
        row.id, row.group = redactor.text(row.id), row.group and redactor.text(row.group)
        row.tags = tuple(map(redactor.text, row.tags))
        row.criteria = row.criteria and {redactor.text(name): value for name, value in row.criteria.items()}
    return Loaded(collect(runs, pass_threshold, ruler), runs)


class SuiteFiles(PackFiles):
    """One suite as it stands in one tree."""

    def __init__(
        self, config: Config, suite: Suite, tree: Tree, fields: FieldMap | None = None, given: Given | None = None
    ) -> None:
        self.given = given or Given()
        super().__init__(config, suite, tree, fields, self.given.pack)

    @cached_property
    def absent(self) -> list[str]:
        paths = [] if self.given.runs else self.suite.result_paths
        return [path for path in paths if not find(self.tree, self.config.path(path))]

    @cached_property
    def rubric(self) -> Rubric | None:
        if self.suite.rubric is None:
            return None
        from evalgate.rubric.formats import read_rubric

        return read_rubric(self.required(self.suite.rubric)[0].unmapped())

    @cached_property
    def facts(self) -> PackFacts | None:
        pack = self.pack
        return PackFacts({case.case_id: case.severity for case in pack.cases}, pack.policy) if pack else None

    @cached_property
    def ruler(self) -> str | None:
        if self.rubric is not None:
            return self.rubric.scoring_digest()
        return digest(sorted(self.suite.scorers)) if self.suite.predictions else None

    @cached_property
    def run(self) -> Loaded | None:
        """None for a pack that has no run."""
        suite = self.suite
        runs = self.given.runs or self.required(*suite.run)
        if runs and (self.pack is None or all(map(is_baseline, runs))):
            return load_results(runs, suite.pass_threshold, self.redactor)
        rows = self._scored(runs)
        return gather_rows(rows, suite.pass_threshold, self.redactor, self.ruler) if rows else None

    def _scored(self, runs: Sequence[Source]) -> list[list[Row]]:
        suite = self.suite
        if runs and self.pack:
            from evalgate.pack.results import pack_rows

            return [pack_rows(self.pack, runs, self.redactor)]
        if suite.labels and self.rubric:
            from evalgate.score.labels import label_rows

            labels = self.required(suite.labels)
            responses = self.required(suite.responses) if suite.responses else [None]
            if len(responses) not in (1, len(labels)):
                cause = f"`responses` matches {len(responses)} files and `labels` {len(labels)}"
                raise EvalgateError(cause, "Give one responses file, or one for each labels file", self.config.file)
            pairs = zip(responses * len(labels), labels, strict=False)
            return [label_rows(self.rubric, *pair) for pair in pairs]
        if suite.predictions:
            from evalgate.score.predictions import prediction_rows

            return [prediction_rows(source, suite.scorers) for source in self.required(suite.predictions)]
        return []

    @cached_property
    def baseline_source(self) -> Source | None:
        return self.tree.source(self.config.path(self.suite.baseline)) if self.suite.baseline else None
