"""Lint checks of a rubric's structure: examples, weights and scales."""

from collections import Counter
from collections.abc import Iterator
from math import fsum

from evalgate.rubric import scales
from evalgate.rubric.draft import Draft
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.model import Criterion
from evalgate.rubric.schemas import EvalKitRow
from evalgate.text import fold, quote, quote_some

_TOTAL_TOLERANCE = 0.001
_MOST_LEVELS = 10


def missing_examples(draft: Draft) -> Iterator[Problem]:
    lacking = [entry for entry in draft.leaves if not _has_examples(entry.criterion)]
    if draft.format == "evalkit":
        for entry in lacking:
            yield Problem(entry, "the criterion has no examples", severity="error")
    elif len(lacking) < len(draft.leaves):
        for entry in lacking:
            yield Problem(entry, "the criterion has no examples")
    elif lacking:
        yield Problem(None, "no criterion has examples", severity="info")


def _has_examples(criterion: Criterion) -> bool:
    return any("example" in name and value for name, value in criterion.details.items())


def missing_weight(draft: Draft) -> Iterator[Problem]:
    yield from draft.defects["weight"]
    for members in draft.siblings.values():
        if any(entry.has_weight or entry.fields.effective_weight is not None for entry in members):
            continue
        if draft.has_schema:
            for entry in members:
                yield Problem(entry, "the criterion has no weight")
        elif len(members) > 1:
            yield Problem(members[0], "no weights are given, so the criteria count alike", severity="warning")
    # A schema has its own finding for a weight of 0.
    if not draft.has_schema:
        for entry in draft.entries:
            if entry.criterion.weight == 0:
                yield Problem(entry, "the weight is 0, so the criterion never counts", "0", severity="warning")


def weight_total(draft: Draft) -> Iterator[Problem]:
    yield from draft.defects["total"]
    if draft.defects["weight"]:
        return
    for members in draft.totals():
        weights = [entry.criterion.weight for entry in members if _has_positive_weight(entry)]
        # Weights of 1 and more are points, which have no total to keep.
        are_shares = draft.has_schema or all(weight < 1 for weight in weights)
        total = fsum(weights)
        if weights and are_shares and round(abs(total - 1), 9) > _TOTAL_TOLERANCE:
            yield Problem(members[0], f"the weights add up to {total:.6g}, not 1", f"{total:.6g}")


def _has_positive_weight(entry: Entry) -> bool:
    return entry.fields.weight is not None and entry.criterion.weight > 0


def unclear_boundary(draft: Draft) -> Iterator[Problem]:
    leaves = set(draft.leaves)
    for entry in draft.entries:
        criterion = entry.criterion
        descriptions = _level_descriptions(criterion)
        if not descriptions and entry in leaves and _is_graded(criterion):
            message = f"nothing says what earns each score from {criterion.low:g} to {criterion.high:g}"
            yield Problem(entry, message, criterion.scoring_type or "")
        repeated = [text for text, times in Counter(descriptions).items() if times > 1]
        if repeated:
            yield Problem(entry, f"two levels are both described as {quote(repeated[0])}", repeated[0])


def _level_descriptions(criterion: Criterion) -> list[str]:
    return [fold(level.description or level.name) for level in criterion.levels if level.description or level.name]


def _is_graded(criterion: Criterion) -> bool:
    if criterion.scoring_type:
        return not scales.is_binary(criterion.scoring_type)
    return (criterion.low, criterion.high) != (0, 1)


def scale_gaps(draft: Draft) -> Iterator[Problem]:
    for entry in draft.entries:
        if problem := _scale_gap(entry):
            yield problem


def _scale_gap(entry: Entry) -> Problem | None:
    """Levels outside a criterion's scale, or else scores without a level. Only numbered levels can be checked."""
    criterion = entry.criterion
    described = [level.value for level in criterion.levels if level.value is not None]
    if not described or len(described) < len(criterion.levels):
        return None
    low, high = criterion.low, criterion.high
    if outside := [f"{value:g}" for value in described if not low <= value <= high]:
        message = f"the scale runs from {low:g} to {high:g}, so no label can be {quote_some(outside)}"
        return Problem(entry, message, ", ".join(outside), "Correct the level or the scale", "error")
    if absent := [f"{value:g}" for value in _scores_to_describe(criterion) if value not in described]:
        return Problem(entry, f"the scale has no level for {quote_some(absent, _MOST_LEVELS)}", ", ".join(absent))
    return None


def _scores_to_describe(criterion: Criterion) -> list[float]:
    """Every whole score of a short scale, and the two ends of any other."""
    low, high = criterion.low, criterion.high
    if low.is_integer() and high - low <= _MOST_LEVELS and criterion.scoring_type != "continuous":
        return sorted({low, high, *range(int(low), int(high))})
    return [low, high]


def evalkit_fields(draft: Draft) -> Iterator[Problem]:
    if draft.format != "json-rows":
        return
    absent = []
    for name, field in EvalKitRow.model_fields.items():
        if field.is_required() and any(name not in entry.record for entry in draft.entries):
            absent.append(name)
    if absent:
        yield Problem(None, f"EvalKit's row format would also require {quote_some(absent, 8)}", ", ".join(absent))
