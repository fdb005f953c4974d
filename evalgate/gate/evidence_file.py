"""The evidence file: one file from which a verdict can be recomputed offline. Reading it trusts nothing in it."""

from collections.abc import Iterator

from evalgate import __version__
from evalgate.files.documents import require_format, to_model
from evalgate.files.records import read_document
from evalgate.files.source import Input, Source
from evalgate.files.write import to_jsonl
from evalgate.gate.evidence import Evidence
from evalgate.gate.fingerprint import part_digests
from evalgate.gate.judge import RULES
from evalgate.gate.verdict import Verdict
from evalgate.importers.detect import detect
from evalgate.model.result import Level
from evalgate.rubric.model import Rubric
from evalgate.text import quote
from evalgate.validation import Model

FORMAT = "evalgate/evidence/v1"
EVIDENCE_NAME = "evalgate-evidence.json.gz"
_MOST_LEVELS = 100
_DOWNLOAD_AGAIN = "Download it again"


class EvidenceFile(Model):
    format: str
    version: str
    rules: int = 1
    verdict: Level
    fingerprint: str
    parts: dict[str, str]
    evidence: Evidence


def evidence_bytes(evidence: Evidence, verdict: Verdict) -> bytes:
    stored = EvidenceFile(
        format=FORMAT,
        version=__version__,
        rules=RULES,
        verdict=verdict.verdict,
        fingerprint=verdict.fingerprint,
        parts=part_digests(evidence, verdict.reasons),
        evidence=evidence,
    )
    return to_jsonl([stored])


def read_evidence(file: Input) -> EvidenceFile:
    source = Source.of(file)
    kind, format = detect(source)
    if kind != "evidence":
        raise source.error("is not an evidence file", "Give the file that the Action or `gate --evidence` wrote")
    require_format(source, format, FORMAT)
    stored = to_model(source, read_document(source.unmapped()), EvidenceFile, remedy=_DOWNLOAD_AGAIN)
    if flaw := next(_flaws(stored.evidence), None):
        raise source.error(f"is damaged ({flaw})", _DOWNLOAD_AGAIN)
    return stored


def _flaws(evidence: Evidence) -> Iterator[str]:
    config = evidence.config
    if not (config.suites or config.rubrics or config.qa):
        yield "it has nothing to judge"
    for name in config.suites:
        if not _is_accounted_for(name, evidence):
            yield f"it has no results for {quote(name)}"
    if not evidence.suites_as_before.keys() <= (evidence.base_config or config).suites.keys():
        yield "it has results for a suite that the base commit lacks"
    for suite in (*evidence.suites.values(), *evidence.suites_as_before.values()):
        if suite.pack is not None and not suite.pack.severities:
            yield "a pack has no cases"
        if not all(_is_sound(rubric) for rubric in (suite.rubric, suite.base_rubric) if rubric is not None):
            yield "a rubric's groups or weights make no sense"


def _is_accounted_for(name: str, evidence: Evidence) -> bool:
    """Whether a suite has its run, or a reason to have none."""
    suite = evidence.suites.get(name)
    if suite is None:
        return False
    is_pack_alone = suite.pack is not None and not evidence.config.suites[name].has_results
    return bool(suite.run or suite.absent or suite.broken_rubric or is_pack_alone)


def _is_sound(rubric: Rubric) -> bool:
    """Whether every criterion reaches the top through groups that have something to earn."""
    earning_groups = {None, *(criterion.parent_key for criterion in rubric.criteria if criterion.weight > 0)}
    for criterion in rubric.criteria:
        if not abs(criterion.weight) < 1e100 or criterion.parent_key not in earning_groups:
            return False
    reached: set[str | None] = {None}
    for _ in range(_MOST_LEVELS):
        below = {key for key, criterion in rubric.by_key.items() if criterion.parent_key in reached}
        if below <= reached:
            break
        reached |= below
    return len(reached) == len(rubric.criteria) + 1
