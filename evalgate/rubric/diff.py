"""What changed between two versions of a rubric, and whether their scores can be compared."""

from collections import defaultdict
from typing import Any, Literal

from evalgate.model.result import OwnText, Result
from evalgate.rubric.model import Criterion, Level, Rubric
from evalgate.text import quote
from evalgate.validation import Model

_SCORING_FIELDS = {
    *("weight", "parent_id", "scoring_type", "min_score", "max_score"),
    # A reviewer reads these, so they decide the labels.
    *("criterion", "description", "guidance", "score_levels"),
    # EvalKit scores by these.
    *("severity", "threshold"),
}
_SIMILAR_PERCENT = 85
_MOST_TEXTS_COMPARED = 1000

Risk = Literal["low", "medium", "high"]


class FieldChange(Model):
    impact: Literal["scoring", "cosmetic"]
    new: Any
    old: Any


class Change(Model):
    criterion_id: str
    fields: dict[str, FieldChange]

    @property
    def affects_scoring(self) -> bool:
        return any(field.impact == "scoring" for field in self.fields.values())


class Rename(Model):
    new_id: str
    old_id: str
    reason: Literal["same criterion text", "similar criterion text"]


class Flip(Model):
    """An output that passes under one version only. A null score means that no criterion applies."""

    missing_criteria: list[str]
    new_passed: bool | None
    new_score: float | None
    old_passed: bool | None
    old_score: float | None
    output_id: str
    trial: int | None


class RubricDiff(Result):
    """EvalKit's keys, in alphabetical order. A renamed criterion is also among the added and the removed."""

    kind: Literal["rubric_diff"] = "rubric_diff"
    added: list[str]
    breaking_change: bool
    changed: list[Change]
    comparability_risk: Risk
    cosmetic_changes: list[Change]
    flips: list[Flip] | None = None
    removed: list[str]
    renamed_candidates: list[Rename]
    schema_version: OwnText = "evalkit-rubric-diff-v0.1"
    scoring_impact_changes: list[Change]
    warnings: list[OwnText]

    @property
    def level(self) -> Literal["pass", "warn"]:
        return "warn" if self.breaking_change else "pass"


def compare_rubrics(old: Rubric, new: Rubric) -> RubricDiff:
    added = sorted(new.by_key.keys() - old.by_key.keys())
    removed = sorted(old.by_key.keys() - new.by_key.keys())
    renames = _find_renames([old.by_key[key] for key in removed], [new.by_key[key] for key in added])
    changes = _changes(old, new, renames)
    scoring = [change for change in changes if change.affects_scoring]
    cosmetic = [change for change in changes if not change.affects_scoring]

    risk: Risk = "low"
    if scoring or removed:
        risk = "high"
    elif added:
        risk = "medium"
    is_breaking = risk != "low"
    warnings = []
    if is_breaking and _states_same_version(old, new):
        warnings.append("Scoring changed, but the rubric's version did not.")
    return RubricDiff(
        added=added,
        breaking_change=is_breaking,
        changed=scoring + cosmetic,
        comparability_risk=risk,
        cosmetic_changes=cosmetic,
        removed=removed,
        renamed_candidates=renames,
        scoring_impact_changes=scoring,
        warnings=warnings,
    )


def _changes(old: Rubric, new: Rubric, renames: list[Rename]) -> list[Change]:
    """The fields that differ, for each criterion that both versions have under the same id or a new one."""
    new_keys = {key: key for key in old.by_key if key in new.by_key}
    new_keys |= {rename.old_id: rename.new_id for rename in renames}
    changes = []
    for old_key, new_key in sorted(new_keys.items()):
        before, after = _fields(old.by_key[old_key]), _fields(new.by_key[new_key])
        before["parent_id"] = new_keys.get(before["parent_id"], before["parent_id"])
        names = sorted(name for name in before | after if before.get(name) != after.get(name))
        if names:
            fields = {name: _field_change(name, before.get(name), after.get(name)) for name in names}
            changes.append(Change(criterion_id=new_key, fields=fields))
    return changes


def _fields(criterion: Criterion) -> dict[str, Any]:
    """A criterion under the names that a rubric file uses."""
    return criterion.details | {
        "criterion": criterion.text,
        "weight": criterion.weight,
        "parent_id": criterion.parent_key,
        "scoring_type": criterion.scoring_type,
        "min_score": criterion.low,
        "max_score": criterion.high,
        "score_levels": dict(map(_written_level, criterion.levels)) or None,
    }


def _written_level(level: Level) -> tuple[str, str]:
    key = level.name if level.value is None else f"{level.value:g}"
    return key, ": ".join(text for text in (level.name, level.description) if text)


def _field_change(name: str, old: Any, new: Any) -> FieldChange:
    # Any other edit, even of letter case or a comma, can change what a sentence asks for.
    same_words = name in ("criterion", "description") and str(old).removesuffix(".") == str(new).removesuffix(".")
    # The ends of the scale are compared by themselves, so stating a type for the first time changes nothing.
    only_stated = name == "scoring_type" and None in (old, new)
    is_cosmetic = name not in _SCORING_FIELDS or same_words or only_stated
    return FieldChange(impact="cosmetic" if is_cosmetic else "scoring", new=new, old=old)


def _states_same_version(old: Rubric, new: Rubric) -> bool:
    versions = _versions(old)
    return bool(versions) and versions == _versions(new)


def _versions(rubric: Rubric) -> set[str]:
    versions = set()
    for criterion in rubric.criteria:
        for name in criterion.details.keys() & {"rubric_version", "version"}:
            versions.add(str(criterion.details[name]))
    return versions


def _find_renames(removed: list[Criterion], added: list[Criterion]) -> list[Rename]:
    """Pair removed criteria with added ones of the same item: equal texts first, and then the most similar."""
    unpaired_by_item: defaultdict[str | None, dict[str, list[str]]] = defaultdict(dict)
    for criterion in reversed(added):
        if criterion.text:
            unpaired_by_item[criterion.item].setdefault(criterion.text, []).append(criterion.key)

    renames, reworded = [], []
    for criterion in removed:
        if keys := unpaired_by_item[criterion.item].get(criterion.text):
            renames.append(Rename(new_id=keys.pop(), old_id=criterion.key, reason="same criterion text"))
        else:
            reworded.append(criterion)
    for criterion in reworded:
        if keys := _most_similar(criterion.text, unpaired_by_item[criterion.item]):
            renames.append(Rename(new_id=keys.pop(), old_id=criterion.key, reason="similar criterion text"))
    return sorted(renames, key=lambda rename: rename.old_id)


def _most_similar(text: str, keys_by_text: dict[str, list[str]]) -> list[str] | None:
    """The unpaired keys of the text that is most like this one, if any is like it enough."""
    from rapidfuzz import fuzz, process

    if len(keys_by_text) > _MOST_TEXTS_COMPARED:
        return None
    choices = [choice for choice, keys in keys_by_text.items() if keys]
    best = process.extractOne(text, choices, scorer=fuzz.ratio, score_cutoff=_SIMILAR_PERCENT)
    return keys_by_text[best[0]] if best else None


def scoring_changes(old: Rubric, new: Rubric) -> list[str]:
    """One sentence for each change that affects scoring."""
    return describe(compare_rubrics(old, new))


def describe(diff: RubricDiff) -> list[str]:
    """`scoring_changes` for a diff that is at hand."""
    old_ids = {rename.old_id for rename in diff.renamed_candidates}
    new_ids = {rename.new_id for rename in diff.renamed_candidates}
    sentences = [f"Criterion {quote(key)} was removed." for key in diff.removed if key not in old_ids]
    sentences += [f"Criterion {quote(key)} was added." for key in diff.added if key not in new_ids]
    for rename in diff.renamed_candidates:
        sentences.append(f"Criterion {quote(rename.old_id)} was renamed to {quote(rename.new_id)}.")
    for change in diff.scoring_impact_changes:
        sentences += _describe_change(change)
    return sentences


def _describe_change(change: Change) -> list[str]:
    fields = {name: field for name, field in change.fields.items() if field.impact == "scoring"}
    if "scoring_type" in fields:
        # The new type says what the new ends are.
        fields.pop("min_score", None)
        fields.pop("max_score", None)
    criterion = quote(change.criterion_id)
    sentences = []
    for name, field in fields.items():
        old, new = _shown(field.old), _shown(field.new)
        if name == "criterion":
            sentences.append(f"Criterion {criterion} was reworded from {old} to {new}.")
        elif name == "score_levels":
            sentences.append(f"The score levels of {criterion} changed.")
        else:
            noun = name.removesuffix("_id").replace("_", " ")
            sentences.append(f"The {noun} of {criterion} changed from {old} to {new}.")
    return sentences


def _shown(value: Any) -> str:
    if value is None:
        return "none"
    return f"{value:.10g}" if isinstance(value, float) else quote(value)
