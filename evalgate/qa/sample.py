"""Outputs for people to review. A choice depends on the seed and the items, never on the order of rows."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from hashlib import blake2b
from typing import Literal, NamedTuple, TypeVar, get_args

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input, Source
from evalgate.model.result import OwnText, Result
from evalgate.qa.sample_items import RANKINGS, Ranking, read_figures, read_ids, read_outputs, read_strata
from evalgate.qa.similar.diverse import farthest_first
from evalgate.qa.similar.shingles import normalise
from evalgate.qa.texts import flatten
from evalgate.text import count, quote
from evalgate.validation import Model

Strategy = Literal[
    "random", "stratified", "diversity", "failure-heavy", "judge-disagreement-heavy", "uncertainty", "regression"
]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)

_Name = TypeVar("_Name")
# Smaller differences between figures come from floating point, and are ties.
_PLACES = 9


class Choice(Model):
    item_id: str
    rationale: str


class Sample(Result):
    kind: Literal["sample"] = "sample"
    strategy: Strategy
    seed: int
    summary: str
    item_count: int
    selected: list[Choice]
    warnings: list[OwnText]
    limitations: list[OwnText]


class _Draw(NamedTuple):
    """What a strategy picked, as the rationale for each item in order."""

    summary: str
    item_count: int
    picks: dict[str, str]
    warnings: tuple[str, ...] = ()


def sample(
    outputs: Input, *, strategy: Strategy = "random", n: int = 5, seed: int = 13, strata_field: str = "criterion_id"
) -> Sample:
    """Choose `n` items. Rows that share an id are one item."""
    if strategy not in STRATEGIES:
        raise EvalgateError(f"there is no strategy {quote(strategy)}", suggest(strategy, STRATEGIES))
    source = Source.of(outputs)
    if strategy == "random":
        draw = _at_random(source, n, seed)
    elif strategy == "stratified":
        draw = _by_strata(source, strata_field, n, seed)
    elif strategy == "diversity":
        draw = _by_diversity(source, n, seed)
    else:
        draw = _by_ranking(source, RANKINGS[strategy], n, seed)
    return _to_sample(draw, strategy, n, seed)


def sample_regressions(
    baseline: Mapping[str, float | None], run: Mapping[str, float | None], *, n: int = 5, seed: int = 13
) -> Sample:
    """Choose the `n` cases whose mean score fell the most."""
    drops: dict[str, float | None] = {}
    for case, after in run.items():
        before = baseline.get(case)
        drops[case] = None if before is None or after is None else before - after
    known = [drop for drop in drops.values() if drop is not None]
    if not known:
        cause = "the run and the baseline have no scored case in common"
        raise EvalgateError(cause, "Check that they use the same ids")

    result = _to_sample(_highest(drops, "regression_delta", n, seed), "regression", n, seed)
    fallen = sum(drop > 10**-_PLACES for drop in known)
    if fallen < len(result.selected):
        result.warnings.append(f"{count(fallen, 'case')} scored lower than in the baseline; the other picks did not.")
    return result


def _to_sample(draw: _Draw, strategy: Strategy, n: int, seed: int) -> Sample:
    if n < 1:
        raise EvalgateError(f"a sample cannot have {n} items", "Ask for at least one")
    warnings = []
    if len(draw.picks) < n:
        warnings.append(f"Asked for {n:,}, but found only {count(len(draw.picks), 'item')}.")
    limitations = [] if strategy == "random" else ["Only a random sample can estimate a rate for all the items."]
    return Sample(
        strategy=strategy,
        seed=seed,
        summary=draw.summary,
        item_count=draw.item_count,
        selected=[Choice(item_id=item, rationale=rationale) for item, rationale in draw.picks.items()],
        warnings=[*warnings, *draw.warnings],
        limitations=limitations,
    )


def _shuffled(names: Iterable[_Name], seed: int) -> list[_Name]:
    """An order in which a name's place among any others depends only on it and the seed."""
    return sorted(names, key=lambda name: blake2b(f"{seed}:{name!a}".encode(), digest_size=12).digest())


def _require_rows(source: Source, items: Collection[str]) -> None:
    if not items:
        raise source.error("has no rows", "Give a file with a row for each output")


def _at_random(source: Source, n: int, seed: int) -> _Draw:
    items = read_ids(source)
    _require_rows(source, items)
    return _Draw("a seeded random sample", len(items), dict.fromkeys(_shuffled(items, seed)[:n], "random"))


def _by_strata(source: Source, field: str, n: int, seed: int) -> _Draw:
    strata_by_item = read_strata(source, field)
    _require_rows(source, strata_by_item)
    members: defaultdict[str | None, deque[str]] = defaultdict(deque)
    for item in _shuffled(strata_by_item, seed):
        for stratum in strata_by_item[item] or [None]:
            members[stratum].append(item)
    if list(members) == [None]:
        raise source.error(f"no row has {quote(field)}", "Name the field to balance with `--strata-field`")

    picks: dict[str, str] = {}
    turns = deque(_shuffled(members, seed))
    while turns and len(picks) < n:
        stratum = turns.popleft()
        waiting = members[stratum]
        # An item in several strata may have been picked for another.
        while waiting and waiting[0] in picks:
            waiting.popleft()
        if waiting:
            picks[waiting.popleft()] = f"no {field}" if stratum is None else f"{field}={stratum}"
            turns.append(stratum)
    return _Draw(f"balanced across {quote(field)}", len(strata_by_item), picks)


def _by_diversity(source: Source, n: int, seed: int) -> _Draw:
    outputs = read_outputs(source)
    _require_rows(source, outputs)
    items = _shuffled(outputs, seed)
    texts = []
    for item in items:
        distinct = {normalise(flatten(output)) for output in outputs[item]}
        texts.append(" ".join(sorted(distinct)))
    if not any(texts):
        raise source.error("no row has an `output`", "Name the field that holds the text with `--map output=FIELD`")
    picks = {items[place]: f"distance={distance:.3f}" for place, distance in farthest_first(texts, n)}
    return _Draw("each as far as can be from those before, by shared words", len(items), picks)


def _by_ranking(source: Source, ranking: Ranking, n: int, seed: int) -> _Draw:
    figures = read_figures(source, ranking)
    _require_rows(source, figures)
    if all(figure is None for figure in figures.values()):
        remedy = f"Add it, name its field with `--map {ranking.field}=FIELD`, or give {ranking.alternative}"
        raise source.error(f"no row has a `{ranking.field}`", remedy)
    return _highest(figures, ranking.field, n, seed)


def _highest(figures: Mapping[str, float | None], field: str, n: int, seed: int) -> _Draw:
    # Adding zero turns -0.0 into 0.0.
    known = {item: round(figure, _PLACES) + 0.0 for item, figure in figures.items() if figure is not None}
    ranked = sorted(_shuffled(known, seed), key=lambda item: -known[item])
    picks = {item: f"{field}={known[item]:.3f}" for item in ranked[:n]}
    left_out = len(figures) - len(known)
    warnings = (f"Left out {count(left_out, 'item')} with no `{field}`.",) if left_out else ()
    return _Draw(f"highest {field.replace('_', ' ')} first", len(figures), picks, warnings)
