"""Judging an evidence file again, and saying how the result differs from the one that it records."""

from collections.abc import Sequence

from evalgate import __version__
from evalgate.config.settings import Config
from evalgate.files.source import Input
from evalgate.gate.compare import ABSENT
from evalgate.gate.decide import decide
from evalgate.gate.evidence import Evidence
from evalgate.gate.evidence_file import EVIDENCE_NAME, EvidenceFile, read_evidence
from evalgate.gate.fingerprint import part_digests
from evalgate.gate.judge import RULES, judge
from evalgate.gate.options import NO_HISTORY, Options
from evalgate.gate.verdict import Verdict
from evalgate.model.run import Run
from evalgate.text import quote, quote_some
from evalgate.validation import Model

_RUN_NAMES = {"run": "run", "baseline": "baseline", "new_baseline": "new baseline"}


class Reproduction(Model):
    """`differences` is empty exactly when the fingerprint is the recorded one."""

    verdict: Verdict
    differences: list[str]


def reproduce(file: Input) -> Reproduction:
    """Judge an evidence file again, and compare with the verdict that it records."""
    stored = read_evidence(file)
    verdict = judge(stored.evidence, f"evalgate reproduce {EVIDENCE_NAME}")
    return Reproduction(verdict=verdict, differences=_differences(stored, stored.evidence, verdict))


def reproduce_here(file: Input, config: Config, runs: Sequence[str], baselines: Sequence[str]) -> Reproduction:
    """Judge this checkout against the evidence file's base commit and date, and compare the two."""
    stored = read_evidence(file)
    base, as_of = stored.evidence.base, stored.evidence.as_of
    options = Options(config=config.file, runs=runs, baselines=baselines, base=base, as_of=as_of)
    if stored.evidence.config.suites.keys() < config.suites.keys() and stored.evidence.suites_elsewhere is not None:
        options.suites = list(stored.evidence.config.suites)
    for suite in stored.evidence.suites.values():
        if suite.history:
            options.history = suite.history.tip or NO_HISTORY
    verdict, evidence = decide(options, config)
    return Reproduction(verdict=verdict, differences=_differences(stored, evidence, verdict))


def _differences(stored: EvidenceFile, evidence: Evidence, verdict: Verdict) -> list[str]:
    if (verdict.fingerprint, verdict.verdict) == (stored.fingerprint, stored.verdict):
        return []
    lines = [
        f"Recorded: {stored.verdict}, {quote(stored.fingerprint)}. Now: {verdict.verdict}, `{verdict.fingerprint}`."
    ]
    if stored.rules != RULES:
        lines.append("The gate's rules have changed since it was recorded, and this verdict is by today's.")
    if stored.version != __version__:
        lines.append(f"It was recorded by evalgate {quote(stored.version)}, and this is `{__version__}`.")

    cases_by_part = {}
    for name in evidence.suites.keys() & stored.evidence.suites.keys():
        for field, label in _RUN_NAMES.items():
            recorded, now = getattr(stored.evidence.suites[name], field), getattr(evidence.suites[name], field)
            cases_by_part[f"the {label} of {name}"] = _differing_cases(recorded or Run(), now or Run())
    parts = part_digests(evidence, verdict.reasons)
    for part in sorted(parts.keys() | stored.parts.keys()):
        if parts.get(part) != stored.parts.get(part):
            which = f", in {quote_some(cases_by_part[part])}" if cases_by_part.get(part) else ""
            lines.append(f"What differs: {quote(part)}{which}.")
    return lines


def _differing_cases(recorded: Run, now: Run) -> list[str]:
    differing = []
    for id in sorted(recorded.cases | now.cases):
        old, new = recorded.cases.get(id, ABSENT), now.cases.get(id, ABSENT)
        if (old.trials, old.scores, old.criteria) != (new.trials, new.scores, new.criteria):
            differing.append(id)
    return differing
