"""Written criteria, which only the user's judge can decide."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from evalgate.files.source import Record
from evalgate.model.row import PASS_THRESHOLD
from evalgate.pack.replay_case import Question
from evalgate.text import quote

# In a test's name, after the case's id: a judge took part in this result.
JUDGED = "-judged"


class Judgement(NamedTuple):
    """`met` is None if nothing was decided, and then `reason` says why not."""

    met: bool | None
    reason: str = ""

    @property
    def score(self) -> float | None:
        return None if self.met is None else float(self.met)


Judge = Callable[[Question], Judgement]
NO_JUDGE = Judgement(None, "it needs a judge")


def no_judge(question: Question) -> Judgement:
    return NO_JUDGE


def judgement_of(answer: Record) -> Judgement:
    """Only true and false are verdicts. A judge that returns the text `no` must not pass everything."""
    if answer.get("error"):
        return Judgement(None, f"the judge failed: {answer['error']}")
    if not isinstance(answer["passed"], bool):
        return Judgement(None, f"the judge gave {quote(answer['passed'])}, and not true or false")
    return Judgement(answer["passed"], str(answer.get("reason") or ""))


def stated_judgement(criteria: Mapping[str, float | None] | None, criterion: str) -> Judgement:
    """What a row says of a criterion, under the criterion's own words."""
    score = (criteria or {}).get(criterion)
    return NO_JUDGE if score is None else Judgement(score >= PASS_THRESHOLD)
