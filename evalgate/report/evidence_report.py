"""`evalgate report`: whatever evalgate or EvalKit wrote, gathered in one report."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.records import read_records
from evalgate.files.rows import to_model
from evalgate.files.source import Input, Record, Source
from evalgate.gate.baseline import is_baseline
from evalgate.gate.load import load_results
from evalgate.gate.reproduce import is_evidence, reproduce
from evalgate.gate.verdict import FORMAT, Verdict
from evalgate.importers import scores
from evalgate.importers.results import recognise
from evalgate.importers.traces import is_trace_file
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import names_a_pack, read_pack
from evalgate.redact import Redactor
from evalgate.report import parts, v1
from evalgate.report.evalkit_input import is_report_input, read_report_input
from evalgate.report.junit import render_junit, report_suites
from evalgate.report.part import Part
from evalgate.report.run import run_part
from evalgate.run import PASS_THRESHOLD
from evalgate.text import quote

_RUN, _TRACES = "run", "traces"


class EvidenceReport(NamedTuple):
    """`report` is the whole, in the v1 format; `parts` has what each input gave."""

    report: v1.Report
    parts: list[Part]

    def junit(self, redactor: Redactor) -> bytes:
        return render_junit([suite for p in self.parts for suite in p.tests or report_suites(p.report)], redactor)


def build_report(
    inputs: Sequence[Input] | str | os.PathLike[str],
    *,
    redactor: Redactor | None = None,
    pass_threshold: float = PASS_THRESHOLD,
) -> EvidenceReport:
    """Result files together are one run, and traces and incidents one pack. Anything else is a part of its own."""
    redactor = redactor or Redactor()
    sources = [Source.of(given) for given in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if not sources:
        raise EvalgateError("there is nothing to report on", "Name a verdict, scores, a result file or a pack")
    found: list[Part] = []
    for part, own in _parts(sources, redactor, pass_threshold):
        report = part.report
        # EvalKit's input says for itself where it is from.
        if part.evidence is not None:
            report.source = {"files": sorted(source.name for source in own)} | report.source
        found.append(part._replace(report=v1.finished(report, redactor)))
    reports = [part.report for part in found]
    return EvidenceReport(v1.finished(v1.merged(reports), redactor) if reports[1:] else reports[0], found)


def _parts(sources: list[Source], redactor: Redactor, pass_threshold: float) -> Iterator[tuple[Part, list[Source]]]:
    read = [(source, _read(source)) for source in sources]
    done = set()
    for source, what in read:
        if isinstance(what, Part):
            yield what, [source]
        elif what not in done:
            done.add(what)
            own = [other for other, kind in read if kind is what]
            yield _run(own, redactor, pass_threshold) if what == _RUN else _pack(own, redactor), own


def _run(sources: list[Source], redactor: Redactor, pass_threshold: float) -> Part:
    loaded = load_results(sources, pass_threshold, redactor)
    if not loaded.results.outcomes:
        raise sources[0].error("has no results", "Check that the eval ran")
    return run_part(loaded, redactor)


def _pack(sources: list[Source], redactor: Redactor) -> Part:
    pack = compile_pack(sources, redactor=redactor)
    if not pack.cases:
        raise sources[0].error("has no failing trace and no incident", "See what it holds with `evalgate inspect`")
    return parts.pack_part(pack, sorted(source.name for source in sources))


def _read(source: Source) -> Part | str:
    if is_evidence(source):
        return parts.verdict_part(*reproduce(source))
    format = recognise(source)
    if is_baseline(source) or format not in (None, "plain", "scores"):
        return _RUN
    try:
        records = [record for _, record in islice(read_records(source.unmapped()), 2)]
    except EvalgateError:
        # The reader of runs knows more formats, and says best what is wrong.
        return _RUN
    document = records[0] if len(records) == 1 else {}
    if part := _own_document(source, document):
        return part
    if document.get("schema_version") != v1.SCHEMA and is_trace_file(source):
        return _TRACES
    if format is None and "id" not in document and is_report_input(document):
        return Part(read_report_input(source, document))
    return _RUN


def _own_document(source: Source, document: Record) -> Part | None:
    if str(format := document.get("format")).startswith(FORMAT.rpartition("/")[0]):
        if format != FORMAT:
            raise source.error(f"is in the newer format {quote(format)}", "Upgrade evalgate")
        return parts.verdict_part(to_model(source, document, Verdict))
    if names_a_pack(document):
        return parts.pack_part(read_pack(source.unmapped()), [source.name])
    if scores.is_labels_payload(document):
        return parts.labels_part(source, document)
    if scores.is_predictions_payload(document):
        return parts.predictions_part(source, document)
    return parts.qa_part(source, document)
