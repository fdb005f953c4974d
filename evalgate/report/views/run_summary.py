"""A run on its own, in a report."""

from collections import Counter

from evalgate.report.document import Block, Chart, Heading, Paragraph, Point, Table, figure
from evalgate.report.junit import Check, Outcome, Suites, labelled
from evalgate.report.run_summary import MOST_WITH_TEXTS, STATES, PartMean, RunSummary, State
from evalgate.report.scores import distribution
from evalgate.report.wording import trial_summary
from evalgate.text import count, quote

_MOST_PARTS = 40
_OUTCOMES: dict[State, Outcome] = {"crashed": "error", "failed": "failure", "flaky": "failure", "unscored": "skipped"}


def headline(run: RunSummary) -> str:
    states = Counter(case.state for case in run.cases)
    passed = f"{states['passed']:,} of {count(len(run.cases), 'case')} passed"
    others = ", ".join(f"{states[state]:,} {state}" for state in STATES if states[state] and state != "passed")
    return f"{passed}; {others}." if others else f"{passed}."


def case_blocks(run: RunSummary) -> list[Block]:
    not_passed = run.not_passed()
    if not not_passed:
        return [Paragraph("Every case passed.")]
    rows = []
    for case in not_passed[:MOST_WITH_TEXTS]:
        texts = [quote(text) if text else "" for text in (case.texts or {}).values()]
        rows.append([quote(case.id), trial_summary(case.trials, case.score if run.graded else None), *texts])
    table = Table(["Case", "Result", "Input", "Expected", "Output"], rows, len(not_passed) - len(rows))
    return [table.without_empty_columns()]


def figure_blocks(run: RunSummary) -> list[Block]:
    scores = [case.score for case in run.cases if case.score is not None]
    blocks: list[Block] = [distribution(scores)] if scores else []
    return [*blocks, *_part_blocks("Criterion", run.criteria), *_part_blocks("Tag", run.tags)]


def _part_blocks(noun: str, means: dict[str, PartMean]) -> list[Block]:
    if not means:
        return []
    shown = list(means.items())[:_MOST_PARTS]
    rows = [[quote(name), f"{part.cases:,}", figure(part.mean)] for name, part in shown]
    return [
        Heading(f"By {noun.lower()}, lowest first"),
        Chart("bars", "Mean score", {"": [Point(quote(name), part.mean) for name, part in shown]}),
        Table([noun, "Cases", "Mean"], rows, len(means) - len(shown)),
    ]


def run_suites(run: RunSummary) -> Suites:
    checks = []
    for case in run.cases:
        message = trial_summary(case.trials, case.score)
        checks.append(Check(case.id, _OUTCOMES.get(case.state), case.state, message, labelled(case.texts or {})))
    return [("run", checks)]
