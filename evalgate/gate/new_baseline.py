"""Making a baseline file from a suite's results."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from evalgate.config.settings import Config, Suite
from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import FieldMap, Input, Source
from evalgate.files.write import write_file
from evalgate.gate.evidence import PackFacts
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import formula_of, suite_run
from evalgate.git import Disk
from evalgate.importers.detect import detect
from evalgate.model.baseline import baseline_bytes, read_baseline
from evalgate.model.collect import RunBuilder
from evalgate.model.run import Run
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model


class RecordedBaseline(Model):
    """`trials` is the most that any case has."""

    file: str
    cases: int
    trials: int


class Target(NamedTuple):
    """A suite to record, and its file; None is standard output."""

    inputs: Inputs
    path: str | None


def record_baseline(
    runs: Sequence[Input], out: str | os.PathLike[str], *, append: bool = False, allow_missing: bool = False
) -> RecordedBaseline:
    """Write a baseline from runs of the same system."""
    path = os.fspath(out)
    inputs = Inputs(Config(), Suite(), Disk(), named_runs=[Source.of(run) for run in runs])
    return write_baseline(path, new_baseline(Target(inputs, path), append, allow_missing))


def write_baseline(path: str, run: Run) -> RecordedBaseline:
    write_file(path, baseline_bytes(run))
    trials = max(len(case.trials) for case in run.cases.values())
    return RecordedBaseline(file=path, cases=len(run.cases), trials=trials)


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
    return [Target(Inputs(config, config.suites[name], Disk(), fields, runs), out or paths.get(name)) for name in names]


def _suite_of_baseline(config: Config, path: str | None) -> Suite:
    """Runs that are written to a suite's baseline are that suite's, and are read by its settings."""
    for suite in config.suites.values():
        if path and suite.baseline and os.path.abspath(path) == os.path.abspath(config.path(suite.baseline)):
            return suite
    return Suite()


def new_baseline(target: Target, append: bool, allow_missing: bool) -> Run:
    inputs, path = target
    run = suite_run(inputs) or Run()
    if not run.is_scored:
        remedy = "Run the eval first, and check what it wrote"
        raise EvalgateError("there are no scored results to record", remedy, path)
    if run.is_outage():
        cause = f"{run.outage_share():.0%} of the results crashed or went unscored, which is no baseline"
        raise EvalgateError(cause, "Run the eval again; `evalgate report` on the results shows what went wrong", path)
    if path is None or not os.path.isfile(path) or not os.path.getsize(path):
        return run

    source = Source.of(path)
    if not _is_baseline(source):
        raise source.error("is not a baseline, and would be overwritten", "Choose another name, or delete it first")
    old = read_baseline(source)
    if append and old.inverted != run.inverted:
        raise source.error("was recorded with another `lower_is_better`", "Record it anew, without `--append`")
    if append:
        return _appended(old, run, inputs)
    if not allow_missing:
        _refuse_to_lose(source, old.cases.keys() - run.cases.keys(), inputs)
    return run


def _refuse_to_lose(baseline: Source, absent: set[str], inputs: Inputs) -> None:
    pack = PackFacts.of(inputs.pack) if inputs.pack else None
    lost = sorted(id for id in absent if not (pack and pack.retired(id)))
    if lost:
        cause = f"has {count(len(lost), 'case')} that the run lacks: {quote_some(lost)}"
        raise baseline.error(cause, "Run them too, or pass `--allow-missing` to drop them")


def _is_baseline(source: Source) -> bool:
    try:
        return detect(source).kind == "baseline"
    except EvalgateError:
        return False


def _appended(old: Run, run: Run, inputs: Inputs) -> Run:
    threshold = inputs.suite.pass_threshold
    formula = formula_of(inputs.suite, inputs.rubric)
    if formula and old.ruler != run.ruler:
        old = old.rescored(formula, threshold)
    builder = RunBuilder(threshold)
    builder.add_run(old)
    builder.add_run(run)
    appended = builder.run(run.ruler)
    appended.inverted = run.inverted
    return appended
