"""What a report shows of one suite: its figures, slices and worst cases."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from evalgate.gate.pairing import Pairing
from evalgate.gate.results import Results
from evalgate.gate.verdict import CaseDetail, Highlight, Measure, Slice, SuiteVerdict
from evalgate.pack.risk import Assessment
from evalgate.stats.change import change_interval, pass_hat_k
from evalgate.stats.permutation import Floats, Indices, Mask

_MOST_DETAILED = 200
_MOST_SLICES = 100


def summarise(pairing: Pairing, risk: Assessment | None) -> SuiteVerdict:
    base, head, run, where = pairing.base, pairing.head, pairing.run, pairing.cases.where
    among = np.flatnonzero(pairing.paired if pairing.paired.any() else head.scored)
    is_open, waived = pairing.unproven & ~pairing.waived, pairing.waived & pairing.needs_waiver
    harm = pairing.harm
    return SuiteVerdict(
        name=pairing.name,
        cases=int((run.present | pairing.in_pack).sum()),
        passing=int(run.always_passes.sum()),
        graded=bool(head.results.scores or base.results.scores) and not pairing.severities,
        deterministic=pairing.suite.deterministic,
        pass_rate=_measure(pairing, base.pass_rate[among], head.pass_rate[among], among),
        mean=_measure(pairing, base.mean[among], head.mean[among], among),
        p_value=harm and float(f"{harm.p_value:.4g}"),
        p_value_reason=None if harm else "no case was scored both in a baseline and in a run",
        false_block_rate=harm and pairing.rate,
        risk_score=risk.risk_score if risk else None,
        pass_hat_k=_rounded(pass_hat_k((run.trials - run.failures)[run.scored], run.trials[run.scored])),
        base_pass_hat_k=_rounded(pass_hat_k((base.trials - base.failures)[base.scored], base.trials[base.scored])),
        regressed=where(pairing.regressed),
        fixed=where(pairing.fixed),
        flaky=where(pairing.flaky),
        missing=where(pairing.missing),
        new=where(pairing.new),
        errored=where(pairing.errored),
        unscored=where(pairing.unscored),
        still_failing=where(pairing.still_failing),
        open=where(is_open),
        waived=where(waived),
        slices=_slices(pairing, among),
        highlights=_highlights(pairing, is_open, waived),
    )


def _measure(pairing: Pairing, base: Floats, head: Floats, cases: Indices) -> Measure:
    if not len(cases):
        return Measure(0)
    if not pairing.paired[cases[0]]:
        return Measure(len(cases), head=_rounded([head.mean()])[0])
    low, high = change_interval(head - base, np.unique(pairing.cases.cluster[cases], return_inverse=True)[1])
    before, after, change, low, high = _rounded([base.mean(), head.mean(), (head - base).mean(), low, high])
    return Measure(len(cases), before, after, change, (low, high))


def _rounded(values: list[float]) -> list[float]:
    return [round(float(value), 6) + 0.0 for value in values]


def _slices(pairing: Pairing, among: Indices) -> list[Slice]:
    base, head = pairing.base.results, pairing.head.results
    if not (head.tags or base.tags or head.criteria):
        return []
    tagged: dict[str, list[int]] = defaultdict(list)
    judged: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
    for index in among.tolist():
        case = pairing.cases.ids[index]
        for tag in head.tags.get(case) or base.tags.get(case, ()):
            tagged[tag].append(index)
        # A pack case's criteria are its own checks, which no other case shares.
        if case not in head.criteria or case in pairing.severities:
            continue
        before = _criterion_means(base, case)
        for name, after in _criterion_means(head, case).items():
            if name in before or not pairing.paired[index]:
                judged[name].append((index, before.get(name, 0.0), after))

    slices = []
    for tag in _largest(tagged):
        cases = np.array(tagged[tag])
        slices.append(Slice("tag", tag, _measure(pairing, pairing.base.mean[cases], pairing.head.mean[cases], cases)))
    for name in _largest(judged):
        cases, before_means, after_means = map(np.array, zip(*judged[name], strict=True))
        slices.append(Slice("criterion", name, _measure(pairing, before_means, after_means, cases)))
    return sorted(slices, key=lambda found: (found.mean.change or 0, found.mean.head, found.by, found.name))


def _largest(members: dict[str, list[int]] | dict[str, list[tuple[int, float, float]]]) -> list[str]:
    return sorted(members, key=lambda name: (-len(members[name]), name))[:_MOST_SLICES]


def _criterion_means(results: Results, case: str) -> dict[str, float]:
    named = results.criteria.get(case, {}).items()
    return {name: fmean(known) for name, scores in named if (known := [s for s in scores if s is not None])}


def _highlights(pairing: Pairing, is_open: Mask, waived: Mask) -> list[Highlight]:
    """Each case goes in the first list that fits: the most severe first, then the largest and surest drop."""
    weight = np.zeros(len(pairing.cases.ids))
    if pack := pairing.inputs.pack:
        weight[pairing.in_pack] = [
            pack.policy.weights[pack.severities[c]] for c in pairing.cases.where(pairing.in_pack)
        ]
    drop = np.where(pairing.paired, pairing.base.mean - pairing.head.mean, 0)
    kinds = {
        "waived": waived,
        "regressed": pairing.regressed,
        "open": is_open,
        "errored": pairing.newly_errored,
        "missing": pairing.missing,
        "unscored": pairing.unscored,
        "new_failing": pairing.new & (pairing.head.failures > 0),
        "fixed": pairing.fixed,
        "flaky": pairing.flaky,
        "lower": pairing.worse,
        "still_failing": pairing.still_failing,
    }
    highlights, taken = [], np.zeros_like(waived)
    for kind, mask in kinds.items():
        found = np.flatnonzero(mask & ~taken)
        order = np.lexsort((-pairing.base.trials[found], -drop[found].round(6), -weight[found]))
        if worst := [_detail(pairing, index) for index in found[order[:_MOST_DETAILED]].tolist()]:
            highlights.append(Highlight(kind, len(found), worst))
        taken |= mask
    return highlights


def _detail(pairing: Pairing, index: int) -> CaseDetail:
    case = pairing.cases.ids[index]
    before, after = (
        round(float(side.mean[index]), 6) if side.scored[index] else None for side in (pairing.base, pairing.head)
    )
    letters = [side.results.outcomes.get(case, "") for side in (pairing.base, pairing.head)]
    return CaseDetail(case, letters[0], letters[1], before, after, pairing.severities.get(case))
