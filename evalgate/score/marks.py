"""Labels as numbers on their criterion's scale, and how those of several reviewers combine."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum

from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.model.label import VERDICTS, plain_text
from evalgate.rubric.model import Criterion, Rubric
from evalgate.score.outputs import Response


@dataclass(slots=True, eq=False)
class Mark:
    """A score on the criterion's own scale, or None where the criterion does not apply. Outputs share marks."""

    score: float | None
    rationale: str | None = None
    reviewer: str | None = None
    adjudicated: bool | None = None
    # Set on the mean of several reviewers' marks.
    reviewer_count: int | None = None


class Sheet:
    """The criteria that the outputs of one item are marked on. A slot is a position among them."""

    def __init__(self, rubric: Rubric, item: str | None) -> None:
        self.item = item
        self.criteria = list(rubric.by_item.get(None, []))
        if item is not None:
            self.criteria += rubric.by_item.get(item, [])
        self.keys = [criterion.key for criterion in self.criteria]
        self.slots_by_id: dict[str, list[int]] = {}
        for slot, criterion in enumerate(self.criteria):
            self.slots_by_id.setdefault(criterion.id, []).append(slot)

    @cached_property
    def slots_by_name(self) -> dict[str, list[int]]:
        """By each criterion's id, name and text, in `field_name` form."""
        slots: dict[str, list[int]] = {}
        for slot, criterion in enumerate(self.criteria):
            names = (criterion.id, criterion.key, criterion.text, criterion.details.get("label", criterion.id))
            for name in set(map(field_name, names)):
                slots.setdefault(name, []).append(slot)
        return slots


@dataclass(slots=True)
class MarkedOutput:
    """One output, with a mark in each slot of its sheet, or None where the label is missing."""

    id: str
    trial: int | None
    sheet: Sheet
    response: Response | None
    marks: list[Mark | None]


# Labels take few values, so most are read once.
@lru_cache(maxsize=4096, typed=True)
def to_mark(
    sheet: Sheet,
    slot: int,
    written: Hashable,
    applicable: bool | None,
    rationale: str | None,
    reviewer: str | None,
    adjudicated: bool | None,
) -> Mark | None:
    """None for a blank label. Raises ValueError for one that is off the criterion's scale."""
    if applicable is False:
        return Mark(None, rationale, reviewer, adjudicated)
    if written is None:
        return None
    criterion = sheet.criteria[slot]
    if isinstance(written, int | float) and not isinstance(written, bool):
        score: float | None = values.to_number(written)
    else:
        score = _score_of_text(plain_text(str(written)), criterion)
    if score is None:
        return None
    if not criterion.low <= score <= criterion.high:
        raise ValueError
    # Adding zero turns -0.0 into 0.0.
    return Mark(score + 0.0, rationale, reviewer, adjudicated)


def _score_of_text(text: str, criterion: Criterion) -> float | None:
    """A level's name, a verdict, a percentage of the scale, or a number."""
    for level in criterion.levels:
        if level.value is not None and level.name and plain_text(level.name) == text:
            return level.value
    if text in values.BLANKS:
        return None
    # `1` is a verdict too, but here it is a place on the scale.
    if text in VERDICTS and text[0].isalpha():
        return criterion.high if VERDICTS[text] else criterion.low
    number = values.to_number(text)
    return criterion.low + number * (criterion.high - criterion.low) if text.endswith("%") else number


def mean_mark(marks: list[Mark]) -> Mark:
    """The mean of the reviewers who found the criterion applicable. It does not apply only if none did."""
    if len(marks) == 1:
        return marks[0]
    scores = [mark.score for mark in marks if mark.score is not None]
    rationales = [f"{mark.reviewer or 'unnamed'}: {mark.rationale}" for mark in marks if mark.rationale]
    return Mark(
        score=fsum(scores) / len(scores) if scores else None,
        rationale="\n".join(sorted(rationales)) or None,
        reviewer_count=len(marks),
    )
