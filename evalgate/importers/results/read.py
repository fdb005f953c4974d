"""Any result file as the rows of a run, and any number of them as one run."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain

from evalgate.errors import EvalgateError
from evalgate.files.records import read_batches
from evalgate.files.rows import column_names
from evalgate.files.source import Input, Record, Source
from evalgate.importers.detect import detect
from evalgate.importers.results.plain import plain_batches
from evalgate.importers.results.recognise import TOOLS
from evalgate.importers.results.systems import Measured, provenance_of
from evalgate.model.baseline import read_baseline
from evalgate.model.collect import RunBuilder
from evalgate.model.direction import Directions
from evalgate.model.redaction import redacted
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.model.run import Run
from evalgate.redact import Redactor


def read_run(file: Input, *, allow_unscored: bool = False) -> list[Row]:
    """Rows in which no id has the same trial twice. With `allow_unscored`, plain rows need not carry a result."""
    return list(chain.from_iterable(_batches(Source.of(file), Directions(), Redactor(), allow_unscored)))


def _batches(
    source: Source, directions: Directions, redactor: Redactor, allow_unscored: bool = False
) -> Iterable[list[Row]]:
    format = detect(source).format
    if format in ("junit", "xml"):
        trials = import_module("evalgate.importers.results.junit").read_trials(source)
    elif format == "inspect" and source.head.startswith(b"PK"):
        trials = import_module("evalgate.importers.results.inspect_ai").read_archive(source)
    elif format in TOOLS:
        importer = import_module(f"evalgate.importers.results.{TOOLS[format].module}")
        trials = importer.read_trials(source, _records(source))
    else:
        return _plain_or_advice(source, directions, allow_unscored)
    from evalgate.importers.results.to_rows import to_rows

    return [to_rows(source, trials, directions, redactor)]


def _plain_or_advice(source: Source, directions: Directions, allow_unscored: bool) -> Iterator[list[Row]]:
    """Plain rows. Where those fail, or look as if their result is in another field, the error says how to read them."""
    has_result = False
    try:
        for rows in plain_batches(source, directions, allow_unscored):
            has_result = has_result or any(row.score is not None or row.passed is not None for row in rows)
            yield rows
    except EvalgateError as error:
        _offer_reading(source, error)
        raise
    if not has_result and not allow_unscored:
        _offer_reading(source, source.error("no row has a `score` or `passed`", ""))


def _offer_reading(source: Source, error: EvalgateError) -> None:
    from evalgate.importers.results.advice import advised, likely_reading
    from evalgate.importers.results.wrong_file import refuse_wrong_file

    refuse_wrong_file(source)
    if reading := likely_reading(source):
        raise advised(error, reading) from None


def _records(source: Source) -> Iterator[tuple[int, Record]]:
    for batch in read_batches(source, column_names(Row)):
        yield from zip(batch.lines, batch.records, strict=True)


def load_run(
    sources: Sequence[Source],
    pass_threshold: float = PASS_THRESHOLD,
    redactor: Redactor | None = None,
    directions: Directions | None = None,
) -> Run:
    """Baseline files and any tool's result files, together."""
    if len(sources) == 1 and detect(sources[0]).kind == "baseline":
        return read_baseline(sources[0]).at_threshold(pass_threshold)
    directions = directions or Directions()
    builder = RunBuilder(pass_threshold, redactor)
    rulers: set[str | None] = set()
    files = []
    for source in sources:
        kind, format = detect(source)
        if kind == "baseline":
            baseline = read_baseline(source)
            builder.add_run(baseline)
            rulers.add(baseline.ruler)
            directions.inverted.update(baseline.inverted)
            files.append(Measured.of_baseline(source, baseline))
            continue
        measured = Measured(source, format if format in (*TOOLS, "junit") else None)
        for rows in _batches(source, directions, redactor or Redactor()):
            builder.add_rows(rows)
            measured.add_rows(rows)
        files.append(measured)
        rulers.add(None)
    run = builder.run(rulers.pop() if len(rulers) == 1 else None)
    run.inverted = tuple(sorted(directions.inverted))
    provenance = provenance_of(files)
    run.provenance = provenance and redacted(provenance, redactor or Redactor())
    return run
