"""A hash of the parsed inputs, the policy and the outcome: of nothing that differs between CI and a laptop."""

from collections.abc import Sequence
from typing import Any

from evalgate.config.settings import PATH_KEYS, Config, Suite, Table
from evalgate.files.write import digest
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.verdict import Reason
from evalgate.model.columns import column
from evalgate.model.result import worst_level
from evalgate.model.run import Run


def fingerprint(evidence: Evidence, reasons: Sequence[Reason]) -> str:
    return digest(part_digests(evidence, reasons), 16)


def part_digests(evidence: Evidence, reasons: Sequence[Reason]) -> dict[str, str]:
    """A digest for each named part, so that two fingerprints that differ can be told apart."""
    findings = [(finding.rule_id, finding.severity, finding.criterion_id or "") for finding in evidence.lint]
    checks = {name: (check.passed, check.observed and round(check.observed, 6)) for name, check in evidence.qa.items()}
    outcomes = [(reason.level, reason.code, reason.suite or "", reason.cases) for reason in reasons]
    parts: dict[str, Any] = {
        "the policy": _policy(evidence.config),
        "the lint findings": sorted(findings),
        "the QA checks": checks,
        "the outcome": (worst_level(reason.level for reason in reasons), sorted(outcomes)),
    }
    if evidence.accepted:
        parts["the acceptances"] = sorted((entry.suite or "", entry.max_drop or -1) for entry in evidence.accepted)
    for name, suite in evidence.config.suites.items():
        parts |= _suite_parts(name, evidence.suites[name], suite)
    return {name: digest(part, 16) for name, part in parts.items() if part is not None}


def _suite_parts(name: str, gathered: SuiteEvidence, suite: Suite) -> dict[str, Any]:
    parts = {
        f"the run of {name}": _deciding(gathered.run, suite),
        f"the baseline of {name}": _deciding(gathered.baseline, suite),
        f"the new baseline of {name}": _deciding(gathered.new_baseline, suite),
    }
    if gathered.reruns:
        runs = [run for fresh in gathered.reruns.rounds for run in (fresh.head, fresh.base)]
        parts[f"the reruns of {name}"] = [_deciding(run, suite) for run in runs]
    parts[f"the gold labels of {name}"] = gathered.gold
    parts[f"the pack of {name}"] = gathered.pack
    return parts


def _policy(config: Config) -> Any:
    return (
        config.gate,
        {name: _without_paths(suite) for name, suite in config.suites.items()},
        {name: _without_paths(check) for name, check in config.qa.items()},
        sorted((waiver.case, waiver.suite or "", waiver.until) for waiver in config.waivers),
    )


def _without_paths(table: Table) -> dict[str, Any]:
    return {key: value for key, value in table.written_fields().items() if key not in (*PATH_KEYS, "map")}


def _deciding(run: Run | None, suite: Suite) -> Any:
    """Timings differ on every rerun, so they count only where a budget looks at them."""
    if run is None:
        return None
    timed = suite.max_latency is not None or suite.max_latency_increase is not None
    priced = suite.max_cost is not None or suite.max_cost_increase is not None
    results = [column(run, name) for name in ("outcomes", "scores", "criteria", "groups")]
    return (*results, timed and column(run, "latency"), priced and column(run, "cost"))
