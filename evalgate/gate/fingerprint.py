"""A hash of the parsed inputs, the policy and the outcome: of nothing that differs between CI and a laptop."""

from typing import Any

import msgspec

from evalgate.files.write import digest
from evalgate.gate.config import PATH_KEYS, Config, Suite
from evalgate.gate.evidence import Evidence
from evalgate.gate.results import Results
from evalgate.gate.verdict import Verdict


def fingerprint(evidence: Evidence, verdict: Verdict) -> str:
    return digest(part_digests(evidence, verdict), 16)


def part_digests(evidence: Evidence, verdict: Verdict) -> dict[str, str]:
    """A digest for each named part, so that two fingerprints that differ can be told apart."""
    parts: dict[str, Any] = {
        "the policy": _policy(evidence.config),
        "the lint findings": sorted((f.rule_id, f.severity, f.criterion_id or "") for f in evidence.lint),
        "the QA checks": {name: (r.passed, r.observed and round(r.observed, 6)) for name, r in evidence.qa.items()},
        "the outcome": (verdict.verdict, sorted((r.level, r.code, r.suite or "", r.cases) for r in verdict.reasons)),
    }
    for name, suite in evidence.config.suites.items():
        inputs = evidence.suites[name]
        parts[f"the run of {name}"] = _deciding(inputs.run, suite)
        parts[f"the baseline of {name}"] = _deciding(inputs.baseline, suite)
        parts[f"the new baseline of {name}"] = _deciding(inputs.new_baseline, suite)
        parts[f"the pack of {name}"] = inputs.pack
    return {name: digest(part, 16) for name, part in parts.items() if part is not None}


def _policy(config: Config) -> Any:
    def settings(table: msgspec.Struct) -> dict[str, Any]:
        return {key: value for key, value in msgspec.to_builtins(table).items() if key not in (*PATH_KEYS, "map")}

    return (
        config.gate,
        {name: settings(suite) for name, suite in config.suites.items()},
        {name: settings(check) for name, check in config.qa.items()},
        sorted((waiver.case, waiver.suite or "", waiver.until) for waiver in config.waivers),
    )


def _deciding(results: Results | None, suite: Suite) -> Any:
    """Timings differ on every rerun, so they count only where a budget looks at them."""
    if results is None:
        return None
    timed = suite.max_latency is not None or suite.max_latency_increase is not None
    priced = suite.max_cost is not None or suite.max_cost_increase is not None
    return (
        results.outcomes,
        results.scores,
        results.criteria,
        results.groups,
        timed and results.latency,
        priced and results.cost,
    )
