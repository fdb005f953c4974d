"""Making a baseline file from a suite's results."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalgate.config.settings import Config, Suite
from evalgate.errors import EvalgateError, suggest
from evalgate.files.locks import locked
from evalgate.files.source import FieldMap, Input, Source
from evalgate.files.tree import Disk
from evalgate.files.write import write_file
from evalgate.gate.compare import has_moved
from evalgate.gate.evidence import PackFacts
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import formula_of, suite_run
from evalgate.importers.detect import detect
from evalgate.model.baseline import FORMAT, baseline_bytes, read_baseline
from evalgate.model.collect import RunBuilder
from evalgate.model.digests import file_digest
from evalgate.model.matching import match_runs
from evalgate.model.run import Run
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model


class RecordedBaseline(Model):
    """`trials` is the most that any case has. `repeats` are the files whose results it had already."""

    file: str
    cases: int
    trials: int
    repeats: list[str] = []


class NewBaseline(NamedTuple):
    run: Run
    repeats: list[str]


class Target(NamedTuple):
    """A suite to record, and its file; None is standard output."""

    inputs: Inputs
    path: str | None


def record_baseline(
    runs: Sequence[Input],
    out: str | os.PathLike[str],
    *,
    append: bool = False,
    update: bool = False,
    allow_missing: bool = False,
) -> RecordedBaseline:
    """Write a baseline from runs of the same system."""
    path = os.fspath(out)
    inputs = Inputs(Config(), Suite(), Disk(), named_runs=[Source.of(run) for run in runs])
    with locked(path):
        return write_baseline(path, new_baseline(Target(inputs, path), append, update, allow_missing))


def write_baseline(path: str, baseline: NewBaseline) -> RecordedBaseline:
    run = baseline.run
    write_file(path, baseline_bytes(run))
    trials = max(len(case.trials) for case in run.cases.values())
    return RecordedBaseline(file=path, cases=len(run.cases), trials=trials, repeats=baseline.repeats)


def baseline_targets(
    config: Config, names: Sequence[str], runs: Sequence[Source], out: str | None, fields: FieldMap
) -> list[Target]:
    """What `evalgate baseline` records, given its `--suite`, RUN and `--out`."""
    for name in names:
        if name not in config.suites:
            raise EvalgateError(f"has no suite {quote(name)}", suggest(name, config.suites), config.file)
    paths = {name: config.path(suite.baseline) for name, suite in config.suites.items() if suite.baseline}
    if runs and not names:
        return [Target(Inputs(config, _suite_of_baseline(config, out), Disk(), fields, runs), out)]
    names = names or list(paths)
    if not names:
        raise EvalgateError("no suite in the config has a `baseline`", "Add one, or give `RUN -o FILE`")
    if len(names) > 1 and (runs or out):
        raise EvalgateError("a run or `--out` can be for only one suite", "Name it with `--suite`")
    inputs = {name: Inputs(config, config.suites[name], Disk(), fields, runs) for name in names}
    return [Target(inputs[name].with_kept_results(name), out or paths.get(name)) for name in names]


def _suite_of_baseline(config: Config, path: str | None) -> Suite:
    """Runs that are written to a suite's baseline are that suite's, and are read by its settings."""
    for suite in config.suites.values():
        if path and suite.baseline and os.path.abspath(path) == os.path.abspath(config.path(suite.baseline)):
            return suite
    return Suite()


def new_baseline(target: Target, append: bool, update: bool, allow_missing: bool) -> NewBaseline:
    inputs, path = target
    if append and update:
        raise EvalgateError("`--append` adds trials and `--update` replaces them", "Choose one")
    old = _earlier_baseline(path, is_needed=append or update)
    files, repeats = _new_files(inputs, old.files if old and append else ())
    if old and repeats and not files:
        return NewBaseline(old, repeats)
    inputs.result_files = list(files.values())
    run = _fit_run(inputs, path)
    run.files = tuple(sorted(files))
    if old is None:
        return NewBaseline(run, repeats)

    if append and not old.files and old == run:
        return NewBaseline(old, [file.name for file in files.values()])
    return NewBaseline(_successor(old, run, target, append, update, allow_missing), repeats)


def _successor(old: Run, run: Run, target: Target, append: bool, update: bool, allow_missing: bool) -> Run:
    """What takes the place of the baseline that is there."""
    inputs, source = target.inputs, Source.of(str(target.path))
    old = match_runs(old, run).carried_over(old)
    if append or update:
        _require_same_system(source, old, run)
        old = _on_the_scale_of(run, old, inputs)
        return _appended(old, run, inputs.suite.pass_threshold) if append else _updated(old, run)
    if not allow_missing:
        _refuse_to_lose(source, old.cases.keys() - run.cases.keys(), inputs)
    return run


def _earlier_baseline(path: str | None, is_needed: bool) -> Run | None:
    """None if there is none, or if it is about to be replaced and is damaged."""
    if path is None or not os.path.isfile(path) or not os.path.getsize(path):
        return None
    source = Source.of(path)
    if _has_conflicts(source):
        if is_needed:
            remedy = "Record it anew, without `--append` or `--update`; or take one side with `git checkout --ours`"
            raise source.error("has merge conflicts", remedy)
        return None
    if not _is_baseline(source):
        raise source.error("is not a baseline, and would be overwritten", "Choose another name, or delete it first")
    try:
        return read_baseline(source)
    except EvalgateError:
        if is_needed:
            raise
        return None


def _has_conflicts(source: Source) -> bool:
    if FORMAT.encode() not in source.head:
        return False
    with source.binary() as stream:
        return any(line.startswith(b"<<<<<<<") for line in stream)


def _is_baseline(source: Source) -> bool:
    try:
        return detect(source).kind == "baseline"
    except EvalgateError:
        # One that is cut off in its first lines is not JSON.
        return source.head.startswith(b'{"format":"%s"' % FORMAT.encode())


def _new_files(inputs: Inputs, known: Collection[str]) -> tuple[dict[str, Source], list[str]]:
    """The files by their digests, and the names of those that repeat one of them or a known one."""
    new: dict[str, Source] = {}
    repeats = []
    for file in inputs.result_files:
        digest = file_digest(file, inputs.redactor)
        if digest in known or digest in new:
            repeats.append(file.name)
        else:
            new[digest] = file
    return new, repeats


def _fit_run(inputs: Inputs, path: str | None) -> Run:
    run = suite_run(inputs) or Run()
    if not run.is_scored:
        remedy = "Run the eval first, and check what it wrote"
        raise EvalgateError("there are no scored results to record", remedy, path)
    if run.is_outage():
        cause = f"{run.outage_share():.0%} of the results crashed or went unscored, which is no baseline"
        raise EvalgateError(cause, "Run the eval again; `evalgate report` on the results shows what went wrong", path)
    return run


def _refuse_to_lose(baseline: Source, absent: set[str], inputs: Inputs) -> None:
    pack = PackFacts.of(inputs.pack) if inputs.pack else None
    lost = sorted(id for id in absent if not (pack and pack.retired(id)))
    if lost:
        cause = f"has {count(len(lost), 'case')} that the run lacks: {quote_some(lost)}"
        raise baseline.error(cause, "Run them too, keep them with `--update`, or drop them with `--allow-missing`")


def _require_same_system(baseline: Source, old: Run, run: Run) -> None:
    remedy = "Record it anew, without `--append` or `--update`"
    if old.inverted != run.inverted:
        raise baseline.error("was recorded with another `lower_is_better`", remedy)
    if old.provenance and run.provenance and (difference := old.provenance.differs_from(run.provenance)):
        raise baseline.error(f"was recorded for another {difference}", remedy)


def _on_the_scale_of(run: Run, old: Run, inputs: Inputs) -> Run:
    formula = formula_of(inputs.suite, inputs.rubric)
    if formula and old.ruler != run.ruler:
        return old.rescored(formula, inputs.suite.pass_threshold)
    return old.at_threshold(inputs.suite.pass_threshold)


def _appended(old: Run, run: Run, pass_threshold: float) -> Run:
    builder = RunBuilder(pass_threshold)
    builder.add_run(old)
    cached = old.cases.keys() & run.cached
    builder.add_run(replace(run, cases={id: case for id, case in run.cases.items() if id not in cached}))
    both = builder.run()
    return replace(run, cases=both.cases, pass_threshold=both.pass_threshold, files=_all_files(old, run))


def _updated(old: Run, run: Run) -> Run:
    """A case keeps its earlier trials if the run lacks it, or has fewer that say the same."""
    cases = dict(old.cases)
    for id, case in run.cases.items():
        earlier = old.cases.get(id)
        is_edited = earlier and earlier.digest and case.digest and earlier.digest != case.digest
        if earlier is None or is_edited or case.tally.scored >= earlier.tally.scored or has_moved(earlier, case):
            cases[id] = case
        else:
            cases[id] = replace(earlier, digest=case.digest or earlier.digest)
    return replace(run, cases=cases, files=_all_files(old, run))


def _all_files(old: Run, run: Run) -> tuple[str, ...]:
    return tuple(sorted({*old.files, *run.files}))
