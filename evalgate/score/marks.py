"""An output's labels, each in the place of its criterion, and how those of several reviewers combine."""

from functools import cached_property
from math import fsum

import msgspec

from evalgate.files.names import field_name
from evalgate.rubric.model import Rubric
from evalgate.score.label_files import Response


class Mark(msgspec.Struct, gc=False):
    """A label on the criterion's own scale, or None where the criterion does not apply."""

    score: float | None
    rationale: str | None
    reviewer: str | None = None
    line: int = 0
    reviewers: int | None = None


class Sheet:
    """The criteria that the outputs of one item are marked on."""

    def __init__(self, rubric: Rubric, item: str | None) -> None:
        criteria = rubric.by_item.get(None, []) + (rubric.by_item.get(item, []) if item else [])
        self.item, self.criteria = item, criteria
        self.keys = [criterion.key for criterion in criteria]
        self.slots: dict[str, list[int]] = {}
        for slot, criterion in enumerate(criteria):
            self.slots.setdefault(criterion.id, []).append(slot)

    @cached_property
    def other_names(self) -> dict[str, list[int]]:
        """A label may also give a criterion's name or text, in any letter case."""
        names: dict[str, list[int]] = {}
        for slot, criterion in enumerate(self.criteria):
            spellings = (criterion.id, criterion.key, criterion.text, criterion.details.get("label", criterion.id))
            for name in set(map(field_name, spellings)):
                names.setdefault(name, []).append(slot)
        return names


Marks = dict[str | None, Mark]


class Marked(msgspec.Struct, gc=False):
    """One output, with a place for each criterion of its sheet: no mark, one, or one for each reviewer."""

    sheet: Sheet
    response: Response | None
    marks: list[Mark | Marks | None]

    def combined(self) -> list[Mark | None]:
        return [_combine(marks) if isinstance(marks, dict) else marks for marks in self.marks]


def _combine(marks: Marks) -> Mark:
    """The mean of the reviewers who found the criterion applicable. It does not apply only if none did."""
    if len(marks) == 1:
        return next(iter(marks.values()))
    scores = [mark.score for mark in marks.values() if mark.score is not None]
    notes = sorted(f"{name or 'unnamed'}: {mark.rationale}" for name, mark in marks.items() if mark.rationale)
    return Mark(fsum(scores) / len(scores) if scores else None, "\n".join(notes) or None, reviewers=len(marks))
