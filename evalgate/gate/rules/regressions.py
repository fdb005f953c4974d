"""The rules about cases that got worse."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from evalgate.gate.compare import TOLERANCE, CaseChange, Comparison, clusters, ids
from evalgate.gate.noise import Harm
from evalgate.gate.rules.reason import FIX_OR_WAIVE, reason
from evalgate.gate.verdict import Reason
from evalgate.text import count


def regression_reasons(comparison: Comparison, harm: Harm | None) -> Iterator[Reason]:
    name = comparison.name
    regressed = [change for change in comparison.unwaived("regressed") if change.id not in comparison.severities]
    if comparison.suite.deterministic:
        if regressed:
            message = f"{count(len(regressed), 'case')} got worse in a deterministic suite"
            yield reason("block", "regression", "regressed", message, FIX_OR_WAIVE, name, ids(regressed))
        return
    if harm is None:
        return

    p_value = min(harm.failures, harm.scores)
    odds = f"p {'< 0.0001' if p_value < 0.0001 else f'= {p_value:.2g}'}, limit {harm.rate:.2g}"
    broke = f"{count(len(regressed), 'case')} went from pass to fail"
    if _is_clearly_better(comparison, harm):
        if regressed:
            message = f"The suite is clearly better overall, but {broke}"
            remedy = "Check that the trade is one you want, then record it with `evalgate baseline`"
            yield reason("warn", "regression", "trade-off", message, remedy, name, ids(regressed))
    elif p_value <= harm.rate:
        worse = comparison.unwaived("worse")
        # A pack's regressions have a reason of their own.
        if regressed or worse != comparison.unwaived("regressed"):
            what = broke if regressed else f"{count(len(worse), 'case')} got worse"
            message = f"{what}, beyond the suite's noise ({odds})"
            yield reason("block", "regression", "beyond-noise", message, FIX_OR_WAIVE, name, ids(regressed or worse))
    elif regressed:
        message = f"{broke}; the evidence is too thin to tell that from noise ({odds})"
        yield reason("warn", "regression", "undecided", message, _what_settles(regressed, harm), name, ids(regressed))


def _is_clearly_better(comparison: Comparison, harm: Harm) -> bool:
    if harm.p_better > harm.rate:
        return False
    gain = fmean(change.head.tally.pass_rate - change.base.tally.pass_rate for change in comparison.tested)
    return gain >= -TOLERANCE


def _what_settles(regressed: Sequence[CaseChange], harm: Harm) -> str:
    held = min(change.base.tally.scored for change in regressed)
    broken = len(clusters(regressed))
    needed = max(harm.trials_to_decide(broken), 4)
    append = f"rerun the base commit, then `evalgate baseline --append`; it has {held}"
    more = "Run this change for more trials"
    if held < needed <= 10:
        more = f"Give the baseline at least {needed} trials ({append})"
    elif held < 4:
        more = f"Give the baseline more trials ({append}) and this change too"
    grouped = f"They are in {count(broken, 'group')}, and a group counts once. " if broken < len(regressed) else ""
    return f"{grouped}{more}, or set `deterministic = true` if reruns never differ"
