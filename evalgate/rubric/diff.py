"""What changed between two versions of a rubric, and whether their scores can be compared."""

from collections import defaultdict
from typing import Any, Literal

import msgspec

from evalgate.rubric.model import Criterion, Rubric
from evalgate.text import quote

# A reviewer reads the wording and the levels, so both decide the labels. The last two are EvalKit's.
_SCALE = ("scoring_type", "min_score", "max_score", "score_levels")
_SCORING = ("criterion", "description", "guidance", "weight", "parent_id", *_SCALE, "severity", "threshold")
_SIMILAR = 85
_MOST_COMPARED = 1000


class FieldChange(msgspec.Struct):
    impact: Literal["scoring", "cosmetic"]
    new: Any
    old: Any


class Change(msgspec.Struct):
    criterion_id: str
    fields: dict[str, FieldChange]


class Rename(msgspec.Struct):
    new_id: str
    old_id: str
    reason: str


class Flip(msgspec.Struct):
    """An output that passes under one version only. A null score means that no criterion applies."""

    missing_criteria: list[str]
    new_passed: bool | None
    new_score: float | None
    old_passed: bool | None
    old_score: float | None
    output_id: str
    trial: int | None


class RubricDiff(msgspec.Struct, kw_only=True):
    """EvalKit's keys, in alphabetical order. A renamed criterion is also among the added and the removed."""

    added: list[str]
    breaking_change: bool
    changed: list[Change]
    comparability_risk: Literal["low", "medium", "high"]
    cosmetic_changes: list[Change]
    flips: list[Flip] | None = None
    removed: list[str]
    renamed_candidates: list[Rename]
    schema_version: str = "evalkit-rubric-diff-v0.1"
    scoring_impact_changes: list[Change]
    warnings: list[str]


def compare_rubrics(old: Rubric, new: Rubric) -> RubricDiff:
    added, removed = sorted(new.by_key.keys() - old.by_key.keys()), sorted(old.by_key.keys() - new.by_key.keys())
    renames = _renames([old.by_key[key] for key in removed], [new.by_key[key] for key in added])
    now_called = {rename.old_id: rename.new_id for rename in renames}
    scoring, cosmetic = [], []
    for was, key in sorted(({key: key for key in old.by_key.keys() & new.by_key.keys()} | now_called).items()):
        before, after = _fields(old.by_key[was]), _fields(new.by_key[key])
        before["parent_id"] = now_called.get(before["parent_id"], before["parent_id"])
        changed = sorted(name for name in before | after if before.get(name) != after.get(name))
        fields = {name: _field_change(name, before.get(name), after.get(name)) for name in changed}
        if any(change.impact == "scoring" for change in fields.values()):
            scoring.append(Change(key, fields))
        elif fields:
            cosmetic.append(Change(key, fields))
    breaking = bool(added or removed or scoring)
    versions = [
        {str(c.details[k]) for c in r.criteria for k in ("rubric_version", "version") if k in c.details}
        for r in (old, new)
    ]
    stale = breaking and versions[0] and versions[0] == versions[1]
    return RubricDiff(
        added=added,
        breaking_change=breaking,
        changed=scoring + cosmetic,
        comparability_risk="high" if scoring or removed else "medium" if added else "low",
        cosmetic_changes=cosmetic,
        removed=removed,
        renamed_candidates=renames,
        scoring_impact_changes=scoring,
        warnings=["Scoring changed, but the rubric's version did not."] if stale else [],
    )


def scoring_changes(old: Rubric, new: Rubric) -> list[str]:
    """One sentence for each change that affects scoring."""
    return describe(compare_rubrics(old, new))


def describe(diff: RubricDiff) -> list[str]:
    renamed = {key for rename in diff.renamed_candidates for key in (rename.old_id, rename.new_id)}
    sentences = [f"Criterion {quote(key)} was removed." for key in diff.removed if key not in renamed]
    sentences += [f"Criterion {quote(key)} was added." for key in diff.added if key not in renamed]
    sentences += [f"Criterion {quote(r.old_id)} was renamed to {quote(r.new_id)}." for r in diff.renamed_candidates]
    for change in diff.scoring_impact_changes:
        retyped = "scoring_type" in change.fields and change.fields["scoring_type"].impact == "scoring"
        for name, field in change.fields.items():
            if field.impact == "cosmetic" or (name.endswith("_score") and retyped):
                continue
            was, now = (
                "none" if v is None else f"{v:.10g}" if type(v) is float else quote(v) for v in (field.old, field.new)
            )
            if name == "criterion":
                sentences.append(f"Criterion {quote(change.criterion_id)} was reworded from {was} to {now}.")
            elif name == "score_levels":
                sentences.append(f"The score levels of {quote(change.criterion_id)} changed.")
            else:
                what = name.removesuffix("_id").replace("_", " ")
                sentences.append(f"The {what} of {quote(change.criterion_id)} changed from {was} to {now}.")
    return sentences


def _fields(criterion: Criterion) -> dict[str, Any]:
    levels = {
        level.name if level.value is None else f"{level.value:g}": ": ".join(
            filter(None, (level.name, level.description))
        )
        for level in criterion.levels
    }
    return criterion.details | {
        "criterion": criterion.text,
        "weight": criterion.weight,
        "parent_id": criterion.parent_key,
        "scoring_type": criterion.scoring_type,
        "min_score": criterion.low,
        "max_score": criterion.high,
        "score_levels": levels or None,
    }


def _field_change(name: str, old: Any, new: Any) -> FieldChange:
    # Any other edit, even of letter case or a comma, can change what a sentence asks for.
    same_words = name in ("criterion", "description") and str(old).removesuffix(".") == str(new).removesuffix(".")
    # The ends of the scale are compared by themselves, so stating a type for the first time changes nothing.
    only_stated = name == "scoring_type" and None in (old, new)
    return FieldChange("scoring" if name in _SCORING and not same_words and not only_stated else "cosmetic", new, old)


def _renames(removed: list[Criterion], added: list[Criterion]) -> list[Rename]:
    """Within an item, equal texts are paired first, and then the most similar."""
    unpaired: defaultdict[str | None, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for criterion in reversed(added):
        if criterion.text:
            unpaired[criterion.item][criterion.text].append(criterion.key)
    renames, left = [], []
    for criterion in removed:
        if keys := unpaired[criterion.item].get(criterion.text):
            renames.append(Rename(keys.pop(), criterion.key, "same criterion text"))
        else:
            left.append(criterion)
    for criterion in left:
        from rapidfuzz import fuzz, process

        texts = unpaired[criterion.item]
        if len(texts) <= _MOST_COMPARED:
            choices = [text for text, keys in texts.items() if keys]
            if found := process.extractOne(criterion.text, choices, scorer=fuzz.ratio, score_cutoff=_SIMILAR):
                renames.append(Rename(texts[found[0]].pop(), criterion.key, "similar criterion text"))
    return sorted(renames, key=lambda rename: rename.old_id)
