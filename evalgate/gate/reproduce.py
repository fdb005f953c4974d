"""The evidence file: one file from which a verdict can be recomputed offline. Reading it trusts nothing in it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from evalgate import __version__
from evalgate.files.records import read_document
from evalgate.files.rows import to_model
from evalgate.files.source import Input, Source
from evalgate.files.write import canonical
from evalgate.gate.evidence import Evidence
from evalgate.gate.fingerprint import part_digests
from evalgate.gate.judge import judge
from evalgate.gate.project import decide
from evalgate.gate.request import Request
from evalgate.gate.results import Results
from evalgate.gate.verdict import Level, Verdict
from evalgate.rubric.model import Rubric
from evalgate.text import quote, quote_some

FORMAT = "evalgate/evidence/v1"
_MOST_LEVELS = 100
EVIDENCE_NAME = "evalgate-evidence.json.gz"


class EvidenceFile(msgspec.Struct, kw_only=True):
    format: str
    version: str
    verdict: Level
    fingerprint: str
    parts: dict[str, str]
    evidence: Evidence


class Reproduction(NamedTuple):
    """`differences` is empty exactly when the fingerprint is the recorded one."""

    verdict: Verdict
    differences: list[str]


def evidence_bytes(evidence: Evidence, verdict: Verdict) -> bytes:
    stored = EvidenceFile(
        format=FORMAT,
        version=__version__,
        verdict=verdict.verdict,
        fingerprint=verdict.fingerprint,
        parts=part_digests(evidence, verdict),
        evidence=evidence,
    )
    return canonical(stored) + b"\n"


def is_evidence(source: Source) -> bool:
    return b'"evalgate/evidence/' in source.head()[:200]


def read_evidence(given: Input) -> EvidenceFile:
    source = Source.of(given).unmapped()
    document = read_document(source)
    if (found := document.get("format")) != FORMAT:
        if str(found).startswith("evalgate/evidence/"):
            raise source.error(f"is in the newer format {quote(found)}", "Upgrade evalgate")
        raise source.error("is not an evidence file", "Give the file that the Action or `gate --evidence` wrote")
    stored = to_model(source, document, EvidenceFile)
    if flaw := next(_flaws(stored.evidence), None):
        raise source.error(f"is damaged ({flaw})", "Download it again")
    return stored


def _flaws(evidence: Evidence) -> Iterator[str]:
    config = evidence.config
    if not (config.suites or config.rubrics or config.qa):
        yield "it has nothing to judge"
    for name, suite in config.suites.items():
        inputs = evidence.suites.get(name)
        if inputs is None or not (
            inputs.run or inputs.absent or inputs.broken_rubric or (inputs.pack and not suite.result_paths)
        ):
            yield f"it has no results for {quote(name)}"
    for inputs in evidence.suites.values():
        for results in (inputs.run, inputs.baseline, inputs.new_baseline):
            if results is not None and (case := results.inconsistent_case()) is not None:
                yield f"the trials and scores of {quote(case)} do not fit"
        if inputs.pack is not None and not inputs.pack.severities:
            yield "a pack has no cases"
        if not all(_is_sound(rubric) for rubric in (inputs.rubric, inputs.base_rubric) if rubric is not None):
            yield "a rubric's groups or weights make no sense"


def _is_sound(rubric: Rubric) -> bool:
    """Every criterion reaches the top through groups that have something to earn."""
    earning = {criterion.parent_key for criterion in rubric.criteria if criterion.weight > 0}
    settled: set[str | None] = {None}
    for _ in range(_MOST_LEVELS):
        below = {key for key, c in rubric.by_key.items() if c.parent_key in settled and key not in settled}
        if not below:
            break
        settled |= below
    return len(settled) == len(rubric.criteria) + 1 and all(
        abs(c.weight) < 1e100 and (c.parent is None or c.parent_key in earning) for c in rubric.criteria
    )


def reproduce(given: Input) -> Reproduction:
    """Judge an evidence file again, and compare with the verdict that it records."""
    stored = read_evidence(given)
    verdict = judge(stored.evidence, f"evalgate reproduce {EVIDENCE_NAME}")
    return Reproduction(verdict, _differences(stored, stored.evidence, verdict))


def reproduce_here(given: Input, config: str | None, runs: Sequence[str], baselines: Sequence[str]) -> Reproduction:
    """Judge this checkout against the evidence file's base commit and date, and compare the two."""
    stored = read_evidence(given)
    base, as_of = stored.evidence.base, stored.evidence.as_of
    verdict, evidence, _ = decide(Request(config=config, runs=runs, baselines=baselines, base=base, as_of=as_of))
    return Reproduction(verdict, _differences(stored, evidence, verdict))


def _differences(stored: EvidenceFile, evidence: Evidence, verdict: Verdict) -> list[str]:
    if (verdict.fingerprint, verdict.verdict) == (stored.fingerprint, stored.verdict):
        return []
    found = [
        f"Recorded: {stored.verdict}, {quote(stored.fingerprint)}. Now: {verdict.verdict}, `{verdict.fingerprint}`."
    ]
    if stored.version != __version__:
        found.append(f"It was recorded by evalgate {quote(stored.version)}, and this is `{__version__}`.")
    cases = {
        f"the {label} of {name}": _differing(getattr(stored.evidence.suites[name], part), getattr(inputs, part))
        for name, inputs in evidence.suites.items()
        for part, label in (("run", "run"), ("baseline", "baseline"), ("new_baseline", "new baseline"))
        if name in stored.evidence.suites
    }
    parts = part_digests(evidence, verdict)
    for name in sorted(parts.keys() | stored.parts.keys()):
        if parts.get(name) != stored.parts.get(name):
            which = f", in {quote_some(cases[name])}" if cases.get(name) else ""
            found.append(f"What differs: {quote(name)}{which}.")
    return found


def _differing(recorded: Results | None, now: Results | None) -> list[str]:
    one, other = recorded or Results(), now or Results()

    def seen(results: Results, case: str) -> object:
        return results.outcomes.get(case), results.scores.get(case), results.criteria.get(case)

    return sorted(case for case in one.outcomes.keys() | other.outcomes.keys() if seen(one, case) != seen(other, case))
