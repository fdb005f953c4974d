"""Any result file as the rows of a run, and any number of them as one run."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from evalgate.files.records import read_batches
from evalgate.files.rows import column_names
from evalgate.files.source import Input, Record, Source
from evalgate.importers.detect import detect
from evalgate.importers.results.plain import plain_rows
from evalgate.importers.results.recognise import TOOLS
from evalgate.model.baseline import read_baseline
from evalgate.model.collect import RunBuilder
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.model.run import Run
from evalgate.redact import Redactor


def read_run(file: Input, *, allow_unscored: bool = False) -> list[Row]:
    """Rows in which no id has the same trial twice. With `allow_unscored`, plain rows need not carry a result."""
    source = Source.of(file)
    format = detect(source).format
    if format in ("junit", "xml"):
        trials = import_module("evalgate.importers.results.junit").read_trials(source)
    elif format == "inspect" and source.head.startswith(b"PK"):
        trials = import_module("evalgate.importers.results.inspect_ai").read_archive(source)
    elif format in TOOLS:
        importer = import_module(f"evalgate.importers.results.{TOOLS[format].module}")
        trials = importer.read_trials(source, _records(source))
    else:
        return plain_rows(source, allow_unscored)
    from evalgate.importers.results.to_rows import to_rows

    return to_rows(source, trials)


def _records(source: Source) -> Iterator[tuple[int, Record]]:
    for batch in read_batches(source, column_names(Row)):
        yield from zip(batch.lines, batch.records, strict=True)


def load_run(
    sources: Sequence[Source], pass_threshold: float = PASS_THRESHOLD, redactor: Redactor | None = None
) -> Run:
    """Baseline files and any tool's result files, together."""
    if len(sources) == 1 and detect(sources[0]).kind == "baseline":
        return read_baseline(sources[0]).at_threshold(pass_threshold)
    builder = RunBuilder(pass_threshold, redactor)
    rulers: set[str | None] = set()
    for source in sources:
        if detect(source).kind == "baseline":
            baseline = read_baseline(source)
            builder.add_run(baseline)
            rulers.add(baseline.ruler)
        else:
            builder.add_rows(read_run(source))
            rulers.add(None)
    return builder.run(rulers.pop() if len(rulers) == 1 else None)
