"""A run on its own, with no baseline to judge it by."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from statistics import fmean, median
from typing import NamedTuple

from evalgate.gate.texts import shown
from evalgate.model.columns import column
from evalgate.model.run import CRASH, FAIL, NOT_RUN, PASS, Run
from evalgate.redact import Redactor
from evalgate.report import v1
from evalgate.report.document import Block, Chart, Heading, Paragraph, Point, Table, figure
from evalgate.report.junit import Check, Outcome, labelled
from evalgate.report.part import Part
from evalgate.report.scores import distribution
from evalgate.report.wording import trial_summary
from evalgate.stats.intervals import wilson
from evalgate.text import count, quote

_DETAILED = 200
_SLICES = 40
# The worst first.
_STATES: dict[str, Outcome] = {
    "crashed": "error",
    "failed": "failure",
    "flaky": "failure",
    "unscored": "skipped",
    "passed": None,
}


class _Case(NamedTuple):
    id: str
    state: str
    letters: str
    mean: float | None


def run_part(results: Run, redactor: Redactor) -> Part:
    order = list(_STATES)
    means = {id: mean and round(mean, 6) for id, mean in results.means().items()}
    cases = [
        _Case(id, _state(letters), letters, means[id]) for id, letters in sorted(column(results, "outcomes").items())
    ]
    short = sorted(
        (case for case in cases if case.state != "passed"), key=lambda c: (order.index(c.state), c.mean or 0)
    )
    states = Counter(case.state for case in cases)
    others = ", ".join(f"{states[state]:,} {state}" for state in order[:-1] if states[state])
    scores = [case.mean for case in cases if case.mean is not None]
    slices = {"Criterion": _criterion_means(results), "Tag": _tag_means(results, means)}
    report = v1.Report(
        title="Run",
        decision=v1.UNDECIDED,
        summary=v1.Summary(
            f"{states['passed']:,} of {count(len(cases), 'case')} passed" + (f"; {others}." if others else "."),
            list(_metrics(results, states["passed"], scores)),
        ),
        findings=[
            v1.Finding(
                f"{case.state}-{case.id}",
                f"{quote(case.id)}: {case.state}",
                "warning" if case.state in ("crashed", "unscored") else "review",
                trial_summary(case.letters, case.mean),
                evidence_refs=[f"case-{case.id}"],
            )
            for case in short
        ],
        evidence=[
            v1.Evidence(
                f"case-{case.id}", f"Case {quote(case.id)}", "case", {"trials": case.letters, "score": case.mean}
            )
            for case in cases
        ],
        sections={
            "score_breakdown": {by.lower(): found for by, found in slices.items() if found},
            "limitations": list(_limitations(results)),
        },
    )
    texts = _texts(results, {case.id for case in short[:_DETAILED]}, redactor)
    evidence = [distribution(scores)] if scores else []
    checks = [
        Check(c.id, _STATES[c.state], c.state, trial_summary(c.letters, c.mean), labelled(texts.get(c.id, {})))
        for c in cases
    ]
    blocks = [*evidence, *chain.from_iterable(_slice_blocks(by, found) for by, found in slices.items() if found)]
    return Part(report, _case_blocks(short, texts, results.graded), blocks, [("run", checks)])


def _state(letters: str) -> str:
    if CRASH in letters or FAIL in letters:
        return "flaky" if PASS in letters else "failed" if FAIL in letters else "crashed"
    return "passed" if PASS in letters else "unscored"


def _metrics(results: Run, passed: int, scores: list[float]) -> Iterator[v1.Metric]:
    yield v1.Metric("cases", "Cases", len(column(results, "outcomes")))
    yield v1.Metric(
        "trials", "Trials", sum(len(letters.replace(NOT_RUN, "")) for letters in column(results, "outcomes").values())
    )
    if scores:
        # The interval takes the cases to be independent, which those of a group are not.
        interval = None if column(results, "groups") else wilson(passed, len(scores))
        detail = f"; 95% interval {interval[0]:.3f} to {interval[1]:.3f}" if interval else ""
        yield v1.Metric(
            "pass-rate", "Pass rate", round(passed / len(scores), 6), f"Scored cases that never fail{detail}"
        )
        yield v1.Metric("average-score", "Average score", round(fmean(scores), 6), "Over scored cases; a crash is 0")
    if latency := list(chain.from_iterable(column(results, "latency").values())):
        yield v1.Metric("median-latency", "Median latency", round(median(latency), 6), "Seconds a trial")
    if cost := list(chain.from_iterable(column(results, "cost").values())):
        yield v1.Metric("mean-cost", "Mean cost", round(fmean(cost), 9), "A trial")


def _limitations(results: Run) -> Iterator[str]:
    yield "There is no baseline, so nothing here shows a regression. `evalgate gate` compares two runs."
    if results.pass_threshold is not None:
        yield f"The file gives no verdicts, so a trial passes at a score of {results.pass_threshold:g}."
    if all(len(letters) == 1 for letters in column(results, "outcomes").values()):
        yield "Each case ran once, so a flaky case looks like any other."


def _criterion_means(results: Run) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    for criteria in column(results, "criteria").values():
        for name, trials in criteria.items():
            if known := [score for score in trials if score is not None]:
                found[name].append(fmean(known))
    return _lowest_first(found)


def _tag_means(results: Run, means: dict[str, float | None]) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    for case, tags in column(results, "tags").items():
        if (mean := means[case]) is not None:
            for tag in tags:
                found[tag].append(mean)
    return _lowest_first(found)


def _lowest_first(found: dict[str, list[float]]) -> dict[str, dict[str, float]]:
    ranked = sorted((round(fmean(scores), 6), name, len(scores)) for name, scores in found.items())
    return {name: {"mean": mean, "cases": cases} for mean, name, cases in ranked}


def _slice_blocks(by: str, found: dict[str, dict[str, float]]) -> list[Block]:
    shown = list(found.items())[:_SLICES]
    rows = [[quote(name), f"{figures['cases']:,}", figure(figures["mean"])] for name, figures in shown]
    return [
        Heading(f"By {by.lower()}, lowest first"),
        Chart("bars", "Mean score", {"": [Point(quote(name), figures["mean"]) for name, figures in shown]}),
        Table([by, "Cases", "Mean"], rows, len(found) - len(shown)),
    ]


def _texts(run: Run, ids: set[str], redactor: Redactor) -> dict[str, dict[str, str]]:
    """What was asked and answered in each case's worst trial."""
    texts = {}
    for id in ids:
        worst = run.cases[id].worst_first()[0].texts
        values = {"Input": worst.input, "Expected": worst.expected, "Output": worst.error or worst.output}
        texts[id] = {label: shown(redactor, value) or "" for label, value in values.items()}
    return texts


def _case_blocks(short: list[_Case], texts: dict[str, dict[str, str]], graded: bool) -> list[Block]:
    if not short:
        return [Paragraph("Every case passed.")]
    columns = [name for name in ("Input", "Expected", "Output") if any(own[name] for own in texts.values())]
    rows = [
        [
            quote(case.id),
            trial_summary(case.letters, case.mean if graded else None),
            *(quote(text) if (text := texts.get(case.id, {}).get(name)) else "" for name in columns),
        ]
        for case in short[:_DETAILED]
    ]
    return [Table(["Case", "Result", *columns], rows, len(short) - len(rows))]
