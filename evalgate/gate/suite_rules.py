"""Every rule about suites, applied to one piece of evidence."""

from typing import NamedTuple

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

# After the default branch moved, the rest of a suite's false-block rate is for what pooling its records gets wrong.
_BESIDE_POOLING = 0.8


class JudgedSuite(NamedTuple):
    """`noise` is None where no case can be compared, and `risk` where there is no pack."""

    comparison: Comparison
    noise: Noise | None
    risk: Assessment | None
    blocking_cases: set[str]
    reasons: list[Reason]


def judge_suites(evidence: Evidence) -> list[JudgedSuite]:
    config = evidence.config
    names = sorted(config.suites.keys() & evidence.suites.keys())
    # Counted from the config, so that a suite's share is the same in a hook, where some runs are absent, as in CI.
    with_baseline = [name for name in names if config.suites[name].has_baseline or evidence.suites[name].baseline]
    tested = [name for name in with_baseline if not config.suites[name].deterministic]
    share = config.gate.false_block_rate / max(1, len(tested) + (evidence.suites_elsewhere or 0))

    judged = []
    for name in names:
        waived = waived_cases(config, name, evidence.as_of)
        comparison = Comparison(name, config.suites[name], evidence.suites[name], waived)
        rate = share * _BESIDE_POOLING if comparison.base_moved_lately else share
        noise = Noise(comparison, rate) if comparison.tested else None
        risk = assess_pack(comparison, config.gate)
        judged.append(JudgedSuite(comparison, noise, risk, blocking_cases(comparison, config.gate), []))

    all_collapsed = _all_collapsed([suite.noise for suite in judged if suite.noise], config.gate.false_block_rate)
    for comparison, noise, risk, _, reasons in judged:
        if risk is not None:
            reasons += pack_reasons(comparison, config.gate, risk)
        if noise is not None:
            reasons += regression_reasons(noise, config.gate.false_block_rate, all_collapsed)
        reasons += evidence_reasons(comparison, noise)
        reasons += [*stale_reasons(comparison), *history_reasons(comparison)]
        reasons += limit_reasons(comparison)
    return judged


def _all_collapsed(suites: list[Noise], false_block_rate: float) -> bool:
    if len(suites) < 2:
        return False
    for measure in (0, -1):
        wholes = [suite.whole[measure] for suite in suites]
        if any(map(fell_deeply, wholes)) and has_collapsed(all_together(wholes), 0, false_block_rate):
            return True
    return False
