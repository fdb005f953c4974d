"""Every rule about suites, applied to one piece of evidence."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evalgate.gate.collapse import all_together, fell_deeply, has_collapsed
from evalgate.gate.compare import Comparison, waived_cases
from evalgate.gate.evidence import Evidence
from evalgate.gate.noise import Noise
from evalgate.gate.rules.evidence import evidence_reasons
from evalgate.gate.rules.history import history_reasons, stale_reasons
from evalgate.gate.rules.limits import limit_reasons
from evalgate.gate.rules.packs import assess_pack, blocking_cases, pack_reasons
from evalgate.gate.rules.regressions import regression_reasons
from evalgate.gate.verdict import Reason
from evalgate.pack.risk import Assessment

if TYPE_CHECKING:
    from evalgate.gate.reruns.outcome import Outcome

# After the default branch moved, the rest of a suite's false-block rate is for what pooling its records gets wrong.
_BESIDE_POOLING = 0.8


@dataclass
class JudgedSuite:
    """`noise` is None where no case can be compared, `risk` where there is no pack, and `reruns` without `run`."""

    comparison: Comparison
    noise: Noise | None
    reruns: "Outcome | None" = None
    risk: Assessment | None = None
    blocking_cases: set[str] = field(default_factory=set)
    reasons: list[Reason] = field(default_factory=list)


def compared(evidence: Evidence, name: str) -> tuple[Comparison, Noise | None]:
    """A suite's first run against its baseline, with its share of the false-block rate."""
    config = evidence.config
    # Counted from the config, so that a suite's share is the same in a hook, where some runs are absent, as in CI.
    sharing = evidence.suites_elsewhere or 0
    for other in config.suites.keys() & evidence.suites.keys():
        suite = config.suites[other]
        sharing += suite.shares_false_blocks or bool(evidence.suites[other].baseline and not suite.deterministic)
    rate = config.gate.false_block_rate / max(1, sharing)

    comparison = Comparison(
        name, config.suites[name], evidence.suites[name], waived_cases(config, name, evidence.as_of)
    )
    if comparison.base_moved_lately:
        rate *= _BESIDE_POOLING
    return comparison, Noise(comparison, rate) if comparison.tested else None


def judge_suites(evidence: Evidence) -> list[JudgedSuite]:
    policy = evidence.config.gate
    names = sorted(evidence.config.suites.keys() & evidence.suites.keys())
    judged = [JudgedSuite(*compared(evidence, name)) for name in names]
    all_collapsed = _all_collapsed([suite.noise for suite in judged if suite.noise], policy.false_block_rate)
    for suite in judged:
        comparison, noise = suite.comparison, suite.noise
        regressions = list(regression_reasons(noise, policy.false_block_rate, all_collapsed)) if noise else []
        if noise and (outcome := rerun_outcome(noise, policy.false_block_rate)):
            from evalgate.gate.rules.reruns import rerun_reasons

            suite.reruns, regressions = outcome, list(rerun_reasons(outcome, regressions))
            outcome.revise_comparison()
        suite.risk, suite.blocking_cases = assess_pack(comparison, policy), blocking_cases(comparison, policy)
        if suite.risk is not None:
            suite.reasons += pack_reasons(comparison, policy, suite.risk)
        suite.reasons += regressions
        suite.reasons += evidence_reasons(comparison, noise)
        suite.reasons += [*stale_reasons(comparison), *history_reasons(comparison)]
        suite.reasons += limit_reasons(comparison)
    return judged


def rerun_outcome(noise: Noise, false_block_rate: float) -> "Outcome | None":
    reruns = noise.comparison.evidence.reruns
    if reruns is None or not reruns.is_judged:
        return None
    # Imported late, as a hook has no reruns.
    from evalgate.gate.reruns.inquiry import Inquiry
    from evalgate.gate.reruns.outcome import Outcome

    return Outcome(Inquiry(noise, reruns), reruns, false_block_rate)


def _all_collapsed(suites: list[Noise], false_block_rate: float) -> bool:
    if len(suites) < 2:
        return False
    for measure in (0, -1):
        wholes = [suite.whole[measure] for suite in suites]
        if any(map(fell_deeply, wholes)) and has_collapsed(all_together(wholes), 0, false_block_rate):
            return True
    return False
