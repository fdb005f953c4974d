"""The cases that a report shows, by kind and worst first."""

from evalgate.gate.compare import CaseChange, Comparison, ids
from evalgate.gate.verdict import MOST_DETAILED, CaseDetail, CaseText, Highlight
from evalgate.model.run import Case


def ranked_changes(comparison: Comparison) -> dict[str, list[CaseChange]]:
    """Each case goes in the first list that fits: the most severe first, then the largest and surest drop."""
    worse = set(ids(comparison.of_kind("worse")))
    criteria_alone = [change for change in comparison.of_kind("criterion_worse") if change.id not in worse]
    candidates = {
        "waived": comparison.used_waivers(),
        "regressed": comparison.of_kind("regressed"),
        "base_fails": comparison.of_kind("base_fails"),
        "open": comparison.unwaived("unproven"),
        "errored": comparison.of_kind("newly_errored"),
        "missing": comparison.of_kind("missing"),
        "unscored": comparison.of_kind("unscored"),
        "new_failing": [change for change in comparison.of_kind("new") if change.after.failures],
        "edited": comparison.of_kind("edited"),
        "below_floor": comparison.of_kind("below_floor"),
        "fixed": comparison.of_kind("fixed"),
        "flaky": [change for change in comparison.of_kind("flaky") if not change.before.always_passes],
        "lower": comparison.of_kind("worse") + criteria_alone,
        "still_failing": comparison.of_kind("still_failing"),
    }
    pack = comparison.evidence.pack
    weights = {id: pack.policy.weights[severity] for id, severity in pack.severities.items()} if pack else {}

    def worst_first(change: CaseChange) -> tuple[float, float, int]:
        return -weights.get(change.id, 0), -round(change.drop or 0, 6), -change.before.scored

    ranked = {}
    listed: set[str] = set()
    for kind, changes in candidates.items():
        if fresh := [change for change in changes if change.id not in listed]:
            ranked[kind] = sorted(fresh, key=worst_first)
            listed.update(change.id for change in fresh)
    return ranked


def highlights(comparison: Comparison) -> list[Highlight]:
    return [
        Highlight(kind=kind, count=len(changes), worst=[_detail(comparison, one) for one in changes[:MOST_DETAILED]])
        for kind, changes in ranked_changes(comparison).items()
    ]


def _detail(comparison: Comparison, change: CaseChange) -> CaseDetail:
    base_reruns, head_reruns = comparison.reruns.get(change.id, ("", ""))
    return CaseDetail(
        id=change.id,
        base=change.base.trials,
        head=change.head.trials,
        base_score=_score(change.base),
        head_score=_score(change.head),
        base_reruns=base_reruns,
        head_reruns=head_reruns,
        severity=comparison.severities.get(change.id),
        worse_criteria=comparison.worse_criteria(change),
        text=comparison.evidence.texts.get(change.id) or CaseText(),
    )


def _score(case: Case) -> float | None:
    return round(case.mean, 6) if case.tally.scored else None
