"""The verdict as a reviewer reads it: what, why and what to do first, then the figures, then the cases."""

from collections.abc import Iterator

from evalgate.gate.verdict import CaseDetail, Highlight, Measure, Reason, Slice, SuiteVerdict, Verdict
from evalgate.report.document import (
    Block,
    Bullets,
    Chart,
    Command,
    Document,
    Fold,
    Heading,
    Paragraph,
    Point,
    Table,
    Tone,
    figure,
)
from evalgate.report.wording import headline, rerun_summary, trial_summary
from evalgate.text import count, quote, quote_some, shorten

_PROMINENT = {
    "regressed": "Regressed",
    "base_fails": "The base fails this too",
    "open": "Open pack cases",
    "errored": "Crashed",
    "missing": "Missing from the run",
    "unscored": "Unscored",
    "new_failing": "New and failing",
    "edited": "Edited",
    "below_floor": "Below the floor",
}
_FOLDED = {
    "waived": "Waived",
    "fixed": "Fixed",
    "flaky": "Flaky",
    "lower": "Lower score",
    "still_failing": "Still failing",
}
_PROMINENT_ROWS = 10
_CELL_CHARS = 120


def document(verdict: Verdict) -> Document:
    blocks = [*reason_blocks(verdict), *_details(verdict)]
    purpose = "To run it again" if "evalgate run" in verdict.command else "To reproduce"
    blocks += [Paragraph(f"Fingerprint `{verdict.fingerprint}`. {purpose}:"), Command(verdict.command)]
    return Document(headline(verdict), blocks, verdict.verdict)


def hook_document(verdict: Verdict) -> Document:
    """A commit that passes gets one line."""
    blocks = [*reason_blocks(verdict)]
    if verdict.verdict == "block":
        blocks += _details(verdict)
    return Document(headline(verdict), blocks, verdict.verdict)


def _details(verdict: Verdict) -> Iterator[Block]:
    yield from suite_blocks(verdict)
    yield from case_blocks(verdict)
    slices = slice_blocks(verdict)
    if slices and verdict.verdict != "pass":
        yield Fold("Slices and reliability", slices, in_terminal=False)
    yield from check_blocks(verdict)


def reason_blocks(verdict: Verdict) -> Iterator[Block]:
    about_gate = list(_gate_reasons(verdict))
    yield from about_gate
    others = [reason for reason in verdict.reasons if reason.rule != "gate"]
    if others and about_gate:
        yield Heading("Reasons")
    if others:
        # A remedy that several reasons share is given once, with the last of them.
        last = {reason.remedy: reason for reason in others}
        yield Bullets([_reason(reason, verdict, with_remedy=last[reason.remedy] is reason) for reason in others])
    yield from map(Paragraph, verdict.notes)
    needless = [use.waiver.case for use in verdict.waivers if use.status == "needless"]
    if needless:
        waivers = count(len(needless), "waiver")
        yield Paragraph(f"{waivers} can be deleted, as no longer needed: {quote_some(needless)}.")


def _gate_reasons(verdict: Verdict) -> Iterator[Block]:
    accepted = [reason for reason in verdict.reasons if reason.code == "accepted"]
    changes = [reason for reason in verdict.reasons if reason.rule == "gate" and reason.code != "accepted"]
    for title, reasons in (("Accepted", accepted), ("This change alters the gate itself", changes)):
        if reasons:
            yield Heading(title)
            yield Bullets([_reason(reason, verdict, with_remedy=reason.level == "block") for reason in reasons])


def _reason(reason: Reason, verdict: Verdict, with_remedy: bool) -> Paragraph:
    suite = f"{quote(reason.suite)}: " if reason.suite and len(verdict.suites) > 1 else ""
    return Paragraph(f"{suite}{reason.message}" + (f" {reason.remedy}" if with_remedy else ""), reason.level)


def suite_blocks(verdict: Verdict) -> Iterator[Block]:
    if not verdict.suites:
        return
    rows, points = [], []
    for suite in verdict.suites:
        measure = suite.mean if suite.graded else suite.pass_rate
        if suite.deterministic:
            measure = measure.model_copy(update={"interval": None})
        passing = f"{suite.passing:,} of {suite.cases:,}"
        label = "mean score" if suite.graded else "pass rate"
        rows.append([quote(suite.name), passing, label, *_figures(measure, suite.graded)])
        points += _points(quote(suite.name), measure)
    yield Table(["Suite", "Passing", "Measure", "Base", "Head", "Change (95% interval)"], rows)
    if points:
        yield Chart("intervals", "Change from the baseline, with 95% intervals", {"": points})


def _figures(measure: Measure, graded: bool = True) -> list[str]:
    plain, signed = (".3f", "+.3f") if graded else (".1%", "+.1%")
    cells = [figure(measure.base, spec=plain), figure(measure.head, spec=plain)]
    return [*cells, figure(measure.change, measure.interval, signed)]


def _points(label: str, measure: Measure, lower_is_better: bool = False) -> list[Point]:
    if measure.change is None:
        return []
    low, high = measure.interval or (measure.change, measure.change)
    tone: Tone = ""
    if high < 0 or low > 0:
        tone = "pass" if (high < 0) == lower_is_better else "block"
    return [Point(label, measure.change, measure.interval, tone)]


def case_blocks(verdict: Verdict) -> Iterator[Block]:
    prominent, folded = dict(_PROMINENT), dict(_FOLDED)
    if _is_about_lower_scores(verdict):
        prominent["lower"] = folded.pop("lower")
    for kind, title in prominent.items():
        yield from _prominent_cases(verdict, kind, title)
    yield from _folded_cases(verdict, folded)
    if verdict.waivers:
        yield _waivers(verdict)


def _prominent_cases(verdict: Verdict, kind: str, title: str) -> list[Block]:
    table = _case_table(verdict, kind)
    if table is None:
        return []
    if len(table.rows) <= _PROMINENT_ROWS + 2:
        return [Heading(title), table]
    rest = table._replace(rows=table.rows[_PROMINENT_ROWS:])
    more = Fold(f"{len(rest.rows) + rest.omitted:,} more", [rest], in_terminal=False)
    return [Heading(title), Table(table.columns, table.rows[:_PROMINENT_ROWS]), more]


def _folded_cases(verdict: Verdict, titles: dict[str, str]) -> list[Block]:
    counts = []
    blocks: list[Block] = []
    for kind, title in titles.items():
        table = _case_table(verdict, kind)
        if table is not None:
            counts.append(f"{len(table.rows) + table.omitted:,} {title.lower()}")
            blocks += [Heading(title), table if verdict.verdict != "pass" else _first(table, 2 * _PROMINENT_ROWS)]
    return [Fold("Other cases: " + ", ".join(counts), blocks, in_terminal=False)] if blocks else []


def _waivers(verdict: Verdict) -> Fold:
    rows = []
    for use in verdict.waivers:
        waiver = use.waiver
        rows.append([quote(waiver.case), use.status, str(waiver.until), quote(waiver.owner), quote(waiver.reason)])
    return Fold(count(len(rows), "waiver"), [Table(["Case", "Status", "Until", "Owner", "Reason"], rows)])


def _is_about_lower_scores(verdict: Verdict) -> bool:
    """Whether a reason names cases that got worse without looking broken."""
    regressed = {(suite.name, case) for suite in verdict.suites for case in suite.regressed}
    reasons = [
        reason for reason in verdict.reasons if reason.rule == "regression" or reason.code == "criterion-missing"
    ]
    return any((reason.suite, case) not in regressed for reason in reasons for case in reason.cases)


def _first(table: Table, most: int) -> Table:
    return Table(table.columns, table.rows[:most], table.omitted + len(table.rows[most:]))


def _case_table(verdict: Verdict, kind: str) -> Table | None:
    found: list[tuple[SuiteVerdict, Highlight]] = [
        (suite, highlight) for suite in verdict.suites for highlight in suite.highlights if highlight.kind == kind
    ]
    # Suites take turns, so that each one's worst cases survive a cut.
    ranked = sorted(
        ((rank, case.severity is None, suite, case) for suite, h in found for rank, case in enumerate(h.worst)),
        key=lambda entry: entry[:2],
    )
    rows = [_case_cells(suite, case, kind, len(verdict.suites) > 1) for _, _, suite, case in ranked]
    if not rows:
        return None
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    omitted = sum(highlight.count for _, highlight in found) - len(rows)
    return Table(columns, [[row[column] for column in columns] for row in rows], omitted)


def _case_cells(suite: SuiteVerdict, case: CaseDetail, kind: str, name_suite: bool) -> dict[str, str]:
    def text(value: str | None) -> str:
        return "" if value is None else quote(shorten(value, _CELL_CHARS))

    def side(letters: str, score: float | None, said: str | None) -> str:
        return ": ".join(filter(None, [trial_summary(letters, score if suite.graded else None), text(said)]))

    origin = ", ".join(filter(None, [quote(suite.name) if name_suite else "", case.severity and quote(case.severity)]))
    return {
        "Case": quote(case.id) + (f" ({origin})" if origin else "") + f" {text(case.text.title)}".rstrip(),
        "Input": text(case.text.input),
        "Expected": text(case.text.expected),
        "Before": side(case.base, case.base_score, case.text.base_output),
        "After": side(case.head, case.head_score, case.text.error or case.text.output),
        "Reruns": rerun_summary(case.base_reruns, case.head_reruns),
        "Worse on": quote_some(case.worse_criteria, 3) if kind == "lower" else "",
    }


def slice_blocks(verdict: Verdict) -> list[Block]:
    return [block for suite in verdict.suites for block in _slices(suite)]


def _slices(suite: SuiteVerdict) -> Iterator[Block]:
    sides = {"head": suite.pass_hat_k, "base": suite.base_pass_hat_k}
    reliability = [f"{side} pass^{len(k)} {k[-1]:.1%} (pass^1 {k[0]:.1%})" for side, k in sides.items() if len(k) > 1]
    if suite.slices or reliability:
        yield Heading(quote(suite.name))
    if reliability:
        yield Paragraph(f"Chance that k trials of a case all pass: {'; '.join(reliability)}.")
    if suite.slices:
        rows = [[_slice_name(s), f"{s.mean.cases:,}", *_figures(s.mean)] for s in suite.slices]
        yield Table(["Slice", "Cases", "Base", "Head", "Change (95% interval)"], rows)
        if points := [point for s in suite.slices for point in _points(quote(s.name), s.mean, s.lower_is_better)]:
            yield Chart("intervals", "Change in mean score by slice", {"": points})


def _slice_name(part: Slice) -> str:
    return f"{part.by} {quote(part.name)}" + (" (lower is better)" if part.lower_is_better else "")


def check_blocks(verdict: Verdict) -> Iterator[Block]:
    if verdict.lint:
        from evalgate.report.views.lint import findings_table

        errors = sum(finding.severity == "error" for finding in verdict.lint)
        title = f"Lint: {count(errors, 'error')}, {count(len(verdict.lint) - errors, 'other finding')}"
        yield Fold(title, [findings_table(verdict.lint)], in_terminal=bool(errors))
    if verdict.qa:
        checks = sorted(verdict.qa.items())
        items = [Paragraph(f"{quote(name)}: {r.summary}", "pass" if r.passed else "warn") for name, r in checks]
        title = f"QA: {sum(result.passed for _, result in checks)} of {count(len(checks), 'check')} passed"
        yield Fold(title, [Bullets(items)], in_terminal=False)


def _junit(verdict: Verdict) -> bytes:
    from evalgate.report.junit import render_junit
    from evalgate.report.verdict_tests import verdict_suites

    return render_junit(verdict_suites(verdict))


FORMATS = {"junit": _junit}
