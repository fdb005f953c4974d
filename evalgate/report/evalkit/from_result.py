"""Any result that a report can hold, as a v1 report."""

from collections.abc import Sequence

from evalgate.gate.verdict import Verdict
from evalgate.model.result import Result
from evalgate.pack.release import PackReport
from evalgate.report.evalkit import v1
from evalgate.report.evalkit.from_pack import pack_report
from evalgate.report.evalkit.from_run import run_report
from evalgate.report.evalkit.from_scores import ScorePayload, scores_report, text_scores_report
from evalgate.report.evalkit.from_verdict import verdict_report
from evalgate.report.evalkit.read import SuppliedReport
from evalgate.report.output import view_of
from evalgate.report.run_summary import RunSummary
from evalgate.score.label_scores import LabelScores
from evalgate.score.predictions import TextScores

_CHECK_NAMES = {"judge_calibration": "judges"}


def v1_report(result: Result, files: Sequence[str], differences: Sequence[str]) -> v1.Report:
    match result:
        case SuppliedReport():
            # It says for itself where it is from.
            return result.report
        case Verdict():
            report = verdict_report(result, differences)
        case PackReport():
            report = pack_report(result, files)
        case RunSummary():
            report = run_report(result)
        case LabelScores():
            report = scores_report(ScorePayload.model_validate(result, from_attributes=True))
        case TextScores():
            report = text_scores_report(result)
        case _:
            report = _check_report(result)
    report.source = {"files": list(files)} | report.source
    return report


def _check_report(check: Result) -> v1.Report:
    """A QA check is a gate if it has a level. Agreement, for one, has no limit to be held against."""
    name = _CHECK_NAMES.get(check.kind, check.kind)
    title = view_of(check).document(check).title
    figures = check.model_dump(mode="json")
    gates = []
    if check.level is not None:
        gates.append(v1.Gate(id=name, label=f"{name.title()} check", status=v1.GATE_STATUSES[check.level]))
    sections = {"unstable_criteria": figures.get("unstable_criteria"), "limitations": figures["limitations"]}
    evidence = v1.Evidence(id=name, label=title, kind="qa")
    if name in v1.SECTIONS:
        sections[name] = figures
    else:
        evidence.value = figures
    return v1.Report(
        title=name.title(),
        decision=v1.decide(gates),
        summary=v1.Summary(headline=f"{title}."),
        gates=gates,
        evidence=[evidence],
        sections=sections,
    )
