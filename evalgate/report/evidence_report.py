"""`evalgate report`: whatever evalgate or EvalKit wrote, as a list of results."""

import os
from collections.abc import Sequence
from typing import Literal

from pydantic import SerializeAsAny

from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.gate.reproduce import reproduce
from evalgate.gate.rules.packs import risk_policy
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.model.redaction import redacted
from evalgate.model.result import Result
from evalgate.model.row import PASS_THRESHOLD
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import DEFAULT_NAME, Pack, read_pack
from evalgate.pack.release import PackReport
from evalgate.report.evalkit import v1
from evalgate.report.evalkit.combine import combined, with_hash
from evalgate.report.evalkit.from_result import v1_report
from evalgate.report.run_summary import summarise_run
from evalgate.report.saved import READABLE, read_saved
from evalgate.validation import Model


class Entry(Model):
    """A result, and the files that it is from. `differences` are those of an evidence file from its own verdict."""

    result: SerializeAsAny[Result]
    files: list[str]
    differences: list[str] = []

    def in_v1(self) -> v1.Report:
        return v1_report(self.result, self.files, self.differences)


class EvidenceReport(Result):
    kind: Literal["evidence_report"] = "evidence_report"
    entries: list[Entry]

    @property
    def report(self) -> v1.Report:
        """The whole in EvalKit's format, which is the command's JSON."""
        return with_hash(combined([entry.in_v1() for entry in self.entries]))


def build_report(
    inputs: Sequence[Input] | str | os.PathLike[str],
    *,
    config: Config | None = None,
    pass_threshold: float = PASS_THRESHOLD,
    name: str | None = None,
) -> EvidenceReport:
    """Result files together are one run, and traces and incidents one pack. Any other input is an entry of its own."""
    config = config or Config()
    if isinstance(inputs, str | os.PathLike):
        inputs = [inputs]
    if not inputs:
        raise EvalgateError("there is nothing to report on", READABLE)
    entries = []
    for sources, entry in _grouped([Source.of(given) for given in inputs], config):
        if entry is not None:
            entries.append(entry)
        elif detect(sources[0]).kind == "traces":
            entries.append(_traces_entry(sources, config, name or DEFAULT_NAME))
        else:
            entries.append(_run_entry(sources, config, pass_threshold))
    return redacted(EvidenceReport(entries=entries), config.redact.redactor())


def _grouped(sources: list[Source], config: Config) -> list[tuple[list[Source], Entry | None]]:
    """The files of each entry, in the order of their first, with the entry itself if one file is the whole of it."""
    groups: dict[str | int, tuple[list[Source], Entry | None]] = {}
    for position, source in enumerate(sources):
        entry = _whole_entry(source, config)
        pool = "traces" if detect(source).kind == "traces" else "run"
        files, _ = groups.setdefault(position if entry else pool, ([], entry))
        files.append(source)
    return list(groups.values())


def _whole_entry(source: Source, config: Config) -> Entry | None:
    """None for traces and for a run's results, which are read together with others of their kind."""
    kind = detect(source).kind
    if kind == "evidence":
        again = reproduce(source)
        return Entry(result=again.verdict, files=_names([source]), differences=again.differences)
    if kind == "pack":
        return _pack_entry(read_pack(source.unmapped()), [source], config)
    result = read_saved(source, config.redact.redactor())
    return None if result is None else Entry(result=result, files=_names([source]))


def _run_entry(sources: list[Source], config: Config, pass_threshold: float) -> Entry:
    redactor = config.redact.redactor()
    run = load_run(sources, pass_threshold, redactor)
    if not run.cases:
        raise sources[0].error("has no results", "Check that the eval ran")
    return Entry(result=summarise_run(run, redactor), files=_names(sources))


def _traces_entry(sources: list[Source], config: Config, name: str) -> Entry:
    pack = compile_pack(sources, name=name, redactor=config.redact.redactor())
    if not pack.cases:
        raise sources[0].error("has no failing trace and no incident", "See what it holds with `evalgate inspect`")
    return _pack_entry(pack, sources, config)


def _pack_entry(pack: Pack, sources: list[Source], config: Config) -> Entry:
    """Under the same thresholds as `gate` would use."""
    configured = pack.model_copy(update={"policy": risk_policy(config.gate, pack.policy)})
    return Entry(result=PackReport.of(configured), files=_names(sources))


def _names(sources: list[Source]) -> list[str]:
    return sorted(source.name.replace(os.sep, "/") for source in sources)
