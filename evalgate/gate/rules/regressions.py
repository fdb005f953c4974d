"""The rules about a suite, a part of it or a case that got worse."""

import math
from collections.abc import Iterator, Sequence

from evalgate.gate.collapse import (
    collapsed_cases,
    fell_deeply,
    has_collapsed,
    is_deep,
    one_case_limit,
    suite_has_collapsed,
    undone_gains,
)
from evalgate.gate.compare import TOLERANCE, CaseChange, Comparison, ids
from evalgate.gate.noise import Noise
from evalgate.gate.parts import Part, Sample
from evalgate.gate.rules.reason import WAIVE_BELOW, fix_or_accept, reason
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level
from evalgate.text import count

_NAMED_PARTS = 3
# A large drop is a fifth of the scale, or more in a part of very few cases, and twice the baseline's own noise.
_LARGE_DROP = 0.2
_SMALLEST_DEEP_DROP = 0.05
_LEAST_TRIALS, _LEAST_BASE_TRIALS = 10, 4
_IF_DETERMINISTIC = "If reruns never differ, set `deterministic = true`"


def regression_reasons(noise: Noise, false_block_rate: float, all_suites_collapsed: bool) -> Iterator[Reason]:
    """`false_block_rate` is the whole verdict's, of which `noise` has its suite's share."""
    comparison = noise.comparison
    if comparison.suite.deterministic:
        yield from _deterministic(noise)
        return
    collapsed = []
    for whole in noise.whole:
        if suite_has_collapsed(whole, noise.rate, false_block_rate) or (all_suites_collapsed and fell_deeply(whole)):
            collapsed.append(whole)

    blocks = [*_beyond_noise(noise)] or [*_gain_undone(noise)]
    if collapsed and not blocks:
        blocks.append(_about_parts("block", "collapse", comparison, collapsed[:1], "A collapse: "))
    if not collapsed:
        blocks += _parts_that_block(noise, false_block_rate)
    if not blocks and (broken := collapsed_cases(comparison, false_block_rate)):
        message = f"{count(len(broken), 'case')} collapsed, over too many trials for that to be luck"
        blocks.append(_reason("block", "case-collapse", comparison, message, ids(broken)))
    yield from blocks or _doubts(noise, false_block_rate)


def _deterministic(noise: Noise) -> Iterator[Reason]:
    comparison = noise.comparison
    if regressed := _regressed(comparison):
        message = f"{count(len(regressed), 'case')} got worse in a deterministic suite"
        yield _reason("block", "regressed", comparison, message, ids(regressed))
    fallen = [part for part in noise.parts if part.by == "criterion" and part.drop > TOLERANCE]
    fallen += [part for part in noise.parts if part.by != "criterion" and is_deep(part.before, part.after)]
    if fallen:
        yield _about_parts("block", "part-regressed", comparison, fallen)


def _regressed(comparison: Comparison) -> list[CaseChange]:
    """A pack's regressions have a reason of their own."""
    return [change for change in comparison.unwaived("regressed") if change.id not in comparison.severities]


def _beyond_noise(noise: Noise) -> Iterator[Reason]:
    comparison = noise.comparison
    worse = [change for change in comparison.unwaived("worse") if change.id not in comparison.severities]
    if not worse or min(noise.p_failures, noise.p_scores) > noise.rate or noise.is_clearly_better():
        return
    regressed = _regressed(comparison)
    what = _broke(regressed) if regressed else f"{count(len(worse), 'case')} got worse"
    message = f"{what}, beyond the suite's noise ({_odds(noise)})"
    yield _reason("block", "beyond-noise", comparison, message, ids(regressed or worse))


def _gain_undone(noise: Noise) -> Iterator[Reason]:
    comparison = noise.comparison
    if lost := undone_gains(noise.whole[0], comparison.recent_gains, noise.rate):
        message = f"It undoes a recent gain of the default branch, in {count(len(lost), 'case')}"
        yield _reason("block", "gain-undone", comparison, message, lost)


def _parts_that_block(noise: Noise, false_block_rate: float) -> Iterator[Reason]:
    """Each part stands alone, so that a gain elsewhere cannot pay for it."""
    comparison = noise.comparison
    collapsed, beyond_noise = [], []
    for part in noise.parts:
        if has_collapsed(part, len(comparison.tested), false_block_rate):
            collapsed.append(part)
        elif not collapsed and noise.p_of_part(part) <= noise.rate:
            beyond_noise.append(part)
    if collapsed:
        yield _about_parts("block", "part-collapse", comparison, collapsed, "A collapse: ")
    elif beyond_noise:
        yield _about_parts("block", "part-beyond-noise", comparison, beyond_noise, "Beyond noise, ")


def _doubts(noise: Noise, false_block_rate: float) -> Iterator[Reason]:
    comparison = noise.comparison
    regressed = _regressed(comparison)
    if regressed and noise.is_clearly_better():
        message = f"The suite is clearly better overall, but {_broke(regressed)}"
        remedy = f"Fix those, or say that the trade is one you want {WAIVE_BELOW}"
        yield reason("warn", "regression", "trade-off", message, remedy, comparison.name, ids(regressed))
    elif regressed:
        message = f"{_broke(regressed)}; the evidence is too thin to tell that from noise ({_odds(noise)})"
        remedy = _more_trials(regressed, comparison, false_block_rate)
        yield reason("warn", "regression", "undecided", message, remedy, comparison.name, ids(regressed))

    # A drop that is all in cases with a reason of their own is no news.
    named = {*ids(regressed), *comparison.severities}
    large = [part for part in (*noise.whole, *noise.parts) if is_large_drop(part) and _adds_to(part, named)]
    if large:
        fallen = set(_fallen_cases(large))
        changes = [change for change in comparison.tested if change.id in fallen]
        warning = _about_parts("warn", "large-drop", comparison, large, "On too little evidence to block, ")
        warning.remedy = _more_trials(changes, comparison, false_block_rate) + "."
        yield warning


def _adds_to(part: Part, named: set[str]) -> bool:
    return not named or not named.issuperset(_fallen_cases([part]))


def is_large_drop(part: Part) -> bool:
    deep = is_deep(part.before, part.after)
    if deep and (part.by == "suite" or part.drop >= 0.5):
        return True
    least = _SMALLEST_DEEP_DROP if deep else max(_LARGE_DROP, 0.5 / math.sqrt(len(part.samples)))
    if part.drop < least - TOLERANCE:
        return False
    return part.drop * len(part.samples) >= 2 * math.sqrt(sum(map(_variance_of_drop, part.samples)))


def _variance_of_drop(sample: Sample) -> float:
    """How far the two sides' means would differ by chance, going by the baseline's trials."""
    base = [value for value in sample.base if value is not None]
    head_trials = len(sample.head) - sample.head.count(None)
    variance = sum((value - sample.base_mean) ** 2 for value in base) / len(base)
    return variance * (1 / len(base) + 1 / head_trials)


def trials_to_settle(base_trials: int, limit: float) -> int:
    """How many a case that broke must fail for its p-value to reach the limit, where the baseline allows that."""
    needed = _LEAST_TRIALS
    while base_trials >= _LEAST_BASE_TRIALS and math.comb(base_trials + needed, needed) * limit < 1:
        needed += 1
    return needed


def _more_trials(changes: Sequence[CaseChange], comparison: Comparison, false_block_rate: float) -> str:
    """The step after which a case that broke blocks by itself, and one that is only flaky no longer looks broken."""
    base_trials = min(change.before.scored for change in changes)
    head_trials = min(change.after.scored for change in changes)
    if comparison.suite.command:
        return "Use `evalgate run`, which reruns those cases on both commits"
    needed = trials_to_settle(base_trials, one_case_limit(comparison, false_block_rate))
    if base_trials >= _LEAST_BASE_TRIALS and head_trials < needed:
        return f"Run this change for {needed} trials; those cases are enough. {_IF_DETERMINISTIC}"
    both = max(_LEAST_TRIALS, 2 * min(base_trials, head_trials))
    adding = "by recording more runs"
    if not comparison.evidence.is_from_history:
        adding = "by running the eval and then `evalgate baseline --append`"
    return (
        f"Give both sides {both} trials. The baseline has {base_trials}: add to it on the default branch, "
        f"{adding}. {_IF_DETERMINISTIC}"
    )


def _about_parts(level: Level, code: str, comparison: Comparison, parts: Sequence[Part], opening: str = "") -> Reason:
    """One reason that names the parts that fell furthest, each under one measure."""
    worst_first: dict[tuple[str, str], Part] = {}
    for part in sorted(parts, key=lambda part: -round(part.drop, 6)):
        worst_first.setdefault((part.by, part.name), part)
    falls = [part.describe_fall() for part in worst_first.values()]
    if len(falls) > _NAMED_PARTS:
        falls[_NAMED_PARTS:] = [f"and {len(falls) - _NAMED_PARTS:,} more"]
    fallen = _fallen_cases(parts)
    message = f"{opening}{'; '.join(falls)}, in {count(len(fallen), 'case')}"
    return _reason(level, code, comparison, message[0].upper() + message[1:], fallen)


def _fallen_cases(parts: Sequence[Part]) -> list[str]:
    samples = (sample for part in parts for sample in part.samples)
    return sorted({sample.id for sample in samples if sample.head_mean < sample.base_mean})


def _reason(level: Level, code: str, comparison: Comparison, message: str, cases: Sequence[str]) -> Reason:
    return reason(level, "regression", code, message, fix_or_accept(comparison.name), comparison.name, cases)


def _broke(regressed: Sequence[CaseChange]) -> str:
    passed = all(change.before.pass_rate > change.after.pass_rate for change in regressed)
    return f"{count(len(regressed), 'case')} {'went from pass to fail' if passed else 'got much worse'}"


def _odds(noise: Noise) -> str:
    p_value = min(noise.p_failures, noise.p_scores)
    return f"p {'< 0.0001' if p_value < 0.0001 else f'= {p_value:.2g}'}, limit {noise.rate:.2g}"
