"""Items that repeat each other, or that occur in a corpus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, get_args

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.model.result import Level, OwnText, Result
from evalgate.qa.pairs import Measure, Pair, PairSearch, Risk
from evalgate.qa.texts import Text, read_items, read_references
from evalgate.redact import Redactor
from evalgate.validation import Model

NEAR_DUPLICATE_THRESHOLD = 0.72

_RISKS = get_args(Risk)
_CHUNK_CHARS = 1 << 21
# What a text takes in memory beyond its characters.
_OVERHEAD_CHARS = 50
_EVIDENCE_CHARS = 120

# A text in a cluster: its file, which is None for an item, and its id.
_Member = tuple[str | None, str]


class Overlap(Model):
    """An item, and another item or a text of the reference `file`."""

    left_id: str
    right_id: str
    source: Literal["internal", "reference"]
    risk: Risk
    # For `contained`, the share of the item's words that are in shared runs.
    similarity: float
    measure: Measure
    evidence: tuple[str, str]
    file: str | None = None


class Leakage(Result):
    kind: Literal["leakage"] = "leakage"
    item_count: int
    reference_count: int
    finding_count: int
    affected_item_count: int
    # False if there were too many pairs among the items to list each.
    complete: bool
    findings: list[Overlap]
    clusters: list[list[str]]
    limitations: list[OwnText]

    @property
    def level(self) -> Level:
        return "warn" if self.findings else "pass"


def leakage_check(
    items: Input,
    references: Sequence[Input] = (),
    *,
    near_duplicate_threshold: float = NEAR_DUPLICATE_THRESHOLD,
    reference_only: bool = False,
    advance: Callable[[int], None] | None = None,
    redactor: Redactor | None = None,
) -> Leakage:
    """Compare the items with each other and with the references, which are files or folders.

    The items are held in memory, and the references streamed past them. `advance` is told how many more were read.
    """
    if not 0 < near_duplicate_threshold <= 1:
        raise EvalgateError(f"the near-duplicate threshold is {near_duplicate_threshold}", "Give one above 0, up to 1")
    source = Source.of(items)
    texts = read_items(source)
    search = PairSearch(source, texts, near_duplicate_threshold)
    pairs = [] if reference_only else list(search.among_items())
    reference_count = 0
    for chunk, row_count in _chunks(read_references(references)):
        pairs += search.in_corpus(chunk)
        reference_count += row_count
        if advance:
            advance(row_count)

    # Redacted whole and only then cut, because half a secret matches no pattern.
    redact = cache((redactor or Redactor()).text)
    overlaps = [_overlap(pair, redact) for pair in _without_redundant_files(pairs)]
    findings = _one_per_reference_row(sorted(overlaps, key=_worst_first))
    affected = {finding.left_id for finding in findings}
    affected.update(finding.right_id for finding in findings if finding.source == "internal")
    return Leakage(
        item_count=len(texts),
        reference_count=reference_count,
        finding_count=len(findings),
        affected_item_count=len(affected),
        complete=search.complete,
        findings=findings,
        clusters=_clusters(findings, {text.id for text in texts}),
        limitations=["Only shared wording is found: a paraphrase or a translation is not.", *search.notes],
    )


def _chunks(rows: Iterable[list[Text]]) -> Iterator[tuple[list[Text], int]]:
    """As many texts as are searched at once, with the number of rows that they come from."""
    chunk: list[Text] = []
    chars = row_count = 0
    for texts in rows:
        chunk += texts
        row_count += 1
        for text in texts:
            chars += len(text.text) + _OVERHEAD_CHARS
        if chars > _CHUNK_CHARS:
            yield chunk, row_count
            chunk, chars, row_count = [], 0, 0
    if chunk:
        yield chunk, row_count


def _without_redundant_files(pairs: list[Pair]) -> list[Pair]:
    """Drop an item's match with a whole file where it also matches one of that file's lines."""
    on_a_line = {(item.id, other.file) for item, other, _ in pairs if not other.is_whole_file}
    return [pair for pair in pairs if not pair.other.is_whole_file or (pair.item.id, pair.other.file) not in on_a_line]


def _overlap(pair: Pair, redact: Callable[[str], str]) -> Overlap:
    item, other, match = pair
    left, right = redact(item.text), redact(other.text)
    # A shared run is bare words, in which no secret would be recognised.
    shared_run = match.shared_run if (left, right) == (item.text, other.text) else None
    return Overlap(
        left_id=item.id,
        right_id=other.id,
        source="reference" if other.file else "internal",
        risk=match.risk,
        similarity=match.similarity,
        measure=match.measure,
        evidence=(_snippet(left), shared_run or _snippet(right)),
        file=other.file,
    )


def _snippet(text: str) -> str:
    opening = text.lstrip()[: 10 * _EVIDENCE_CHARS]
    snippet = " ".join(opening.split())
    return snippet if len(snippet) <= _EVIDENCE_CHARS else snippet[: _EVIDENCE_CHARS - 3] + "..."


def _worst_first(finding: Overlap) -> tuple[int, float, str, str, str, tuple[str, str]]:
    seriousness = _RISKS.index(finding.risk), -finding.similarity
    return *seriousness, finding.left_id, finding.right_id, finding.file or "", finding.evidence


def _one_per_reference_row(findings: list[Overlap]) -> list[Overlap]:
    """Keep the first of an item's matches with several texts of one row."""
    seen = set()
    kept = []
    for finding in findings:
        key = finding.left_id, finding.right_id, finding.file
        if finding.source == "internal" or key not in seen:
            seen.add(key)
            kept.append(finding)
    return kept


def _clusters(findings: list[Overlap], item_ids: set[str]) -> list[list[str]]:
    """The ids that findings join, directly or through others."""
    cluster_of: dict[_Member, list[_Member]] = {}
    for finding in findings:
        left, right = (None, finding.left_id), (finding.file, finding.right_id)
        smaller, larger = sorted((cluster_of.setdefault(left, [left]), cluster_of.setdefault(right, [right])), key=len)
        if smaller is not larger:
            larger += smaller
            cluster_of.update(dict.fromkeys(smaller, larger))

    clusters = []
    for member, cluster in cluster_of.items():
        if member == cluster[0]:
            # A reference text that has an item's id is still another text, and is named with its file.
            clusters.append(sorted(f"{file}:{id}" if file and id in item_ids else id for file, id in cluster))
    return sorted(clusters)
