"""The number that an answer marks as its result, whatever the model goes on to write."""

import re
from decimal import Decimal

from evalgate.score.numbers import first_number, last_number

_NUMBER_AHEAD = r"(?=[ :*$€£\\({\[]*[-−.]?[$€£]?\d|[ :*$]*\\[dt]?frac)"
# GSM8K's mark. With a full stop and words after the number, it is a Markdown heading.
_HASHES = re.compile(rf"(?<!#)####{_NUMBER_AHEAD}(?![ *]*\d+[.):] +\S)([^\n#]*)")
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\}){1,200})\}")
_STATED = re.compile(rf"(?i)\banswer(?: is\b|\**:)\s?{_NUMBER_AHEAD}((?:(?!\. |, | \()[^\n]){{1,200}})")
_NEXT_QUESTION = re.compile(r"(?<!\S)[#*\[]*(?:Question|Problem|Q|Human|User)(?: \d+)?[*\]]*:")


def answer_number(text: str) -> Decimal | str | None:
    """The marked number, or else the last."""
    starts = [mark.start() for pattern in (_HASHES, _BOXED, _STATED) if (mark := pattern.search(text))]
    if not starts:
        return last_number(text)
    # After a marked answer, a new question is the model running on.
    next_question = _NEXT_QUESTION.search(text, min(starts))
    if next_question:
        text = text[: next_question.start()]
    # Of answers in words or boxes the last counts, since a model may correct itself.
    answers = _HASHES.findall(text)[:1] + _BOXED.findall(text)[-1:] + _STATED.findall(text)[-1:]
    for answer in answers:
        number = first_number(answer.rpartition("=")[2])
        if number is not None:
            return number
    return last_number(text)
