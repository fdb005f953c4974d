"""A rubric's change, with the outputs whose result it turns."""

from collections.abc import Iterator
from dataclasses import replace

from evalgate.files.source import Input
from evalgate.model.row import PASS_THRESHOLD
from evalgate.rubric.diff import Flip, Rename, RubricDiff, compare_rubrics
from evalgate.rubric.formats import read_rubric
from evalgate.rubric.model import Criterion, Rubric
from evalgate.score.label_scores import OutputScore
from evalgate.score.labels import score_outputs
from evalgate.score.marks import Mark, MarkedOutput, Sheet
from evalgate.score.matching import read_marks


def diff_rubrics(
    old: Input,
    new: Input,
    labels: Input | None = None,
    *,
    responses: Input | None = None,
    pass_threshold: float | None = None,
) -> RubricDiff:
    """What changed between two versions of a rubric. With labels, `flips` lists the outputs whose result changes."""
    before, after = read_rubric(old), read_rubric(new)
    diff = compare_rubrics(before, after)
    if labels is None:
        return diff
    if pass_threshold is None:
        pass_threshold = PASS_THRESHOLD

    # The labels may name the criteria of either version.
    outputs = list(read_marks(_leaves_of_both(before, after), responses, labels))
    other_ids = _other_ids(diff.renamed_candidates)
    old_scores = score_outputs(before, _marked_under(before, outputs, other_ids), pass_threshold)
    new_scores = score_outputs(after, _marked_under(after, outputs, other_ids), pass_threshold)
    diff.flips = []
    for was, now in zip(old_scores, new_scores, strict=True):
        if was.passed != now.passed:
            diff.flips.append(_flip(was, now))
    return diff


def _leaves_of_both(before: Rubric, after: Rubric) -> Rubric:
    """Every criterion that takes a label in either version, on its old scale if it is in both."""
    leaves = after.leaves | before.leaves
    return Rubric(criteria=[criterion.model_copy(update={"parent": None}) for criterion in leaves.values()])


def _other_ids(renames: list[Rename]) -> dict[str, str]:
    """For each id of a renamed criterion, its id in the other version."""
    other_ids = {}
    for rename in renames:
        other_ids[rename.old_id], other_ids[rename.new_id] = rename.new_id, rename.old_id
    return other_ids


def _marked_under(rubric: Rubric, outputs: list[MarkedOutput], other_ids: dict[str, str]) -> Iterator[MarkedOutput]:
    """The outputs with their marks moved to one version's criteria."""
    sheets = {item: Sheet(rubric, item) for item in {output.sheet.item for output in outputs}}
    for output in outputs:
        labelled = {}
        for key, criterion, mark in zip(output.sheet.keys, output.sheet.criteria, output.marks, strict=True):
            if mark is not None:
                labelled[key] = mark, criterion
        sheet = sheets[output.sheet.item]
        marks = []
        for key, criterion in zip(sheet.keys, sheet.criteria, strict=True):
            label = labelled.get(key) or labelled.get(other_ids.get(key, key))
            marks.append(None if label is None else _rescaled(*label, criterion))
        yield replace(output, sheet=sheet, marks=marks)


def _rescaled(mark: Mark, labelled_on: Criterion, criterion: Criterion) -> Mark:
    """A label keeps its place on the scale when the scale changes."""
    if mark.score is None:
        return mark
    place = labelled_on.normalized(mark.score)
    return Mark(criterion.low + place * (criterion.high - criterion.low))


def _flip(was: OutputScore, now: OutputScore) -> Flip:
    return Flip(
        missing_criteria=sorted({*was.missing_criteria, *now.missing_criteria}),
        new_passed=now.passed,
        new_score=now.score,
        old_passed=was.passed,
        old_score=was.score,
        output_id=was.output_id,
        trial=was.trial,
    )
