"""Recording a baseline."""

import os
from collections.abc import Sequence

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import FieldMap, Input, Source
from evalgate.files.write import write_file
from evalgate.gate.baseline import baseline_bytes, is_baseline, read_baseline
from evalgate.gate.config import Config, Suite
from evalgate.gate.load import Given, SuiteFiles
from evalgate.gate.pairing import ruler_of
from evalgate.gate.results import Results, collect
from evalgate.git import Disk
from evalgate.text import count, quote, quote_some


def record_baseline(
    runs: Sequence[Input], out: str | os.PathLike[str], *, append: bool = False, allow_missing: bool = False
) -> Results:
    """Write a baseline from runs of the same system."""
    files = SuiteFiles(Config(), Suite(), Disk(), given=Given([Source.of(run) for run in runs]))
    results = new_baseline(files, os.fspath(out), append, allow_missing)
    write_file(out, baseline_bytes(results))
    return results


def baseline_targets(
    config: Config, names: Sequence[str], runs: Sequence[Source], out: str | None, fields: FieldMap
) -> list[tuple[SuiteFiles, str | None]]:
    """The suites to record, each with its file; None is standard output."""
    if unknown := [name for name in names if name not in config.suites]:
        raise EvalgateError(f"has no suite {quote(unknown[0])}", suggest(unknown[0], config.suites), config.file)
    paths = {name: config.path(suite.baseline) for name, suite in config.suites.items() if suite.baseline}
    if runs and not names:
        # Runs that are written to a suite's baseline are that suite's, and are read by its settings.
        names = [name for name, path in paths.items() if out and os.path.abspath(out) == os.path.abspath(path)][:1]
        if not names:
            return [(SuiteFiles(config, Suite(), Disk(), fields, Given(runs)), out)]
    names = names or list(paths)
    if not names:
        raise EvalgateError("no suite in the config has a `baseline`", "Add one, or give `RUN -o FILE`")
    if len(names) > 1 and (runs or out):
        raise EvalgateError("a run or `--out` can be for only one suite", "Name it with `--suite`")
    return [(SuiteFiles(config, config.suites[n], Disk(), fields, Given(runs)), out or paths.get(n)) for n in names]


def new_baseline(files: SuiteFiles, path: str | None, append: bool, allow_missing: bool) -> Results:
    results = files.run.results if files.run else Results()
    if not files.given.runs:
        files.fields.require_all_found()
    if not any(letters.strip("U-") for letters in results.outcomes.values()):
        raise EvalgateError(
            "there are no scored results to record", "Run the eval first, and check what it wrote", path
        )
    if path is None or not os.path.isfile(path) or not os.path.getsize(path):
        return results
    source = Source.of(path)
    if not is_baseline(source):
        raise source.error("is not a baseline, and would be overwritten", "Choose another name, or delete it first")
    old = read_baseline(source)
    threshold = files.suite.pass_threshold
    if append:
        if old.ruler != results.ruler and (ruler := ruler_of(files.suite, files.rubric)):
            old = old.rescored(ruler, threshold)
        return collect([old.rows(), results.rows()], threshold, results.ruler)
    pack = files.facts
    lost = sorted(case for case in old.outcomes.keys() - results.outcomes.keys() if not (pack and pack.retired(case)))
    if lost and not allow_missing:
        cause = f"has {count(len(lost), 'case')} that the run lacks: {quote_some(lost)}"
        raise source.error(cause, "Run them too, or pass `--allow-missing` to drop them")
    return results
