"""The rules about regressions where there were reruns. They take the place of the reasons from the first run."""

from collections.abc import Iterator, Sequence

from evalgate.gate.collapse import fell_deeply
from evalgate.gate.reruns.facts import Reruns
from evalgate.gate.reruns.inquiry import Inquiry
from evalgate.gate.reruns.outcome import Outcome
from evalgate.gate.reruns.spread import Spread
from evalgate.gate.reruns.suspects import Suspect
from evalgate.gate.rules.reason import fix_or_accept, reason
from evalgate.gate.verdict import Reason
from evalgate.model.run import tally_of
from evalgate.text import count, quote, quote_some

_COLLAPSES = ("collapse", "part-collapse", "case-collapse")
_NAMED_CASES = 3
# A case or two that the base fails say little of the others, which the cap left untried.
_FEWEST_SHARED = 3


def rerun_reasons(outcome: Outcome, from_first_run: Sequence[Reason]) -> Iterator[Reason]:
    """`from_first_run` are the reasons that the baseline alone gives. They stand until the reruns can say better."""
    inquiry = outcome.inquiry
    if inquiry.comparison.suite.deterministic:
        if inquiry.strict.standing or inquiry.strict.waiting:
            yield from from_first_run
    elif inquiry.is_confirmed:
        yield _confirmed(outcome)
    elif not inquiry.has_base:
        yield from _without_base(outcome, from_first_run)
    elif inquiry.is_settled and not inquiry.rounds:
        yield from from_first_run
    elif not inquiry.is_settled:
        yield from _standing(outcome, from_first_run)
        yield from _unsettled(outcome)
    if fallen := outcome.base_has_fallen:
        message = f"The base fails this too, so it is not this change's doing: {_with_counts(inquiry, fallen)}"
        remedy = "Look for a change at the provider or on the default branch, and record the baseline again"
        yield _about(outcome, reason("warn", "evidence", "base-fails", message, remedy), fallen)


def _confirmed(outcome: Outcome) -> Reason:
    inquiry = outcome.inquiry
    winnings = inquiry.purse.log_winnings
    winner = max(winnings, key=winnings.__getitem__)
    regressed = set(outcome.regressed)
    cases = [each.id for each in inquiry.suspects.in_doubt if each.fresh_base.trials and each.id in regressed]
    if isinstance(winner, Spread):
        fall = winner.fresh_fall()
        message = (
            f"Reruns of both commits confirm that {fall.describe_fall()}, in the {len(fall.samples):,} cases rerun"
        )
        cases = cases or [sample.id for sample in fall.samples if sample.head_mean < sample.base_mean]
    else:
        cases = cases or sorted({each.id for each in inquiry.suspects.all if each.fresh_base.rate > each.head.rate})
        message = f"Reruns confirm that {count(len(cases), 'case')} got worse: {_with_counts(inquiry, cases)}"
    remedy = fix_or_accept(inquiry.comparison.name)
    return _about(outcome, reason("block", "regression", "confirmed", message, remedy), cases)


def _without_base(outcome: Outcome, from_first_run: Sequence[Reason]) -> Iterator[Reason]:
    standing = [each for each in from_first_run if each.level == "block"]
    if not standing and (cases := outcome.collapsed()):
        message = f"{count(len(cases), 'case')} collapsed in reruns: {_with_counts(outcome.inquiry, cases)}"
        remedy = fix_or_accept(outcome.inquiry.comparison.name)
        standing = [_about(outcome, reason("block", "regression", "case-collapse", message, remedy), cases)]
    if standing:
        yield from standing
    else:
        yield from (each for each in from_first_run if each.code == "large-drop")
        yield from _unsettled(outcome)


def _standing(outcome: Outcome, from_first_run: Sequence[Reason]) -> list[Reason]:
    """At the cap, only a collapse that the base does not share still blocks."""
    blocks = [each for each in from_first_run if each.level == "block"]
    if outcome.reruns.stopped == "cap" and outcome.inquiry.has_compared:
        is_deep = any(map(fell_deeply, outcome.inquiry.noise.whole))
        collapses = [each for each in blocks if is_deep or each.code in _COLLAPSES]
        return [] if _base_shares_most(outcome) else collapses
    return blocks


def _base_shares_most(outcome: Outcome) -> bool:
    """Of the fallen cases that were rerun on the base."""
    held = []
    for id in outcome.regressed:
        on_base, _ = outcome.inquiry.fresh_trials(id)
        if tally_of(on_base).pass_rate > 0.5:
            held.append(id)
    shared = len(outcome.base_fails)
    return shared > len(held) and shared >= min(_FEWEST_SHARED, len(outcome.regressed))


def _unsettled(outcome: Outcome) -> Iterator[Reason]:
    inquiry, reruns = outcome.inquiry, outcome.reruns
    doubtful = {*outcome.regressed, *(each.id for each in inquiry.suspects.in_doubt)}
    cases = sorted(doubtful - inquiry.comparison.severities.keys() - {*inquiry.comparison.waived})
    left = [f"{count(len(cases), 'case')}: {_with_counts(inquiry, cases)}"] if cases else []
    parts = [spread.part for spread in inquiry.open_spreads if inquiry.has_base]
    left += dict.fromkeys(f"whether {part.describe_fall()}" for part in parts)
    if left:
        why, remedy = _why_unsettled(inquiry, reruns)
        message = f"{why}. Still in doubt: {'; '.join(left)}"
        yield _about(outcome, reason("warn", "regression", "unsettled", message, remedy), cases)


def _why_unsettled(inquiry: Inquiry, reruns: Reruns) -> tuple[str, str]:
    """With the remedy."""
    if reruns.problem:
        return f"A rerun failed ({reruns.problem})", "Put that right, and run this again"
    if reruns.stopped == "cap":
        return f"The reruns stopped at {reruns.spent.trials:,} trials", "Run this again with a higher `--max-extra`"
    if not inquiry.has_base:
        return "The baseline alone cannot settle it", "Make the base commit runnable, or add to the baseline"
    return "The reruns did not settle it", "Run this again"


def rerun_notes(name: str, reruns: Reruns, outcome: Outcome | None) -> Iterator[str]:
    spent = reruns.spent
    cost = "" if spent.cost is None else f", cost {spent.cost:.3g}"
    if spent.calls:
        extra = f"{count(spent.trials, 'extra trial')} in {count(spent.calls, 'call')} ({spent.seconds:,.1f} s{cost})"
        sentences = [f"{quote(name)} took {extra}."]
        if reruns.base_is_baseline:
            sentences.append("It has no baseline, so the base commit was run in full.")
        yield " ".join([*sentences, *(_findings(outcome) if outcome else ())])
    if reruns.base_problem and outcome is None:
        yield f"The base commit is of no use to {quote(name)}: {reruns.base_problem}."
    elif reruns.base_problem:
        yield f"{quote(name)} falls back on its baseline, as the base commit is of no use here: {reruns.base_problem}."
    elif reruns.environment and outcome and outcome.inquiry.has_compared:
        yield f"The base of {quote(name)} was run with this change's {quote_some(reruns.environment, 3)}."


def _findings(outcome: Outcome) -> Iterator[str]:
    inquiry = outcome.inquiry
    if outcome.cleared:
        yield f"They cleared {count(len(outcome.cleared), 'case')} as noise: {quote_some(outcome.cleared, 3)}."
    if unlucky := sorted({*outcome.base_fails} - {*outcome.base_has_fallen}):
        yield f"The base fails this too: {_with_counts(inquiry, unlucky)}."
    if inquiry.spreads and inquiry.has_compared and not inquiry.open_spreads and not inquiry.is_confirmed:
        yield "The first run was below the baseline, but the two commits do alike."


def _with_counts(inquiry: Inquiry, cases: Sequence[str]) -> str:
    """Such as "`refund` (base 6/6, this change 0/6)". A trial counts if it met the measure that the case fell in."""
    wanted = set(cases[:_NAMED_CASES])
    suspects = sorted((each for each in inquiry.suspects.all if each.id in wanted), key=_plainest_last)
    likeliest = {each.id: each for each in suspects}
    named = ", ".join(_with_count(inquiry, id, likeliest.get(id)) for id in cases[:_NAMED_CASES])
    unnamed = len(cases) - _NAMED_CASES
    return f"{named} and {unnamed:,} more" if unnamed > 0 else named


def _with_count(inquiry: Inquiry, id: str, suspect: Suspect | None) -> str:
    if suspect and suspect.measure.name != "pass rate":
        counts = [(side.passes, side.trials) for side in (suspect.fresh_base, suspect.fresh_head)]
        measure = suspect.measure.describe_bar(suspect.bar) + ": "
    else:
        counts = [(tally.scored - tally.failures, tally.scored) for tally in map(tally_of, inquiry.fresh_trials(id))]
        measure = ""
    sides = []
    for side, (met, trials) in zip(("base", "this change"), counts, strict=True):
        if trials:
            sides.append(f"{side} {met}/{trials}")
    return f"{quote(id)} ({measure}{', '.join(sides)})" if sides else quote(id)


def _plainest_last(suspect: Suspect) -> tuple[bool, float]:
    return suspect.measure.name == "pass rate" and suspect.all_odds >= 1, suspect.all_odds


def _about(outcome: Outcome, objection: Reason, cases: Sequence[str]) -> Reason:
    return objection.model_copy(update={"suite": outcome.inquiry.comparison.name, "cases": sorted(cases)})
