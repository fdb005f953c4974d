"""A rubric's change, with the outputs whose result it turns."""

from collections.abc import Iterator

from evalgate.files.source import Input
from evalgate.model.row import PASS_THRESHOLD
from evalgate.rubric.diff import Flip, RubricDiff, compare_rubrics
from evalgate.rubric.formats import read_rubric
from evalgate.rubric.model import Rubric
from evalgate.score.cases import CaseKey
from evalgate.score.labels import OutputScore, score_outputs
from evalgate.score.marks import Mark, Marked, Marks, Sheet
from evalgate.score.matching import read_marks


def diff_rubrics(
    old: Input,
    new: Input,
    labels: Input | None = None,
    *,
    responses: Input | None = None,
    pass_threshold: float | None = None,
) -> RubricDiff:
    """With labels, each output is scored under both versions, as `score` would, and `flips` is filled in."""
    before, after = read_rubric(old), read_rubric(new)
    diff = compare_rubrics(before, after)
    if labels is None:
        return diff
    # The labels may name the criteria of either version; a renamed one answers to both its ids.
    twins = {rename.old_id: rename.new_id for rename in diff.renamed_candidates}
    twins |= {new_id: old_id for old_id, new_id in twins.items()}
    both = Rubric(
        criteria=[
            criterion.model_copy(update={"parent": None}) for criterion in (after.leaves | before.leaves).values()
        ]
    )
    marked = list(read_marks(both, responses, labels))
    threshold = PASS_THRESHOLD if pass_threshold is None else pass_threshold

    def scored(rubric: Rubric) -> Iterator[OutputScore]:
        return score_outputs(rubric, _under(rubric, both, twins, marked), threshold)

    diff.flips = [
        Flip(
            missing_criteria=sorted({*was.missing_criteria, *now.missing_criteria}),
            new_passed=now.passed,
            new_score=now.score,
            old_passed=was.passed,
            old_score=was.score,
            output_id=was.output_id,
            trial=was.trial,
        )
        for was, now in zip(scored(before), scored(after), strict=True)
        if was.passed != now.passed
    ]
    return diff


def _under(
    rubric: Rubric, both: Rubric, twins: dict[str, str], marked: list[tuple[CaseKey, Marked]]
) -> Iterator[tuple[CaseKey, Marked]]:
    sheets: dict[str | None, Sheet] = {}
    for case, output in marked:
        item = output.sheet.item
        sheet = sheets.get(item) or sheets.setdefault(item, Sheet(rubric, item))
        given = dict(zip(output.sheet.keys, output.combined(), strict=True))
        marks: list[Mark | Marks | None] = []
        for key, criterion in zip(sheet.keys, sheet.criteria, strict=True):
            labelled = key if given.get(key) else twins.get(key, key)
            if (mark := given.get(labelled)) and mark.score is not None:
                # A label keeps its place on the scale when the scale changes.
                place = both.by_key[labelled].normalized(mark.score)
                mark = Mark(criterion.low + place * (criterion.high - criterion.low), None)
            marks.append(mark)
        yield case, Marked(sheet, output.response, marks)
