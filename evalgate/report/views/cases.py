"""The cases of a verdict: those that need a look as cards that say why, and the rest as short tables."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalgate.gate.verdict import CaseDetail, SuiteVerdict, Verdict
from evalgate.report.document import Block, Card, Cards, Fold, Heading, Paragraph, Reply, Table
from evalgate.report.wording import rerun_summary, trial_summary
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
_OPEN_CARDS, _OPEN_CARDS_OF_A_GROUP = 8, 4
_ROWS_OF_A_PASS = 20
_TITLE_CHARS, _CELL_CHARS = 70, 100
# Reasons that differ only in a figure or a quotation are the same reason.
_PARTICULARS = re.compile(r"""\d+|"[^"]*"|'[^']*'""")


class _Listed(NamedTuple):
    suite: SuiteVerdict
    case: CaseDetail
    names_suite: bool

    @property
    def stated(self) -> str:
        """The error or the reason, on one line."""
        lines = (self.case.text.error or self.case.text.reason or "").splitlines()
        return "; ".join(line.strip() for line in lines if line.strip())

    @property
    def why(self) -> str:
        if self.stated:
            return quote(self.stated)
        return f"Worse on {quote_some(self.case.worse_criteria, 3)}" if self.case.worse_criteria else ""

    @property
    def name(self) -> str:
        details = [self.suite.name] if self.names_suite else []
        details += [self.case.severity] if self.case.severity else []
        details += [self.case.id] if self.case.text.title else []
        return title_of(self.case) + (f" ({', '.join(map(quote, details))})" if details else "")

    @property
    def results(self) -> list[str]:
        """Before and after."""
        sides = [(self.case.base, self.case.base_score), (self.case.head, self.case.head_score)]
        return [trial_summary(letters, score if self.suite.graded else None) for letters, score in sides]


def title_of(case: CaseDetail) -> str:
    """A pack's case has a hash for an id."""
    return quote(shorten(case.text.title, _TITLE_CHARS) if case.text.title else case.id)


def prominent_cases(verdict: Verdict) -> Iterator[Block]:
    titles, _ = _titles(verdict)
    for kind, title in titles.items():
        listed, omitted = _of_kind(verdict, kind)
        if listed:
            yield Heading(title)
            yield from _grouped(listed, omitted)


def other_cases(verdict: Verdict) -> Iterator[Block]:
    counts = []
    blocks: list[Block] = []
    _, titles = _titles(verdict)
    for kind, title in titles.items():
        listed, omitted = _of_kind(verdict, kind)
        if listed:
            counts.append(f"{len(listed) + omitted:,} {title.lower()}")
            shown = listed[:_ROWS_OF_A_PASS] if verdict.verdict == "pass" else listed
            blocks += [Heading(title), _table(shown, omitted + len(listed) - len(shown))]
    if blocks:
        yield Fold("Other cases: " + ", ".join(counts), blocks, in_terminal=False)


def _titles(verdict: Verdict) -> tuple[dict[str, str], dict[str, str]]:
    """Of the prominent kinds and of the others. Lower scores are prominent if a reason is about them."""
    prominent, folded = dict(_PROMINENT), dict(_FOLDED)
    if _has_reason_about_lower_scores(verdict):
        prominent["lower"] = folded.pop("lower")
    return prominent, folded


def _has_reason_about_lower_scores(verdict: Verdict) -> bool:
    regressed = {(suite.name, case) for suite in verdict.suites for case in suite.regressed}
    for reason in verdict.reasons:
        is_about_scores = reason.rule == "regression" or reason.code == "criterion-missing"
        if is_about_scores and any((reason.suite, case) not in regressed for case in reason.cases):
            return True
    return False


def _of_kind(verdict: Verdict, kind: str) -> tuple[list[_Listed], int]:
    """With how many more there are. Suites take turns, so that each one's worst cases survive a cut."""
    names_suite = len(verdict.suites) > 1
    ranked, total = [], 0
    for suite in verdict.suites:
        for highlight in suite.highlights:
            if highlight.kind == kind:
                total += highlight.count
                for rank, case in enumerate(highlight.worst):
                    ranked.append((rank, _Listed(suite, case, names_suite)))
    ranked.sort(key=lambda entry: (entry[0], entry[1].case.severity is None))
    return [listed for _, listed in ranked], total - len(ranked)


def _grouped(listed: Sequence[_Listed], omitted: int) -> Iterator[Block]:
    """Cases with the same reason stand together. A few of each are open, so that one reason cannot bury the next."""
    groups: dict[str, list[_Listed]] = {}
    for each in listed:
        groups.setdefault(_PARTICULARS.sub("", each.why), []).append(each)
    room = _OPEN_CARDS
    alone: list[Card] = []
    folded: list[Card] = []
    for reason, members in groups.items():
        is_shared = bool(reason) and len(members) > 1
        most = min(room, _OPEN_CARDS_OF_A_GROUP) if is_shared else room
        shown = members[:most]
        room -= len(shown)
        folded += map(_card, members[len(shown) :])
        if is_shared and shown:
            yield Paragraph(f"{count(len(members), 'case')} for one reason: {members[0].why}")
            yield Cards([_card(each, said=members[0].why) for each in shown])
        else:
            alone += map(_card, shown)
    if alone:
        open_cards = _OPEN_CARDS - room
        if len(alone) < open_cards:
            yield Paragraph("For other reasons:")
        yield Cards(alone)
    if folded or omitted:
        yield Fold(f"{len(folded) + omitted:,} more", [Cards(folded, omitted)], in_terminal=False)


def _card(listed: _Listed, said: str = "") -> Card:
    case, text = listed.case, listed.case.text
    summary = " → ".join(filter(None, listed.results))
    if reruns := rerun_summary(case.base_reruns, case.head_reruns):
        summary += f"; rerun: {reruns}"
    facts = {
        "Why": "" if listed.why == said else listed.why,
        "Input": quote(text.input) if text.input and text.input != text.title else "",
        "Expected": quote(text.expected) if text.expected else "",
    }
    replies = []
    if text.output is not None or text.base_output is not None:
        replies.append(Reply("Reply", text.base_output, text.output))
    if text.calls != text.base_calls:
        replies.append(Reply("Tool calls", text.base_calls, text.calls))
    return Card(listed.name, summary, [(label, fact) for label, fact in facts.items() if fact], replies)


def _table(listed: Sequence[_Listed], omitted: int) -> Table:
    rows = []
    for each in listed:
        why = quote(shorten(each.stated, _CELL_CHARS)) if each.stated else each.why
        rows.append([each.name, *each.results, why])
    return Table(["Case", "Before", "After", "Why"], rows, omitted).without_empty_columns()
