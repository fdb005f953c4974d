"""What the reruns of a suite came to, case by case."""

from evalgate.gate.collapse import one_case_limit
from evalgate.gate.compare import CaseChange, ChangeKind, ids
from evalgate.gate.reruns.facts import Reruns
from evalgate.gate.reruns.inquiry import Inquiry
from evalgate.gate.reruns.suspects import Count
from evalgate.model.run import tally_of
from evalgate.stats.failures import Counts, fisher_p_value

# Below this, the fall from the baseline that both commits share is no luck. It is less among many flaky cases.
_REAL_FALL, _MANY_FLAKY = 0.005, 60
_HARDLY_EVER = 0.2


class Outcome:
    """Each list of cases is sorted."""

    def __init__(self, inquiry: Inquiry, reruns: Reruns, false_block_rate: float) -> None:
        self.inquiry, self.reruns, self._false_block_rate = inquiry, reruns, false_block_rate
        looked_broken = set(ids(inquiry.comparison.of_kind("regressed")))
        # Shown to have broken, or still in doubt.
        self.regressed = self._regressed(looked_broken)
        falls = self._base_falls()
        # They mostly passed in the baseline, and now mostly fail on both commits; and not by the baseline's luck.
        self.base_fails = sorted(falls)
        limit = _REAL_FALL * _MANY_FLAKY / max(_MANY_FLAKY, inquiry.comparison.flaky_in_baseline)
        self.base_has_fallen = sorted(id for id, p_value in falls.items() if p_value <= limit)
        in_doubt = {each.id for each in inquiry.suspects.in_doubt}
        self.cleared = sorted(looked_broken - {*self.regressed, *self.base_fails, *in_doubt})

    def revise_comparison(self) -> None:
        """Put each case under the kind that the reruns have shown it to be."""
        inquiry, comparison = self.inquiry, self.inquiry.comparison
        comparison.reclassify("regressed", self.regressed)
        comparison.reclassify("base_fails", self.base_fails)
        comparison.reclassify("flaky", {*ids(comparison.of_kind("flaky")), *self.cleared} - {*self.regressed})
        # Crashes that are beyond noise stay in the report, even if none came again.
        mendable: list[ChangeKind] = ["unscored"]
        if inquiry.noise.p_crashes > inquiry.noise.rate:
            mendable.append("newly_errored")
        for kind in mendable:
            comparison.reclassify(kind, ids(each for each in comparison.of_kind(kind) if not self._has_recovered(each)))
        comparison.was_settled = inquiry.has_base and inquiry.has_compared and inquiry.is_settled
        for id in {id for fresh in inquiry.rounds for id in fresh.head.cases}:
            comparison.reruns[id] = inquiry.fresh_trials(id)

    def collapsed(self) -> list[str]:
        """Where the base cannot be run: the cases that failed too many trials for their baseline to explain."""
        limit = one_case_limit(self.inquiry.comparison, self._false_block_rate)
        halved = [each for each in self.inquiry.suspects.in_doubt if each.baseline.rate - each.head.rate > 0.5]
        return sorted(each.id for each in halved if _p_of_fall(each.baseline, each.head) <= limit)

    def _regressed(self, looked_broken: set[str]) -> list[str]:
        inquiry = self.inquiry
        never_rerun = {id for id in looked_broken if not tally_of(inquiry.fresh_trials(id)[1]).scored}
        suspects = [each for each in inquiry.suspects.in_doubt if each.fresh_head.trials or each.id in looked_broken]
        # Once there is a block, those that are more likely innocent are not worth settling, or naming.
        doubtful = {each.id for each in suspects if each.all_odds >= 1 or not inquiry.is_confirmed}
        strict = looked_broken.intersection([*inquiry.strict.standing, *inquiry.strict.waiting])
        return sorted((never_rerun | doubtful | strict) - {*inquiry.strict.excused})

    def _has_recovered(self, change: CaseChange) -> bool:
        """An unscored case was no suspect, so it must also do as well as it did in the baseline."""
        fresh = tally_of(self.inquiry.fresh_trials(change.id)[1])
        has_results = fresh.scored > 0 and not fresh.crashes and not fresh.unscored
        return has_results and (change.drop is not None or fresh.pass_rate >= change.before.pass_rate)

    def _base_falls(self) -> dict[str, float]:
        """Each with the chance that the baseline was only lucky."""
        inquiry, falls = self.inquiry, {}
        for id in inquiry.strict.excused:
            if inquiry.comparison.suite.deterministic or tally_of(inquiry.fresh_trials(id)[0]).pass_rate < 0.5:
                falls[id] = 0.0
        regressed = set(self.regressed)
        for each in inquiry.suspects.all:
            if each.fell_on_both and each.id not in regressed:
                now = each.fresh_base.plus(each.head)
                p_value = _p_of_fall(each.baseline, now)
                if p_value <= _REAL_FALL or now.rate <= _HARDLY_EVER:
                    falls[each.id] = min(falls.get(each.id, 1), p_value)
        return falls


def _p_of_fall(before: Count, after: Count) -> float:
    return fisher_p_value(Counts(before.trials, before.failures, after.trials, after.failures))
