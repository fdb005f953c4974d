"""Outputs for people to review. A choice depends on the seed and the items, never on the order of rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b
from math import fsum
from typing import Any, ClassVar

import msgspec
import numpy as np

from evalgate.errors import EvalgateError, suggest
from evalgate.files.names import field_name
from evalgate.files.source import FieldMap, Input, Record, Source
from evalgate.files.struct_rows import Finite, Id, read_numbered
from evalgate.files.values import to_error, to_text
from evalgate.qa.labels import CRITERION_NAMES, ITEM_NAMES, PASS_WORDS, aliases, read_label
from evalgate.qa.shingles import normalise, sort_and_mark, word_tokens
from evalgate.qa.texts import flatten
from evalgate.text import count, quote


class _Output(msgspec.Struct, gc=False):
    ALIASES: ClassVar[dict[str, str]] = aliases(
        item_id=ITEM_NAMES,
        failure_score="error_score",
        output="response prediction answer completion text prompt input",
    )

    item_id: Id
    criterion_id: Id | None = None
    output: Any = None
    score: Any = None
    passed: bool | None = None
    error: Any = None
    failure_score: Finite | None = None
    judge_disagreement: Finite | None = None
    uncertainty: Finite | None = None
    confidence: Finite | None = None
    regression_delta: Finite | None = None


class Choice(msgspec.Struct):
    item_id: str
    rationale: str


class Sample(msgspec.Struct):
    strategy: str
    seed: int
    summary: str
    item_count: int
    selected: list[Choice]
    warnings: list[str]
    limitations: list[str]

    def rows(self) -> list[Record]:
        return [{"strategy": self.strategy, "seed": self.seed, **msgspec.structs.asdict(one)} for one in self.selected]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else None


def _score(row: _Output) -> float | None:
    score = 0.0 if to_error(row.error) else read_label(row.passed if row.score is None else row.score)
    return score if isinstance(score, float) else PASS_WORDS.get(score or "")


def _failure(rows: list[_Output]) -> float | None:
    return None if (score := _mean(map(_score, rows))) is None else 1 - score


def _disagreement(rows: list[_Output]) -> float | None:
    """The range of an item's scores from several judges or trials, on the criterion where it is widest."""
    scores = defaultdict(list)
    for row in rows:
        if (score := _score(row)) is not None:
            scores[row.criterion_id].append(score)
    return max((max(own) - min(own) for own in scores.values() if len(own) > 1), default=None)


def _uncertainty(rows: list[_Output]) -> float | None:
    return None if (confidence := _mean(row.confidence for row in rows)) is None else 1 - confidence


# For each strategy that ranks: its field, how to do without it, and what that takes.
_RANKINGS: dict[str, tuple[str, Callable[[list[_Output]], float | None], str]] = {
    "failure-heavy": ("failure_score", _failure, "a `score` or `passed`"),
    "judge-disagreement-heavy": ("judge_disagreement", _disagreement, "several scores for an item"),
    "uncertainty": ("uncertainty", _uncertainty, "a `confidence`"),
    "regression": ("regression_delta", lambda _: None, "a run with its `--baseline`"),
}
STRATEGIES = ("random", "stratified", "diversity", *_RANKINGS)


def sample(
    given: Input, *, strategy: str = "random", n: int = 5, seed: int = 13, strata_field: str = "criterion_id"
) -> Sample:
    """Rows that share an id are one item."""
    if strategy not in STRATEGIES:
        raise EvalgateError(f"there is no strategy {quote(strategy)}", suggest(strategy, STRATEGIES))
    source = Source.of(given)
    items: dict[str, list[_Output]] = defaultdict(list)
    for _, row in read_numbered(source, _Output):
        row.output = row.output if strategy == "diversity" else None
        items[row.item_id].append(row)
    if not items:
        raise source.error("has no rows", "Give a file with a row for each output")
    if strategy in _RANKINGS:
        field = _RANKINGS[strategy][0]
        return _highest(strategy, field, _ranking_values(source, strategy, items), n, seed)
    order = _shuffled(items, seed)
    if strategy == "random":
        summary, picks = "a seeded random sample", [(item, "random") for item in order[:n]]
    elif strategy == "stratified":
        summary = f"balanced across {quote(strata_field)}"
        picks = _in_turn(_strata(source, strata_field, order), n, seed, strata_field)
    else:
        texts = [" ".join(sorted({normalise(flatten(row.output)) for row in items[item]})) for item in order]
        if not any(texts):
            raise source.error("no row has an `output`", "Name the field that holds the text with `--map output=FIELD`")
        summary = "each as far as can be from those before, by shared words"
        picks = [(order[index], f"distance={distance:.3f}") for index, distance in _farthest_first(texts, n)]
    return _sample(strategy, seed, summary, n, len(items), picks)


def _ranking_values(source: Source, strategy: str, items: dict[str, list[_Output]]) -> dict[str, float | None]:
    field, derive, needs = _RANKINGS[strategy]
    values = {item: _mean(getattr(row, field) for row in rows) for item, rows in items.items()}
    values = {item: derive(items[item]) if value is None else value for item, value in values.items()}
    if set(values.values()) == {None}:
        remedy = f"Add it, name its field with `--map {field}=FIELD`, or give {needs}"
        raise source.error(f"no row has a `{field}`", remedy)
    return values


def sample_regressions(
    baseline: Mapping[str, float | None], run: Mapping[str, float | None], *, n: int = 5, seed: int = 13
) -> Sample:
    """The cases whose mean score fell the most."""
    drops = {
        case: None if score is None or (old := baseline.get(case)) is None else old - score
        for case, score in run.items()
    }
    if not set(drops.values()) - {None}:
        raise EvalgateError(
            "the run and the baseline have no scored case in common", "Check that they use the same ids"
        )
    result = _highest("regression", "regression_delta", drops, n, seed)
    if (fell := sum((drop or 0) > 1e-9 for drop in drops.values())) < len(result.selected):
        result.warnings.append(f"{count(fell, 'case')} scored lower than in the baseline; the other picks did not.")
    return result


def _shuffled(names: Iterable[Any], seed: int) -> list[Any]:
    return sorted(names, key=lambda name: blake2b(f"{seed}:{name!a}".encode(), digest_size=12).digest())


def _strata(source: Source, field: str, order: list[str]) -> dict[str | None, list[str]]:
    """The items under each value of a field or dotted path. A list, such as tags, puts an item under each member."""
    names = aliases(item_id=ITEM_NAMES, stratum=f"{field_name(field)} {CRITERION_NAMES * (field == 'criterion_id')}")
    model: Any = msgspec.defstruct("Row", [("item_id", Id), ("stratum", Any, None)], namespace={"ALIASES": names})
    mapped = source.unmapped()
    mapped.fields = FieldMap(source.fields.paths | {"stratum": source.fields.paths.get(field, field)})
    strata = defaultdict(set)
    for _, row in read_numbered(mapped, model):
        for label in map(read_label, row.stratum if isinstance(row.stratum, list) else [row.stratum]):
            strata[row.item_id].add(None if label is None else to_text(label))
    members: dict[str | None, list[str]] = defaultdict(list)
    for item in order:
        for stratum in strata[item] or {None}:
            members[stratum].append(item)
    if list(members) == [None]:
        raise source.error(f"no row has {quote(field)}", "Name the field to balance with `--strata-field`")
    return members


def _in_turn(members: dict[str | None, list[str]], n: int, seed: int, field: str) -> list[tuple[str, str]]:
    picks: dict[str, str] = {}

    def unpicked(stratum: str | None) -> Iterable[tuple[str, str]]:
        return (
            (item, f"no {field}" if stratum is None else f"{field}={stratum}")
            for item in members[stratum]
            if item not in picks
        )

    queues = [iter(unpicked(stratum)) for stratum in _shuffled(members, seed)]
    while queues and len(picks) < n:
        queues = [queue for queue in queues if (pick := next(queue, None)) and picks.setdefault(*pick)]
    return list(picks.items())[:n]


def _farthest_first(texts: list[str], n: int) -> Iterable[tuple[int, float]]:
    """Gonzalez's greedy choice, by the Jaccard distance of word sets. The first text starts it."""
    hashes, starts, counts = word_tokens(texts)
    # Sorted by word, with the text's number in the low half, so that each word's texts are one stretch.
    entries = hashes[: counts.sum()].astype(np.uint64) << 32 | np.repeat(np.arange(len(texts), dtype=np.uint32), counts)
    entries = entries[sort_and_mark(entries[None])[0]]
    holders = entries.astype(np.uint32)
    sizes, nearest = np.bincount(holders), np.ones(len(texts))
    for _ in range(min(n, len(texts))):
        pick = int(nearest.argmax())
        yield pick, float(nearest[pick])
        own = np.unique(hashes[starts[pick] : starts[pick] + counts[pick]]).astype(np.uint64) << 32
        stretches = zip(entries.searchsorted(own), entries.searchsorted(own | 0xFFFFFFFF, "right"), strict=True)
        shared = np.bincount(np.concatenate([holders[start:end] for start, end in stretches]), minlength=len(texts))
        nearest = np.minimum(nearest, 1 - shared / (sizes + sizes[pick] - shared))
        nearest[pick] = -1


def _highest(strategy: str, field: str, values: Mapping[str, float | None], n: int, seed: int) -> Sample:
    known = {item: round(value, 9) + 0.0 for item, value in values.items() if value is not None}
    ranked = sorted(_shuffled(known, seed), key=known.__getitem__, reverse=True)
    picks = [(item, f"{field}={known[item]:.3f}") for item in ranked[:n]]
    result = _sample(strategy, seed, f"highest {field.replace('_', ' ')} first", n, len(values), picks)
    if unknown := len(values) - len(known):
        result.warnings.append(f"Left out {count(unknown, 'item')} with no `{field}`.")
    return result


def _sample(strategy: str, seed: int, summary: str, n: int, total: int, picks: list[tuple[str, str]]) -> Sample:
    if n < 1:
        raise EvalgateError(f"a sample cannot have {n} items", "Ask for at least one")
    warnings = [f"Asked for {n:,}, but found only {count(len(picks), 'item')}."] if len(picks) < n else []
    limitations = [] if strategy == "random" else ["Only a random sample can estimate a rate for all the items."]
    return Sample(strategy, seed, summary, total, [Choice(*pick) for pick in picks], warnings, limitations)
