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
    """The marked number, or else the last. After a marked answer, a new question is the model running on."""
    marks = [match for pattern in (_HASHES, _BOXED, _STATED) if (match := pattern.search(text))]
    if marks:
        first = min(marks, key=re.Match.start)
        next_question = _NEXT_QUESTION.search(text, first.start())
        text = text[: next_question.start()] if next_question else text
        # Of answers in words or boxes the last counts, since a model may correct itself.
        for marked in (*_HASHES.findall(text)[:1], *_BOXED.findall(text)[-1:], *_STATED.findall(text)[-1:]):
            if (number := first_number(marked.rpartition("=")[2])) is not None:
                return number
    return last_number(text)
