"""A run on its own as a v1 report."""

from collections.abc import Iterator

from evalgate.report.evalkit import v1
from evalgate.report.run_summary import CaseSummary, RunSummary
from evalgate.report.views.run_summary import headline
from evalgate.report.wording import trial_summary
from evalgate.text import quote


def run_report(run: RunSummary) -> v1.Report:
    breakdown = {"criterion": run.criteria, "tag": run.tags}
    return v1.Report(
        title="Run",
        summary=v1.Summary(headline=headline(run), metrics=list(_metrics(run))),
        findings=[_finding(case) for case in run.not_passed()],
        evidence=[_evidence(case) for case in run.cases],
        sections={
            "score_breakdown": {part: means for part, means in breakdown.items() if means},
            "limitations": list(_limitations(run)),
        },
    )


def _metrics(run: RunSummary) -> Iterator[v1.Metric]:
    yield v1.Metric(id="cases", label="Cases", value=len(run.cases))
    yield v1.Metric(id="trials", label="Trials", value=run.trials)
    if run.pass_rate is not None:
        detail = "Scored cases that never fail"
        if run.pass_rate_interval:
            low, high = run.pass_rate_interval
            detail += f"; 95% interval {low:.3f} to {high:.3f}"
        yield v1.Metric(id="pass-rate", label="Pass rate", value=run.pass_rate, detail=detail)
        detail = "Over scored cases; a crash is 0"
        yield v1.Metric(id="average-score", label="Average score", value=run.average_score, detail=detail)
    if run.median_latency is not None:
        yield v1.Metric(id="median-latency", label="Median latency", value=run.median_latency, detail="Seconds a trial")
    if run.mean_cost is not None:
        yield v1.Metric(id="mean-cost", label="Mean cost", value=run.mean_cost, detail="A trial")


def _finding(case: CaseSummary) -> v1.Finding:
    return v1.Finding(
        id=f"{case.state}-{case.id}",
        title=f"{quote(case.id)}: {case.state}",
        severity="warning" if case.state in ("crashed", "unscored") else "review",
        detail=trial_summary(case.trials, case.score),
        evidence_refs=[f"case-{case.id}"],
    )


def _evidence(case: CaseSummary) -> v1.Evidence:
    value = {"trials": case.trials, "score": case.score}
    return v1.Evidence(id=f"case-{case.id}", label=f"Case {quote(case.id)}", kind="case", value=value)


def _limitations(run: RunSummary) -> Iterator[str]:
    yield "There is no baseline, so nothing here shows a regression. `evalgate gate` compares two runs."
    if run.pass_threshold is not None:
        yield f"The file gives no verdicts, so a trial passes at a score of {run.pass_threshold:g}."
    if all(len(case.trials) == 1 for case in run.cases):
        yield "Each case ran once, so a flaky case looks like any other."
