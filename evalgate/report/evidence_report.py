"""`evalgate report`: whatever evalgate or EvalKit wrote, gathered in one report."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.documents import to_model
from evalgate.files.names import field_name
from evalgate.files.records import read_records
from evalgate.files.rows import column_names
from evalgate.files.source import Input, Record, Source
from evalgate.gate.reproduce import reproduce
from evalgate.gate.verdict import FORMAT, Verdict
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.importers.results.recognise import is_labels_payload, is_predictions_payload
from evalgate.model.redaction import redacted
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import read_pack
from evalgate.redact import Redactor
from evalgate.report import parts, parts_labels, parts_leakage, parts_pack, v1
from evalgate.report.evalkit_input import read_report_input
from evalgate.report.junit import render_junit, report_suites
from evalgate.report.part import Part
from evalgate.report.run import run_part
from evalgate.report.unported import unported_redacted
from evalgate.text import quote

# The kinds of input of which several files make one thing.
_Pooled = Literal["run", "traces"]
_READABLE = (
    "Give a verdict, an evidence file, scores, a result file, a pack, traces, "
    "or the JSON of `qa agreement`, `judge-calibrate`, `drift` or `leakage-check`"
)


class EvidenceReport(NamedTuple):
    """`report` is the whole, in the v1 format; `parts` has what each input gave."""

    report: v1.Report
    parts: list[Part]

    def junit(self, redactor: Redactor) -> bytes:
        suites = [suite for p in self.parts for suite in p.tests or report_suites(p.report)]
        return render_junit(unported_redacted(suites, redactor))


def build_report(
    inputs: Sequence[Input] | str | os.PathLike[str],
    *,
    config: Config | None = None,
    pass_threshold: float = PASS_THRESHOLD,
) -> EvidenceReport:
    """Result files together are one run, and traces and incidents one pack. Anything else is a part of its own."""
    config = config or Config()
    redactor = config.redact.redactor()
    sources = [Source.of(given) for given in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if not sources:
        raise EvalgateError("there is nothing to report on", _READABLE)
    found = []
    for part, own in _parts(sources, config, pass_threshold):
        # EvalKit's input says for itself where it is from.
        if part.evidence is not None:
            part.report.source = {"files": _names(own)} | part.report.source
        found.append(part._replace(report=v1.finished(part.report, redactor)))
    reports = [part.report for part in found]
    return EvidenceReport(v1.finished(v1.merged(reports), redactor) if reports[1:] else reports[0], found)


def _names(sources: list[Source]) -> list[str]:
    return sorted(source.name.replace(os.sep, "/") for source in sources)


def _parts(sources: list[Source], config: Config, pass_threshold: float) -> Iterator[tuple[Part, list[Source]]]:
    read = [(source, _read(source, config)) for source in sources]
    for source, what in read:
        if isinstance(what, Part):
            yield what, [source]
        elif source is (own := [other for other, kind in read if kind == what])[0]:
            yield _run(own, config, pass_threshold) if what == "run" else _pack(own, config), own


def _run(sources: list[Source], config: Config, pass_threshold: float) -> Part:
    redactor = config.redact.redactor()
    run = load_run(sources, pass_threshold, redactor)
    if not run.cases:
        raise sources[0].error("has no results", "Check that the eval ran")
    return run_part(run, redactor)


def _pack(sources: list[Source], config: Config) -> Part:
    pack = compile_pack(sources, redactor=config.redact.redactor())
    if not pack.cases:
        raise sources[0].error("has no failing trace and no incident", "See what it holds with `evalgate inspect`")
    return parts_pack.pack_part(pack, _names(sources), config.gate)


def _read(source: Source, config: Config) -> Part | _Pooled:
    kind, format = detect(source)
    redactor = config.redact.redactor()
    if kind == "evidence":
        again = reproduce(source)
        return parts.verdict_part(redacted(again.verdict, redactor), again.differences)
    if kind == "baseline" or (kind == "run" and format != "scores"):
        return "run"
    if kind == "pack":
        return parts_pack.pack_part(read_pack(source.unmapped()), _names([source]), config.gate)
    if kind == "traces":
        return "traces"
    records = [record for _, record in islice(read_records(source), 2)]
    document = records[0] if len(records) == 1 else {}
    try:
        if part := _own_document(source, document):
            return part
    # The views trust their results to be consistent, which a saved one may no longer be.
    except (LookupError, ValueError, ArithmeticError):
        raise source.error("has figures that do not fit together", "Write it again with evalgate") from None
    if kind == "report":
        return Part(read_report_input(source, document))
    keys = {field_name(str(key)) for record in records for key in record}
    if kind != "run" and keys and keys.isdisjoint([*column_names(Row), "results"]):
        raise source.error("is in no format that a report can be made from", _READABLE)
    return "run"


def _own_document(source: Source, document: Record) -> Part | None:
    if str(format := document.get("format")).startswith(FORMAT.rpartition("/")[0]):
        if format != FORMAT:
            raise source.error(f"is in the newer format {quote(format)}", "Upgrade evalgate")
        return parts.verdict_part(to_model(source, document, Verdict))
    if is_labels_payload(document):
        return parts_labels.labels_part(source, document)
    if is_predictions_payload(document):
        return parts_labels.predictions_part(source, document)
    return parts_labels.qa_part(source, document) or parts_leakage.leakage_part(source, document)
