"""The verdict as a reviewer reads it: what, why and what to do first, then the figures, then the cases."""

from collections.abc import Iterator

from evalgate.gate.verdict import CaseDetail, Measure, Reason, Slice, SuiteVerdict, Verdict
from evalgate.report.document import (
    Block,
    Bullets,
    Chart,
    Command,
    Document,
    Fold,
    Heading,
    Link,
    Paragraph,
    Point,
    Table,
    Tone,
    figure,
)
from evalgate.report.views.cases import other_cases, prominent_cases, title_of
from evalgate.report.wording import headline
from evalgate.text import count, quote, quote_some

# A slice of fewer cases says nothing that its cases do not.
_FEWEST_IN_A_SLICE = 5


def document(verdict: Verdict) -> Document:
    blocks = [*reason_blocks(verdict), *prominent_cases(verdict), *note_blocks(verdict), *_details(verdict)]
    if verdict.command:
        purpose = "To run it again" if "evalgate run" in verdict.command else "To reproduce"
        blocks += [Paragraph(f"Fingerprint `{verdict.fingerprint}`. {purpose}:"), Command(verdict.command)]
    if verdict.replay_command:
        blocks += [Paragraph("To get this very verdict, with no eval calls:"), Command(verdict.replay_command)]
    if verdict.job:
        blocks.append(Link("The job", verdict.job))
    return Document(headline(verdict), blocks, verdict.verdict)


def hook_document(verdict: Verdict) -> Document:
    """A commit that passes gets one line."""
    blocks = [*reason_blocks(verdict), *note_blocks(verdict)]
    if verdict.verdict == "block":
        blocks += [*prominent_cases(verdict), *_details(verdict)]
    return Document(headline(verdict), blocks, verdict.verdict)


def _details(verdict: Verdict) -> Iterator[Block]:
    yield from suite_blocks(verdict)
    yield from other_cases(verdict)
    yield from waiver_blocks(verdict)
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
    yield from map(Command, dict.fromkeys(reason.command for reason in verdict.reasons if reason.command))


def note_blocks(verdict: Verdict) -> Iterator[Block]:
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
    message = reason.message
    for case in _titled_cases(verdict, reason):
        message = message.replace(quote(case.id), title_of(case))
    return Paragraph(f"{suite}{message}" + (f" {reason.remedy}" if with_remedy else ""), reason.level)


def _titled_cases(verdict: Verdict, reason: Reason) -> Iterator[CaseDetail]:
    for suite in verdict.suites:
        if suite.name == reason.suite:
            for highlight in suite.highlights:
                yield from (case for case in highlight.worst if case.text.title)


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


def waiver_blocks(verdict: Verdict) -> Iterator[Block]:
    rows = []
    for use in verdict.waivers:
        waiver = use.waiver
        rows.append([quote(waiver.case), use.status, str(waiver.until), quote(waiver.owner), quote(waiver.reason)])
    if rows:
        yield Fold(count(len(rows), "waiver"), [Table(["Case", "Status", "Until", "Owner", "Reason"], rows)])


def slice_blocks(verdict: Verdict) -> list[Block]:
    return [block for suite in verdict.suites for block in _slices(suite)]


def _slices(suite: SuiteVerdict) -> Iterator[Block]:
    slices = [part for part in suite.slices if part.mean.cases >= _FEWEST_IN_A_SLICE]
    reliability = _reliability(suite)
    if slices or reliability:
        yield Heading(quote(suite.name))
    if reliability:
        yield Paragraph(f"Chance that k trials of a case all pass: {reliability}.")
    rows, points = [], []
    for part in slices:
        rows.append([_slice_name(part), f"{part.mean.cases:,}", *_figures(part.mean)])
        points += _points(quote(part.name), part.mean, part.lower_is_better)
    if rows:
        yield Table(["Slice", "Cases", "Base", "Head", "Change (95% interval)"], rows)
    if points:
        yield Chart("intervals", "Change in mean score by slice", {"": points})


def _reliability(suite: SuiteVerdict) -> str:
    """Empty unless a side has several trials."""
    phrases = []
    for side, chances in (("head", suite.pass_hat_k), ("base", suite.base_pass_hat_k)):
        if len(chances) > 1:
            phrases.append(f"{side} pass^{len(chances)} {chances[-1]:.1%} (pass^1 {chances[0]:.1%})")
    return "; ".join(phrases)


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
