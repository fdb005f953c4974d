"""One suite's head against its baseline: which cases changed, and how."""

from functools import cached_property
from statistics import fmean

from evalgate.gate.config import Suite
from evalgate.gate.evidence import SuiteInputs
from evalgate.gate.noise import Comparison, Harm
from evalgate.gate.results import Results, Ruler
from evalgate.gate.trials import Cases, Side
from evalgate.rubric.model import Rubric
from evalgate.stats.permutation import Mask

# Scores are rounded to six places, so a smaller difference is no difference.
TOLERANCE = 1.5e-6


class Pairing:
    """The masks are over `cases`. `run` is the head as scored; `head` is the same on the baseline's ruler."""

    def __init__(self, name: str, suite: Suite, inputs: SuiteInputs, waived: set[str], rate: float) -> None:
        self.name, self.suite, self.inputs, self.rate = name, suite, inputs, rate
        self.severities = inputs.pack.severities if inputs.pack else {}
        last_known = inputs.new_baseline or inputs.baseline
        self.stands_in = bool(inputs.absent) and last_known is not None
        run = ((last_known if self.stands_in else inputs.run) or Results()).at_threshold(suite.pass_threshold)
        self.compared = inputs.run is not None and inputs.baseline is not None
        base, head = same_ruler(inputs.baseline if self.compared else None, run, suite, inputs)

        ids = dict.fromkeys(run.outcomes) | base.outcomes | self.severities
        # Groups decide how much a failure counts, so they too come from the base commit.
        self.cases = cases = Cases(ids, base.groups)
        self.base, self.head = Side(base, cases), Side(head, cases)
        self.run = self.head if head is run else Side(run, cases)
        self.waived, self.in_pack = cases.mask(waived), cases.mask(self.severities)
        self._classify()

    def _classify(self) -> None:
        base, head, inputs = self.base, self.head, self.inputs
        self.paired: Mask = base.scored & head.scored
        self.worse: Mask = self.paired & ((head.mean < base.mean - TOLERANCE) | (head.pass_rate < base.pass_rate))
        broke = base.always_passes & (head.failures > 0)
        self.regressed: Mask = self.worse if self.suite.deterministic else broke
        self.fixed: Mask = base.always_fails & head.always_passes & ~self.regressed
        self.flaky: Mask = (base.flickers | head.flickers) & head.scored & ~self.regressed
        self.new: Mask = head.present & ~base.present & self.compared
        self.still_failing: Mask = head.always_fails & ~self.regressed & ~self.flaky & ~self.new
        self.errored: Mask = head.crashes > 0
        self.newly_errored: Mask = self.errored & (base.crashes == 0) & (not self.stands_in)
        self.unscored: Mask = head.any_unscored
        self.unproven: Mask = self.in_pack & ~self.run.always_passes

        # A case taken out of the baseline or the pack as well is a change to the gate, and is reported as one.
        self.missing: Mask = base.present & ~head.present
        if inputs.new_baseline is not None:
            self.missing &= self.cases.mask(inputs.new_baseline.outcomes) | self.in_pack
        if inputs.pack is not None:
            self.missing &= ~self.cases.mask(set(filter(inputs.pack.retired, self.cases.where(self.missing))))

    @property
    def needs_waiver(self) -> Mask:
        return self.worse | self.unproven | self.missing | self.unscored | self.newly_errored

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.cases, self.base, self.head, self.paired & ~self.waived)

    @cached_property
    def harm(self) -> Harm | None:
        """None where no case can be compared."""
        return self.comparison.harm() if (self.paired & ~self.waived).any() else None

    def unwaived(self, mask: Mask) -> list[str]:
        return self.cases.where(mask & ~self.waived)


def same_ruler(base: Results | None, head: Results, suite: Suite, inputs: SuiteInputs) -> tuple[Results, Results]:
    """Both sides scored by today's rubric or scorers, on the criteria that they share."""
    if base is None:
        return Results(), head
    ruler = ruler_of(suite, inputs.rubric)
    if ruler and base.criteria and head.criteria and (base.ruler != head.ruler or head.ruler is None):
        return base.rescored(ruler, suite.pass_threshold, head), head.rescored(ruler, suite.pass_threshold, base)
    return base.at_threshold(suite.pass_threshold), head.at_threshold(suite.pass_threshold)


def ruler_of(suite: Suite, rubric: Rubric | None) -> Ruler | None:
    if rubric is not None:
        return rubric.rescore
    if suite.predictions:
        return lambda values: fmean(known) if (known := [v for v in values.values() if v is not None]) else None
    return None
